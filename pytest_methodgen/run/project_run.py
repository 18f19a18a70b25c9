"""The controller's side of an experiment: its plan, its results folder and its reports."""

import platform
from collections.abc import Mapping, Sequence, Set
from contextlib import suppress
from pathlib import Path
from typing import Any

from pytest_methodgen.config.credentials import settings_without_credentials
from pytest_methodgen.config.prices import has_price, table_note
from pytest_methodgen.config.settings import Settings
from pytest_methodgen.errors import DamagedFileError
from pytest_methodgen.progress import Progress
from pytest_methodgen.project.export import write_methods
from pytest_methodgen.records import FORMAT_VERSION
from pytest_methodgen.reports.aggregate import Summary
from pytest_methodgen.reports.files import write_reports
from pytest_methodgen.reports.pages.results import write_results_page
from pytest_methodgen.reports.reading import StoredRun
from pytest_methodgen.results.folder import ResultsFolder
from pytest_methodgen.results.record import Result
from pytest_methodgen.run.accepted import Accepted
from pytest_methodgen.run.experiment import ProjectExperiment
from pytest_methodgen.run.plan import ItemStatus, Plan
from pytest_methodgen.run.remote import own_version
from pytest_methodgen.run.scoring import up_to_date
from pytest_methodgen.store.files import read_json, write_json


class ProjectRun:
    """A project run holds one project's results folder from the start of a pytest run to its end."""

    def __init__(self, experiment: ProjectExperiment) -> None:
        self._experiment = experiment
        self._settings = experiment.settings
        self._accepted = Accepted.beside(experiment.file)
        self.folder = ResultsFolder(self._settings.output.dir, experiment.progress)
        for path in (self.folder.path / "run.json", self.folder.path / "dataset.json"):
            try:
                read_json(path)
            except DamagedFileError:
                experiment.progress.say(f"{path} is damaged, and is written again.")
                path.unlink()

    def check_early(self) -> None:
        """Check the models before a long preparation. A run that may have nothing left to do asks nothing."""
        is_new = not (self.folder.path / "run.json").exists()
        if is_new or not (self._settings.projects or self._experiment.project.is_built):
            self._experiment.models.check_ready(self._experiment.modes.values())

    def start(self) -> Plan:
        """Prepare the project, set aside the samples that no longer fit, and give the plan for the workers."""
        experiment, modes = self._experiment, self._settings.experiment.modes
        plan = experiment.plan()
        ids, known = [sampled.task_id for sampled in plan.tasks], self._fingerprints(plan)

        def is_current(result: Result) -> bool:
            task = result.task
            same_task = ids[task.index : task.index + 1] == [task.task_id] and task.project == experiment.name
            same_settings = known.get(result.mode) == result.settings_fingerprint
            return not plan.not_before and same_task and same_settings

        if not self.folder.is_complete(modes, len(ids), is_current):
            # This comes first, so that nothing is set aside for a run that cannot start.
            experiment.models.check_ready(experiment.modes.values())
            plan = experiment.plan()  # The check may have learnt the window, or which server it is.
            known = self._fingerprints(plan)
        if plan.not_before:
            self.folder.why_stale = "this run is fresh"
        elif experiment.measured_digest() not in (None, experiment.project.digest):
            self.folder.why_stale = "the project's files changed"
        stored: dict[str, dict[int, ItemStatus]] = {mode: {} for mode in modes}
        for result in self.folder.keep_only(is_current):
            current, mode, index = self._accepted.mark_result(result), result.mode, result.task.index
            if mode in stored:
                current = up_to_date(current, plan.tasks[index], experiment.modes[mode])
            if current != result:
                self.folder.save(current)
            if mode in stored and result.is_final:
                stored[mode][index] = ItemStatus.of(current)
        self._write_inputs(plan)
        return plan.model_copy(update={"stored": stored, "accepted": self._accepted})

    def _fingerprints(self, plan: Plan) -> dict[str, str]:
        """Return each mode's fingerprint.

        Modes that an earlier run measured count too, though this run may list fewer.
        """
        names = dict.fromkeys([*self._settings.known_modes, *self._experiment.extensions.all_modes])
        modes = (self._settings.mode(name) for name in names if (self.folder.path / name / "samples").is_dir())
        return {mode.name: self._experiment.fingerprint_of(mode, plan.baseline) for mode in modes} | plan.fingerprints

    def _write_inputs(self, plan: Plan) -> None:
        settings, folder = self._settings, self.folder.path
        project, preparation = self._experiment.project, self._experiment.preparation
        built = self._experiment.built
        for path in filter(None, (folder / "dataset.json", settings.dataset.output)):
            write_json(path, preparation.task_set.as_json(settings))
        methods = folder / "extracted_methods.json"
        methods.unlink(missing_ok=True)
        wanted = (methods if settings.output.save_extracted_methods else None, settings.extraction.output)
        for path in filter(None, wanted if built is self._experiment else ()):
            write_methods(path, project, preparation.extraction, [one for own in plan.tasks for one in own.methods])
        tool = built.project.model.tool
        run = {
            "project": plan.provenance.model_dump(exclude={"tests"}),
            "project_digest": project.digest,
            "versions": {
                "pytest-methodgen": own_version(),
                "python": platform.python_version(),
                "java": project.jdk.version,
                tool.system: tool.version,
            },
            "context_windows": plan.windows,
            "tests": plan.baseline
            and {
                **dict(plan.baseline.used_tests),
                "red": plan.baseline.red,
                "flaky": plan.baseline.flaky,
                "sandboxed": self._experiment.containment.sandboxed,
            },
        }
        _write_run_file(folder, settings, run)

    def set_aside_outdated(self, plan: Plan, seen: Set[tuple[str, int]]) -> None:
        """Check the prompts of the stored samples that this run has not `seen`, so that no report mixes two prompts."""
        prompter, modes = self._experiment.prompter, self._experiment.modes
        for (mode, index), result in list(self.folder.results.items()):
            if (mode, index) not in seen and index in plan.stored.get(mode, {}):
                sampled = plan.tasks[index]
                with suppress(Exception):  # A plugin's mode may raise anything. Its own item reports that.
                    question = prompter.first_question(sampled, modes[mode], plan.windows[mode])
                    if result.prompt.fingerprint != question.fingerprint(sampled):
                        self.folder.set_aside(mode, index)

    @property
    def results_by_file(self) -> dict[Path, Result]:
        return {self.folder.file_of(*key): result for key, result in self.folder.results.items()}

    def close(self) -> None:
        self.folder.close()


def write_pool_file(settings: Settings, names: Sequence[str], failed: Mapping[str, str]) -> None:
    """Write the run.json of an experiment with several projects, which says whose folders are pooled."""
    _write_run_file(settings.output.dir, settings, {"projects": names, "failed_projects": failed})


def _write_run_file(folder: Path, settings: Settings, facts: dict[str, Any]) -> None:
    keys = settings_without_credentials(settings.model_dump(mode="json"))
    models = {name: settings.mode(name).llm.title for name in settings.experiment.modes}
    llms = (llm for name in settings.experiment.modes for llm in settings.mode(name).llms)
    prices = table_note() if any(llm.price.input is None and has_price(llm) for llm in llms) else None
    write_json(
        folder / "run.json",
        {"format_version": FORMAT_VERSION, "settings": keys, "models": models, "prices": prices, **facts},
    )


def write_all_reports(folder: Path, results: Mapping[Path, Result] | None = None) -> Summary:
    """Write the reports of a results folder. A caller that has its results saves reading them."""
    stored = StoredRun(folder, Progress(), known=results)
    summary = stored.summary(with_empty_modes=True)
    write_reports(folder, summary, list(stored.results.values()))
    if stored.results:
        write_results_page(folder / "report.html", stored, summary)
    return summary
