"""The inverted index of one field, scored as Lucene scores it."""

import functools
import math
from array import array
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Positions = NDArray[np.intp]
Scores = NDArray[np.float64]

_K1, _B = 1.2, 0.75
_LAMBDA = 0.7
_MU = 2000
_EXACT_LENGTHS = 24


@dataclass(frozen=True)
class TermScores:
    """These scores tell what one term adds to each document that has it, under each similarity function."""

    term: str
    documents: NDArray[np.int32]
    parts: dict[str, NDArray[np.float32]]

    def explain(self, position: int) -> dict[str, float]:
        """Return the document's score under each similarity, or an empty dict if it lacks the term."""
        at = int(self.documents.searchsorted(position))
        found = at < len(self.documents) and self.documents[at] == position
        return {name: float(scores[at]) for name, scores in self.parts.items()} if found else {}


class Postings:
    """Postings record which documents hold each term of one field, and how often.

    They are plain arrays, for caching.
    """

    def __init__(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        self.arrays = arrays
        self._starts, self._documents, self._lengths = arrays["starts"], arrays["documents"], arrays["lengths"]
        self._counts = arrays["counts"].astype(np.float32)
        self._ids = {term: at for at, term in enumerate(arrays["terms"].tobytes().decode().split("\n"))}
        self._tokens, self._filled = int(self._lengths.sum()), int(np.count_nonzero(self._lengths))

    @classmethod
    def build(cls, documents: Iterable[Iterable[str]], terms_of: Callable[[str], Iterable[str]]) -> Self:
        """Index the documents, each of which is given as its lines."""
        ids = {"": 0}

        @functools.cache
        def analysed(line: str) -> bytes:
            return array("i", [ids.setdefault(term, len(ids)) for term in terms_of(line)]).tobytes()

        rows = [b"".join(map(analysed, lines)) for lines in documents]
        lengths = np.array([len(row) // 4 for row in rows], dtype=np.int64)
        size = max(len(rows), 1)
        keys = np.frombuffer(b"".join(rows), np.int32).astype(np.int64) * size
        keys, counts = np.unique(keys + np.repeat(np.arange(len(rows)), lengths), return_counts=True)
        arrays: dict[str, NDArray[Any]] = {
            "terms": np.frombuffer("\n".join(ids).encode(), np.uint8),
            "starts": np.searchsorted(keys, np.arange(len(ids) + 1) * size),
            "documents": (keys % size).astype(np.int32),
            "counts": counts.astype(np.int32),
            "lengths": lengths,
        }
        return cls(arrays)

    def _range(self, term: str) -> slice:
        at = self._ids.get(term, 0)
        return slice(self._starts[at], self._starts[at + 1])

    def holders(self, term: str) -> NDArray[np.int32]:
        return self._documents[self._range(term)]

    @functools.cached_property
    def _stored_lengths(self) -> NDArray[np.float32]:
        """Return the length of each posting's document, rounded as Lucene does.

        Lucene keeps a length in one byte: the excess over 24 has four significant bits.
        """
        excess = np.maximum(self._lengths - _EXACT_LENGTHS, 0)
        dropped = np.maximum(np.frexp(excess)[1] - 4, 0)
        rounded = self._lengths - excess + (excess >> dropped << dropped)
        return np.asarray(rounded, dtype=np.float32).take(self._documents)

    def score(self, terms: Iterable[str], hidden: Positions, *, mixed: bool) -> list[TermScores]:
        """Score each term by BM25, and if `mixed` also by Jelinek-Mercer and Dirichlet.

        The statistics are as if the `hidden` documents had never been added. Those still get scores, which mean
        nothing.
        """
        tokens = self._tokens - int(self._lengths[hidden].sum())
        filled = self._filled - int(np.count_nonzero(self._lengths[hidden]))
        masked, scored = hidden.astype(np.int32), []
        for term in dict.fromkeys(terms):
            where = self._range(term)
            documents, counts, lengths = self._documents[where], self._counts[where], self._stored_lengths[where]
            if not len(documents):
                continue
            near = np.minimum(documents.searchsorted(masked), len(documents) - 1)
            gone = counts[near[documents[near] == masked]]
            if not (holders := len(documents) - len(gone)):
                continue
            idf = math.log(1 + (filled - holders + 0.5) / (holders + 0.5))
            parts = {"BM25": idf * counts / (counts + _K1 * (1 - _B) + (_K1 * _B * filled / tokens) * lengths)}
            if mixed:
                share = (float(counts.sum(dtype=np.float64) - gone.sum(dtype=np.float64)) + 1) / (tokens + 1)
                parts["Jelinek-Mercer"] = np.log1p((1 - _LAMBDA) / (_LAMBDA * share) * counts / lengths)
                parts["Dirichlet"] = np.maximum(np.log((_MU + counts / share) / (_MU + lengths)), 0)
            scored.append(TermScores(term, documents, parts))
        return scored


def total(scored: Sequence[TermScores], size: int) -> Scores:
    """Return the summed score of each of `size` documents."""
    if not scored:
        return np.zeros(size)
    weights = np.concatenate([functools.reduce(np.add, term.parts.values()) for term in scored])
    return np.bincount(np.concatenate([term.documents for term in scored]), weights, size).astype(np.float64)
