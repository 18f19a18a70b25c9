"""Storing each result on the controller as it arrives, and reporting at the end."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from pytest_methodgen.experiment.plan import Plan
from pytest_methodgen.experiment.run import Run
from pytest_methodgen.experiment.scoring import sample_of, unmeasured
from pytest_methodgen.progress import printable
from pytest_methodgen.records import Sample
from pytest_methodgen.reports.aggregate import Summary
from pytest_methodgen.reports.screen import screen_lines
from pytest_methodgen.reports.table import terminal_lines
from pytest_methodgen.session.collection import RESULT, REUSED, item_ids


@dataclass
class _Experiment:
    plan: Plan
    run: Run
    seen: set[tuple[str, int]] = field(default_factory=set)
    """The mode and index of each item that ran."""
    reused: int = 0
    warnings: Counter[str] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)
    summary: Summary | None = None


class Recorder:
    def __init__(self, config: pytest.Config, experiments: Sequence[tuple[Plan, Run]]) -> None:
        self._config = config
        self._experiments = {str(plan.file): _Experiment(plan, run) for plan, run in experiments}

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        # The terminal keeps every report, so the sample must not stay on it.
        if payload := report.__dict__.pop(RESULT, None):
            result = json.loads(payload)
            experiment = self._experiments[result["file"]]
            if result["sample"] is None:
                experiment.reused += 1
                setattr(report, REUSED, True)
                self._note(experiment, experiment.run.results.load(result["mode"], result["index"]))
            else:
                self._store(experiment, Sample.model_validate(result["sample"]))
        elif report.failed and report.when not in ("setup", "teardown"):
            self._store_breakdown(report)

    def _store_breakdown(self, report: pytest.TestReport) -> None:
        """A worker died, or a plugin raised: the item has no sample of its own."""
        file, _, item = report.nodeid.partition("::")
        # Outside pytest's root folder, a node's id holds only the end of its file's path, or none of it.
        own = self._experiments.get(str((self._config.rootpath / file).resolve()))
        ending = Path(file).parts
        alike = [one for one in self._experiments.values() if one.plan.file.parts[::-1][: len(ending)] == ending[::-1]]
        for experiment in [own] if own else alike:
            for name, index, mode in item_ids(experiment.plan):
                stored = index in experiment.plan.stored[mode]
                if item == f"test_method[{name}]" and not stored:
                    reason = f"the item broke off: {report.longreprtext.strip().splitlines()[-1]}"
                    self._store(experiment, sample_of(experiment.plan, index, mode, [unmeasured(reason)]))

    def _store(self, experiment: _Experiment, sample: Sample) -> None:
        try:
            experiment.run.results.save(sample)
        except OSError as error:
            problem = f"Cannot store results: {error}. Mend that and run again; replies and verdicts are cached."
            experiment.problems += [] if problem in experiment.problems else [problem]
            return
        self._note(experiment, sample)

    def _note(self, experiment: _Experiment, sample: Sample) -> None:
        experiment.seen.add((sample.mode, sample.index))
        experiment.warnings.update(warning for generation in sample.generations for warning in generation.warnings)
        self._config.hook.pytest_methodgen_result(sample=sample)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        for experiment in self._experiments.values():
            try:
                if len(experiment.seen) > experiment.reused:
                    experiment.run.set_aside_outdated(experiment.plan, experiment.seen)
                experiment.summary = experiment.run.report(experiment.plan)
            except OSError as error:
                experiment.problems.append(f"Cannot write the reports: {error}. Mend that and run again.")
            experiment.problems += self._below_the_bar(experiment)
            if experiment.problems and session.exitstatus == pytest.ExitCode.OK:
                session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def _below_the_bar(self, experiment: _Experiment) -> Iterator[str]:
        bar = self._config.option.methodgen_fail_under
        if bar is None or experiment.summary is None:
            return
        for mode in sorted({mode for mode, _ in experiment.seen}):
            rate = experiment.summary.modes[mode].pass_at_1
            if rate is None or rate < bar:
                shown = "not measured" if rate is None else f"{rate:.4f}"
                yield f"pass@1 of {mode} is {shown}, which does not meet --methodgen-fail-under={bar:g}."

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        for experiment in self._experiments.values():
            if not experiment.seen and not experiment.problems:
                continue
            terminalreporter.section(f"methodgen: {experiment.plan.file.name}")
            layout = terminal_lines if self._config.get_verbosity() > 0 else screen_lines
            for line in layout(experiment.summary) if experiment.summary else ():
                terminalreporter.write_line(line)
            for warning, count in experiment.warnings.most_common(5):
                terminalreporter.write_line(printable(f"warning ({count}x): {warning}"), yellow=True)
            if experiment.reused:
                terminalreporter.write_line(
                    f"Stored samples reused: {experiment.reused}. --methodgen-fresh measures again."
                )
            page, here = experiment.run.results.path / "report.html", self._config.invocation_params.dir
            terminalreporter.write_line(f"Results: {page.relative_to(here) if page.is_relative_to(here) else page}")
            for problem in experiment.problems[:10]:
                terminalreporter.write_line(printable(problem), red=True)
