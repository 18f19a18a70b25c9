import os
from pathlib import Path

import pytest

from pytest_methodgen.errors import TrueBodyFailsError
from pytest_methodgen.judge.baseline import baseline_of
from pytest_methodgen.judge.junit_xml import Case, ClassResult
from pytest_methodgen.judge.policy import Run, TimeLimit, decide, is_near_limit
from pytest_methodgen.records import Verdict

MISSED = "a() timed out after 3 seconds"


@pytest.mark.parametrize(
    ("message", "limit"),
    [
        (MISSED, 3),
        ("java.util.concurrent.TimeoutException: a(int) timed out after 1 minute", 60),
        ("test timed out after 300 milliseconds", 0.3),
        ("execution timed out after 600 ms", 0.6),
        ("execution exceeded timeout of 900 ms by 12 ms", 0.9),
        ("Method p.T.a() didn't finish within the time-out 1500", 1.5),
    ],
)
def test_a_third_of_the_limit_is_close(message, limit):
    assert is_near_limit(message, limit * 0.34)
    assert not is_near_limit(message, limit * 0.33)


@pytest.mark.parametrize("message", ["expected: <1> but was: <2>", "Connect timed out after 5 ms"])
def test_other_failures_are_no_close_calls(message):
    assert not is_near_limit(message, 1000)


@pytest.mark.parametrize(
    ("wanted", "load", "expected"), [(None, 0, 2 + 60 + 30), (None, 8, 2 + 4 * (60 + 30)), (20, 8, 20), (1, 0, 4)]
)
def test_the_limit_grows_with_the_tests_time_and_the_load_unless_it_is_set(monkeypatch, wanted, load, expected):
    monkeypatch.setattr(os, "getloadavg", lambda: (load, 0, 0))
    monkeypatch.setattr(os, "cpu_count", lambda: 2)

    assert TimeLimit(wanted, covering_seconds=3).seconds(1) == expected


def test_the_slow_siblings_of_a_test_that_missed_its_limit_are_left_out():
    def kind(name, **seconds):
        cases = [Case(owner=name, name=test, status="passed", seconds=took) for test, took in seconds.items()]
        red = [Case(owner=name, name="a", status="failed", message=MISSED, seconds=3.6)] if name == "T" else []
        return ClassResult(suite=".", name=name, cases=(*cases, *red), seconds=1)

    baseline = baseline_of([[kind("T", near=2.1, far=0.9), kind("U", slow=2.1)]], 1, Path())

    assert (baseline.red, baseline.flaky) == (("T.a",), ("T.near",))


class ScriptedRunner:
    """Each letter is a run: a dot passes, x and y fail those tests, m misses x's own limit, and t runs out of time."""

    def __init__(self, candidate, true_code, true_seconds=0.0, narrow=None):
        self.turns, self.true_seconds, self.narrow = [list(candidate), list(true_code)], true_seconds, narrow

    def run(self, side):
        turn = self.turns[side].pop(0)
        failed = {".": {}, "m": {"x": MISSED}}.get(turn, {turn: "wrong"})
        verdict = Verdict.TIMED_OUT if turn == "t" else Verdict.TESTS_FAILED if failed else Verdict.PASSED
        return Run(
            verdict,
            failed=failed,
            times={test: self.true_seconds for test in "xy" if turn != "t" and test not in failed},
        )

    def control(self, failure):
        return self.run(1)

    def repeat(self, control, limit):
        return self.run(0)

    def narrowed(self, failure):
        return self.narrow

    def verdict(self):
        try:
            verdict = decide(self.run(0), self, TimeLimit()).verdict
        except TrueBodyFailsError:
            verdict = "not_measured"
        assert self.turns == [[], []]
        return verdict


@pytest.mark.parametrize(
    ("candidate", "true_code", "expected"),
    [
        (".", "", "passed"),
        ("xx", ".", "tests_failed"),
        ("x.", ".", "passed"),
        ("xx", "y", "tests_failed"),
        ("xxx", "x.", "tests_failed"),
        ("xxx", "xx", "not_measured"),
        ("xyy", "..", "tests_failed"),
        ("xy.", "..", "passed"),
        ("xyxy", "...", "tests_failed"),
        ("tt", ".", "timed_out"),
        ("ttt", "tt", "not_measured"),
        ("xt.", "..", "passed"),
        ("xtt", "..", "timed_out"),
    ],
)
def test_a_failure_counts_only_if_it_repeats_while_the_true_code_passes(candidate, true_code, expected):
    assert ScriptedRunner(candidate, true_code).verdict() == expected


@pytest.mark.parametrize(
    ("true_seconds", "candidate", "true_code", "expected"),
    [
        (0.5, "mm", ".", "tests_failed"),
        (2, "mmmm.", "....", "passed"),
        (2, "mmmmmm", ".....", "tests_failed"),
        (2, "mmmm", "..m", "not_measured"),
    ],
)
def test_there_are_more_turns_only_near_a_tests_own_limit(true_seconds, candidate, true_code, expected):
    assert ScriptedRunner(candidate, true_code, true_seconds).verdict() == expected


@pytest.mark.parametrize(
    ("alone", "whole", "expected"),
    [
        (("x", "."), ("x", ""), "tests_failed"),
        ((".", "."), ("xx", "."), "tests_failed"),
        (("", "x"), ("x.", "."), "passed"),
    ],
)
def test_a_part_of_the_tests_can_confirm_a_failure_but_not_clear_one(alone, whole, expected):
    assert ScriptedRunner(*whole, narrow=ScriptedRunner(*alone)).verdict() == expected
