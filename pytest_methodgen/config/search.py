"""The keys of a search benchmark's file, and loading one."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, PositiveInt

from pytest_methodgen.config.checks import Checker
from pytest_methodgen.config.document import ConfigNode
from pytest_methodgen.config.loading import read_with_options
from pytest_methodgen.config.settings import RETRIEVERS, ProjectSettings, RetrievalSettings
from pytest_methodgen.config.validation import given_keys
from pytest_methodgen.config.values import AbsolutePath, AnyCase, ListOf, Section

Bar = Annotated[float, Field(ge=0, le=1)]


class Label(Section):
    name: str
    path: str
    grade: int = Field(ge=0)
    signature: str | None = None


class LabelledQuery(Section):
    id: str
    query: str
    relevant: ListOf[Label]
    grep_pattern: str | None = None
    min_ndcg: Bar | None = None
    tags: ListOf[str] = ()


class SearchOutput(Section):
    dir: AbsolutePath = Path("results")


class SearchSettings(Section):
    project: ProjectSettings = ProjectSettings()
    output: SearchOutput = SearchOutput()
    queries: ListOf[LabelledQuery] = ()
    derived_queries: AnyCase[PositiveInt | Literal["all"]] | None = None
    random_seed: int = 42
    retrievers: ListOf[str] = RETRIEVERS
    min_ndcg: Bar | None = None
    embedding_model: str = RetrievalSettings().embedding_model

    def retrieval(self, retriever: str) -> RetrievalSettings:
        return RetrievalSettings(retriever_type=retriever, embedding_model=self.embedding_model)


class SearchFile(Section):
    path: Path
    settings: SearchSettings
    places: dict[str, str]
    """Each query's and label's dotted key maps to where it was written, for errors found once the project is read."""


def load_search(
    path: Path, overrides: Sequence[str], output_dir: Path | None, plugged_in: Collection[str]
) -> SearchFile:
    root = read_with_options(path, overrides, output_dir)
    keys = given_keys(root, SearchSettings)
    checker = Checker(root, extra_retrievers=plugged_in)
    checker.project(keys.setdefault("project", {}))
    checker.outputs(keys, path.stem)
    listed = [*keys.get("retrievers", (*RETRIEVERS, *plugged_in)), "grep"]
    keys["retrievers"] = list(dict.fromkeys(checker.retriever(n, f"retrievers.{at}") for at, n in enumerate(listed)))
    if model := keys.get("embedding_model"):
        keys["embedding_model"] = checker.path_or_name(model, "embedding_model")
    queries = keys.get("queries", ())
    if not queries and not keys.get("derived_queries"):
        raise root.error("queries", "there is none. Add some, or set derived_queries.")
    _check_queries(queries, root)
    written = [f"queries.{at}" for at in range(len(queries))]
    written += [f"queries.{at}.relevant.{n}" for at, query in enumerate(queries) for n in range(len(query["relevant"]))]
    places = {key: str(root.origin_of(key)) for key in written}
    return SearchFile(path=root.origin.folder / path.name, settings=SearchSettings.model_validate(keys), places=places)


def _check_queries(queries: Sequence[dict[str, Any]], root: ConfigNode) -> None:
    seen = set()
    for at, query in enumerate(queries):
        name, origin = query["id"], root.origin_of(f"queries.{at}")
        if not re.fullmatch(r"[\w.-]+", name):
            raise origin.error(f"query {name!r}", "an id is letters, digits, `_`, `.` and `-`. Rename it.")
        if name in seen:
            raise origin.error(f"query {name}", "an earlier query has this id. Rename one.")
        if not any(label["grade"] for label in query["relevant"]):
            raise origin.error(f"query {name}", "no label has a grade above 0, so nothing can be found. Add one.")
        seen.add(name)
