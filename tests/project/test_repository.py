import subprocess

import pytest

from pytest_methodgen.config.credentials import settings_without_credentials
from pytest_methodgen.errors import ProjectError
from pytest_methodgen.project.extraction import _javadoc_start
from pytest_methodgen.project.tree import content_of
from tests.support.java import open_project, pom, write_files


def repository(tmp_path, test):
    files = {"java/pom.xml": pom(), "java/src/test/java/T.java": test, "data/a.txt": "a"}
    top = write_files(tmp_path / "top", files)
    for arguments in (["init"], ["add", "."]):
        subprocess.run(["git", *arguments], cwd=top, check=True, capture_output=True)
    return top


@pytest.mark.parametrize(
    ("test", "path", "subfolder", "counts"),
    [('read("../data/a.txt")', "java", None, True), ("", "java", None, False), ("", "", "java", True)],
)
def test_the_files_around_a_build_are_part_of_it_where_it_may_read_them(tmp_path, test, path, subfolder, counts):
    top = repository(tmp_path, test)
    before = open_project(top / path, subfolder=subfolder)
    (top / "data/a.txt").write_text("b")
    assert before.source == top / "java"
    assert (open_project(top / path, subfolder=subfolder).digest != before.digest) == counts


def test_a_subfolder_that_is_not_there_is_named(tmp_path):
    with pytest.raises(ProjectError, match=r"has no folder jav\. Correct project\.subfolder"):
        open_project(repository(tmp_path, ""), subfolder="jav")


def test_test_data_is_kept_though_it_has_a_replay_files_key(tmp_path):
    rows = {"data.jsonl": '{"method_id": 7}', "replies.jsonl": '{"method_id": "p.A#<init>(int)", "completion": ""}'}
    assert content_of(write_files(tmp_path, rows)) == ["data.jsonl"]


@pytest.mark.parametrize("javadoc", ["/** Serves /api/** too. */", "/** A. */", "/**\n * See /** and /*. */\n // note"])
def test_a_javadoc_starts_at_its_own_opening(javadoc):
    text = f'class A {{ /** Other. */ String s = "/**";\n{javadoc}\nvoid a() {{}} }}'
    assert _javadoc_start(text, text.index("void")) == text.index(javadoc)


def test_no_address_keeps_its_credentials():
    keys = {
        "project": {"repo": "https://me:secret@host/a.git"},
        "m": {"llm": {"endpoint_url": "http://h/v1?key=secret"}},
    }
    clean = {"project": {"repo": "https://host/a.git"}, "m": {"llm": {"endpoint_url": "http://h/v1"}}}
    assert settings_without_credentials(keys) == clean
