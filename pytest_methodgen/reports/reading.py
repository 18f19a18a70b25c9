"""Opening a results folder, ours or the original pipeline's."""

import functools
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pytest_methodgen.config.settings import DEFAULT_MODES
from pytest_methodgen.errors import ConfigError
from pytest_methodgen.progress import Progress
from pytest_methodgen.records import FORMAT_VERSION, LeftOut, Record, Sample, UsedTests
from pytest_methodgen.reports.aggregate import Summary, summarize
from pytest_methodgen.reports.original import imported
from pytest_methodgen.reports.rescoring import rescored
from pytest_methodgen.store.files import read_json
from pytest_methodgen.store.results import lightened


class _Tests(Record):
    green: int
    red: tuple[str, ...] = ()
    flaky: tuple[str, ...] = ()
    sandbox_opened_for: tuple[str, ...] = ()
    left_out: tuple[LeftOut, ...] | None = None
    """The first release stores names alone, in `red` and `flaky`."""


class _Experiment(Record):
    modes: tuple[str, ...] = ()


class _Named(Record):
    name: str | None = None
    model_name: str | None = None


class _Settings(Record):
    experiment: _Experiment = _Experiment()
    project: _Named = _Named()
    llm: _Named = _Named()
    metrics: dict[str, Any] = {}


class _RunFile(Record):
    """The parts of run.json that reports rely on."""

    settings: _Settings = _Settings()
    tests: _Tests | None = None

    def used_tests(self) -> UsedTests | None:
        if (tests := self.tests) is None:
            return None
        named = [LeftOut(test=name, kind="red", cause="not stored") for name in tests.red]
        named += [LeftOut(test=name, kind="flaky", cause="not stored") for name in tests.flaky]
        left_out = tuple(named) if tests.left_out is None else tests.left_out
        return UsedTests(green=tests.green, left_out=left_out, sandbox_opened_for=tests.sandbox_opened_for)


class StoredRun:
    """`folder` may also be one mode's folder, or its `samples`. Whole samples are read one method at a time."""

    def __init__(self, folder: Path, progress: Progress, *, rescore: bool = False) -> None:
        self.folder, self._progress, self._rescore = folder, progress, rescore
        patterns = ("*/samples/sample_*.json", "samples/sample_*.json", "sample_*.json")
        found = (path for pattern in patterns for path in folder.glob(pattern) if path.stem[7:].isdecimal())
        self.paths = sorted(found, key=lambda path: (int(path.stem[7:]), path))
        self.is_original = False
        self.run = read_json(folder / "run.json")
        try:
            self.tests = _RunFile.model_validate(self.run).used_tests()
        except ValueError:
            self.run, self.tests = {}, None
        if not self.run and (folder / "run.json").exists():
            progress.say(f"warning: {folder / 'run.json'} is damaged, so the modes' order and baseline are guessed.")
        if (dataset := folder / "dataset.json").exists() and not read_json(dataset):
            progress.say(f"warning: {dataset} is damaged, so the report has no funnel.")
        self.settings: dict[str, Any] = self.run.get("settings", {})
        for copy in list(self._copies()):
            progress.say(f"warning: {copy} holds the samples of another mode, and is left out.")
            self.paths = [path for path in self.paths if copy not in path.parents]
        if not self.paths:
            below = sorted({path.parents[2] for path in folder.glob(f"*/{patterns[0]}")})
            hint = f"Did you mean {below[0]}?" if below else "Name the output.dir of a run."
            raise ConfigError(f"{folder} holds no samples. {hint}")

    def _copies(self) -> Iterator[Path]:
        """A backup of a mode's folder would count its methods twice."""
        for samples, path in {path.parent: path for path in self.paths if path.parents[2:3] == (self.folder,)}.items():
            if read_json(path).get("mode", samples.parent.name) != samples.parent.name:
                yield samples.parent

    def read(self, path: Path) -> Sample | None:
        """None for a damaged file, which is named."""
        fields = read_json(path)
        if isinstance(version := fields.get("format_version"), int) and version > FORMAT_VERSION:
            raise ConfigError(f"{path} was written by a later pytest-methodgen (format {version}). Upgrade to read it.")
        try:
            sample = Sample.model_validate(fields) if version else imported(fields, int(path.stem[7:]))
        except (ValueError, KeyError, TypeError, AttributeError):
            self._progress.say(f"warning: {path} is damaged, and is left out.")
            return None
        self.is_original |= not version
        unify = self.settings.get("metrics", {}).get("unify_identifiers", False)
        return rescored(sample, unify_identifiers=unify) if self._rescore else sample

    @functools.cached_property
    def light(self) -> dict[Path, Sample]:
        """Without prompts and replies."""
        samples = {path: lightened(sample) for path in self.paths if (sample := self.read(path))}
        if not samples:
            raise ConfigError(f"No sample in {self.folder} can be read. Run the experiment again.")
        return samples

    @functools.cached_property
    def modes(self) -> list[str]:
        stored = {sample.mode for sample in self.light.values()}
        order = dict.fromkeys([*self.settings.get("experiment", {}).get("modes", ()), *DEFAULT_MODES, *sorted(stored)])
        return [mode for mode in order if mode in stored]

    def summary(self) -> Summary:
        baseline = self.settings.get("experiment", {}).get("baseline")
        baseline = baseline if baseline in self.modes else self.modes[0]
        return summarize(list(self.light.values()), self.modes, baseline, self.tests)

    def methods(self) -> Iterator[list[Sample]]:
        """Each method's whole samples."""
        paths = defaultdict(list)
        for path, sample in self.light.items():
            paths[sample.method_id].append(path)
        for own in paths.values():
            yield list(filter(None, map(self.read, own)))
