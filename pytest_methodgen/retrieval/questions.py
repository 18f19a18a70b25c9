"""`hybrid` for a question that somebody types. Its fields and vectors serve search alone, and reach no prompt."""

import re
from collections import defaultdict
from typing import TYPE_CHECKING

import numpy as np

from pytest_methodgen.java.lexing import KEYWORDS
from pytest_methodgen.java.names import simple_name
from pytest_methodgen.progress import Progress
from pytest_methodgen.retrieval.corpus import Document
from pytest_methodgen.retrieval.fields import display_name
from pytest_methodgen.retrieval.hybrid import later_overloads
from pytest_methodgen.retrieval.index import Arrays, Index, cached_arrays, part_of
from pytest_methodgen.retrieval.postings import Postings, Scores, total
from pytest_methodgen.retrieval.protocol import Query, Ranking
from pytest_methodgen.retrieval.view import IndexView
from pytest_methodgen.retrieval.words import first_sentence, split, stemmed_terms

if TYPE_CHECKING:
    from pytest_methodgen.retrieval.embeddings import Embedder

_BY_WORDS = {"text": 1.0, "class": 0.5, "callers": 0.1}
"""The best match in each field gets this score. A score by meaning counts in standard deviations."""
_SIZE, _SELDOM_WANTED, _TEST, _LATER_OVERLOAD = 0.3, -0.7, -2.5, -3.0
_EMBEDDED_CHARACTERS = 1000


class QuestionSearch:
    """This retriever adds up a method's likeness in meaning, its shared words, and how often its kind is wanted.

    Creating one indexes and embeds every method, or loads what is cached beside the index.
    """

    def __init__(self, index: Index, embedder: "Embedder", progress: Progress) -> None:
        def compute() -> Arrays:
            return {**_fields(index), **_vectors(index, embedder, progress)}

        file = index.file and index.file.with_name(f"{index.file.stem}-questions-{embedder.identity}.npz")
        self._arrays, self._embedder = cached_arrays(file, compute) if file else compute(), embedder
        self._fields = {name: Postings(part_of(self._arrays, name)) for name in ("class", "callers")}
        self._fields |= index.fields

    def __call__(self, query: Query, view: IndexView) -> Ranking:
        terms = stemmed_terms(query.text)
        parts: dict[str, Scores] = {}
        for name, weight in _BY_WORDS.items():
            found = total(self._fields[name].score(terms, view.hidden, mixed=False), view.size)
            parts[f"words in its {name}"] = weight * found / found.max(initial=1e-9)
        if view.size:
            asked = self._embedder.embed([_with_words_apart(query.text[:_EMBEDDED_CHARACTERS])])[0]
            for name in ("description", "code"):
                likeness = (self._arrays[name] @ asked).astype(np.float64)
                usual = likeness[~view.index.is_test] if not view.index.is_test.all() else likeness
                parts[f"the meaning of its {name}"] = (likeness - usual.mean()) / (usual.std() or 1) / 2
        # A getter matches a question as well as the method that does the work, but is seldom the one wanted.
        parts["its size"] = _SIZE * self._arrays["size"]
        parts["being a constructor or deprecated"] = _SELDOM_WANTED * self._arrays["seldom"]
        parts["being test code"] = _TEST * view.index.is_test
        scores = sum(parts.values(), np.zeros(view.size))
        overloads = parts["ranking below an overload"] = np.zeros(view.size)
        overloads[later_overloads(np.argsort(-scores, kind="stable").tolist(), view)] = _LATER_OVERLOAD
        scores += overloads

        def explain(position: int) -> str:
            own = (f"  {part[position]:+.3f} for {name}" for name, part in parts.items() if part[position])
            return "\n".join([f"{scores[position]:.3f} = the sum of:", *own])

        order = (at for at in np.argsort(-scores, kind="stable").tolist() if view.permitted[at])
        return Ranking(" ".join(terms), ((at, float(scores[at])) for at in order), explain)


def _fields(index: Index) -> Arrays:
    documents, callers = index.documents, defaultdict(set)
    for caller in (one for one in documents if not one.is_test):
        for call in caller.calls:
            callers[call].add(display_name(caller))
    lines = {
        "class": ([simple_name(one.class_fqn)] for one in documents),
        "callers": (sorted(callers[one.resolved_signature]) for one in documents),
    }
    postings = {name: Postings.build(own, stemmed_terms).arrays for name, own in lines.items()}
    return {
        **{f"{name}.{key}": array for name, arrays in postings.items() for key, array in arrays.items()},
        "size": np.log1p([len(split(one.body or "")) for one in documents]),
        "seldom": np.array([(one.name == "<init>") + ("@deprecated" in one.javadoc) for one in documents], dtype=float),
    }


def _vectors(index: Index, embedder: "Embedder", progress: Progress) -> Arrays:
    """Embed each method's description and its code. A test is seldom wanted, so its description does for both."""
    main = np.flatnonzero(~index.is_test)
    with progress.step(f"Embedding {len(index.documents)} methods", "texts"):
        progress.expect(len(index.documents) + len(main))
        descriptions = embedder.embed(list(map(_description, index.documents)), progress.advance)
        code = descriptions.copy()
        if len(main):
            code[main] = embedder.embed([_code(index.documents[at]) for at in main], progress.advance)
    return {"description": descriptions, "code": code}


def _with_words_apart(text: str) -> str:
    """Split the identifiers in a text, because the embedding model was trained on prose."""
    return re.sub(r"\w*(?:[a-z][A-Z]|_)\w*", lambda name: " ".join(split(name[0])), text)


def _description(document: Document) -> str:
    name, owner = (" ".join(split(text)) for text in (display_name(document), simple_name(document.class_fqn)))
    return f"{name} ({owner}). {first_sentence(document.javadoc)}"[:_EMBEDDED_CHARACTERS]


def _code(document: Document) -> str:
    distinct = dict.fromkeys(word for word in split(document.body or "") if word not in KEYWORDS)
    name = " ".join(split(display_name(document)))
    return f"{name}. {first_sentence(document.javadoc)}. {' '.join(distinct)}"[:_EMBEDDED_CHARACTERS]
