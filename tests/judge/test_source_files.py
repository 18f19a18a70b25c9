"""The right body is replaced, whatever the file's encoding and syntax."""

import shutil
from contextlib import closing

import pytest

from pytest_methodgen.project.extraction import source_of
from tests.support.court import Court
from tests.support.java import TEST_IMPORTS, pom, write_files
from tests.support.lab import PROJECTS

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return shutil.copytree(PROJECTS / "syntax", tmp_path_factory.mktemp("x") / "build/my project")


@pytest.fixture(scope="module", params=["fast", "build"])
def court(request, root):
    with closing(Court(root, judge=request.param)) as court:
        yield court


@pytest.mark.parametrize(
    ("court", "method", "old", "new", "test"),
    [
        ("fast", "#sum(int[])", "+=", "-=", "varargs"),
        ("fast", "Unit)", 'yield "cm"', 'yield "km"', "modern"),
        ("fast", "Doubler#<init>(int)", "+", "-", "local"),
        ("build", "Doubler#<init>(int)", "+", "-", "local"),
    ],
    indirect=["court"],
)
def test_a_wrong_body_fails_the_test_of_that_very_method(court, method, old, new, test):
    judgement = court.judge(method, court.true_body(method).replace(old, new))

    assert judgement.verdict == "tests_failed"
    assert judgement.test_eval.failed_test_names == (f"example.test.ShapesTest.{test}",)


@pytest.mark.parametrize(
    ("method", "tests"),
    [
        ("Shape#label()", "label"),
        ("Circle#<init>(int)", "compactConstructor modern"),
        ("Unit$1#scale(int)", "constantBody"),
        ("Unit#scale(int)", "enumMethod"),
        ("Inner#<init>(int)", "inner"),
        ("Shapes#<init>()", "chainedConstructor"),
        ("Shapes#<init>(int)", "chainedConstructor inner"),
        ("#sum(int)", "one"),
        ("#sum(int[])", "varargs"),
        ("#largest(java.util.List)", "generic"),
        ("Doubler#<init>(int)", "local"),
        ("#getAsInt()", "local"),
        ("#references(java.util.List)", "lambda"),
        ("#issue()", ""),
    ],
)
def test_coverage_matches_every_kind_of_method(court, method, tests):
    coverage = court.preparation.coverage
    units = {green.key: green.isolated.units for green in court.preparation.baseline.classes}
    entering = coverage.covering(court.method(method)).entering

    assert sorted(units[key][at].method for key, places in entering for at in places) == tests.split()
    assert coverage.ratio(court.method(method)) == (1 if tests else 0)


def test_the_lines_of_a_lambda_belong_to_its_method(court):
    described = court.preparation.coverage.describe(court.method("#references(java.util.List)"))

    assert ("return word.length();", True) in [(line.source.strip(), line.covered) for line in described.line_coverage]
    assert described.test_file_paths == ("src/test/java/example/test/ShapesTest.java",)
    assert [test.test_method for test in described.direct_test_methods] == ["lambda"]
    assert court.preparation.coverage.describe(court.method("#getAsInt()")).direct_test_methods == ()


def test_constructors_are_admitted_with_their_own_first_call(court):
    rejected = {name.removeprefix("example.test.Shapes") for name in court.preparation.task_set.rejected}

    assert rejected == {"#issue()"}


def test_modern_syntax_passes(court):
    assert court.verdict("Unit)", court.true_body("Unit)") + "// 😀\n") == "passed"


@pytest.mark.parametrize("judge", ["fast", "build"])
def test_latin1_and_crlf_under_the_c_locale(tmp_path, monkeypatch, judge):
    monkeypatch.setenv("LANG", "C")
    monkeypatch.setenv("LC_ALL", "C")
    data = 'class Menu {\r\n  // crème\r\n  static String dish() {\r\n    return "é\\u6f22";\r\n  }\r\n}\r\n'.encode(
        "latin-1"
    )
    test = 'class MenuTest { @Test void dish() { assertEquals("\\u00e9\\u6f22", Menu.dish()); } }'
    files = {
        "pom.xml": pom(encoding="ISO-8859-1"),
        "src/main/java/Menu.java": data,
        "src/test/java/MenuTest.java": TEST_IMPORTS + test,
    }
    with closing(Court(write_files(tmp_path / "menu", files), judge=judge)) as court:
        method = court.method("#dish()")
        source = source_of(court.experiment.project, method)

        assert method.body(source) == '\r\n    return "é\\u6f22";\r\n  '
        assert source.splice(method.body_start, method.body_end, method.body(source)) == data
        assert court.verdict("#dish()", 'return "é漢";') == "passed"
