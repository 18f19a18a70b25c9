import pytest

from pytest_methodgen.errors import ToolError
from pytest_methodgen.judge.junit_xml import ClassResult, in_running_order, read_reports

REPORT = '<!DOCTYPE s [{}]><s><testcase classname="p.T" name="a"><failure message="{}">{}</failure></testcase></s>'


def test_an_entity_cannot_read_a_file(tmp_path):
    (tmp_path / "more.xml").write_text('<testcase classname="p.T" name="smuggled"/>')
    (tmp_path / "TEST-p.T.xml").write_text(REPORT.format(f'<!ENTITY e SYSTEM "{tmp_path}/more.xml">', "m", "&e;"))

    assert [case.name for result in read_reports("s", tmp_path) for case in result.cases] == ["a"]


def test_entities_that_multiply_are_refused(tmp_path):
    entities = '<!ENTITY e0 "ha">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(8))
    (tmp_path / "TEST-p.T.xml").write_text(REPORT.format(entities, "&e8;", ""))

    with pytest.raises(ToolError, match=r"TEST-p\.T\.xml cannot be read"):
        read_reports("s", tmp_path)


@pytest.mark.parametrize(
    ("printed", "shown"),
    [
        (b"\xef\xbf\xbf", "\ufffd"),
        (b"\x00\x1b[0m", "\ufffd\ufffd[0m"),
        (b"\xed\xa0\x80\xff", r"\xed\xa0\x80\xff"),
        (b"&#27;&#xFFFE;&#55357;", "\ufffd" * 3),
    ],
)
def test_what_a_test_prints_cannot_hide_the_tests_after_it(tmp_path, printed, shown):
    first = b'<testcase name="a"><failure message="%s&#10;"/><system-out>%s</system-out></testcase>' % (
        printed,
        printed,
    )
    (tmp_path / "TEST-p.T.xml").write_bytes(b'<s>%s<testcase name="b"/></s>' % first)

    (result,) = read_reports("s", tmp_path)

    assert [(case.name, case.status) for case in result.cases] == [("a", "failed"), ("b", "passed")]
    assert result.cases[0].message == f"{shown}\n"


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("[INFO] Running B\n[INFO] Running B$In\n[INFO] Running A\nRunning C\nRunning A\nRunning B\n", "BACAB"),
        ("Running B\n", "ABABC"),
    ],
    ids=["announced", "silent on some"],
)
def test_each_suite_is_sorted_as_the_build_ran_it(output, expected):
    results = [
        ClassResult(suite=suite, name=name, cases=(), seconds=0) for suite, name in ("1A", "1B", "2A", "2B", "2C")
    ]

    assert "".join(result.name for result in in_running_order(results, output)) == expected
