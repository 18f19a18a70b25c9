import os
from pathlib import Path

import pytest

from pytest_methodgen.errors import TrueBodyFailsError
from pytest_methodgen.judge.baseline import GreenClass, baseline_of
from pytest_methodgen.judge.build_judge import BuildJudge, BuildOutcome
from pytest_methodgen.judge.junit_xml import Case, ClassResult
from pytest_methodgen.judge.time_limits import TimeLimit, is_near_limit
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


@pytest.mark.parametrize(
    ("true_seconds", "candidate", "true_body", "expected"),
    [
        (0.5, "xx", ".", "tests_failed"),
        (2, "xxxx.", "....", "passed"),
        (2, "xxxxxxx", "......", "tests_failed"),
        (2, "xxxxx", "...x", "not_measured"),
        (0.5, "x.t.", ".", "passed"),
        (0.5, "x.tt", ".", "timed_out"),
        (0.5, "tt", ".", "timed_out"),
    ],
)
def test_the_build_judge_gives_more_turns_only_near_a_limit_or_after_one_time_out(
    monkeypatch, true_seconds, candidate, true_body, expected
):
    green = GreenClass(suite=".", name="T", count=1, left_out=frozenset(), seconds=1)
    trials = {
        "t": BuildOutcome(Verdict.TIMED_OUT, 50),
        ".": BuildOutcome(Verdict.PASSED, 5, times={"T.a": true_seconds}),
        "x": BuildOutcome(Verdict.TESTS_FAILED, 5, failed={"T.a": MISSED}, failed_classes=(green,)),
    }
    judge, turns = BuildJudge(None, None, None, None), [list(true_body), list(candidate)]
    monkeypatch.setattr(judge, "build_once", lambda edits, *_, **__: (trials[turns[bool(edits)].pop(0)], None))
    monkeypatch.setattr(judge, "_explain", lambda what, build: what)

    try:
        verdict = judge.judge({Path("T.java"): b""}).verdict
    except TrueBodyFailsError:
        verdict = "not_measured"

    assert (verdict, turns) == (expected, [[], []])
