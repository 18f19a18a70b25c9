"""The fast judge's rules, with scripted runs in place of a JVM."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from pytest_methodgen.errors import ToolError, TrueBodyFailsError
from pytest_methodgen.judge.baseline import Baseline, GreenClass, Isolated, Unit
from pytest_methodgen.judge.coverage import Covering
from pytest_methodgen.judge.fast.attempts import Attempt, Candidate, Failure
from pytest_methodgen.judge.fast.ordering import arrange, sharing_state
from pytest_methodgen.judge.fast.runner import Launched, Switch
from pytest_methodgen.judge.fast.selection import needed_units
from pytest_methodgen.judge.fast.tester import FastTester
from pytest_methodgen.judge.footprint import Footprint
from pytest_methodgen.judge.policy import TimeLimit
from pytest_methodgen.records import Verdict


def footprint(text):
    """Words are locations that are read, and with a ! in front, written."""
    words = text.split()
    return Footprint(accessed=[word.lstrip("!") for word in words], written=[w[1:] for w in words if w[0] == "!"])


def launches(**facts):
    return {".": SimpleNamespace(**{"forks_per_class": False, "is_modular": False} | facts)}


class ScriptedAttempts:
    """A script has a turn for each attempt: a dot passes, x fails its last class, t runs out of time, ? is doubtful."""

    def __init__(self, candidate, true_body, leaves=""):
        self.turns, self.runs, self.spares, self.true_seconds = [list(true_body), list(candidate)], [], [], {}
        self.leaves = footprint(leaves)

    def run(self, candidate, selections, seconds, spare, *, together=False):
        turn, key = self.turns[bool(candidate.edits)].pop(0), selections[-1].key
        if candidate.edits:
            self.runs.append(f"{''.join(one.key[1] for one in selections)} {selections[0].loader} {selections[0].jvm}")
            self.spares.append(spare)
        verdict = {"x": Verdict.TESTS_FAILED, "t": Verdict.TIMED_OUT}.get(turn)
        ran = [Launched(1, False, footprint=self.leaves if one.key[1] == "B" else Footprint()) for one in selections]
        return Attempt(ran, verdict and Failure(verdict, key, "T.a", ""), is_doubtful=turn == "?")

    def restart(self, selections):
        pass


def verdict_of(attempts, *, kept=False, build_only="", **footprints):
    """Class B covers the method."""
    flags = {"needs_new_jvm": False, "opaque": False, "kept": kept}
    alone = Isolated(members=["T"], count=1, ignore=[], may_abort=[], set_up_seconds=0, seconds=1, **flags)
    classes = [
        GreenClass(suite=".", name=name, count=1, left_out=[], seconds=1, footprint=footprint(footprints.get(name, "")))
        for name in "ABC"
    ]
    classes = [one if one.name in build_only else one.model_copy(update={"isolated": alone}) for one in classes]
    baseline = Baseline(classes=classes, red=[], flaky=[], seconds=1, log=Path())
    baseline = baseline.model_copy(update={"launches": launches()})
    candidate = Candidate({Path("T.class"): b""}, {}, Switch("T", ""))
    try:
        return (
            FastTester(attempts, baseline, candidate, Covering(classes=[(".", "B")]), TimeLimit())
            .run()
            .judgement.verdict
        )
    except TrueBodyFailsError:
        return "not_measured"
    except ToolError:
        return "to the build"


@pytest.mark.parametrize(
    ("candidate", "true_body", "expected"),
    [
        (".", "", "passed"),
        ("xx", ".", "tests_failed"),
        ("x.", ".", "passed"),
        ("xxx", "xx", "not_measured"),
    ],
)
def test_the_policy_decides_over_the_warm_jvms(candidate, true_body, expected):
    attempts = ScriptedAttempts(candidate, true_body)

    assert (verdict_of(attempts), attempts.turns) == (expected, [[], []])


def test_a_slow_body_gets_the_full_limit_and_the_builds_jit():
    attempts = ScriptedAttempts("t.", ".")

    assert (verdict_of(attempts), attempts.runs) == ("passed", ["B shared warm", "B shared optimising"])
    assert attempts.spares[0] < 10 < 60 <= attempts.spares[1]


@pytest.mark.parametrize(
    ("candidate", "true_body", "expected", "loaders"),
    [(".", "", "passed", "k"), ("xx", ".", "tests_failed", "ks"), ("?xx", ".", "tests_failed", "kss")],
)
def test_anything_doubtful_in_place_is_decided_in_a_new_loader(candidate, true_body, expected, loaders):
    attempts = ScriptedAttempts(candidate, true_body)

    assert (verdict_of(attempts, kept=True), attempts.turns) == (expected, [[], []])
    assert "".join(run.split()[1][0] for run in attempts.runs) == loaders


@pytest.mark.parametrize(
    ("leaves", "last_run"),
    [
        ("!p.Own.x", "B shared warm"),
        ("!p.Y.y", "BC shared warm"),
        ("p.X.x", "AB shared warm"),
        ("unlisted:f", "BC shared new"),
    ],
)
def test_what_the_candidate_is_seen_to_do_brings_in_other_classes(leaves, last_run):
    attempts = ScriptedAttempts("..", "", leaves)

    assert (verdict_of(attempts, A="!p.X.x", C="p.Y.y"), attempts.runs[-1]) == ("passed", last_run)


def test_a_failure_alone_is_no_verdict_on_a_body_that_reads_an_earlier_classes_state():
    assert verdict_of(ScriptedAttempts("x.", "", "p.X.x"), A="!p.X.x") == "passed"
    assert verdict_of(ScriptedAttempts("xxx", ".", "p.X.x"), A="!p.X.x", build_only="A") == "to the build"


def test_a_body_that_asks_about_its_jvm_goes_to_the_build_unless_the_true_one_does_too():
    asks = "runner:getSystemClassLoader"

    assert verdict_of(ScriptedAttempts(".", "", asks)) == "to the build"
    assert verdict_of(ScriptedAttempts(".", "", asks), B=asks) == "passed"


@pytest.mark.parametrize(
    ("classes", "alone", "together"),
    [
        pytest.param(["!a", "b", "a b"], "1", "", id="others share state"),
        pytest.param(["a", "!a", "b"], "1", "", id="only an earlier class reads it"),
        pytest.param(["", "!a", "a !b", "c", "b"], "", "124", id="passed on"),
        pytest.param(["!a", "a", "a"], "", "012", id="may fail to reset"),
        pytest.param(["!properties", "properties", "properties"], "", "01", id="only reads a property"),
        pytest.param(["!properties", "properties setter", "properties"], "", "012", id="may fail to reset a property"),
        pytest.param(["", "!initialiser:K.a", "K.a"], "", "12", id="initialises under a change"),
        pytest.param(["initialiser:K", "!initialiser:K.a", "K.a"], "", "01", id="is not the first to initialise"),
        pytest.param(["initialiser:K", "!initialiser:K.a !K.a", "K.a"], "", "012", id="initialises and writes"),
        pytest.param(["!jvm", "", "b"], "", "01", id="all read the JVM's defaults"),
        pytest.param(["", "!jvm", "", ""], "", "123", id="left for all"),
        pytest.param(["unlisted:f", "", "unlisted:g"], "1", "", id="others make unlisted calls"),
        pytest.param(["unlisted:f", "unlisted:g", ""], "", "012", id="unlisted call"),
    ],
)
def test_the_classes_that_share_state_with_the_second_run_together(classes, alone, together):
    footprints = {(".", str(at)): footprint(text) for at, text in enumerate(classes)}

    found = arrange(footprints, launches(), {(".", "1")})

    assert ["".join(name for _, name in keys) for keys in (found.alone, found.together)] == [alone, together]


@pytest.mark.parametrize(
    ("classes", "covering", "together"),
    [
        pytest.param(["", "", "initialiser:K"], "4", "", id="whatever the body"),
        pytest.param(["", "", "initialiser:K"], "2", "234", id="the body may not run it"),
        pytest.param(["", "!b", "b initialiser:K"], "4", "1234", id="only on its own"),
        pytest.param(["", "initialiser:K", "initialiser:K"], "1", "", id="another runs it if the body does not"),
    ],
)
def test_a_class_may_initialise_under_its_own_change_unless_an_earlier_one_surely_has(classes, covering, together):
    footprints = {(".", str(at)): footprint(text) for at, text in enumerate([*classes, "!initialiser:K.a", "K.a"])}

    found = arrange(footprints, launches(), {(".", name) for name in covering})

    assert "".join(name for _, name in found.together) == together


@pytest.mark.parametrize(
    ("classes", "covering", "together"),
    [
        (["initialiser:K", "!initialiser:K.a initialiser:L", "!initialiser:L.a", "L.a"], "3", "0123"),
        (["initialiser:K", "!properties", "initialiser:K<properties properties"], "0", "012"),
    ],
    ids=["runs another only on its own", "under what another has left"],
)
def test_an_initialiser_that_runs_in_another_class_than_in_the_survey(classes, covering, together):
    footprints = {(".", str(at)): footprint(text) for at, text in enumerate(classes)}

    found = arrange(footprints, launches(), {(".", covering)})

    assert "".join(name for _, name in found.together) == together


def test_the_survey_runs_in_order_the_readers_of_what_an_initialiser_may_hide():
    classes = {"A": "initialiser:K", "B": "!initialiser:K.a", "C": "K.a", "D": ""}
    footprints = {(".", name): footprint(text) for name, text in classes.items()}

    assert [name for _, name in sharing_state(footprints, launches())] == ["A", "B", "C"]


def test_only_files_reach_another_jvm():
    footprints = {(".", "A"): footprint("!a !files"), (".", "B"): footprint("a"), ("app", "C"): footprint("a files")}

    assert [name for _, name in sharing_state(footprints, launches())] == ["A", "B", "C"]
    assert [name for _, name in sharing_state(footprints, launches(forks_per_class=True))] == ["A", "C"]


@pytest.mark.parametrize(
    ("units", "needed"),
    [("..e..", [2]), (".e.s.", [1]), ("s.e.s", [0, 2, 3, 4]), (".eE..", [1, 2, 3, 4]), ("e.s.e.", [0, 2, 4, 5])],
)
def test_a_pass_needs_the_units_that_enter_and_those_tied_to_them_by_state(units, needed):
    """An e enters the method, an s leaves state, and an E does both."""
    made = [
        Unit(id=str(at), owner="", method="", count=1, seconds=0, leaves_state=u in "sE") for at, u in enumerate(units)
    ]

    assert [int(unit.id) for unit in needed_units(made, {at for at, u in enumerate(units) if u in "eE"})] == needed
