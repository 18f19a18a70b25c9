"""What a build can tell TestNG that the fast judge cannot."""

from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from pytest_methodgen.judge.fast.testng import special_set_up
from tests.support.court import Court
from tests.support.java import pom, write_files

LIST = """<suite name="s" parallel="methods"><!-- all -->
    <test name="t"><classes><class name="p.SumsTest"/></classes></test></suite>"""
WITH_PARAMETER = LIST.replace("<classes>", '<parameter name="a" value="5"/><classes>')
FILES = {
    "testng.xml": WITH_PARAMETER,
    "src/main/java/p/Sums.java": "package p; class Sums { static int add(int a, int b) { return a + b; } }",
    "src/test/java/p/SumsTest.java": """package p; import org.testng.annotations.*;
        public class SumsTest {
            @Parameters("a") @Test
            public void adds(@Optional("1") int a) { org.testng.Assert.assertEquals(Sums.add(a, 1), a + 1); }
        }""",
}
MAVEN = pom(
    dependencies=["org.testng:testng:7.11.0:test"],
    surefire="<suiteXmlFiles><suiteXmlFile>testng.xml</suiteXmlFile></suiteXmlFiles>",
)
GRADLE = """plugins { id 'java' }
    repositories { mavenCentral() }
    dependencies { testImplementation 'org.testng:testng:7.11.0' }
    test { useTestNG { suites 'testng.xml' } }"""


def reason(*files, extended=False, jar="testng-7.11.0.jar"):
    return special_set_up({"suite_files": files, "extends_testng": extended}, SimpleNamespace(class_path=[Path(jar)]))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (LIST, None),
        ('<!DOCTYPE suite SYSTEM "testng-1.0.dtd">' + LIST, None),
        (WITH_PARAMETER, "s.xml has <parameter>"),
        (LIST.replace("<test ", "<listeners/><test "), "s.xml has <listeners>"),
        ("<suite><suite-files/></suite>", "s.xml has <suite-files>"),
        (LIST.replace("parallel", "object-factory"), "s.xml sets object-factory"),
        ('<!DOCTYPE suite [<!ENTITY more SYSTEM "more.xml">]><suite>&more;</suite>', "s.xml has an entity"),
        ("name: s", "s.xml is not a TestNG suite in XML that we can read"),
    ],
)
def test_a_suite_file_may_only_choose_tests(tmp_path, text, expected):
    (tmp_path / "s.xml").write_text(text)

    assert reason(tmp_path / "s.xml") == expected


def test_listeners_count_only_with_testng():
    assert "listeners" in reason(extended=True)
    assert reason(extended=True, jar="junit-4.13.2.jar") is None


@pytest.mark.slow
def test_a_body_is_judged_with_the_suite_s_parameter_and_not_with_its_default(tmp_path):
    with closing(Court(write_files(tmp_path / "sums", FILES | {"pom.xml": MAVEN}))) as court:
        assert court.verdict("#add(int,int)", "return 2;") == "tests_failed"
        assert court.verdict("#add(int,int)", "return 6;") == "passed"
        assert "methodgen: The fast judge is held back: testng.xml has <parameter>" in court.said


@pytest.mark.slow
def test_gradle_s_suite_file_is_noticed_too(tmp_path):
    with closing(Court(write_files(tmp_path / "sums", FILES | {"build.gradle": GRADLE}))) as court:
        assert court.preparation.baseline.special_suites == {".": "testng.xml has <parameter>"}
