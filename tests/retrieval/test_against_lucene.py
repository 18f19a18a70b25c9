import os
import re
import subprocess
from pathlib import Path

import pytest

from pytest_methodgen.retrieval.fields import FIELDS
from pytest_methodgen.retrieval.index import index_of
from pytest_methodgen.retrieval.lexical import structural, symbol
from pytest_methodgen.retrieval.protocol import Query
from pytest_methodgen.retrieval.view import IndexView
from tests.support.java import open_project
from tests.support.lab import QUICKSTART

pytestmark = pytest.mark.slow

LUCENE = [f"org.apache.lucene:lucene-{part}:9.12.3" for part in ("core", "analysis-common")]


def test_scores_equal_those_of_a_lucene_index_that_never_held_the_masked_method(tmp_path):
    project = open_project(QUICKSTART)
    index = index_of(project, with_tests=False)
    target = max(index.documents, key=lambda document: len(document.calls))
    view = IndexView(index, IndexView.masking(index, target, 0.8).hidden)
    positions = [at for at in range(view.size) if view.visible[at]]
    terms = [
        {
            name: [term for line in field.lines(document, index.corpus) for term in field.terms(line)]
            for name, field in FIELDS.items()
            if name != "calls"
        }
        for document in view.documents()
    ]
    assert any(len(own) > 40 and len(own) % 2 for one in terms for own in one.values()), "a length that Lucene rounds"
    queries = [Query(text=text) for text in ("cart total money", "reserve stock of a product", "Receipt")]
    queries += [Query.for_method(document) for document in (target, *view.documents()[::4])]
    rankings = [(retriever.__name__, retriever(query, view)) for retriever in (symbol, structural) for query in queries]
    lines = ("\t".join(f"{name} {' '.join(own)}" for name, own in fields.items()) for fields in terms)
    (tmp_path / "documents").write_text("\n".join(lines))
    lines = (name + re.sub(r"(\w+):\((.*)\)\^(.*)\n?", r"\t\3 \1 \2", ranking.query) for name, ranking in rankings)
    (tmp_path / "queries").write_text("\n".join(lines))

    class_path = os.pathsep.join(map(str, project.fetch(LUCENE)))
    command = [project.jdk.tool("java"), "-cp", class_path, Path(__file__).with_name("Oracle.java")]
    output = subprocess.run(
        [*command, "documents", "queries"], cwd=tmp_path, capture_output=True, text=True, check=True
    )

    for (_, ranking), line in zip(rankings, output.stdout.splitlines(), strict=True):
        theirs = {positions[int(at)]: float(score) for at, score in re.findall(r"(\d+)=(\S+)", line)}
        ours = dict(ranking.hits)
        assert ours
        assert max(ours.values()) == pytest.approx(max(theirs.values()), rel=1e-4)
        assert ours == pytest.approx({at: theirs[at] for at in ours}, rel=1e-4)
