"""Measures of a ranked list. `gains` has one number for each rank, best rank first."""

import math
from collections.abc import Iterable, Sequence, Set


def ndcg(gains: Sequence[float], possible: Iterable[float], k: int) -> float:
    """Return NDCG@k with linear gain, against the best order of the `possible` gains, or 0 if there are none."""
    ideal = _discounted(sorted(possible, reverse=True)[:k])
    return _discounted(gains[:k]) / ideal if ideal else 0.0


def reciprocal_rank(gains: Sequence[float]) -> float:
    return next((1 / rank for rank, gain in enumerate(gains, 1) if gain > 0), 0.0)


def jaccard(one: Set[str], other: Set[str]) -> float:
    return len(one & other) / len(one | other) if one or other else 0.0


def _discounted(gains: Sequence[float]) -> float:
    return sum(gain / math.log2(rank + 1) for rank, gain in enumerate(gains, 1))
