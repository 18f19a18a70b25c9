"""`api`: the project methods that a masked method could call, as an IDE would offer them."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from pytest_methodgen.java.names import names_in, simple_name
from pytest_methodgen.project.methods import owner_of
from pytest_methodgen.retrieval.corpus import Corpus, Document
from pytest_methodgen.retrieval.fields import display_name
from pytest_methodgen.retrieval.index import Index
from pytest_methodgen.retrieval.lexical import symbol, symbol_search
from pytest_methodgen.retrieval.postings import Scores
from pytest_methodgen.retrieval.protocol import Query, Ranking
from pytest_methodgen.retrieval.view import IndexView

WEIGHTS = {
    "parameter type": 0.6,
    "return type": -0.3,
    "field type": 0.3,
    "inherited": 0.4,
    "thrown": 1.9,
    "imported": 0.3,
    "one call away": 0.9,
    "same package": -0.5,
    "type used in this file": 0.2,
    "named in the Javadoc": 0.8,
    "called in this file": 0.9,
    "called by similar methods": 1.7,
    "called across the project": 1.1,
    "shares words": 3.3,
}
"""Each weight adds to the log-odds that the true body calls a method.

`benchmarks/retrieval_quality.py --fit` computes them.
"""

_SIMILAR_METHODS = 20


class ApiRetriever:
    """This retriever ranks the methods that a masked method may call, by weighted evidence.

    It is made once per index.
    """

    def __init__(self, index: Index) -> None:
        documents = index.documents
        self._packages = np.array([one.package for one in documents])
        self._private = np.array(["private" in one.modifiers or one.is_local for one in documents], dtype=bool)
        self._public = np.array([one.is_public for one in documents], dtype=bool)
        self._protected = np.array(["protected" in one.modifiers for one in documents], dtype=bool)
        self._callers = _callers_elsewhere(documents, index.corpus)

    def __call__(self, query: Query, view: IndexView) -> Ranking:
        if query.method is None:  # with no place to call from, that is the public API
            ranking = symbol(query, view)
            offered = (hit for hit in ranking.hits if self._public[hit[0]] and not view.index.is_test[hit[0]])
            return Ranking(ranking.query, offered, ranking.explain)
        types = reachable_types(query.method, view)
        evidence, candidates = self.evidence(query, types, view)
        parts = {name: WEIGHTS[name] * values for name, values in evidence.items()}
        odds = sum(parts.values(), np.zeros(view.size))

        def explain(position: int) -> str:
            found = sorted(
                ((values[position], name) for name, values in parts.items() if values[position]), reverse=True
            )
            return "\n".join(
                [f"e to the power of {odds[position]:.2f}, the sum of:", *(f"  {x:.2f} {n}" for x, n in found)]
            )

        listed = (f"{way}: {' '.join(sorted(map(simple_name, names)))}" for way, names in types.items() if names)
        return Ranking("\n".join([query.text, *listed]), view.best_first(np.exp(odds) * candidates), explain)

    def evidence(
        self, query: Query, types: dict[str, set[str]], view: IndexView
    ) -> tuple[dict[str, Scores], NDArray[np.bool_]]:
        """Return each kind of evidence for every document, and which documents the method can reach and may call."""
        method, corpus = query.method, view.corpus
        assert method, "evidence is about a masked method"
        found = {way: _members(names, view) for way, names in types.items()}
        found["same package"] = (self._packages == method.package).astype(np.float64)
        neighbours = view.documents(corpus.in_file[method.file_path])
        found["called in this file"] = np.log1p(_calls(((one, 1.0) for one in neighbours), corpus))
        words = symbol_search(query.text, view).scores
        words /= words.max() or 1
        found["called by similar methods"] = np.log1p(_calls(_most_similar(words, view), corpus))
        reached = sum(found.values(), np.zeros(view.size)) > 0
        hidden = [view.index.documents[at] for at in view.hidden]
        found["called across the project"] = np.log1p(self._callers - _callers_elsewhere(hidden, corpus))
        found["shares words"] = words
        found["named in the Javadoc"] = _named_in(method.javadoc, np.flatnonzero(reached), view)
        accessible = self._public | (found["same package"] > 0) | (self._protected & (found["inherited"] > 0))
        return found, reached & accessible & ~self._private & view.permitted


def reachable_types(method: Document, view: IndexView) -> dict[str, set[str]]:
    """Return the project's types with their supertypes, grouped by how the method reaches them."""
    corpus = view.corpus

    def closure(texts: Iterable[str | None]) -> set[str]:
        found: set[str] = set()
        waiting = [name for text in texts for name in names_in(text or "")]
        while waiting:
            if (name := waiting.pop()) in corpus.classes and name not in found:
                found.add(name)
                waiting += [kind.partition("<")[0] for kind in corpus.classes[name].supertypes]
        return found

    parts = re.split(r"(?=[.$])", method.class_fqn)
    inherited = closure("".join(parts[:length]) for length in range(1, len(parts) + 1))
    fields = closure(kind for name in inherited for _, kind in corpus.classes[name].fields)
    parameters, imports = closure(method.parameter_types), corpus.imports[method.file_path]
    at_hand = view.documents(at for name in parameters | fields | inherited for at in corpus.in_class.get(name, ()))
    neighbours = view.documents(corpus.in_file[method.file_path])
    return {
        "parameter type": parameters,
        "return type": closure([method.return_type]),
        "field type": fields,
        "inherited": inherited,
        "thrown": closure(method.thrown_exceptions),
        "imported": closure(name if name in corpus.classes else name.rpartition(".")[0] for name in imports),
        "one call away": closure({one.return_type for one in at_hand}),
        "type used in this file": {owner_of(call) for one in neighbours for call in one.calls} & corpus.classes.keys(),
    }


def _members(classes: Iterable[str], view: IndexView) -> Scores:
    found = np.zeros(view.size)
    found[[at for name in classes for at in view.corpus.in_class.get(name, ())]] = 1
    return found


def _most_similar(words: Scores, view: IndexView) -> Iterator[tuple[Document, float]]:
    ranked = ((view.index.documents[at], words[at]) for at in np.argsort(-words, kind="stable") if words[at])
    return islice((pair for pair in ranked if pair[0].calls), _SIMILAR_METHODS)


def _calls(callers: Iterable[tuple[Document, float]], corpus: Corpus) -> Scores:
    """Return, for each document, the summed weights of the callers that call it."""
    found = np.zeros(len(corpus.documents))
    for caller, weight in callers:
        found[[at for call in set(caller.calls) for at in corpus.declaring.get(call, ())]] += weight
    return found


def _callers_elsewhere(callers: Iterable[Document], corpus: Corpus) -> Scores:
    callees = [
        at
        for caller in callers
        for call in set(caller.calls)
        for at in corpus.declaring.get(call, ())
        if corpus.documents[at].file_path != caller.file_path
    ]
    return np.bincount(np.array(callees, dtype=np.intp), minlength=len(corpus.documents)).astype(np.float64)


def _named_in(javadoc: str, positions: Iterable[int], view: IndexView) -> Scores:
    """Mark the documents that the Javadoc names: as a link or a call, or for a constructor by its class."""
    named = set(re.findall(r"(?<=[#.])\w+|\w+(?=\()|\b[A-Z]\w+", javadoc))
    found = np.zeros(view.size)
    found[[at for at in positions if display_name(view.index.documents[at]) in named] if named else []] = 1
    return found
