"""Comparing whole runs, such as those of two models."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pytest_methodgen.errors import ConfigError
from pytest_methodgen.java.tokens import normal_form
from pytest_methodgen.records import Sample, UsedTests
from pytest_methodgen.reports.account import account_line
from pytest_methodgen.reports.comparisons import Comparison, Pair, compare, plural
from pytest_methodgen.reports.reading import StoredRun
from pytest_methodgen.reports.values import TITLES


@dataclass(frozen=True)
class RunComparison:
    comparisons: dict[str, list[Comparison]]
    """By metric. The first decides the findings."""
    notes: list[str]

    @property
    def main(self) -> list[Comparison]:
        return next(iter(self.comparisons.values()))


def compare_runs(runs: Sequence[StoredRun]) -> RunComparison:
    """Each later run against the first, mode by mode."""
    paths = [run.folder.resolve() for run in runs]
    if len(set(paths)) < len(paths):
        raise ConfigError("A folder is named twice. Name different runs.")
    common = Path(os.path.commonpath([path.parent for path in paths]))
    names = [
        path.name if len({p.name for p in paths}) == len(paths) else str(path.relative_to(common)) for path in paths
    ]
    first, pairs, notes = runs[0], [], []
    known = {_place(sample): sample for sample in first.light.values()}
    for name, run in zip(names[1:], runs[1:], strict=True):
        shared = [(sample, known[_place(sample)]) for sample in run.light.values() if _place(sample) in known]
        same = [
            (ours, theirs)
            for ours, theirs in shared
            if normal_form(ours.ground_truth) == normal_form(theirs.ground_truth)
        ]
        if changed := {ours.method_id for ours, _ in shared} - {ours.method_id for ours, _ in same}:
            notes.append(f"{name}: {plural(len(changed), 'method')} left out, because the true body differs.")
        if run.is_original != first.is_original:
            notes.append(f"{name}: the original pipeline judges and scores otherwise, which adds to any difference.")
        for key in ("metrics", "compilability", "test_evaluation"):
            own, other = _keys(run, key), _keys(first, key)
            if run.run and first.run and (keys := sorted(k for k in own | other if own.get(k) != other.get(k))):
                notes.append(
                    f"{name}: its `{key}` settings differ ({', '.join(keys)}), which may add to any difference."
                )
        if run.tests and first.tests and _identity(run.tests) != _identity(first.tests):
            notes.append(
                f"{name}: other tests judged it, which may add to any difference. "
                f"{name}: {account_line(run.tests)} {names[0]}: {account_line(first.tests)}"
            )
        elif run.tests and first.tests and run.run.get("project_digest") != first.run.get("project_digest"):
            notes.append(f"{name}: the project's files differ, and so may the tests that judged it.")
        if not same:
            raise ConfigError(
                f"{run.folder} and {first.folder} have no method in the same mode. Run the same modes on one sample."
            )
        alike = [ours.model_copy(update={"method_id": theirs.method_id}) for ours, theirs in same]
        for mode in (mode for mode in first.modes if mode in run.modes):
            sides = ([sample for sample in side if sample.mode == mode] for side in (alike, first.light.values()))
            pairs.append(Pair(f"{name} in {mode}", names[0], *sides))
        if alone := sorted(set(first.modes) ^ set(run.modes)):
            notes.append(f"{name}: not in both runs, and left out: {', '.join(alone)}.")
    comparisons = {metric: found for metric in TITLES if (found := compare(pairs, metric))}
    if not comparisons:
        raise ConfigError("No method was measured in two of these runs. Run them again to finish them.")
    return RunComparison(comparisons, notes)


def _keys(run: StoredRun, section: str) -> dict[str, object]:
    """A key that one release lacks is empty in the other, unless it is used."""
    keys = run.settings.get(section)
    return {key: value for key, value in keys.items() if value != []} if isinstance(keys, dict) else {}


def _identity(tests: UsedTests) -> object:
    return tests.green, {one.test for one in tests.left_out if one.kind != "skipped"}


def _place(sample: Sample) -> tuple[str, ...]:
    """Without the id's parameter types, which the original pipeline lacks."""
    parameters = "".join(sample.method_signature.partition("(")[2].split())
    return sample.mode, sample.file_path.replace("\\", "/"), sample.method_id.partition("(")[0], parameters
