"""Intervals and tests for means over methods, allowing for the methods of one class being alike."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

import numpy as np
import scipy  # which imports `special` on first use, and so not in a worker

ALPHA = 0.05
_POWER = 0.8
_REACH = 0.9
"""A detectable gain must reach enough classes with this chance.

It exceeds the power, since the t test must then succeed too.
"""

Observations = Sequence[tuple[str, float]]
"""Each observation is a method's cluster and its value."""
Interval = tuple[float, float]
ProjectsAre = Literal["all", "sample"]
"""Conclusions are about `all` the listed projects, or about projects of which these are a `sample`."""


def design(classes: Sequence[tuple[str, str]], projects_are: ProjectsAre) -> tuple[list[str], list[str]]:
    """Return each task's cluster, and its project if the projects are a sample, from each task's project and class.

    A listed project with one class is that class, so there each task is a cluster.
    """
    names = [f"{project}/{name}" for project, name in classes]
    if projects_are == "sample":
        return names, [project for project, _ in classes]
    counts = Counter(project for project, _ in set(classes))
    return [name if counts[classes[at][0]] > 1 else str(at) for at, name in enumerate(names)], []


@dataclass(frozen=True)
class PairedDifference:
    """The mean of paired differences, with its test."""

    mean: float
    count: int
    sizes: tuple[int, ...]
    """These are the sizes of the clusters."""
    error: float
    freedom: float
    p_value: float
    is_rate: bool
    bound: float = 1
    """No difference can be larger than this."""

    def interval(self, alpha: float = ALPHA) -> Interval:
        """Return the differences that the test does not reject at `alpha`. They include 0 unless `p_value` is lower."""
        margin = _quantile(self.freedom, 1 - alpha / 2) * self.error if self.count > 1 else 2
        if not self.error and self.bound == 1 and len(self.sizes) < classes_needed(alpha):
            margin = 2  # A few values that happen to be equal say nothing about their spread.
        low, high = max(self.mean - margin, -self.bound), min(self.mean + margin, self.bound)
        # Against 0, the test also needs enough classes that differ at all.
        return (low, high) if self.p_value < alpha else (min(low, 0), max(high, 0))

    def detectable(self, alpha: float) -> float | None:
        """Return the true difference that a test at `alpha` would find four times in five, or None if there is none."""
        if len(self.sizes) < classes_needed(alpha):
            return None
        needed = _quantile(self.freedom, 1 - alpha / 2) + _quantile(self.freedom, _POWER)
        # Two rates that differ disagree on at least that share of the methods, however alike they looked here.
        size = max(needed * self.error, needed**2 / (self.count + needed**2) if self.is_rate else 0)
        while self.is_rate and size <= 1 and self._reaches(size, classes_needed(alpha)) < _REACH:
            size += 0.005
        return size if size <= 1 else None

    def _reaches(self, gain: float, classes: int) -> float:
        """Estimate the chance that a gain on this share of the methods falls into at least `classes` classes."""
        touched = fmean(1 - (1 - gain) ** size for size in self.sizes)
        return float(scipy.special.bdtrc(classes - 1, len(self.sizes), touched))


def detectable_in_advance(
    classes: Sequence[tuple[str, str]], disagreement: float, alpha: float, projects_are: ProjectsAre
) -> float | None:
    """Return what `PairedDifference.detectable` will be, if two rates disagree on this share of the tasks.

    `classes` holds each task's project and class.
    """
    if len(classes) < 2:
        return None
    by_class, by_project = (_clusters([(name, 0.0) for name in names]) for names in design(classes, projects_are))
    freedom = min(_variance(clusters)[1] for clusters in (by_class, by_project) if clusters)
    error = math.sqrt(disagreement / len(classes) + 1 / len(classes) ** 2)
    return PairedDifference(0, len(classes), tuple(map(len, by_class)), error, freedom, 1, True).detectable(alpha)


def classes_needed(alpha: float) -> int:
    """Return the fewest classes that a test at `alpha` needs.

    With fewer, even all of them leaning one way is too likely by chance.
    """
    return math.floor(1 - math.log2(alpha)) + 1


def mean_interval(observations: Observations, *, is_rate: bool, projects: Sequence[str] = ()) -> Interval | None:
    """Return the mean's 95% interval, or None if the values show no spread to estimate it from.

    A rate always gets one: Wilson's interval, for as many independent methods as would be equally precise.
    """
    count, mean = len(observations), fmean(value for _, value in observations)
    if count < 2:
        return (0.0, 1.0) if is_rate else None
    variance, freedom = _pooled_variance(observations, projects)
    t = _quantile(freedom, 1 - ALPHA / 2)
    if not is_rate:
        # Values that happen to be equal say nothing about their spread.
        return (mean - t * math.sqrt(variance), mean + t * math.sqrt(variance)) if variance > 0 else None
    effective = min(count, mean * (1 - mean) / variance) if variance > 0 else count
    weight = t**2 / effective
    margin = math.sqrt(weight * mean * (1 - mean) + weight**2 / 4)
    return max((mean + weight / 2 - margin) / (1 + weight), 0), min((mean + weight / 2 + margin) / (1 + weight), 1)


def paired_difference(
    differences: Observations, *, is_rate: bool, projects: Sequence[str] = (), bound: float = 1
) -> PairedDifference:
    """Test a mean difference.

    `projects` names each observation's project. If there are several, the result is about projects like these.
    """
    count, mean, clusters = len(differences), fmean(value for _, value in differences), _clusters(differences)
    variance, freedom = _pooled_variance(differences, projects) if count > 1 else (0.0, 1.0)
    # Half a win and half a loss are added, as Agresti and Min do, so that all ties do not read as certainty.
    error = math.sqrt(variance + (1 / count**2 if is_rate else 0))
    by_t = 2 * float(scipy.special.stdtr(freedom, -abs(mean) / error)) if error else float(mean == 0)
    # Were the modes equal, all classes would still lean one way this often. Few classes can show nothing.
    by_signs = 2.0 ** (1 - sum(abs(math.fsum(values)) > 1e-12 for values in clusters))
    p_value = min(max(by_t, by_signs), 1)
    return PairedDifference(mean, count, tuple(map(len, clusters)), error, freedom, p_value, is_rate, bound)


def drop_p_value(differences: Sequence[float]) -> float:
    """Return the chance of so large a drop on these very tasks, were both sides equally good at each of them.

    Each difference, of at most 1, is then as likely to have either sign, so this sign-flip test is exact, whatever
    the classes. With one generation a side, it is McNemar's exact test, one-sided.
    """
    steps = [int(math.copysign(max(round(abs(one) * 100), 1), one)) for one in differences if one]
    unit = math.gcd(*steps) or 1
    gain = sum(step for step in steps if step > 0) // unit
    chances = np.zeros(gain + 1)  # of each total gain, up to the one that was seen
    chances[0] = 1
    for size in (abs(step) // unit for step in steps):
        chances[size:] += chances[:-size].copy()
        chances /= 2
    return min(float(chances.sum()), 1)


def losses_needed(alpha: float) -> int:
    """Return the fewest tasks that must be lost, with none gained, for `drop_p_value` to fall below `alpha`."""
    return math.floor(-math.log2(alpha)) + 1


def holm(p_values: Sequence[float]) -> list[float]:
    """Return the p-values corrected for multiple comparisons by Holm's method."""
    corrected, highest = list(p_values), 0.0
    for rank, at in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = corrected[at] = min(max(highest, p_values[at] * (len(p_values) - rank)), 1)
    return corrected


def holm_levels(p_values: Sequence[float]) -> list[float]:
    """Return the level at which Holm's method tests each p-value.

    The level loosens after each success, and stays after a failure.
    """
    levels, open_count = [ALPHA] * len(p_values), len(p_values)
    for at in sorted(range(len(p_values)), key=p_values.__getitem__):
        levels[at] = ALPHA / open_count
        open_count -= p_values[at] < levels[at]
    return levels


def _clusters(observations: Observations) -> list[list[float]]:
    """Group the values by class. With one class only, the result is about that class, and each method is a cluster."""
    by_class = defaultdict(list)
    for name, value in observations:
        by_class[name].append(value)
    return list(by_class.values()) if len(by_class) > 1 else [[value] for _, value in observations]


def _pooled_variance(observations: Observations, projects: Sequence[str]) -> tuple[float, float]:
    """Return the mean's variance and degrees of freedom, clustered by project if there are several.

    A few projects can agree by chance, so the classes set a floor.
    """
    groupings = [_clusters(observations)]
    if len(set(projects)) > 1:
        groupings.append(_clusters([(name, value) for name, (_, value) in zip(projects, observations, strict=True)]))
    return max(map(_variance, groupings), key=lambda pair: pair[0] * _quantile(pair[1], 1 - ALPHA / 2) ** 2)


def _variance(clusters: Sequence[Sequence[float]]) -> tuple[float, float]:
    """Return the mean's variance by Bell and McCaffrey's bias-reduced estimator, with their degrees of freedom."""
    count, mean = sum(map(len, clusters)), fmean(value for values in clusters for value in values)
    shares = [len(values) / count for values in clusters]
    residuals = (math.fsum(value - mean for value in values) for values in clusters)
    variance = math.fsum(e**2 / (1 - share) for e, share in zip(residuals, shares, strict=True)) / count**2
    terms = [share**2 / (1 - share) for share in shares]
    return variance, 1 / (math.fsum(s**2 for s in shares) + math.fsum(terms) ** 2 - math.fsum(t**2 for t in terms))


def _quantile(freedom: float, probability: float) -> float:
    return float(scipy.special.stdtrit(freedom, probability))
