"""The one policy that turns test runs into a verdict: repeats, controls and time limits. It runs nothing itself."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Protocol, TypeVar

from pytest_methodgen.errors import TrueBodyFailsError
from pytest_methodgen.records import Judgement, Route, TestEval, Verdict

MOST_MESSAGES = 20

# Each is a factor on the true code's time, and seconds to spare. The first two are tight, and decide nothing.
FIRST_LIMIT = (3, 4)
FIRST_LIMIT_OF_A_STUB = (3, 1)
CONTROL_LIMIT = (20, 120)

_SPARE_SECONDS = 60
_SLOWDOWN = 10
_MOST_REPEATS = 3
_EXTRA_TURNS = 4
"""Near a test's own time limit, the true code and the candidate each get this many further turns.

By chance, one passes all and the other none once in 256 times.
"""

_SAFE_SHARE = 1 / 3
# As JUnit 4, Jupiter's annotation and its assertions, and TestNG word it.
_MISSED = re.compile(
    r"(?:(?:test|\)|execution) timed out after|exceeded timeout of|within the time-out) (\d+)(?: ([a-z]+?)s?\b)?"
)
_SECONDS = {"nanosecond": 1e-9, "microsecond": 1e-6, "second": 1, "minute": 60, "hour": 3600, "day": 86400}


@dataclass(frozen=True)
class TimeLimit:
    """This is the one limit by which a candidate is `timed_out`."""

    wanted: float | None = None
    """The user has set this limit."""
    covering_seconds: float = 0.0
    """The test classes that run the changed code take this long with the true code."""

    def seconds(self, true_seconds: float) -> float:
        """Return the limit for a run that has just taken `true_seconds` with the true code."""
        if self.wanted:
            return max(self.wanted, 2 * true_seconds + 2)
        load = max(1.0, os.getloadavg()[0] / (os.cpu_count() or 1))
        return 2 * true_seconds + load * (_SPARE_SECONDS + _SLOWDOWN * self.covering_seconds)


@dataclass(frozen=True)
class Run:
    """What one run of tests showed, before anything has confirmed it."""

    verdict: Verdict
    seconds: float = 0.0
    failed: Mapping[str, str] = field(default_factory=dict)
    """This maps each failed test to its message. A class stands in for tests that did not run."""
    passed: int = 0
    times: Mapping[str, float] = field(default_factory=dict)
    """These tests are known to have passed, in so many seconds."""
    compile_errors: tuple[str, ...] = ()
    advice: str = ""
    """This says what to do if the run was a control, and failed."""

    @property
    def fails(self) -> bool:
        return self.verdict in (Verdict.TESTS_FAILED, Verdict.TIMED_OUT, Verdict.CRASHED)

    def judgement(self, route: Route) -> Judgement:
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
            route=route,
            compile_errors=self.compile_errors,
            test_eval=tests if self.fails or tests.success else None,
        )


R = TypeVar("R", bound=Run)


class Runner(Protocol[R]):
    """A runner runs one set of tests, always from a clean state, and decides nothing."""

    def control(self, failure: R) -> R:
        """Run the true code, at least as far as the tests of `failure`."""

    def repeat(self, control: R, limit: TimeLimit) -> R:
        """Run the candidate as the true code has just run."""

    def narrowed(self, failure: R) -> "Runner[R] | None":
        """Return a quicker runner for a part of the tests that failed, if there is one."""


def decide(first: R, runner: Runner[R], limit: TimeLimit) -> R:
    """Return the run that gives the verdict. A failure counts only if it repeats while the true code passes.

    Raise TrueBodyFailsError if the tests say nothing about the candidate.
    """
    if not first.fails or _fails_alone(first, runner.narrowed(first), limit):
        return first
    failure, failed_controls = first, 0
    for _ in range(_MOST_REPEATS):
        control = runner.control(failure)
        earlier, failure = failure, runner.repeat(control, limit)
        if not failure.fails:
            return failure
        if charged := _charged(earlier, failure, control):
            break
        if (failed_controls := failed_controls + control.fails) > 1:
            raise _no_longer_passes(control)
    else:  # Another test failed each time, such as one whose name changes from run to run.
        if control.fails:
            raise _no_longer_passes(control)
        charged = set(failure.failed)
    return _take_extra_turns(failure, charged, runner, limit) if _are_close(charged, failure, control) else failure


def _fails_alone(first: R, narrowed: Runner[R] | None, limit: TimeLimit) -> bool:
    """A part of the tests can confirm a failure, but can never clear a candidate."""
    if narrowed is None or (control := narrowed.control(first)).verdict is not Verdict.PASSED:
        return False
    charged = _charged(first, narrowed.repeat(control, limit), control)
    return not _are_close(charged, first, control)


def _charged(earlier: Run, again: Run, control: Run) -> set[str]:
    repeated = earlier.failed.keys() & again.failed.keys() if earlier.verdict is again.verdict else set()
    return {test for test in repeated if control.verdict is Verdict.PASSED or test in control.times}


def _are_close(tests: Iterable[str], failure: Run, control: Run) -> bool:
    return all(is_near_limit(failure.failed[test], control.times.get(test, 0)) for test in tests)


def _take_extra_turns(failure: R, tests: set[str], runner: Runner[R], limit: TimeLimit) -> R:
    for _ in range(_EXTRA_TURNS):
        control = runner.control(failure)
        if not (again := runner.repeat(control, limit)).fails:
            return again
        if control.fails and tests.isdisjoint(control.times):
            raise TrueBodyFailsError("the true code is too near a test's own time limit, and passes only now and then")
    return failure


def _no_longer_passes(control: Run) -> TrueBodyFailsError:
    test, message = next(iter(control.failed.items()))
    return TrueBodyFailsError(f"The untouched project no longer passes {test}: {message}\n{control.advice}".rstrip())


def is_missed_limit(message: str) -> bool:
    return _MISSED.search(message) is not None


def is_near_limit(message: str, true_seconds: float) -> bool:
    """Tell whether `message` reports a missed time limit that the true code's `true_seconds` also come near."""
    missed = _MISSED.search(message)
    return missed is not None and true_seconds > _SAFE_SHARE * int(missed[1]) * _SECONDS.get(missed[2], 1e-3)
