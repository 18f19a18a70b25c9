"""Tests that fail by chance. Here a file outside the project plays chance, so the sandbox is off."""

import socket
from contextlib import closing

import pytest

from pytest_methodgen.errors import ProjectError, ToolError
from tests.support.court import Court
from tests.support.java import TEST_IMPORTS, pom, write_files

pytestmark = pytest.mark.slow

ADD = "class Sums { static int add(int a, int b) { return a + b; } }"
TESTS = """
import java.nio.file.*;
class SumsTest {
    static final Path DICE = Path.of(System.getenv("DICE"));

    @Test void adds() throws Exception {
        assertEquals(3, Sums.add(1, 2));
        assertFalse(Files.deleteIfExists(DICE.resolve("fail-once")));
        assertFalse(Files.exists(DICE.resolve("fail-always")));
    }

    @Test @Timeout(2) void addsInTime() throws Exception {
        assertEquals(2, Sums.add(1, 1));
        if (Files.deleteIfExists(DICE.resolve("stall-once"))) Thread.sleep(60_000);
    }

    @Test void isNearItsLimit() throws Exception {
        Thread.sleep(350);
        assertTimeout(java.time.Duration.ofSeconds(1), () -> Sums.add(7, 0));
    }

    @Test void alternates() throws Exception {
        assertEquals(0, Sums.add(0, 0));
        if (Files.deleteIfExists(DICE.resolve("turn"))) fail("bad luck");
        Files.createFile(DICE.resolve("turn"));
    }
}
"""


def project(folder, tests):
    files = {"pom.xml": pom(), "src/main/java/Sums.java": ADD, "src/test/java/SumsTest.java": TEST_IMPORTS + tests}
    return write_files(folder / "sums", files)


@pytest.fixture(scope="module")
def dice(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DICE", str(folder := tmp_path_factory.mktemp("dice")))
        yield folder


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return project(tmp_path_factory.mktemp("x"), TESTS)


@pytest.fixture(scope="module", params=["fast", "build"])
def court(request, dice, root):
    with closing(Court(root, judge=request.param, sandbox="off", pass_env=["DICE"])) as court:
        yield court


def test_a_flaky_test_is_left_out_and_named(court):
    assert court.preparation.baseline.flaky == ("SumsTest.alternates",)
    assert court.preparation.baseline.build_only == []
    assert any("Left out as flaky" in line and "SumsTest.alternates" in line for line in court.said)


@pytest.mark.parametrize("chance", ["fail-once", "stall-once"])
def test_one_failure_by_chance_is_not_charged(court, dice, chance):
    (dice / chance).touch()

    assert court.verdict("#add(int,int)", "return b + a;") == "passed"
    assert not (dice / chance).exists()


@pytest.mark.parametrize("court", ["fast"], indirect=True)
def test_a_body_that_misses_a_near_limit_three_times_gets_more_turns(court, dice):
    for number in range(3):
        (dice / f"slow{number}").touch()
    body = """for (int i = 0; i < 3 && a == 7; i++) {
        if (new java.io.File(System.getenv("DICE"), "slow" + i).delete()) {
            try { Thread.sleep(1100); break; } catch (InterruptedException e) { }
        }
    }
    return a + b;"""

    assert court.verdict("#add(int,int)", body) == "passed"
    assert not list(dice.glob("slow*"))


@pytest.mark.parametrize("court", ["fast"], indirect=True)
def test_a_body_that_always_misses_a_near_limit_fails(court):
    body = "try { Thread.sleep(a == 7 ? 1100 : 0); } catch (InterruptedException e) { } return a + b;"

    assert court.verdict("#add(int,int)", body) == "tests_failed"


def test_a_failure_that_the_true_body_shares_is_not_measured(court, dice):
    (dice / "fail-always").touch()
    try:
        with pytest.raises(ToolError, match="untouched project no longer passes"):
            court.verdict("#add(int,int)", "return b + a;")
    finally:
        (dice / "fail-always").unlink()


def test_a_suite_in_which_nothing_passes_admits_nothing(tmp_path):
    tests = "class SumsTest { @Test @Disabled void off() { } @Test void aborted() { Assumptions.abort(); } }"

    with pytest.raises(ProjectError, match="No test passes on the untouched project"):
        Court(project(tmp_path, tests))


def test_tests_that_do_not_compile_are_shown_in_the_user_s_own_files(tmp_path):
    root = project(tmp_path, "class SumsTest { Missing field; }")

    with pytest.raises(ProjectError, match="tests do not build") as caught:
        Court(root)

    assert f"  {root}/src/test/java/" in str(caught.value)
    assert "class Missing" in str(caught.value)


def test_a_test_that_needs_the_network_is_left_out_unless_allowed(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = f'new java.net.Socket("127.0.0.1", {server.getsockname()[1]}).close();'
        root = project(
            tmp_path, f"class SumsTest {{ @Test void a() {{ }} @Test void b() throws Exception {{ {connect} }} }}"
        )
        with closing(Court(root)) as contained, closing(Court(root, allow_network=True)) as connected:
            assert contained.preparation.baseline.red == ("SumsTest.b",)
            assert connected.preparation.baseline.red == ()
