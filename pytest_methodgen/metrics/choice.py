"""Choosing among solvers: one is better, several are equal within a margin, or the sample cannot tell."""

import itertools
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from pytest_methodgen.metrics.inference import PairedDifference, classes_needed

MARGIN = 0.1
_ALPHA = 0.04
"""With few classes the t test errs a little more often than it says, and the promise is 5%."""
_ALIKE = 0.3
"""Where the sample does not show it, the tasks of one class are taken to correlate this much."""
_USUAL_VARIANCE, _WEIGHT_OF_THE_USUAL = 0.25, 10
"""A small sample's plan leans on what is usual: two equally strong solvers that disagree on a quarter of the tasks."""
_TO_DIFFER, _TO_AGREE = 2.9, 3.4
"""A gap, or the room within the margin, of this many standard errors is shown four times in five."""


@dataclass(frozen=True)
class Choice:
    finding: Literal["better", "equal", "unknown"]
    contenders: list[str]
    """The leader comes first, and then all that are not shown to be worse."""
    more_tasks: int = 0


def choose(rates: Mapping[str, float], paired: Callable[[str, str], PairedDifference], margin: float) -> Choice:
    """Choose among two or more solvers that were measured on the same tasks."""
    leader, *others = sorted(rates, key=lambda name: -rates[name])
    alpha, gaps = _ALPHA / len(others), {name: paired(leader, name) for name in others}
    if not (close := [name for name in others if gaps[name].p_value >= alpha]):
        return Choice("better", [leader])
    pairs = list(itertools.starmap(paired, itertools.combinations([leader, *close], 2)))
    if all(_is_within(pair, margin, alpha) for pair in pairs):
        return Choice("equal", [leader, *close])
    needed = max(_tasks_needed(gaps[name], margin, alpha) for name in close)
    more = max(needed - pairs[0].count, pairs[0].count / 4, 10)
    return Choice("unknown", [leader, *close], math.ceil(more / 10) * 10)


def _independent_tasks(gap: PairedDifference) -> float:
    return gap.count / (1 + _ALIKE * (sum(size**2 for size in gap.sizes) / gap.count - 1))


def _is_within(gap: PairedDifference, margin: float, alpha: float) -> bool:
    """Were the gap as wide as the margin, the two would disagree on at least that share, however alike they look."""
    low, high = replace(gap, error=max(gap.error, math.sqrt(margin / _independent_tasks(gap)))).interval(alpha)
    return -margin < low and high < margin


def _tasks_needed(gap: PairedDifference, margin: float, alpha: float) -> float:
    """Return the tasks in all that would give a finding, if further classes are at hand.

    A gap that is no larger than its error is planned for as none, unless the sample is already large enough for that.
    """
    weight = gap.count / (gap.count + _WEIGHT_OF_THE_USUAL)
    alike = gap.count / _independent_tasks(gap)
    variance = weight * min(gap.error**2 * gap.count, alike) + (1 - weight) * _USUAL_VARIANCE * alike

    def needed(size: float) -> float:
        to_differ = max(_TO_DIFFER**2 * variance / size**2, classes_needed(alpha) / size) if size else math.inf
        to_agree = _TO_AGREE**2 * max(variance, margin * alike) / (margin - size) ** 2 if size < margin else math.inf
        return min(to_differ, to_agree)

    if (if_equal := needed(0)) <= gap.count:
        return needed(abs(gap.mean))
    return min(if_equal, needed(max(abs(gap.mean) - gap.error, 0)))
