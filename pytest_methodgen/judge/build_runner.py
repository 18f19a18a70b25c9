"""Running a candidate's tests with the real build tool, which is the fast judge's fallback and its oracle."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from pytest_methodgen.errors import ToolError
from pytest_methodgen.judge.baseline import Baseline, GreenClass, by_suite
from pytest_methodgen.judge.build_command import BuildRun, Edits, run_build
from pytest_methodgen.judge.guard import Guard
from pytest_methodgen.judge.junit_xml import LONGEST_MESSAGE
from pytest_methodgen.judge.policy import CONTROL_LIMIT, MOST_MESSAGES, Run, TimeLimit
from pytest_methodgen.judge.sandbox import Sandbox
from pytest_methodgen.records import Verdict
from pytest_methodgen.store.files import write_text

# As javac, Maven and the compilers of other languages name a place in a source file.
_COMPILE_ERROR = re.compile(r"^(?:e: \S+|\S[^\n:]*)\.(?:java|kt|groovy|scala):.*(?:\n[ \t].*)*", re.M)


@dataclass(frozen=True)
class SuiteRun(Run):
    failed_classes: tuple[GreenClass, ...] = ()


@dataclass(frozen=True)
class BuildRunner:
    """This runner builds the project with some `edits`, and runs the test `classes`, or the whole suite."""

    sandbox: Sandbox
    baseline: Baseline
    guard: Guard
    edits: Edits
    classes: Sequence[GreenClass] | None = None

    def first(self, limit: TimeLimit) -> SuiteRun:
        return self._run(self.edits, limit.seconds(self.baseline.seconds))

    def control(self, failure: SuiteRun) -> SuiteRun:
        return self._run({}, CONTROL_LIMIT[0] * self.baseline.seconds + CONTROL_LIMIT[1])

    def repeat(self, control: SuiteRun, limit: TimeLimit) -> SuiteRun:
        return self._run(self.edits, limit.seconds(max(self.baseline.seconds, control.seconds)))

    def narrowed(self, failure: SuiteRun) -> "BuildRunner | None":
        if failure.verdict is not Verdict.TESTS_FAILED or not failure.failed_classes:
            return None
        return replace(self, classes=[min(failure.failed_classes, key=lambda green: green.seconds)])

    def cases(self, limit: TimeLimit) -> list[tuple[str, str, bool]]:
        """Build once, and return each case's class, name and success."""
        only, seconds = None if self.classes is None else by_suite(self.classes), limit.seconds(self.baseline.seconds)
        build = run_build(self.sandbox, self.edits, only=only, timeout=seconds, guard=self.guard)
        return [(case.owner, case.name, case.status == "passed") for own in build.classes for case in own.cases]

    def _run(self, edits: Edits, seconds: float) -> SuiteRun:
        only = None if self.classes is None else by_suite(self.classes)
        build = run_build(self.sandbox, edits, only=only, timeout=seconds, guard=self.guard)
        if edits and (errors := _compile_errors(self.sandbox, build)):
            return SuiteRun(Verdict.COMPILE_ERROR, build.process.seconds, compile_errors=errors)
        if build.process.code is None:
            run = SuiteRun(Verdict.TIMED_OUT, build.process.seconds, {"the tests": "did not finish in time"})
        else:
            run = self._compare(build)
        # A step may need all the tests to have run, so it counts only then.
        steps = (failure for failure in build.failures if failure.module not in self.baseline.failing_modules)
        if self.classes is None and run.verdict is Verdict.PASSED and (step := next(steps, None)):
            message = self.sandbox.workspace.neutral(step.message).partition("\n")[0][:LONGEST_MESSAGE]
            run = replace(run, verdict=Verdict.TESTS_FAILED, failed={f"the build of {step.module}": message})
        return replace(run, advice=_advice(self.sandbox, build)) if run.fails and not edits else run

    def _compare(self, build: BuildRun) -> SuiteRun:
        results = {result.key: result.cases for result in build.classes}
        times: dict[str, float] = {}
        failed: dict[str, str] = {}
        failed_classes, passed, missing = [], 0, False
        for green in self.baseline.classes if self.classes is None else self.classes:
            cases = [case for case in results.get(green.key, ()) if case.label not in green.left_out]
            failures = [case for case in cases if case.status == "failed"]
            new = Counter(case.label for case in failures) - Counter(green.red_twins)
            wrong = {case.label: self.sandbox.workspace.neutral(case.failure) for case in failures if case.label in new}
            passing = [case for case in cases if case.status in ("passed", "flaky")]
            if len(passing) < green.count and not wrong:
                missing = True
                wrong = {
                    green.name: f"{green.count - len(passing)} of its {green.count} tests were skipped or did not run"
                }
            failed |= wrong
            failed_classes += [green] if wrong else []
            times |= {case.label: case.seconds for case in passing if case.label not in wrong}
            times |= {} if wrong else {green.name: 0.0}
            passed += len(passing)
        verdict = Verdict.CRASHED if build.crashed and missing else Verdict.TESTS_FAILED if failed else Verdict.PASSED
        return SuiteRun(verdict, build.process.seconds, failed, passed, times, failed_classes=tuple(failed_classes))


def compile_by_the_build(sandbox: Sandbox, edits: Edits) -> Run:
    build = run_build(sandbox, edits, goal="compile")
    if errors := _compile_errors(sandbox, build):
        return Run(Verdict.COMPILE_ERROR, build.process.seconds, compile_errors=errors)
    expected = sandbox.project.model.broken
    if any(failure.module not in expected for failure in build.failures) or (build.process.code and not expected):
        raise ToolError(f"The build failed, and not over the generated code. {_advice(sandbox, build)}")
    return Run(Verdict.COMPILED, build.process.seconds)


def _compile_errors(sandbox: Sandbox, build: BuildRun) -> tuple[str, ...]:
    """Return the compile errors that the untouched project does not have."""
    project, neutral = sandbox.project, sandbox.workspace.neutral
    messages = (neutral(failure.message) for failure in build.failures if failure.step == "compile")
    errors = dict.fromkeys(error.rstrip() for message in messages for error in _COMPILE_ERROR.findall(message))
    known = project.log.read_text(encoding="utf-8", errors="replace") if errors and project.model.broken else ""
    return tuple(error for error in errors if error.partition("\n")[0] not in known)[:MOST_MESSAGES]


def _advice(sandbox: Sandbox, build: BuildRun) -> str:
    log = sandbox.project.cache / f"failure-{sandbox.workspace.folder.name}.log"
    write_text(log, build.process.output)
    error = sandbox.project.tool.error_of(build.process.output)
    return f"See {log}, mend the cause and run again.\n{error}\n{sandbox.advice_on(error)}".rstrip()
