"""The main metric on kinds of task, and a retrieval mode's gain by how much it retrieved. Both are for exploring."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from pytest_methodgen.metrics.inference import ProjectsAre
from pytest_methodgen.records import HIDDEN_LITERAL
from pytest_methodgen.reports.comparisons import Comparison, Pair, compare
from pytest_methodgen.reports.values import Spread, by_task, spread
from pytest_methodgen.results.record import Features, Result


@dataclass(frozen=True)
class Slice:
    """A slice holds each mode's main score on one kind of method."""

    name: str
    method_count: int
    modes: Mapping[str, Spread | None]


def _size(task: Features) -> int:
    return (task.body_lines > 5) + (task.body_lines > 15)


def _calls(task: Features) -> int:
    return (task.call_count > 3) + (task.call_count > 10)


def _api(task: Features) -> int | None:
    share = task.project_call_share
    return None if share is None else (share >= 0.3) + (share > 0.7)


def _javadoc(task: Features) -> int | None:
    return None if task.has_javadoc is None else int(not task.has_javadoc)


def _grade(task: Features) -> int | None:
    score = task.mutation_score
    return None if score is None else (score >= 0.5) + (score >= 1)


def _patch_size(task: Features) -> int:
    return (task.body_lines > 15) + (task.body_lines > 50) + (task.body_lines > 150)


def _files(task: Features) -> int | None:
    return task.file_count and min(task.file_count, 3) - 1


_Dimensions = dict[Callable[[Features], int | None], tuple[str, ...]]
_OF_METHODS: _Dimensions = {
    _size: ("up to 5 lines", "6 to 15 lines", "over 15 lines"),
    _calls: ("up to 3 calls", "4 to 10 calls", "over 10 calls"),
    _api: ("library API", "mixed API", "project API"),
    _javadoc: ("with Javadoc", "without Javadoc"),
    _grade: ("under half of mutants caught", "most mutants caught", "all mutants caught"),
}
_OF_CHANGES: _Dimensions = {
    _patch_size: ("up to 15 lines", "16 to 50 lines", "51 to 150 lines", "over 150 lines"),
    _files: ("one file", "two files", "three files or more"),
}
FAIR, UNFAIR = "no hidden literal", HIDDEN_LITERAL
_COVERAGES = ("none", "under half", "half or more", "all")


def slices(by_mode: Mapping[str, Sequence[Result]], metric: str, projects_are: ProjectsAre) -> Iterator[Slice]:
    results = {result.key: result for own in by_mode.values() for result in own}
    values = {mode: by_task(own, metric) for mode, own in by_mode.items()}
    dimensions = _OF_METHODS if all(one.task.kind == "method" for one in results.values()) else _OF_CHANGES
    groups = {
        name: {key for key, result in results.items() if place_of(result.task.features) == place}
        for place_of, names in dimensions.items()
        for place, name in enumerate(names)
    }
    if unfair := {key for key, result in results.items() if HIDDEN_LITERAL in result.labels}:
        groups |= {FAIR: results.keys() - unfair, UNFAIR: unfair}
    for name, group in groups.items():
        own = {mode: {key: x for key, x in known.items() if key in group} for mode, known in values.items()}
        if count := len({key for known in own.values() for key in known}):
            yield Slice(name, count, {mode: spread(known, metric, projects_are) for mode, known in own.items()})


def gains_by_coverage(
    by_mode: Mapping[str, Sequence[Result]], baseline: str, metric: str, projects_are: ProjectsAre
) -> list[Comparison]:
    """Compare each retrieval mode with the baseline, by the share of the true body's calls that retrieval showed."""
    pairs = []
    for mode, results in by_mode.items():
        places = {m: (x > 0) + (x >= 0.5) + (x >= 1) for m, x in by_task(results, "api_coverage_at_k").items()}
        for place, name in enumerate(_COVERAGES if mode != baseline else ()):
            own = [result for result in results if places.get(result.key) == place]
            pairs.append(Pair(f"{mode}: {name}", baseline, own, by_mode.get(baseline, ())))
    return compare(pairs, metric, projects_are)
