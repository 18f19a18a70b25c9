"""Requests that go out while admission still runs."""

import pytest

from tests.support.java import TEST_IMPORTS, pom, write_files
from tests.support.scripted_server import ScriptedServer

pytestmark = pytest.mark.slow

METHODS = range(12)
CONFTEST = """
import pathlib, time
from pytest_methodgen.experiment import admission

def pytest_configure():
    admission.Admission.decided = lambda self, method: admission.load(self._path(method), admission.Decision) \\
        if pathlib.Path("admitting").exists() else None
    decide = admission.Admission.decide
    def marked(self, *arguments):
        pathlib.Path("admitting").touch()
        decide(self, *arguments)
        time.sleep(1)
        pathlib.Path("admitted").touch()
    admission.Admission.decide = marked
"""


@pytest.mark.parametrize(("options", "items", "are_early"), [([], 12, True), (["-k", "plus3-"], 1, False)])
def test_no_reply_is_asked_for_twice_or_for_an_item_that_does_not_run(lab, options, items, are_early):
    methods = "".join(f"static int plus{n}(int a) {{ return a + {n}; }}\n" for n in METHODS)
    checks = "".join(f"assertEquals({n + 1}, Sums.plus{n}(1));" for n in METHODS)
    files = {"pom.xml": pom(), "src/main/java/Sums.java": f"class Sums {{\n{methods}}}"}
    files["src/test/java/SumsTest.java"] = f"{TEST_IMPORTS} class SumsTest {{ @Test void all() {{ {checks} }} }}"
    write_files(lab.path / "sums", files)
    lab.pytester.makeconftest(CONFTEST)
    asked_early = []

    def respond(request):
        asked_early.append(not (lab.path / "admitted").exists())
        return "return a + 3; }"

    with ScriptedServer(respond) as server:
        rules = {"min_statements": 0, "min_invocations": 0}
        lab.experiment(
            server=server, project={"path": "sums"}, extraction=rules, experiment={"modes": ["no_augmentation"]}
        )
        lab.run("--methodgen-fresh", *options).assert_outcomes(passed=1, xfailed=items - 1, deselected=12 - items)

    assert (len(asked_early), any(asked_early)) == (items, are_early)
