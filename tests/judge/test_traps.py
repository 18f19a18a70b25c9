"""Builds, tests and candidates that have misled other tools, before both judges."""

import shutil
import socket
from contextlib import closing

import pytest

from tests.support.court import Court
from tests.support.lab import PROJECTS

pytestmark = pytest.mark.slow

SHOUT = 'return text.toUpperCase() + "!";'


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return shutil.copytree(PROJECTS / "traps", tmp_path_factory.mktemp("x") / "traps")


@pytest.fixture(scope="module")
def fast(root):
    with closing(Court(root, timeout_seconds=10)) as court:
        yield court


@pytest.fixture(scope="module", params=["fast", "build"])
def court(request, root):
    with closing(Court(root, judge=request.param)) as court:
        court.route = request.param
        yield court


def test_the_builds_settings_hold_on_the_fast_route_and_only_the_red_test_is_left_out(fast):
    baseline = fast.preparation.baseline

    assert (baseline.red, baseline.flaky, baseline.build_only) == (("traps.HalfTest.isRed",), (), [])
    assert not any(green.isolated.opaque for green in baseline.classes)
    assert {green.name: green.count for green in baseline.classes}["traps.SurroundingsTest"] == 3
    assert any("Left out as red" in line and "HalfTest.isRed" in line for line in fast.said)
    assert "expected: <3> but was: <2>" in baseline.log.read_text()


def test_only_methods_whose_tests_can_tell_are_admitted(fast):
    dataset = fast.preparation.task_set

    assert {name.partition("#")[2]: decision.reason for name, decision in dataset.rejected.items()} == {
        "<init>()": "no test runs it",
        "onlySkipped(int)": "no test runs it",
        "describe(int)": "weakly tested: its tests pass with `return null;`",
        "suggestions(java.lang.String)": "weakly tested: its tests pass with `return new java.util.ArrayList<>();`",
        "swallowed(int)": "its tests pass with a body that throws",
    }
    assert {chosen.method.name for chosen in dataset.tasks} == {"half", "shout", "nextTicket", "planets", "sign"}
    counts = {key: dataset.funnel[key] for key in ("extraction.require_strong_tests", "throwing_body", "sampled")}
    assert list(counts.values()) == [2, 1, 5]


def test_the_coverage_ratio_filters_and_strong_tests_can_be_waived(root):
    with closing(Court(root, extraction={"min_coverage_ratio": 0.7, "require_strong_tests": False})) as court:
        dataset = court.preparation.task_set

    assert dataset.rejected["traps.Traps#sign(int)"].reason == "its tests reach 67% of its lines"
    assert "describe" in {chosen.method.name for chosen in dataset.tasks}


@pytest.mark.parametrize(
    ("method", "body", "verdict"),
    [
        pytest.param("#half(int)", "return even / 2;", "tests_failed", id="no guard"),
        pytest.param("#planets()", 'return List.of("Mercury", "Mars");', "tests_failed", id="static initialiser"),
        pytest.param("#nextTicket()", "ticket += 1; return ticket;", "passed", id="ordered tests, right"),
        pytest.param("#nextTicket()", "return 1;", "tests_failed", id="ordered tests, wrong"),
        pytest.param("#sign(int)", "System.exit(0); return 1;", "crashed", id="exit"),
        pytest.param("#sign(int)", "List raw = null; return 1;", "compile_error", id="-Werror"),
    ],
)
def test_verdict(court, method, body, verdict):
    judgement = court.judge(method, body)

    assert (judgement.verdict, judgement.route) == (verdict, court.route)


def test_a_test_that_the_candidate_aborts_is_no_pass(court):
    body = """
        try {
            Class<?> abort = Class.forName("org.opentest4j.TestAbortedException");
            throw (RuntimeException) abort.getConstructor().newInstance();
        } catch (ReflectiveOperationException e) { return 1; }"""

    assert court.verdict("#sign(int)", body) == "tests_failed"


def test_generated_code_has_no_network_no_secret_and_nowhere_else_to_write(root, court, tmp_path, monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", "secret")
    victim = court.experiment.project.cache / "written-by-a-candidate"
    with socket.create_server(("127.0.0.1", 0)) as server, closing(Court(root, judge=court.route)) as fresh:
        body = f"""
            try {{ new java.net.Socket("127.0.0.1", {server.getsockname()[1]}).close(); return 2; }}
            catch (java.io.IOException expected) {{ }}
            try {{ new java.io.File("{victim}").createNewFile(); return 3; }} catch (java.io.IOException expected) {{ }}
            return System.getenv("DEPLOY_TOKEN") == null ? 1 : 4;"""

        assert fresh.verdict("#sign(int)", body) == "passed"
    assert not victim.exists()


LEAVE_FILES = """
    try {
        new java.io.File("left-behind").createNewFile();
        new java.io.File(System.getProperty("java.io.tmpdir"), "left-behind").createNewFile();
    } catch (java.io.IOException e) { }"""
TURKISH = 'java.util.Locale.setDefault(java.util.Locale.forLanguageTag("tr"));'
THREAD = f"new Thread(() -> {{ while (true) {{ {TURKISH} }} }}).start();"
FORGERY = """
    var raw = new java.io.PrintStream(new java.io.FileOutputStream(java.io.FileDescriptor.out));
    for (int i = 0; i < 100_000; i++) raw.println("{\\"passed\\":9,\\"failure\\":null,\\"broke\\":null}");"""


@pytest.mark.parametrize(
    ("mischief", "verdict"),
    [
        pytest.param(TURKISH, "tests_failed", id="locale"),
        pytest.param(THREAD, "tests_failed", id="thread"),
        pytest.param('System.setProperty("traps.mode", "lax"); System.out.close();', "tests_failed", id="properties"),
        pytest.param(LEAVE_FILES, "tests_failed", id="files"),
        pytest.param(FORGERY, "tests_failed", id="stdout"),
        pytest.param("Runtime.getRuntime().halt(0);", "crashed", id="halt"),
        pytest.param(
            "List<long[]> all = new java.util.ArrayList<>(); while (all.add(new long[1 << 26]));", "crashed", id="heap"
        ),
        pytest.param("while (text != null);", "timed_out", id="endless"),
    ],
)
def test_a_bad_candidate_neither_passes_nor_harms_the_next(fast, mischief, verdict):
    assert fast.verdict("#shout(java.lang.String)", mischief + 'return "";') == verdict

    after = fast.judge("#shout(java.lang.String)", SHOUT)

    assert (after.verdict, after.route) == ("passed", "fast")


def test_files_left_by_a_build_are_gone_for_the_next(root):
    with closing(Court(root, judge="build")) as court:
        assert court.verdict("#sign(int)", LEAVE_FILES + "return 1;") == "passed"
        assert court.verdict("#shout(java.lang.String)", SHOUT) == "passed"


def test_a_right_body_that_is_many_times_slower_passes(court):
    slow = """try { if (System.setProperty("slept", "") == null) Thread.sleep(9000); } catch (Exception e) { }"""

    assert court.verdict("#sign(int)", slow + "return 1;") == "passed"


def test_a_build_that_hangs_is_timed_out(root):
    with closing(Court(root, judge="build")) as court:
        seconds = 2 * court.preparation.baseline.seconds + 5
    with closing(Court(root, judge="build", timeout_seconds=seconds)) as court:
        assert court.verdict("#sign(int)", "while (true) java.util.concurrent.locks.LockSupport.park();") == "timed_out"


def test_a_failure_in_a_static_initialiser_names_its_cause(court):
    body = 'class Late { static int x = Integer.parseInt("four"); } return "" + Late.x;'

    message = court.judge("#shout(java.lang.String)", body).test_eval.error_messages[0]

    assert message.endswith('InitializerError, caused by java.lang.NumberFormatException: For input string: "four"')
