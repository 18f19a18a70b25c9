"""What the index holds of each document."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import pairwise

from pytest_methodgen.java.lexing import KEYWORDS
from pytest_methodgen.java.names import names_in, simple_name
from pytest_methodgen.project.methods import is_unresolved, owner_of
from pytest_methodgen.retrieval.corpus import Corpus, Document
from pytest_methodgen.retrieval.words import exact_terms, prose, stemmed_terms

_BIGRAM = "bigram: "


@dataclass(frozen=True)
class Field:
    """A field says which lines of a document are indexed under one name, and how they are split into terms."""

    lines: Callable[[Document, Corpus], Iterable[str]]
    terms: Callable[[str], Iterable[str]]
    """This function gives the terms of one line. Most lines recur, and each is analysed only once."""


def type_names(texts: Iterable[str | None]) -> list[str]:
    """Return the simple names of the types in these texts, without primitives and type variables."""
    names = (simple_name(name) for text in texts for name in names_in(text or ""))
    return [name for name in names if name[0].isupper() and len(name) > 2]


def class_types(document: Document, corpus: Corpus) -> list[str]:
    """Return the field types and supertypes of the document's class."""
    owner = corpus.classes[document.class_fqn]
    return [*(kind for _, kind in owner.fields), *(kind for kind in owner.supertypes if kind != "java.lang.Object")]


def bigrams(calls: Iterable[str]) -> list[str]:
    short = (simple_name(call.partition("(")[0]) for call in calls if not is_unresolved(call))
    return [f"{one}>{other}" for one, other in pairwise(short)]


def type_profile(document: Document, corpus: Corpus) -> list[str]:
    own = (document.return_type or "", *document.parameter_types, *document.used_types, document.class_fqn)
    return [*own, *class_types(document, corpus)]


def method_card(document: Document, corpus: Corpus) -> list[str]:
    return [
        f"package: {document.package}",
        f"class: {simple_name(document.class_fqn)}",
        *[f"signature: {document.signature}"] * 2,
        f"return: {document.return_type or ''}",
        *(f"params: {kind}" for kind in document.parameter_types),
        *(f"throws: {kind}" for kind in document.thrown_exceptions),
        *(f"imports: {name}" for name in corpus.imports[document.file_path]),
        *(f"field: {kind} {name}" for name, kind in corpus.classes[document.class_fqn].fields),
        *(f"invocation: {call}" for call in document.calls if not is_unresolved(call)),
        *(f"types: {kind}" for kind in document.used_types),
    ]


def invocation_profile(document: Document, corpus: Corpus) -> list[str]:
    calls = (call for call in dict.fromkeys(document.calls) if not is_unresolved(call))
    return [*calls, *(_BIGRAM + pair for pair in bigrams(document.calls))]


def _card_terms(line: str) -> list[str]:
    label, _, text = line.partition(": ")
    names = names_in(text) if label == "package" else map(simple_name, names_in(text))
    return [term for name in names if name not in KEYWORDS for term in exact_terms(name)]


def _invocation_terms(line: str) -> list[str]:
    if line.startswith(_BIGRAM):
        return [line.removeprefix(_BIGRAM)]
    return exact_terms(f"{simple_name(owner_of(line))} {line.partition('::')[2].partition('(')[0]}")


def display_name(document: Document) -> str:
    """Return the method's name, or for a constructor its class's name."""
    return simple_name(document.class_fqn) if document.name == "<init>" else document.name


def signature_words(document: Document) -> list[str]:
    names = (name for name in names_in(document.signature) if name not in KEYWORDS)
    return [simple_name(document.class_fqn), *names]


def _all_words(document: Document, corpus: Corpus) -> list[str]:
    text = f"{prose(document.javadoc)} {document.signature} {document.body or ''}"
    return [*[display_name(document)] * 3, *text.split()]


FIELDS = {
    "text": Field(_all_words, stemmed_terms),
    "name": Field(lambda document, _: [display_name(document)], stemmed_terms),
    "signature": Field(lambda document, _: signature_words(document), stemmed_terms),
    "javadoc": Field(lambda document, _: prose(document.javadoc).split(), stemmed_terms),
    "typeProfile": Field(type_profile, lambda line: exact_terms(" ".join(type_names([line])))),
    "methodCard": Field(method_card, _card_terms),
    "invocationProfile": Field(invocation_profile, _invocation_terms),
    "calls": Field(lambda document, _: document.calls, lambda call: [call]),
}
