"""Opening a results folder, ours or the original pipeline's."""

import dataclasses
import functools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from pytest_methodgen.config.settings import DEFAULT_MODES, PROJECTS_FOLDER
from pytest_methodgen.errors import ConfigError, DamagedFileError
from pytest_methodgen.progress import Progress
from pytest_methodgen.reports.aggregate import UNSEALED, Summary, summarize
from pytest_methodgen.reports.decision import decide
from pytest_methodgen.reports.funnel import AdmissionLog
from pytest_methodgen.reports.rescoring import rescored
from pytest_methodgen.reports.run_file import RunFile
from pytest_methodgen.results.folder import read_result
from pytest_methodgen.results.record import Result
from pytest_methodgen.store.files import read_json

_SAMPLES = ("*/samples/sample_*.json", "samples/sample_*.json", "sample_*.json")


class StoredRun:
    """A stored run reads a results folder. `folder` may also be one mode's folder, or its `samples`.

    The results are kept in memory without their texts. A caller that has them already passes them as `known`, by file.
    """

    def __init__(
        self, folder: Path, progress: Progress, *, rescore: bool = False, known: Mapping[Path, Result] | None = None
    ) -> None:
        self.folder, self._progress, self._rescore, self._known = folder, progress, rescore, known
        self._is_unsealed = functools.cache(_ran_unsealed)
        self.run, self._run_file = self._read_run_file(folder)
        names = self._run_file.projects or (
            [] if self.run else sorted(p.name for p in folder.glob(f"{PROJECTS_FOLDER}/*/"))
        )
        self.project_folders = [folder / PROJECTS_FOLDER / Path(name).name for name in names] or [folder]
        run_files = [self._read_run_file(own)[1] for own in self.project_folders] if names else [self._run_file]
        self.projects = [project for one in run_files if (project := one.provenance()).name or project.tests]
        self.digests = [one.project_digest for one in run_files]
        self.admissions = [self._read_admission(own / "dataset.json") for own in self.project_folders]
        self.paths = [path for own in self.project_folders for path in _sample_files(own, known)]
        for copy in list(self._copies()):
            progress.say(f"warning: {copy} holds the samples of another mode, and is left out.")
            self.paths = [path for path in self.paths if copy not in path.parents]
        if not self.paths and known is None:
            below = sorted({path.parents[2] for path in folder.glob(f"*/{_SAMPLES[0]}")})
            hint = f"Did you mean {below[0]}?" if below else "Name the output.dir of a run."
            raise ConfigError(f"{folder} holds no samples. {hint}")

    def _read_run_file(self, folder: Path) -> tuple[dict[str, Any], RunFile]:
        try:
            fields = read_json(path := folder / "run.json")
            return fields, RunFile.model_validate(fields)
        except ValueError:
            self._progress.say(f"warning: {path} is damaged, so the modes' order and baseline are guessed.")
            return {}, RunFile()

    def _read_admission(self, path: Path) -> AdmissionLog:
        try:
            return AdmissionLog.model_validate(read_json(path))
        except ValueError:
            self._progress.say(f"warning: {path} is damaged, so the report has no funnel.")
            return AdmissionLog()

    def _copies(self) -> Iterator[Path]:
        """Yield each folder that is a copy of a mode's folder, since such a backup would count its methods twice."""
        inside = (path for path in self.paths if path.parent.parent.parent in self.project_folders)
        for samples, path in {path.parent: path for path in inside}.items():
            if (result := read_result(path)) and result.mode != samples.parent.name:
                yield samples.parent

    def read(self, path: Path) -> Result | None:
        """Return the whole result in a file, or warn and return None if the file is damaged."""
        if (result := read_result(path)) is None:
            self._progress.say(f"warning: {path} is damaged, and is left out.")
            return None
        if not result.task.task_id:  # It is older than these fields, so run.json has to tell.
            project, model = self._run_file.provenance().name, self._run_file.model_of(result.mode)
            result = replace(result, task=replace(result.task, project=project), model=model)
        if UNSEALED not in result.labels and self._is_unsealed(path.resolve().parent.parent.parent):
            result = replace(result, labels=(*result.labels, UNSEALED))  # It is older than the label.
        unify = self._run_file.settings.metrics.get("unify_identifiers", False)
        return rescored(result, unify_identifiers=unify) if self._rescore else result

    @functools.cached_property
    def results(self) -> dict[Path, Result]:
        """Return each result that can be read, without its texts, by its file."""
        if self._known is not None:
            return {path: self._known[path] for path in self.paths}
        results = {path: result.without_texts() for path in self.paths if (result := self.read(path))}
        if not results:
            raise ConfigError(f"No sample in {self.folder} can be read. Run the experiment again.")
        return results

    @property
    def is_original(self) -> bool:
        return any(result.is_original for result in self.results.values())

    @functools.cached_property
    def modes(self) -> list[str]:
        stored = {result.mode for result in self.results.values()}
        order = dict.fromkeys([*self._run_file.settings.experiment.modes, *DEFAULT_MODES, *sorted(stored)])
        return [mode for mode in order if mode in stored]

    def summary(self, *, with_empty_modes: bool = False) -> Summary:
        experiment = self._run_file.settings.experiment
        modes = list(dict.fromkeys([*(experiment.modes if with_empty_modes else ()), *self.modes]))
        baseline = experiment.baseline if experiment.baseline in modes else modes[0]
        results, failed = list(self.results.values()), self._run_file.failed_projects
        summary = summarize(results, modes, baseline, self.projects, failed, experiment.projects_are)
        by_mode, prices = {mode: [one for one in results if one.mode == mode] for mode in modes}, self._run_file.prices
        decision = decide(by_mode, experiment.projects_are, experiment.margin, "$" if prices else "")
        return dataclasses.replace(summary, prices=prices, decision=decision)

    def tasks(self) -> Iterator[list[Result]]:
        """Yield the whole results of one task at a time."""
        paths = defaultdict(list)
        for path, result in self.results.items():
            paths[result.key].append(path)
        for own in paths.values():
            yield list(filter(None, map(self.read, own)))


def _ran_unsealed(folder: Path) -> bool:
    try:
        tests = read_json(folder / "run.json").get("tests")
    except DamagedFileError:
        return False
    return isinstance(tests, dict) and tests.get("sandboxed") is False


def _sample_files(folder: Path, known: Iterable[Path] | None) -> list[Path]:
    found = (path for pattern in _SAMPLES for path in folder.glob(pattern) if path.stem[7:].isdecimal())
    files = found if known is None else (path for path in known if path.is_relative_to(folder))
    return sorted(files, key=lambda path: (int(path.stem[7:]), path))
