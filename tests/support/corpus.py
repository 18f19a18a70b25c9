"""Small corpora for retrieval, written down without a build."""

import re
from pathlib import Path

from pytest_methodgen.config.settings import RetrievalSettings
from pytest_methodgen.progress import Progress
from pytest_methodgen.project.methods import JavaClass
from pytest_methodgen.retrieval.corpus import Corpus, Document
from pytest_methodgen.retrieval.index import Index
from pytest_methodgen.retrieval.library import Library
from pytest_methodgen.retrieval.protocol import Query
from pytest_methodgen.retrieval.view import IndexView


def resolved(name):
    """`Cart.add` as a call of it is listed."""
    owner, method = name.rsplit(".", 1)
    return f"{owner if '.' in owner else 'shop.' + owner}::{method}() -> void"


def method(name, body="", *, calls=(), modifiers=("public",), parameters=(), returns="void", **more):
    """Each of `calls` is placed where its name first stands in the body, or else at the start."""
    owner, simple = resolved(name).partition("(")[0].split("::")
    text = None if body is None else f"{{{body}}}"
    ends = [found.end() if (found := re.search(call.rsplit(".", 1)[1], text)) else 1 for call in calls]
    keys = {
        "method_id": f"{owner}#{simple}({','.join(parameters)})",
        "file_path": f"src/{owner.replace('.', '/')}.java",
        "line": 1,
        "module": "",
        "compilation": 0,
        "class_fqn": owner,
        "binary_class": owner,
        "name": simple,
        "signature": " ".join([*modifiers, returns, f"{simple}({', '.join(f'{kind} x' for kind in parameters)})"]),
        "resolved_signature": resolved(name),
        "modifiers": modifiers,
        "javadoc": "",
        "parameter_types": parameters,
        "erased_parameter_types": parameters,
        "return_type": returns,
        "thrown_exceptions": (),
        "body": text,
        "calls": [resolved(call) for call in calls],
        "call_ends": ends,
    }
    return Document(**keys | more)


def corpus(*documents, fields=(), supertypes=()):
    """`fields` and `supertypes` are by class."""
    placed = [
        one.model_copy(update={"span": one.span or (1000 * at, 1000 * at + 1)}) for at, one in enumerate(documents, 1)
    ]
    classes = {
        one.class_fqn: JavaClass(
            name=one.class_fqn,
            file_path=one.file_path,
            binary_name=one.class_fqn,
            supertypes=dict(supertypes).get(one.class_fqn, ()),
            fields=[("field", kind) for kind in dict(fields).get(one.class_fqn, ())],
        )
        for one in documents
    }
    ordered = sorted(placed, key=lambda one: one.file_path)
    return Corpus(documents=ordered, classes=classes, imports={one.file_path: () for one in documents})


def short(method_id):
    return re.sub(r"^\w+\.|\(.*", "", method_id).replace("#", ".")


class Shelf:
    def __init__(self, *documents, plugged_in=(), **classes):
        self.said = []
        self.index = Index.build(corpus(*documents, **classes))
        self.library = Library(lambda: self.index, dict(plugged_in), Path.cwd(), Progress(self.said.append))

    def document(self, name):
        return next(one for one in self.index.documents if short(one.method_id) == name)

    def ranking(self, retriever, text=None, *, masked=None, **keys):
        if masked:
            query, view = (
                Query.for_method(self.document(masked)),
                IndexView.masking(self.index, self.document(masked), 0.8),
            )
        else:
            query, view = Query(text=text), IndexView(self.index)
        return self.library.search(RetrievalSettings(retriever_type=retriever, **keys), query, view)

    def scores(self, *arguments, **keys):
        """By short name, best first."""
        return {short(self.index.documents[at].method_id): score for at, score in self.ranking(*arguments, **keys).hits}

    def names(self, *arguments, **keys):
        return list(self.scores(*arguments, **keys))
