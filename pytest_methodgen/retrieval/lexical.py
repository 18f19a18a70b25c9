"""The retrievers that match terms: `symbol` and `structural`."""

import functools
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from pytest_methodgen.java.lexing import KEYWORDS
from pytest_methodgen.java.names import simple_name
from pytest_methodgen.project.methods import is_unresolved, owner_of
from pytest_methodgen.retrieval.corpus import Document
from pytest_methodgen.retrieval.fields import bigrams, class_types, type_names
from pytest_methodgen.retrieval.postings import Scores, TermScores, total
from pytest_methodgen.retrieval.protocol import Query, Ranking
from pytest_methodgen.retrieval.view import IndexView
from pytest_methodgen.retrieval.words import exact_terms, stemmed_terms

TEST_PENALTY = 0.6
_SYMBOL_BOOSTS = {"name": 1.5, "signature": 1.0, "javadoc": 1.0}
_TIE_BREAKER = 0.1
_MOST_PER_CLASS = 2
_TOO_COMMON = KEYWORDS | frozenset(
    """string object list map set optional collection integer exception override deprecated get has the and not java
    lang util logger log builder config service manager factory handler listener event plugin type name value result
    data info node context com org lib core main src""".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class Clause:
    """A clause matches any of its terms in one field."""

    field: str
    boost: float
    terms: Sequence[str]

    def __str__(self) -> str:
        return f"{self.field}:({' '.join(self.terms)})^{self.boost:g}"


class Search:
    """A search scores every document against some clauses.

    The best clause counts in full, and the others are weighted by `tie_breaker`, so a value of 1 gives their sum.
    """

    def __init__(self, view: IndexView, clauses: Iterable[Clause], *, mixed: bool, tie_breaker: float) -> None:
        self._clauses = [clause for clause in clauses if clause.terms]
        self._tie_breaker = tie_breaker
        self._scored = [view.score(clause.field, clause.terms, mixed=mixed) for clause in self._clauses]
        self._sums = [c.boost * total(s, view.size) for c, s in zip(self._clauses, self._scored, strict=True)]
        best = functools.reduce(np.maximum, self._sums, np.zeros(view.size))
        self.scores: Scores = (best + tie_breaker * (sum(self._sums) - best)) * view.visible

    def __str__(self) -> str:
        return "\n".join(map(str, self._clauses))

    def explain(self, position: int) -> str:
        how = "the sum of" if self._tie_breaker == 1 else f"the best plus {self._tie_breaker:g} times the others of"
        lines = [f"{self.scores[position]:.3f} = {how}:"]
        for clause, scored, sums in zip(self._clauses, self._scored, self._sums, strict=True):
            if sums[position]:
                lines.append(f"  {sums[position]:.3f} = {clause.boost:g} x the sum in {clause.field} of:")
                lines += _addends(scored, position)
        return "\n".join(lines)


def _addends(scored: Sequence[TermScores], position: int) -> Iterator[str]:
    found = [(term.term, parts) for term in scored if (parts := term.explain(position))]
    for term, parts in sorted(found, key=lambda pair: -sum(pair[1].values())):
        yield f"    {sum(parts.values()):.3f} {term} ({' + '.join(f'{name} {x:.3f}' for name, x in parts.items())})"


def symbol_search(text: str, view: IndexView) -> Search:
    terms = list(dict.fromkeys(stemmed_terms(text)))
    clauses = (Clause(field, boost, terms) for field, boost in _SYMBOL_BOOSTS.items())
    return Search(view, clauses, mixed=False, tie_breaker=1)


def penalised(scores: Scores, view: IndexView) -> Scores:
    return np.where(view.index.is_test, scores * TEST_PENALTY, scores)


def penalty_note(position: int, view: IndexView) -> str:
    return f"\nand times {TEST_PENALTY} for test code" if view.index.is_test[position] else ""


def symbol(query: Query, view: IndexView) -> Ranking:
    search = symbol_search(query.text, view)
    hits = view.best_first(penalised(search.scores, view))
    return Ranking(str(search), hits, lambda position: search.explain(position) + penalty_note(position, view))


def structural(query: Query, view: IndexView) -> Ranking:
    if query.method:
        clauses = _clauses_for(query.method, view)
    else:
        terms = _terms([query.text]) or exact_terms(query.text)
        clauses = [
            Clause("typeProfile", 5, terms),
            Clause("methodCard", 3, terms),
            Clause("invocationProfile", 1, terms),
        ]
    search = Search(view, clauses, mixed=True, tie_breaker=_TIE_BREAKER)
    return Ranking(str(search), _few_per_class(view.best_first(search.scores), view), search.explain)


def _clauses_for(method: Document, view: IndexView) -> list[Clause]:
    corpus, own = view.corpus, simple_name(method.class_fqn)
    siblings = view.documents(corpus.in_class[method.class_fqn])
    types = type_names([method.signature, *class_types(method, corpus), *corpus.imports[method.file_path]])
    head = _terms([method.signature.partition("(")[0]])[:10]
    supertypes = type_names(corpus.classes[method.class_fqn].supertypes)
    owners = Counter(simple_name(owner_of(call)) for one in siblings for call in one.calls if not is_unresolved(call))
    pairs = Counter(pair for sibling in siblings for pair in bigrams(sibling.calls))
    called = [*_terms(name for name, _ in owners.most_common())[:20], *(pair for pair, _ in pairs.most_common(20))]
    return [
        Clause("typeProfile", 5, _terms(types)[:80]),
        Clause("methodCard", 3, _terms([*head, own, *supertypes]) or exact_terms(own)),
        Clause("methodCard", 2, _terms(method.package.split(".")[-2:])),
        Clause("invocationProfile", 1, called),
    ]


def _terms(texts: Iterable[str]) -> list[str]:
    terms = dict.fromkeys(term for text in texts for term in exact_terms(text))
    return [term for term in terms if len(term) > 2 and term not in _TOO_COMMON]


def _few_per_class(hits: Iterable[tuple[int, float]], view: IndexView) -> Iterator[tuple[int, float]]:
    taken: Counter[str] = Counter()
    for position, score in hits:
        owner = view.index.documents[position].class_fqn
        taken[owner] += 1
        if taken[owner] <= _MOST_PER_CLASS:
            yield position, score
