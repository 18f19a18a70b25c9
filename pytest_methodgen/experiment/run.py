"""The controller's side of one experiment: its plan, its results folder and its reports."""

import platform
from collections.abc import Set
from contextlib import suppress

from pytest_methodgen.config.credentials import settings_without_credentials
from pytest_methodgen.experiment.parts import Parts
from pytest_methodgen.experiment.plan import Outcome, Plan
from pytest_methodgen.experiment.posting import own_version
from pytest_methodgen.experiment.preparation import Preparation
from pytest_methodgen.experiment.prompting import ask
from pytest_methodgen.llm.reply_cache import may_be_withheld
from pytest_methodgen.progress import Progress
from pytest_methodgen.project.export import write_methods
from pytest_methodgen.records import FORMAT_VERSION, Reply, Sample
from pytest_methodgen.reports.aggregate import Summary, summarize
from pytest_methodgen.reports.files import write_reports
from pytest_methodgen.reports.pages.results import write_results_page
from pytest_methodgen.reports.reading import StoredRun
from pytest_methodgen.store.files import write_json
from pytest_methodgen.store.results import ResultsFolder, stored_project_digest


class Run:
    def __init__(self, parts: Parts) -> None:
        self.settings = parts.settings
        self._parts = parts
        self._preparation = Preparation(parts)
        self.results = ResultsFolder(self.settings.output.dir, parts.progress)

    def check_early(self) -> None:
        """Before a long preparation. A run that may have nothing left to do asks nothing."""
        if not (self.results.path / "run.json").exists() or not self._parts.project.is_built:
            self._preparation.check_models()

    def start(self) -> Plan:
        preparation, modes = self._preparation, self.settings.experiment.modes
        plan = preparation.plan()
        ids = [chosen.method.method_id for chosen in plan.chosen]
        known = self._fingerprints(plan)

        def is_current(sample: Sample) -> bool:
            same_method = ids[sample.index : sample.index + 1] == [sample.method_id]
            same_settings = known.get(sample.mode) == sample.settings_fingerprint
            return not plan.not_before and same_method and same_settings and not self._scores_a_withheld_reply(sample)

        if not self.results.is_complete(modes, len(ids), is_current):
            preparation.check_models()  # before anything is set aside for a run that cannot start
            plan = preparation.plan()  # the check may have learnt the window, or which server it is
            known = self._fingerprints(plan)
        if plan.not_before:
            self.results.why_stale = "this run is fresh"
        elif stored_project_digest(self.results.path) not in (None, self._parts.project.digest):
            self.results.why_stale = "the project's files changed"
        self.results.keep_only(is_current)
        self._write_inputs(plan)
        stored: dict[str, dict[int, Outcome]] = {mode: {} for mode in modes}
        for (mode, index), sample in self.results.samples.items():
            if mode in stored and sample.is_measured:
                stored[mode][index] = Outcome.of(sample)
        return plan.model_copy(update={"stored": stored})

    def _fingerprints(self, plan: Plan) -> dict[str, str]:
        return {mode: self._preparation.fingerprint_of(mode) for mode in self._stored_modes()} | plan.fingerprints

    def _scores_a_withheld_reply(self, sample: Sample) -> bool:
        replies = (
            Reply(text=one.reply, reasoning=one.reasoning, **dict(one.llm_response))
            for one in sample.generations
            if one.reply is not None
        )
        return self.settings.llm_of(sample.mode).backend == "http" and any(map(may_be_withheld, replies))

    def _stored_modes(self) -> list[str]:
        """Modes that an earlier run measured still count, though this run may list fewer."""
        names = dict.fromkeys([*self.settings.known_modes, *self._parts.extensions.all_modes])
        return [mode for mode in names if (self.results.path / mode / "samples").is_dir()]

    def _write_inputs(self, plan: Plan) -> None:
        settings, project, folder = self.settings, self._parts.project, self.results.path
        for path in filter(None, (folder / "dataset.json", settings.dataset.output)):
            write_json(path, self._preparation.dataset.as_json(settings))
        methods = folder / "extracted_methods.json"
        methods.unlink(missing_ok=True)
        wanted = (methods if settings.output.save_extracted_methods else None, settings.extraction.output)
        for path in filter(None, wanted):
            write_methods(path, project, self._preparation.extraction, [chosen.method for chosen in plan.chosen])
        tool = project.model.tool
        run = {
            "format_version": FORMAT_VERSION,
            "settings": settings_without_credentials(settings.model_dump(mode="json")),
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
                "sandboxed": self._parts.containment.sandboxed,
            },
        }
        write_json(folder / "run.json", run)

    def set_aside_outdated(self, plan: Plan, seen: Set[tuple[str, int]]) -> None:
        """Check the prompts of the stored samples that this run has not `seen`, so that no report mixes two prompts."""
        for (mode, index), sample in list(self.results.samples.items()):
            if (mode, index) not in seen and index in plan.stored.get(mode, {}):
                chosen = plan.chosen[index]
                with suppress(Exception):  # A plugin's mode may raise anything. Its own item reports that.
                    question = ask(self._parts, chosen.method, mode, plan.windows[mode])
                    if sample.prompt_fingerprint != question.fingerprint(tested=chosen.tested):
                        self.results.set_aside(mode, index)

    def report(self, plan: Plan) -> Summary:
        samples = list(self.results.samples.values())
        modes = list(dict.fromkeys([*self.settings.experiment.modes, *sorted({sample.mode for sample in samples})]))
        tests = plan.baseline.used_tests if plan.baseline else None
        summary = summarize(samples, modes, self.settings.experiment.baseline or modes[0], tests)
        write_reports(self.results.path, summary, samples)
        if samples:
            stored = StoredRun(self.results.path, Progress())
            held = {self.results.file_of(*key): sample for key, sample in self.results.samples.items()}
            stored.light = {path: held[path] for path in stored.paths if path in held}
            write_results_page(self.results.path / "report.html", stored, summary)
        return summary

    def close(self) -> None:
        self.results.close()
