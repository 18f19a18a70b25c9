"""Dating bodies in a real git repository. Nothing is built: a method here is only its file and its span."""

import datetime
import os
import subprocess
from types import SimpleNamespace

import pytest

from pytest_methodgen.errors import ConfigError
from pytest_methodgen.java.blocks import body_spans
from pytest_methodgen.java.source import SourceFile
from pytest_methodgen.project import history
from tests.support.java import open_project, snapshot, write_files

OLD = "  int old(int amount) {\n    int doubled = amount * 2;\n    return doubled + 1234567;\n  }\n"
EDITED = "  int edited() {\n    int first = 1;\n    return first;\n  }\n"
FILE = "src/Cärt.java"


def commit(root, day, files):
    write_files(root, {name: f"class A {{\n{text}}}\n" for name, text in files.items()})
    env = os.environ | {"GIT_AUTHOR_DATE": f"{day}T12:00:00Z"}
    command = f"git add -A && git -c user.name=Test -c user.email=test@example.invalid commit -qm x && git tag d{day}"
    subprocess.run(command, shell=True, cwd=root, env=env, check=True)


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setattr(
        history, "source_of", lambda project, one: SourceFile.read(project.source / one.file_path, None)
    )
    root = write_files(tmp_path / "shop", {"pom.xml": ""})
    subprocess.run(["git", "init", "-q", root], check=True)
    commit(root, "2020-01-01", {"src/First.java": OLD + EDITED})
    commit(root, "2022-02-02", {"src/First.java": OLD + EDITED.replace("return first", "return -first")})
    (root / "src/First.java").unlink()
    reformatted = OLD.replace("    ", "\t").replace("\treturn", "\t// A remark.\n\treturn")
    commit(root, "2024-03-03", {FILE: reformatted + EDITED.replace("return first", "return -first")})
    return root


def ask(root, question):
    text, own = (root / FILE).read_text(), history.History(open_project(root))
    methods = [
        SimpleNamespace(file_path=FILE, body_start=start, body=lambda _, span=slice(start + 1, end - 1): text[span])
        for start, end in body_spans(text)
    ]
    return [question(own, method) for method in methods]


def test_a_body_keeps_its_date_when_it_is_moved_indented_or_commented_on(root):
    before = snapshot(root)

    assert ask(root, history.History.date_of) == ["2020-01-01", "2022-02-02"]
    assert snapshot(root) == before


def test_wrapping_a_line_or_remarking_on_it_is_no_change_whatever_gits_settings(root):
    text = (root / FILE).read_text().removeprefix("class A {\n").removesuffix("}\n")
    commit(root, "2025-04-04", {FILE: text.replace(" + 1234567", "\n + 1234567").replace("-first;", "-first; // Why.")})
    (root / FILE).write_text((root / FILE).read_text().replace("* 2;", "* 2; // Not committed."))
    subprocess.run(["git", "config", "blame.ignoreRevsFile", "missing"], cwd=root, check=True)

    assert ask(root, history.History.date_of) == ["2020-01-01", "2022-02-02"]


def test_an_edit_that_is_not_committed_is_of_today(root):
    (root / FILE).write_text((root / FILE).read_text().replace("* 2", "* 3"))

    assert ask(root, history.History.date_of) == [datetime.date.today().isoformat(), "2022-02-02"]


@pytest.mark.parametrize(("old", "new"), [("    check();\n", ""), ('"a b"', '"a  b"')], ids=["deletion", "string"])
def test_a_change_that_blame_does_not_see_renews_the_date(root, old, new):
    text = '  String text() {\n    check();\n    return "a b";\n  }\n'
    commit(root, "2025-01-01", {FILE: text})
    write_files(root, {FILE: (root / FILE).read_text().replace(old, new)})
    assert ask(root, history.History.date_of) == [datetime.date.today().isoformat()]

    commit(root, "2025-02-02", {FILE: text.replace(old, new)})
    commit(root, "2025-03-03", {FILE: text.replace(old, new) + OLD})
    assert ask(root, history.History.date_of)[0] == "2025-02-02"


def test_a_shallow_clone_dates_only_what_it_knows_and_a_plain_folder_nothing(root, tmp_path):
    subprocess.run(["git", "clone", "-q", "--depth=3", root.as_uri(), tmp_path / "shallow"], check=True)
    write_files(tmp_path / "plain", {"pom.xml": "", FILE: (root / FILE).read_text()})

    assert ask(tmp_path / "shallow", history.History.date_of) == [None, "2022-02-02"]
    assert ask(tmp_path / "plain", history.History.date_of) == [None, None]
    assert "shallow" in history.History(open_project(tmp_path / "shallow")).why_undated


@pytest.mark.parametrize(("ref", "changed"), [("d2020-01-01", [False, True]), ("d2022-02-02", [False, False])])
def test_only_a_change_to_the_code_counts_since_a_ref(root, ref, changed):
    assert ask(root, lambda own, method: own.has_changed(method, ref)) == changed


def test_an_unknown_ref_is_named(root):
    with pytest.raises(ConfigError, match="'nowhere' and HEAD"):
        ask(root, lambda own, method: own.has_changed(method, "nowhere"))
