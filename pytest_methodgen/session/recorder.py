"""Storing each result on the controller as it arrives, and reporting at the end."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from pytest_methodgen.progress import Progress, printable
from pytest_methodgen.reports.aggregate import Summary
from pytest_methodgen.reports.gate import Gate, hold_against
from pytest_methodgen.reports.markdown import markdown_summary
from pytest_methodgen.reports.reading import StoredRun
from pytest_methodgen.reports.screen import screen_lines, wide_lines, wrapped
from pytest_methodgen.results.layout import from_json, to_sample
from pytest_methodgen.results.record import Result, unmeasured
from pytest_methodgen.run.plan import Plan
from pytest_methodgen.run.project_run import write_all_reports
from pytest_methodgen.run.scoring import result_of
from pytest_methodgen.session.cases import RESULT, item_ids
from pytest_methodgen.session.prepared import PreparedFile
from pytest_methodgen.session.transport import receive
from pytest_methodgen.store.files import write_text

_MOST_TASKS = 40
REUSED = "methodgen_reused"
"""This attribute marks the report of an item whose stored sample was still valid."""


@dataclass
class _Tally:
    """A tally records what has happened so far to the items of one experiment file."""

    file: PreparedFile
    seen: dict[str, set[tuple[str, int]]] = field(default_factory=dict)
    """Each project maps to the mode and index of each of its items that ran."""
    reused: int = 0
    has_breakdown: bool = False
    warnings: Counter[str] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)
    summary: Summary | None = None
    gate: Gate | None = None
    stopped_by: str | None = None


class Recorder:
    """This plugin stores each result as it reaches the controller, and writes the reports when the session ends."""

    def __init__(self, config: pytest.Config, files: Sequence[PreparedFile], baseline: StoredRun | None) -> None:
        self._baseline = baseline
        self._config = config
        self._tallies = {str(file.path): _Tally(file) for file in files}
        self._is_misused = False

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if payload := receive(report, RESULT):
            message = json.loads(payload)
            tally, project = self._tallies[message["plan"][0]], message["plan"][1]
            tally.stopped_by = tally.stopped_by or message["fatal"]
            self._is_misused |= message["is_misused"]
            if message["result"] is None:
                tally.reused += 1
                setattr(report, REUSED, True)
                self._note(tally, tally.file.runs[project].folder.load(message["mode"], message["index"]))
            else:
                self._store(tally, from_json(message["result"]))
        elif report.failed and report.when not in ("setup", "teardown"):
            self._store_breakdown(report)

    def _store_breakdown(self, report: pytest.TestReport) -> None:
        """Store an item as not measured when it has no result of its own, because a worker died or a plugin raised."""
        file, _, item = report.nodeid.partition("::")
        # Outside pytest's root folder, a node's id holds only the end of its file's path, or none of it.
        own = self._tallies.get(str((self._config.rootpath / file).resolve()))
        ending = Path(file).parts[::-1]
        alike = [one for one in self._tallies.values() if one.file.path.parts[::-1][: len(ending)] == ending]
        reason = "the item broke off: " + report.longreprtext.strip().rpartition("\n")[2]
        for tally in [own] if own else alike:
            tally.has_breakdown = True
            for plan, experiment in tally.file.plans:
                for index, mode in _unstored_items(plan, item):
                    self._store(tally, result_of(plan, index, experiment.modes[mode], [unmeasured(reason)]))

    def _store(self, tally: _Tally, result: Result) -> None:
        try:
            tally.file.runs[result.task.project].folder.save(result)
        except OSError as error:
            problem = f"Cannot store results: {error}. Mend that and run again; replies and verdicts are cached."
            tally.problems += [] if problem in tally.problems else [problem]
            return
        self._note(tally, result)

    def _note(self, tally: _Tally, result: Result) -> None:
        tally.seen.setdefault(result.task.project, set()).add((result.mode, result.task.index))
        tally.warnings.update(warning for generation in result.generations for warning in generation.warnings)
        self._config.hook.pytest_methodgen_result(sample=to_sample(result))

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        for tally in self._tallies.values():
            try:
                tally.summary = _report(tally)
                if self._baseline:
                    run = StoredRun(tally.file.settings.output.dir, Progress(), known=tally.file.results_by_file)
                    tally.gate = hold_against(self._baseline, run)
                    tally.problems += tally.gate.problems
                tally.problems += [f"The run stopped early. {tally.stopped_by}"] if tally.stopped_by else []
                tally.problems += self._below_the_bar(tally)
                if tally.gate or tally.problems:  # The summary among the reports has neither.
                    text = markdown_summary(tally.summary, tally.problems, tally.gate)
                    write_text(tally.file.settings.output.dir / "summary.md", text)
            except OSError as error:
                tally.problems.append(f"Cannot write the reports: {error}. Mend that and run again.")
            if tally.problems and session.exitstatus == pytest.ExitCode.OK:
                session.exitstatus = pytest.ExitCode.TESTS_FAILED
        if self._is_misused:
            session.exitstatus = pytest.ExitCode.USAGE_ERROR

    def _below_the_bar(self, tally: _Tally) -> Iterator[str]:
        bar = self._config.option.methodgen_fail_under
        if bar is None or tally.summary is None:
            return
        for mode in sorted({mode for items in tally.seen.values() for mode, _ in items}):
            rate = tally.summary.modes[mode].pass_at_1
            if rate is None or rate < bar:
                shown = "not measured" if rate is None else f"{rate:.4f}"
                yield f"pass@1 of {mode} is {shown}, which does not meet --methodgen-fail-under={bar:g}."

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        for tally in self._tallies.values():
            if not tally.seen and not tally.problems:
                continue
            terminalreporter.section(f"methodgen: {tally.file.path.name}")
            layout = wide_lines if self._config.get_verbosity() > 0 else screen_lines
            for line in layout(tally.summary) if tally.summary else ():
                terminalreporter.write_line(printable(line))
            for warning, count in tally.warnings.most_common(5):
                terminalreporter.write_line(printable(f"warning ({count}x): {warning}"), yellow=True)
            if others := tally.warnings.most_common()[5:]:
                terminalreporter.write_line(f"{len(others)} other warnings are in the samples.", yellow=True)
            if tally.reused:
                terminalreporter.write_line(f"Stored samples reused: {tally.reused}. --methodgen-fresh measures again.")
            for line in _gate_lines(tally.gate) if tally.gate else ():
                terminalreporter.write_line(printable(line))
            page, here = tally.file.settings.output.dir / "report.html", self._config.invocation_params.dir
            terminalreporter.write_line(f"Results: {page.relative_to(here) if page.is_relative_to(here) else page}")
            for problem in tally.problems:
                terminalreporter.write_line(printable(problem), red=True)


def _gate_lines(gate: Gate) -> Iterator[str]:
    changed = list(gate.changed_tasks())
    yield from ("", "Against the baseline:", *(line for finding in gate.findings for line in wrapped(finding)))
    yield from (f"  {change:6} in {mode}: {task}" for change, mode, task in changed[:_MOST_TASKS])
    yield from [f"  and {len(changed) - _MOST_TASKS} more; see summary.md"] if changed[_MOST_TASKS:] else []


def _unstored_items(plan: Plan, item: str) -> Iterator[tuple[int, str]]:
    for name, index, mode in item_ids(plan):
        if item == f"test_method[{name}]" and index not in plan.stored[mode]:
            yield index, mode


def _report(tally: _Tally) -> Summary:
    """Write each project's reports, and those of the pool if there are several."""
    file = tally.file
    has_new_samples = sum(map(len, tally.seen.values())) > tally.reused
    for plan, experiment in file.plans:
        run = file.runs[experiment.name]
        if has_new_samples or tally.has_breakdown:
            run.set_aside_outdated(plan, tally.seen.get(experiment.name, set()))
        if file.settings.projects:
            write_all_reports(run.folder.path, run.results_by_file)
    return write_all_reports(file.settings.output.dir, file.results_by_file)
