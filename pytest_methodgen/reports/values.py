"""One number for each task and score: what every mean and comparison starts from."""

import statistics
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from pytest_methodgen.java.names import package_and_class
from pytest_methodgen.metrics.inference import Interval, Observations, ProjectsAre, design, mean_interval
from pytest_methodgen.results.layout import BUILT_IN_SCORES
from pytest_methodgen.results.record import Result, TaskKey

RATES = ("em", "compilable", "test_pass", "strict_pass")
TITLES = {
    "test_pass": "pass@1",
    "strict_pass": "strict pass@1",
    "compilable": "compile rate",
    "es": "edit similarity",
    "codebleu": "CodeBLEU",
}
"""Modes are compared on these scores and on those of plugins. The first that a run has decides its findings."""


@dataclass(frozen=True)
class Spread:
    """A spread describes one score over the `count` tasks that have a value for it."""

    mean: float
    median: float
    std: float
    count: int
    interval: Interval | None


def title_of(metric: str) -> str:
    return TITLES.get(metric, metric)


def is_share(metric: str) -> bool:
    """Tell whether a score lies between 0 and 1. A plugin's may be any number."""
    return metric in BUILT_IN_SCORES and not metric.endswith(("_length", "_count"))


def plugin_scores(results: Iterable[Result]) -> list[str]:
    names = {name for result in results for generation in result.generations for name in generation.scores}
    return sorted(names - BUILT_IN_SCORES)


def values_of(result: Result, metric: str) -> list[float]:
    return [float(generation.scores[metric]) for generation in result.measured if metric in generation.scores]


def by_task(results: Iterable[Result], metric: str) -> dict[TaskKey, float]:
    """Return each task's mean score, so that tasks weigh the same however many generations were measured."""
    # fmean sums exactly, so the order in which workers finished cannot change a digit.
    return {one.key: statistics.fmean(values) for one in results if (values := values_of(one, metric))}


def class_of(task: TaskKey) -> tuple[str, str]:
    """Return a task's project, and its cluster or class. A nested or anonymous class goes with the class around it."""
    return task.project, task.cluster or ".".join(package_and_class(task.method_id.partition("#")[0]))


def observations(values: Mapping[TaskKey, float], projects_are: ProjectsAre) -> tuple[Observations, list[str]]:
    """Return each value with its cluster, and each value's project if the projects are a sample."""
    tasks = sorted(values)
    clusters, projects = design(list(map(class_of, tasks)), projects_are)
    return [(cluster, values[task]) for cluster, task in zip(clusters, tasks, strict=True)], projects


def spread(values: Mapping[TaskKey, float], metric: str, projects_are: ProjectsAre) -> Spread | None:
    if not values:
        return None
    known, (observed, projects) = list(values.values()), observations(values, projects_are)
    interval = mean_interval(observed, is_rate=metric in RATES, projects=projects)
    if interval and metric in BUILT_IN_SCORES:
        interval = max(interval[0], 0), min(interval[1], 1) if is_share(metric) else interval[1]
    std = statistics.stdev(known) if len(known) > 1 else 0.0
    return Spread(statistics.fmean(known), statistics.median(known), std, len(known), interval)


def main_metric(results: Sequence[Result]) -> str:
    return next((metric for metric in TITLES if any(values_of(result, metric) for result in results)), "test_pass")
