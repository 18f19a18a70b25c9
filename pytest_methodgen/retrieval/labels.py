"""What counts as a right answer to a query, and crediting hits with it."""

import difflib
from collections.abc import Iterable, Sequence

from pytest_methodgen.config.search import Label
from pytest_methodgen.errors import ConfigError
from pytest_methodgen.java.names import unqualified
from pytest_methodgen.records import Record
from pytest_methodgen.retrieval.corpus import Corpus, Document
from pytest_methodgen.retrieval.fields import display_name


class Qrel(Record):
    """A relevance judgement for a query. Any one of its `method_ids` earns the grade, but only once."""

    key: str
    path: str
    grade: int
    method_ids: tuple[str, ...]


def resolve(label: Label, corpus: Corpus, place: str) -> Qrel:
    path = label.path.replace("\\", "/").removeprefix("./")
    in_file = [corpus.documents[at] for at in corpus.in_file.get(path, ())]
    named = [one for one in in_file if label.name in _method_names(one)]
    named = named or [one for one in in_file if label.name in _class_names(one)]
    found = [one for one in named if not label.signature or _has_signature(one, label.signature)]
    if not found:
        raise ConfigError(f"{place}: the label {label.name} is stale: {_why(label, path, named, corpus)}")
    key = f"{path}#{label.name}{_parameters(label.signature or '')}"
    return Qrel(key=key, path=path, grade=label.grade, method_ids=tuple(one.method_id for one in found))


def credit(method_ids: Iterable[str], answers: Sequence[Qrel]) -> list[tuple[str, int]]:
    """Return each hit's name and gain. A hit that earns a label takes the label's name."""
    left, credited = sorted(answers, key=lambda answer: -answer.grade), []
    for method_id in method_ids:
        answer = next((answer for answer in left if method_id in answer.method_ids), None)
        left = [other for other in left if other is not answer]
        credited.append((answer.key, answer.grade) if answer else (method_id, 0))
    return credited


def file_grades(answers: Iterable[Qrel]) -> dict[str, int]:
    """Map each file to the grade of its best label."""
    return {answer.path: answer.grade for answer in sorted(answers, key=lambda answer: answer.grade)}


def _class_names(document: Document) -> list[str]:
    parts = document.class_fqn.split(".")
    return [".".join(parts[at:]) for at in range(len(parts))]


def _method_names(document: Document) -> list[str]:
    qualified = (
        f"{owner}{mark}{name}"
        for owner in _class_names(document)
        for mark in ".#"
        for name in (document.name, display_name(document))
    )
    return [document.name, document.method_id, *qualified]


def _parameters(signature: str) -> str:
    listed = signature[signature.find("(") :] if "(" in signature else signature and f"({signature})"
    return "".join(unqualified(listed).replace("...", "[]").split())


def _has_signature(document: Document, signature: str) -> bool:
    forms = (document.signature, document.method_id.partition("@")[0], document.resolved_signature.partition(" ->")[0])
    return _parameters(signature) in map(_parameters, forms)


def _why(label: Label, path: str, named: Sequence[Document], corpus: Corpus) -> str:
    if named:
        return f"no overload has the signature {label.signature}. Choose from: {', '.join(d.method_id for d in named)}."
    name = label.name.replace("#", ".").rpartition(".")[2]
    names = {display_name(one) for one in corpus.documents}
    close = [name] if name in names else difflib.get_close_matches(name, sorted(names), n=3)
    near = dict.fromkeys((display_name(one), one.file_path) for one in corpus.documents if display_name(one) in close)
    best = sorted(near, key=lambda pair: -difflib.SequenceMatcher(None, pair[1], path).ratio())[:3]
    cause = f"{path} has no such method or class" if path in corpus.imports else f"there is no source file {path}"
    hint = f"Did you mean {' or '.join(f'{one} in {file}' for one, file in best)}?" if best else "Correct or remove it."
    return f"{cause}. {hint}"
