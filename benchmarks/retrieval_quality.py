"""How many of the project APIs that true bodies call each retriever brings into a prompt, at equal token budgets.

    python benchmarks/retrieval_quality.py [--fit]

`--fit` prints the weights of the `api` retriever, fitted on the tuning project alone.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from pytest_methodgen.config.settings import ProjectSettings, RetrievalSettings
from pytest_methodgen.llm.tokens import estimate_tokens
from pytest_methodgen.progress import Progress
from pytest_methodgen.project.build import Project
from pytest_methodgen.project.extraction import extract
from pytest_methodgen.project.methods import ranked
from pytest_methodgen.prompts.formats import FORMATS
from pytest_methodgen.retrieval.api import WEIGHTS, ApiRetriever, reachable_types
from pytest_methodgen.retrieval.corpus import Document
from pytest_methodgen.retrieval.excerpts import Files, select
from pytest_methodgen.retrieval.index import index_of
from pytest_methodgen.retrieval.library import Library
from pytest_methodgen.retrieval.measures import callees
from pytest_methodgen.retrieval.protocol import Query
from pytest_methodgen.retrieval.view import IndexView

TUNING = "org.apache.commons:commons-lang3:3.20.0"
HELD_OUT = ("commons-cli:commons-cli:1.11.0", "org.apache.commons:commons-csv:1.14.1")
BUDGETS = (512, 2048)
MOST_METHODS = 200
UNLIMITED = {"top_k": 100_000, "min_score_ratio": 0.0}
VARIANTS = {
    "`structural`, defaults": {"retriever_type": "structural"},
    "`structural`, bodies to the budget": {"retriever_type": "structural", **UNLIMITED},
    "`structural`, signatures to the budget": {"retriever_type": "structural", "include_body": False, **UNLIMITED},
    "`symbol`, bodies to the budget": {"retriever_type": "symbol", **UNLIMITED},
    "`hybrid`, bodies to the budget": {"retriever_type": "hybrid", **UNLIMITED},
    "`grep`, bodies to the budget": {"retriever_type": "grep", **UNLIMITED},
    "`api`, defaults": {"retriever_type": "api"},
}


def open_library(artifact: str) -> tuple[Project, Library]:
    progress = Progress(lambda line: print(line, file=sys.stderr))
    project = Project(ProjectSettings(artifact=artifact), progress)
    return project, Library(lambda: index_of(project, with_tests=False), {}, Path.cwd(), progress)


def targets(project: Project, library: Library) -> Iterator[tuple[Document, IndexView]]:
    """The methods that the default filters keep, and that call a project method in another file."""
    index = library.index
    for method in ranked(extract(project).methods, 42):
        if method.category == "NORMAL" and method.statement_count >= 3:
            target = index.documents[index.corpus.position_of[method.method_id]]
            if callees(target, view := IndexView.masking(index, target, 0.8)):
                yield target, view


def size(files: Files) -> int:
    return estimate_tokens(FORMATS["qwen"].cross_file.render(files, "project", "Target.java").text)


def measure(artifact: str) -> None:
    project, library = open_library(artifact)
    cases = list(targets(project, library))[:MOST_METHODS]
    wanted = sum(len(callees(*case)) for case in cases)
    print(f"\n{artifact}: {len(cases)} methods call {wanted} APIs; covered with {BUDGETS} tokens")
    for name, keys in VARIANTS.items():
        settings = RetrievalSettings.model_validate(keys).completed()
        if artifact == TUNING and settings.retriever_type == "hybrid":
            continue  # embedding it takes minutes
        found = dict.fromkeys(BUDGETS, 0)
        for target, view in cases:
            hits = list(library.search(settings, Query.for_method(target), view).hits)
            for budget in BUDGETS:
                shown = select(hits, view.index.documents, settings, budget, size).excerpts
                found[budget] += len({api for excerpt in shown for api in excerpt.apis} & callees(target, view).keys())
        print(f"| {name} | " + " | ".join(f"{count / wanted:.0%}" for count in found.values()) + " |", flush=True)


def fit() -> None:
    """Logistic regression by Newton's method, with a ridge penalty."""
    project, library = open_library(TUNING)
    api, rows, labels = ApiRetriever(library.index), [], []
    for target, view in targets(project, library):
        query = Query.for_method(target)
        evidence, candidates = api.evidence(query, reachable_types(query.method, view), view)
        rows.append(np.column_stack([*(evidence[name] for name in WEIGHTS), np.ones(view.size)])[candidates])
        labels.append(np.isin(np.flatnonzero(candidates), list(callees(target, view).values())))
    x, y = np.concatenate(rows), np.concatenate(labels)
    weights = np.zeros(x.shape[1])
    for _ in range(30):
        p = 1 / (1 + np.exp(-x @ weights))
        weights -= np.linalg.solve((x.T * p * (1 - p)) @ x + np.eye(len(weights)), x.T @ (p - y) + weights)
    for name, weight in zip(WEIGHTS, weights, strict=False):
        print(f'    "{name}": {weight:.1f},')


if __name__ == "__main__":
    if sys.argv[1:] == ["--fit"]:
        fit()
    elif sys.argv[1:]:
        sys.exit(__doc__)
    else:
        for artifact in (TUNING, *HELD_OUT):
            measure(artifact)
