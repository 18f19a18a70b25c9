"""The main metric on kinds of method, and a retrieval mode's gain by how much it retrieved. Both are for exploring."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from pytest_methodgen.metrics.inference import ProjectsAre
from pytest_methodgen.reports.comparisons import Comparison, Pair, compare
from pytest_methodgen.reports.values import Spread, by_task, spread
from pytest_methodgen.results import Result


@dataclass(frozen=True)
class Slice:
    """A slice holds each mode's main score on one kind of method."""

    name: str
    method_count: int
    modes: Mapping[str, Spread | None]


def _size(result: Result) -> int:
    return (result.body_lines > 5) + (result.body_lines > 15)


def _calls(result: Result) -> int:
    return (result.call_count > 3) + (result.call_count > 10)


def _api(result: Result) -> int | None:
    share = result.project_call_share
    return None if share is None else (share >= 0.3) + (share > 0.7)


def _javadoc(result: Result) -> int | None:
    return None if result.has_javadoc is None else int(not result.has_javadoc)


def _grade(result: Result) -> int | None:
    score = result.mutation_score
    return None if score is None else (score >= 0.5) + (score >= 1)


_DIMENSIONS: dict[Callable[[Result], int | None], tuple[str, ...]] = {
    _size: ("up to 5 lines", "6 to 15 lines", "over 15 lines"),
    _calls: ("up to 3 calls", "4 to 10 calls", "over 10 calls"),
    _api: ("library API", "mixed API", "project API"),
    _javadoc: ("with Javadoc", "without Javadoc"),
    _grade: ("under half of mutants caught", "most mutants caught", "all mutants caught"),
}
_COVERAGES = ("none", "under half", "half or more", "all")


def slices(by_mode: Mapping[str, Sequence[Result]], metric: str, projects_are: ProjectsAre) -> Iterator[Slice]:
    methods = {result.key: result for results in by_mode.values() for result in results}
    values = {mode: by_task(results, metric) for mode, results in by_mode.items()}
    for place_of, names in _DIMENSIONS.items():
        places = {method: place_of(result) for method, result in methods.items()}
        for place, name in enumerate(names):
            own = {mode: {m: x for m, x in known.items() if places[m] == place} for mode, known in values.items()}
            if count := len({method for known in own.values() for method in known}):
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
