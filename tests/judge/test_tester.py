"""The fast judge's rule for confirming a failure, with scripted runs in place of a JVM."""

import threading
from collections import Counter
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import pytest

from pytest_methodgen.errors import TrueBodyFailsError
from pytest_methodgen.judge.baseline import Baseline, GreenClass, Isolated, Unit
from pytest_methodgen.judge.coverage import Covering
from pytest_methodgen.judge.fast.attempts import Attempt, Candidate, Failure
from pytest_methodgen.judge.fast.runner import Switch
from pytest_methodgen.judge.fast.selection import Selector, needed_units
from pytest_methodgen.judge.fast.tester import FastTester
from pytest_methodgen.process import cores
from pytest_methodgen.records import Verdict


class ScriptedAttempts:
    """In a script, a dot passes, x fails, t runs out of time, and ? passes but leaves state."""

    def __init__(self, candidate, true_body):
        self.turns, self.loaders, self.restarts = [list(true_body), list(candidate)], [], Counter()

    def run(self, candidate, selections, limits):
        turn = self.turns[bool(candidate.edits)].pop(0)
        self.loaders += [selections[0].loader] * bool(candidate.edits)
        verdict = {"x": Verdict.TESTS_FAILED, "t": Verdict.TIMED_OUT}.get(turn)
        failure = verdict and Failure(verdict, "T.a", "", 0)
        return Attempt(failure, 0, (1,) * len(selections), False, is_doubtful=turn == "?")

    def restart(self, selections):
        pass


def baseline_with(names, **facts):
    flags = {"needs_new_jvm": False, "opaque": False}
    alone = Isolated(members=["T"], count=1, ignore=[], may_abort=[], set_up_seconds=0, **flags, **facts)
    classes = [GreenClass(suite=".", name=name, count=1, left_out=[], seconds=1, isolated=alone) for name in names]
    baseline = Baseline(classes=classes, red=[], flaky=[], seconds=1, log=Path())
    return baseline.model_copy(update={"launches": {".": SimpleNamespace(order=None)}})


def verdict_of(attempts, *, kept=False, names="T", seconds=1, borrow_idle=nullcontext):
    baseline = baseline_with(names, seconds=seconds, kept=kept)
    tester = FastTester(attempts, baseline, None, lambda: borrow_idle(baseline))
    candidate = Candidate({Path("T.class"): b""}, Switch("T", ""))
    try:
        return tester.judge(candidate, Covering(classes=[green.key for green in baseline.classes])).verdict
    except TrueBodyFailsError:
        return "not_measured"


@pytest.mark.parametrize(
    ("candidate", "true_body", "expected"),
    [(".", "", "passed"), ("xx", ".", "tests_failed"), ("x.", ".", "passed"), ("x", "xx", "not_measured")],
)
def test_a_failure_counts_only_if_it_repeats_while_the_true_body_passes(candidate, true_body, expected):
    attempts = ScriptedAttempts(candidate, true_body)

    assert (verdict_of(attempts), attempts.turns) == (expected, [[], []])


@pytest.mark.parametrize(
    ("candidate", "true_body", "expected", "loaders"),
    [
        (".", "", "passed", "k"),
        ("xx", ".", "tests_failed", "kk"),
        ("?xx", ".", "tests_failed", "kss"),
        ("x..", "x.", "passed", "kss"),
        ("x...", "..", "passed", "kkss"),
    ],
    ids=["pass", "failure", "left state", "true body fails in place", "failure does not repeat"],
)
def test_anything_doubtful_in_place_is_decided_in_a_new_loader(candidate, true_body, expected, loaders):
    attempts = ScriptedAttempts(candidate, true_body)

    assert (verdict_of(attempts, kept=True), attempts.turns) == (expected, [[], []])
    assert "".join(loader[0] for loader in attempts.loaders) == loaders


@pytest.mark.parametrize(("script", "true_body", "expected"), [(".", "", "passed"), ("xx", ".", "tests_failed")])
def test_an_idle_tester_takes_a_slow_class_and_its_failure_counts(monkeypatch, script, true_body, expected):
    monkeypatch.setattr(cores, "core_count", lambda: 2)
    own, idle, both_run = (
        ScriptedAttempts(".", ""),
        ScriptedAttempts(script, true_body),
        threading.Barrier(2, timeout=30),
    )
    for attempts in (own, idle):

        def meet_first(*arguments, attempts=attempts):
            del attempts.run
            both_run.wait()
            return attempts.run(*arguments)

        attempts.run = meet_first

    verdict = verdict_of(
        own, names="TU", seconds=20, borrow_idle=lambda base: nullcontext(FastTester(idle, base, None))
    )

    assert (verdict, own.turns, idle.turns) == (expected, [[], []], [[], []])


@pytest.mark.parametrize(("leaves_state", "parts"), [(False, [("0",), ("1", "2")]), (True, [()])])
def test_a_slow_class_is_split_among_cores_only_if_its_tests_share_nothing(leaves_state, parts):
    times = enumerate([20, 15, 10])
    units = [Unit(id=str(at), owner="", method="", count=1, seconds=s, leaves_state=leaves_state) for at, s in times]
    selector = Selector(baseline_with("T", seconds=45, units=units, is_divisible=True))

    assert [share[0].units for share in selector.shares([selector.whole((".", "T"))], cores=2)] == parts


@pytest.mark.parametrize(
    ("units", "needed"),
    [("..e..", [2]), ("s.e.s", [0, 2]), (".eE..", [1, 2, 3, 4]), ("e.s.e.", [0, 2, 4])],
)
def test_a_pass_needs_the_units_that_enter_and_those_tied_to_them_by_state(units, needed):
    """An e enters the method, an s leaves state, and an E does both."""
    made = [
        Unit(id=str(at), owner="", method="", count=1, seconds=0, leaves_state=u in "sE") for at, u in enumerate(units)
    ]

    assert [int(unit.id) for unit in needed_units(made, {at for at, u in enumerate(units) if u in "eE"})] == needed


@pytest.mark.parametrize(("candidate", "true_body", "expected"), [("t.", "t", "passed"), ("tt", "..", "timed_out")])
def test_a_test_that_is_slow_only_alone_is_left_to_its_class(candidate, true_body, expected):
    unit = Unit(id="a", owner="T", method="a", count=1, seconds=0.1, leaves_state=False)
    attempts, key = ScriptedAttempts(candidate, true_body), (".", "T")
    tester = FastTester(attempts, baseline_with("T", seconds=5, units=[unit]), None)
    judgement = tester.judge(Candidate({Path("T.class"): b""}), Covering(classes=[key], entering=[(key, [0])]))

    assert (judgement.verdict, attempts.turns) == (expected, [[], []])
