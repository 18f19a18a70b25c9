"""Comparing models: whole runs against the first, or any two cells of their table of models by modes."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pytest_methodgen.config.names import suggestion
from pytest_methodgen.errors import ConfigError
from pytest_methodgen.java.tokens import normal_form
from pytest_methodgen.metrics.inference import ProjectsAre
from pytest_methodgen.records import UsedTests
from pytest_methodgen.reports.account import account_line
from pytest_methodgen.reports.aggregate import Summary
from pytest_methodgen.reports.comparisons import Comparison, Pair, compare, plural
from pytest_methodgen.reports.overview import Cell, cells_of, model_rows, subject_lines
from pytest_methodgen.reports.reading import StoredRun
from pytest_methodgen.reports.values import TITLES, plugin_scores, values_of
from pytest_methodgen.results.record import Result
from pytest_methodgen.store.files import fingerprint


@dataclass(frozen=True)
class _Stored:
    """This record pairs a result with the file that holds its code."""

    result: Result
    run: StoredRun
    path: Path
    truth: str
    """The digest identifies the true body."""


_Column = dict[tuple[str, ...], _Stored]
"""A column holds the results of one mode of one run, by their method."""


@dataclass(frozen=True)
class Flip:
    """A flip is a task that passes more often on one side of a pair than on the other."""

    pair: str
    name: str
    is_gain: bool
    sides: Mapping[str, _Stored]

    def whole_results(self) -> dict[str, Result]:
        return {side: result for side, one in self.sides.items() if (result := one.run.read(one.path))}


@dataclass(frozen=True)
class RunComparison:
    """A run comparison holds all that `compare_runs` found, for the terminal, Markdown and HTML to show."""

    comparisons: dict[str, list[Comparison]]
    """The comparisons are grouped by score. The first score decides the findings."""
    notes: list[str]
    subjects: list[str]
    models: list[list[str]]
    flips: list[Flip]
    pairs: list[Pair]
    """Both sides of a pair hold the same tasks, in the same order."""

    @property
    def main(self) -> list[Comparison]:
        return next(iter(self.comparisons.values()))


def compare_runs(
    runs: Sequence[StoredRun], labels: Sequence[str] = (), cells: Sequence[tuple[str, str]] = ()
) -> RunComparison:
    """Compare the named `cells`. With none, compare each later run with the first, mode by mode."""
    names = _names(runs, labels)
    summaries = {name: run.summary() for name, run in zip(names, runs, strict=True)}
    is_pooled = any(len(run.projects) > 1 for run in runs)
    columns = {name: _columns(run, is_pooled=is_pooled) for name, run in zip(names, runs, strict=True)}
    places = {
        cell: (name, mode)
        for name, summary in summaries.items()
        for cell, mode in cells_of(summary.modes, name if labels or len(runs) > 1 else None).items()
    }
    notes = [note for at in range(1, len(runs)) for note in _notes(runs[at], runs[0], names[at], names[0], summaries)]
    if cells:
        sides = [[(text, *_place_of(text, places)) for text in pair] for pair in cells]
    else:
        sides = [
            [(f"{name} in {mode}", name, mode), (names[0], names[0], mode)]
            for name in names[1:]
            for mode in runs[0].modes
            if mode in columns[name]
        ]
    pairs, flips, changed = [], list[Flip](), dict[str, set[tuple[str, ...]]]()
    for (title, name, mode), (against, other_name, other_mode) in sides:
        ours, theirs = columns[name][mode], columns[other_name][other_mode]
        shared = [place for place in ours if place in theirs]
        same = [(ours[place], theirs[place]) for place in shared if ours[place].truth == theirs[place].truth]
        changed.setdefault(name, set()).update(place for place in shared if ours[place].truth != theirs[place].truth)
        alike = [replace(one.result, task=other.result.task) for one, other in same]
        pairs.append(Pair(title, against, alike, [other.result for _, other in same]))
        flips += _flips(title, against, same, is_pooled=is_pooled)
    for name, run in list(zip(names, runs, strict=True))[1:] if not cells else ():
        if not any(pair.ours for pair, side in zip(pairs, sides, strict=True) if side[0][1] == name):
            raise ConfigError(
                f"{run.folder} and {runs[0].folder} have no method in the same mode. Run the same modes on one sample."
                + " Projects are paired by name; to pair two others, name their folders under projects/." * is_pooled
            )
        if alone := sorted(set(runs[0].modes) ^ set(run.modes)):
            notes.append(f"Not in both {names[0]} and {name}, and so left out: {', '.join(alone)}.")
    notes += [
        f"{name}: {plural(len(own), 'method')} left out, because the true body differs."
        for name, own in changed.items()
        if own
    ]
    metrics = (*TITLES, *plugin_scores(result for pair in pairs for result in pair.ours))
    scopes = {summary.projects_are for summary in summaries.values()}
    projects_are: ProjectsAre = "sample" if "sample" in scopes else "all"
    if is_pooled and len(scopes) > 1:
        notes.append("The runs differ in experiment.projects_are, so the differences take the projects for a sample.")
    comparisons = {metric: found for metric in metrics if (found := compare(pairs, metric, projects_are))}
    if not comparisons:
        raise ConfigError("No method was measured in two of these runs. Run them again to finish them.")
    table = {cell: summaries[name].modes[mode] for cell, (name, mode) in places.items()}
    subjects = [f"{name}: {line}" for name, summary in summaries.items() for line in subject_lines(summary)]
    return RunComparison(comparisons, notes, subjects, model_rows(table, next(iter(comparisons))), flips, pairs)


def _names(runs: Sequence[StoredRun], labels: Sequence[str]) -> list[str]:
    paths = [run.folder.resolve() for run in runs]
    if len(set(paths)) < len(paths):
        raise ConfigError("A folder is named twice. Name different runs.")
    if labels and not len(set(labels)) == len(labels) == len(runs):
        raise ConfigError(f"Give --label once for each of the {len(runs)} folders, in their order, and no label twice.")
    common, is_plain = (
        Path(os.path.commonpath([path.parent for path in paths])),
        len({p.name for p in paths}) == len(paths),
    )
    return list(labels) or [path.name if is_plain else str(path.relative_to(common)) for path in paths]


def _columns(run: StoredRun, *, is_pooled: bool) -> dict[str, _Column]:
    columns: dict[str, _Column] = {}
    for path, result in run.results.items():
        if whole := run.read(path):
            task = whole.task
            # The original pipeline's method ids lack parameter types, so the signature's are taken.
            parameters = "".join(task.signature.partition("(")[2].split())
            method = (task.file_path.replace("\\", "/"), task.method_id.partition("(")[0], parameters)
            stored = _Stored(result, run, path, fingerprint(normal_form(task.body)))
            columns.setdefault(result.mode, {})[task.project if is_pooled else "", *method] = stored
    return columns


def _place_of(text: str, places: Mapping[Cell, tuple[str, str]]) -> tuple[str, str]:
    """Find the run and the mode of a cell that is written as MODEL:MODE. Within one run, the mode is enough."""
    known = {f"{model}:{column}": place for (model, column), place in places.items()}
    if len({name for name, _ in places.values()}) == 1:
        known |= {place[1]: place for place in places.values()}
    if text not in known:
        raise ConfigError(f"There is no cell {text!r}. {suggestion(text, known)}")
    return known[text]


def _flips(title: str, against: str, same: Sequence[tuple[_Stored, _Stored]], *, is_pooled: bool) -> Iterator[Flip]:
    for one, other in same:
        is_tested = any(values_of(side.result, "test_pass") for side in (one, other))
        ours, theirs = (values_of(side.result, "test_pass" if is_tested else "compilable") for side in (one, other))
        if ours and theirs and (gain := sum(ours) * len(theirs) - sum(theirs) * len(ours)):
            name = f"{one.result.task.project}: " * is_pooled + one.result.task.method_id
            yield Flip(f"{title} against {against}", name, gain > 0, {against: other, title: one})


def _notes(
    run: StoredRun, first: StoredRun, name: str, first_name: str, summaries: Mapping[str, Summary]
) -> Iterator[str]:
    if run.is_original != first.is_original:
        yield f"{name}: the original pipeline judges and scores otherwise, which adds to any difference."
    for section in ("metrics", "compilability", "test_evaluation"):
        own, other = _keys(run, section), _keys(first, section)
        if run.run and first.run and (keys := sorted(key for key in own | other if own.get(key) != other.get(key))):
            yield f"{name}: its `{section}` settings differ ({', '.join(keys)}), which may add to any difference."
    tests, first_tests = summaries[name].tests, summaries[first_name].tests
    if tests and first_tests and _identity(tests) != _identity(first_tests):
        yield (
            f"{name}: other tests judged it, which may add to any difference. "
            f"{name}: {account_line(tests)} {first_name}: {account_line(first_tests)}"
        )
    elif tests and first_tests and run.digests != first.digests:
        yield f"{name}: the project's files differ, and so may the tests that judged it."


def _keys(run: StoredRun, section: str) -> dict[str, object]:
    """Return a section of a run's settings without its empty lists, since another release may lack such unused keys."""
    keys = run.run.get("settings", {}).get(section)
    own = keys.items() if isinstance(keys, dict) else ()
    return {key: value for key, value in own if value != [] and key != "differential"}  # It changes no verdict.


def _identity(tests: UsedTests) -> object:
    return tests.green, {one.test for one in tests.left_out if one.kind != "skipped"}
