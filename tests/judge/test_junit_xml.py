from pytest_methodgen.judge.junit_xml import read_reports

REPORT = '<!DOCTYPE s [{}]><s><testcase classname="p.T" name="a"><failure message="{}">{}</failure></testcase></s>'


def test_an_entity_cannot_read_a_file(tmp_path):
    (tmp_path / "more.xml").write_text('<testcase classname="p.T" name="smuggled"/>')
    (tmp_path / "TEST-p.T.xml").write_text(REPORT.format(f'<!ENTITY e SYSTEM "{tmp_path}/more.xml">', "m", "&e;"))

    assert [case.name for result in read_reports("s", tmp_path) for case in result.cases] == ["a"]


def test_entities_that_multiply_are_refused(tmp_path):
    entities = '<!ENTITY e0 "ha">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(8))
    (tmp_path / "TEST-p.T.xml").write_text(REPORT.format(entities, "&e8;", ""))

    assert read_reports("s", tmp_path) == []
