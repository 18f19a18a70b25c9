"""Holding a run against a stored one: is any mode worse, by the paired test of every other report?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pytest_methodgen.errors import ConfigError
from pytest_methodgen.reports.comparisons import Comparison, sentence
from pytest_methodgen.reports.reading import StoredRun
from pytest_methodgen.reports.runs import Flip, compare_runs

_STORED, _THIS = "the baseline", "this run"


@dataclass(frozen=True)
class Gate:
    """A gate holds what the comparison with a baseline found."""

    problems: Sequence[str]
    """Each of these fails the run."""
    findings: Sequence[str] = ()
    flips: Sequence[Flip] = ()

    def changed_tasks(self) -> Iterator[tuple[str, str, str]]:
        """Yield `lost` or `gained`, the mode and the task, the losses first."""
        for flip in sorted(self.flips, key=lambda flip: flip.is_gain):
            mode = flip.pair.removeprefix(f"{_THIS} in ").removesuffix(f" against {_STORED}")
            yield "gained" if flip.is_gain else "lost", mode, flip.name


def is_worse(comparison: Comparison) -> bool:
    return comparison.is_significant and comparison.difference < 0


def hold_against(baseline: StoredRun, run: StoredRun) -> Gate:
    try:
        found = compare_runs([baseline, run], [_STORED, _THIS])
    except ConfigError as error:
        return Gate([f"This run cannot be held against the baseline. {error}"])
    metric, wanted = found.main[0].metric, baseline.summary().metric
    worse = [f"Worse than the baseline: {sentence(one)}" for one in found.main if is_worse(one)]
    if metric != wanted:
        worse.append(
            f"The baseline was judged by {wanted}, but this run shares only {metric} with it. Judge both alike."
        )
    blind = [
        f"warning: no drop at all can fail {one.mode}, since that takes tasks from {one.classes_needed} classes."
        for one in found.main
        if 1 < one.class_count < one.classes_needed or one.method_count < one.classes_needed
    ]
    return Gate(worse, [*blind, *(sentence(one) for one in found.main if not is_worse(one)), *found.notes], found.flips)
