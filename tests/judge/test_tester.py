"""The fast judge's rule for confirming a failure, with scripted runs in place of a JVM."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from pytest_methodgen.errors import TrueBodyFailsError
from pytest_methodgen.judge.baseline import Baseline, GreenClass, Isolated
from pytest_methodgen.judge.coverage import Covering
from pytest_methodgen.judge.fast.tester import Attempt, Failure, FastTester
from pytest_methodgen.records import Verdict


@pytest.mark.parametrize(
    ("candidate", "true_body", "expected"),
    [(".", "", "passed"), ("xx", ".", "tests_failed"), ("x.", ".", "passed"), ("x", "xx", "not_measured")],
)
def test_a_failure_counts_only_if_it_repeats_while_the_true_body_passes(monkeypatch, candidate, true_body, expected):
    flags = {"needs_new_jvm": False, "opaque": False}
    alone = Isolated(members=["T"], count=1, ignore=[], may_abort=[], seconds=1, set_up_seconds=0, **flags)
    green = GreenClass(suite=".", name="T", count=1, left_out=[], seconds=1, isolated=alone)
    baseline = Baseline(classes=[green], red=[], flaky=[], seconds=1, log=Path())
    tester = FastTester(None, baseline.model_copy(update={"launches": {".": SimpleNamespace(order=None)}}), None)
    failures, turns = {".": None, "x": Failure(Verdict.TESTS_FAILED, "T.a", "", 0)}, [list(true_body), list(candidate)]
    monkeypatch.setattr(
        tester, "_attempt", lambda edits, *_: Attempt(failures[turns[bool(edits)].pop(0)], 0, (1,), False)
    )

    try:
        verdict = tester.judge({Path("T.class"): b""}, Covering(classes=[green.key], units=[])).verdict
    except TrueBodyFailsError:
        verdict = "not_measured"

    assert (verdict, turns) == (expected, [[], []])
