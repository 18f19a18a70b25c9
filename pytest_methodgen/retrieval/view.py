"""The index as one query may see it. Every guard against leaking a true body is here."""

from collections.abc import Iterable, Iterator
from typing import Self

import numpy as np

from pytest_methodgen.retrieval.corpus import Document
from pytest_methodgen.retrieval.index import Index
from pytest_methodgen.retrieval.postings import Positions, Scores, TermScores

_FIRST_SORTED = 256


class IndexView:
    """A view is the index as one query may see it.

    Hidden documents are not found and count in no statistic, and no document of `closed_file` may be a result.
    """

    def __init__(self, index: Index, hidden: Iterable[int] = (), closed_file: str | None = None) -> None:
        self.index = index
        self.corpus = index.corpus
        self.size = len(index.documents)
        self.hidden: Positions = np.array(sorted(set(hidden)), dtype=np.intp)
        self.visible = np.ones(self.size, dtype=bool)
        self.visible[self.hidden] = False
        self.permitted = self.visible.copy()
        """This mask marks the documents that may be results."""
        self.permitted[self.corpus.in_file.get(closed_file or "", [])] = False

    @classmethod
    def masking(cls, index: Index, target: Document, near_duplicate_threshold: float) -> Self:
        """Return a view that hides the target, its near-duplicates, the methods in and around those, and test code.

        The rest of the target's file stays visible, but cannot be a result.
        """
        assert target.body, "only a body can be masked"
        copies = (index.documents[at] for at in index.near_duplicates.of(target.body, near_duplicate_threshold))
        hidden = [at for document in (target, *copies) for at in _overlapping(document, index)]
        return cls(index, [*hidden, *np.flatnonzero(index.is_test).tolist()], target.file_path)

    def documents(self, positions: Iterable[int] | None = None) -> list[Document]:
        """Return the visible documents among `positions`, or all visible ones if it is None."""
        visible = np.flatnonzero(self.visible).tolist() if positions is None else filter(self.visible.item, positions)
        return [self.index.documents[at] for at in visible]

    def score(self, field: str, terms: Iterable[str], *, mixed: bool = False) -> list[TermScores]:
        return self.index.fields[field].score(terms, self.hidden, mixed=mixed)

    def best_first(self, scores: Scores) -> Iterator[tuple[int, float]]:
        """Yield the permitted documents that score above 0, best first. Equal scores are ordered by file and line."""
        found = np.flatnonzero((scores > 0) & self.permitted)
        # Most callers stop after a few, so the rest is sorted only on demand.
        bar = np.partition(scores[found], -_FIRST_SORTED)[-_FIRST_SORTED] if len(found) > _FIRST_SORTED else 0
        for is_first in (True, False):
            part = found[(scores[found] >= bar) == is_first]
            part = part[np.argsort(-scores[part], kind="stable")]
            yield from zip(part.tolist(), scores[part].tolist(), strict=True)


def _overlapping(document: Document, index: Index) -> Iterator[int]:
    start, end = document.span or (0, 0)
    for at in index.corpus.in_file[document.file_path]:
        if (span := index.documents[at].span) and span[0] < end and start < span[1]:
            yield at
