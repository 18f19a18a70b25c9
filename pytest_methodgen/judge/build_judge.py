"""The judge that asks the real build tool. It is the fast judge's fallback, and its oracle."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from pytest_methodgen.errors import ToolError, TrueBodyFailsError
from pytest_methodgen.judge.baseline import Baseline, GreenClass, by_suite
from pytest_methodgen.judge.build_runner import BuildRun, Edits, run_build
from pytest_methodgen.judge.guard import Guard
from pytest_methodgen.judge.junit_xml import LONGEST_MESSAGE
from pytest_methodgen.judge.sandbox import Sandbox
from pytest_methodgen.judge.time_limits import TimeLimit, fails_every_extra_turn, is_near_limit
from pytest_methodgen.records import Judgement, TestEval, Verdict
from pytest_methodgen.store.files import write_text

MOST_MESSAGES = 20
_CONTROL_FACTOR = 5


@dataclass(frozen=True)
class BuildOutcome:
    """An outcome holds what one build showed, before any repeat or control confirms it."""

    verdict: Verdict
    seconds: float
    compile_errors: tuple[str, ...] = ()
    failed: Mapping[str, str] = field(default_factory=dict)
    """This maps each failed test to its message. A class stands in for tests that did not run."""
    failed_classes: tuple[GreenClass, ...] = ()
    passed: int = 0
    times: Mapping[str, float] = field(default_factory=dict)
    """This maps each test to the seconds that it took."""

    def only_near_limits(self, tests: Iterable[str], control: "BuildOutcome") -> bool:
        return all(is_near_limit(self.failed[test], control.times.get(test, 0)) for test in tests)

    @property
    def judgement(self) -> Judgement:
        ran = self.verdict not in (Verdict.COMPILED, Verdict.COMPILE_ERROR)
        tests = TestEval(
            success=self.verdict is Verdict.PASSED,
            tests_run=self.passed + len(self.failed),
            tests_passed=self.passed,
            tests_failed=len(self.failed),
            failed_test_names=tuple(self.failed),
            error_messages=tuple(f"{test}: {message}" for test, message in self.failed.items())[:MOST_MESSAGES],
            duration_ms=self.seconds * 1000,
        )
        return Judgement(
            duration_ms=self.seconds * 1000,
            verdict=self.verdict,
            route="build",
            compile_errors=self.compile_errors,
            test_eval=tests if ran else None,
        )


class BuildJudge:
    """This judge runs the real build tool on candidates for one method.

    It borrows a sandbox from its owner and keeps no state between candidates, so it needs no closing.
    """

    def __init__(self, sandbox: Sandbox, baseline: Baseline | None, limit: TimeLimit, guard: Guard | None) -> None:
        self._sandbox = sandbox
        self._baseline = baseline
        self._limit = limit
        self._guard = guard

    def compile(self, edits: Edits) -> Judgement:
        build = run_build(self._sandbox, edits, goal="compile")
        if errors := self._compile_errors(build, edits):
            return BuildOutcome(Verdict.COMPILE_ERROR, build.process.seconds, errors).judgement
        expected = self._sandbox.project.model.broken
        if any(failure.module not in expected for failure in build.failures) or (build.process.code and not expected):
            raise ToolError(self._explain("The build failed, and not over the generated code", build))
        return BuildOutcome(Verdict.COMPILED, build.process.seconds).judgement

    def once(self, edits: Edits, *, tested: bool) -> Judgement:
        """Judge by a single build, with no repeat and no control."""
        return self.build_once(edits)[0].judgement if tested else self.compile(edits)

    def judge(self, edits: Edits, classes: Sequence[GreenClass] | None = None) -> Judgement:
        """Judge by running `classes`, or the whole suite.

        A failure counts only if it repeats and the true body passes.
        """
        first, _ = self.build_once(edits, classes)
        if first.verdict in (Verdict.PASSED, Verdict.COMPILE_ERROR):
            return first.judgement
        if first.verdict is Verdict.TESTS_FAILED and first.failed_classes:
            quickest = [min(first.failed_classes, key=lambda green: green.seconds)]
            repeated = first.failed.keys() & self.build_once(edits, quickest)[0].failed.keys()
            if repeated:
                control, _ = self.build_once({}, quickest)
                if control.verdict is Verdict.PASSED and not first.only_near_limits(repeated, control):
                    return first.judgement
        control, build = self.build_once({}, classes, patient=True)
        second, _ = self.build_once(edits, classes, true_seconds=control.seconds)
        if second.verdict is Verdict.TESTS_FAILED and first.failed.keys().isdisjoint(second.failed):
            # Two flaky tests, or one whose name changes from run to run.
            first, (second, _) = second, self.build_once(edits, classes, true_seconds=control.seconds)
        if second.verdict in (Verdict.TIMED_OUT, Verdict.CRASHED) and second.verdict is not first.verdict:
            # It has happened once only, which load or a kill can explain.
            first, (second, _) = second, self.build_once(edits, classes, true_seconds=control.seconds)
        repeated = first.failed.keys() & second.failed.keys()
        charged = (second.failed.keys() if control.verdict is Verdict.PASSED else repeated) - control.failed.keys()
        if charged and second.only_near_limits(charged, control):
            return self._take_extra_turns(edits, second, charged).judgement
        if Verdict.PASSED in (second.verdict, control.verdict) or (control.verdict is Verdict.TESTS_FAILED and charged):
            return second.judgement
        raise TrueBodyFailsError(
            self._explain(f"The untouched project no longer passes its tests ({control.verdict})", build)
        )

    def _take_extra_turns(self, edits: Edits, failure: BuildOutcome, tests: set[str]) -> BuildOutcome:
        outcomes = []

        def turn() -> tuple[bool, bool]:
            control, _ = self.build_once({}, failure.failed_classes, patient=True)
            again, _ = self.build_once(edits, failure.failed_classes, true_seconds=control.seconds)
            outcomes.append(again)
            tests.intersection_update(again.failed.keys() - control.failed.keys())
            return bool(tests), again.verdict is Verdict.PASSED

        return failure if fails_every_extra_turn(turn) else outcomes[-1]

    def build_once(
        self,
        edits: Edits,
        classes: Sequence[GreenClass] | None = None,
        *,
        true_seconds: float = 0.0,
        patient: bool = False,
    ) -> tuple[BuildOutcome, BuildRun]:
        """Run one build and return its unconfirmed outcome, with the run itself."""
        assert self._baseline, "tests run only after a baseline"
        limit = self._limit.seconds(max(self._baseline.seconds, true_seconds)) * (_CONTROL_FACTOR if patient else 1)
        only = None if classes is None else by_suite(classes)
        build = run_build(self._sandbox, edits, only=only, timeout=limit, guard=self._guard)
        if errors := self._compile_errors(build, edits):
            return BuildOutcome(Verdict.COMPILE_ERROR, build.process.seconds, errors), build
        if build.process.code is None:
            return BuildOutcome(Verdict.TIMED_OUT, build.process.seconds), build
        outcome = self._compare(build, self._baseline.classes if classes is None else classes)
        # A step may need all the tests to have run, so it counts only then.
        steps = (failure for failure in build.failures if failure.module not in self._baseline.failing_modules)
        if classes is None and outcome.verdict is Verdict.PASSED and (failure := next(steps, None)):
            message = self._sandbox.workspace.neutral(failure.message).partition("\n")[0][:LONGEST_MESSAGE]
            outcome = replace(outcome, verdict=Verdict.TESTS_FAILED, failed={f"the build of {failure.module}": message})
        return outcome, build

    def _compare(self, build: BuildRun, expected: Sequence[GreenClass]) -> BuildOutcome:
        results = {result.key: result.cases for result in build.classes}
        times = {case.label: case.seconds for cases in results.values() for case in cases}
        failed: dict[str, str] = {}
        failed_classes, passed, missing = [], 0, False
        for green in expected:
            cases = [case for case in results.get(green.key, ()) if case.label not in green.left_out]
            failures = [case for case in cases if case.status == "failed"]
            new = Counter(case.label for case in failures) - Counter(green.red_twins)
            wrong = {
                case.label: self._sandbox.workspace.neutral(case.failure) for case in failures if case.label in new
            }
            count = sum(case.status in ("passed", "flaky") for case in cases)
            if count < green.count and not wrong:
                missing = True
                wrong = {green.name: f"{green.count - count} of its {green.count} tests were skipped or did not run"}
            if wrong:
                failed |= wrong
                failed_classes.append(green)
            passed += count
        if not failed:
            return BuildOutcome(Verdict.PASSED, build.process.seconds, passed=passed, times=times)
        verdict = Verdict.CRASHED if build.crashed and missing else Verdict.TESTS_FAILED
        return BuildOutcome(verdict, build.process.seconds, (), failed, tuple(failed_classes), passed, times)

    def _compile_errors(self, build: BuildRun, edits: Edits) -> tuple[str, ...]:
        """Return the compile errors in the edited files.

        A new body can only cause errors in its own file, so any other failure to compile is not its fault.
        """
        errors: list[str] = []
        neutral = self._sandbox.workspace.neutral
        # The compiler may name a file by where its links lead.
        paths = "|".join(re.escape(neutral(str(name))) for path in edits for name in (path, path.resolve()))
        for failure in build.failures if edits else ():
            if failure.step == "compile":
                errors += re.findall(rf"^(?:{paths}):.*(?:\n[ \t].*)*", neutral(failure.message), re.M)
        return tuple(dict.fromkeys(error.rstrip() for error in errors))[:MOST_MESSAGES]

    def _explain(self, what: str, build: BuildRun) -> str:
        log = self._sandbox.project.cache / f"failure-{self._sandbox.workspace.folder.name}.log"
        write_text(log, build.process.output)
        error = self._sandbox.project.tool.error_of(build.process.output)
        return f"{what}. See {log}, mend the cause and run again.\n{error}\n{self._sandbox.advice_on(error)}".rstrip()
