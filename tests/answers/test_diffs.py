"""Unified diffs, against git itself."""

import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_methodgen.answers.answer import Answer
from pytest_methodgen.answers.diffs import answer_of_diff, diff_of
from tests.support.java import write_files
from tests.support.trees import MemoryTree, task_in

TASK = task_in("class Cart {\n    int size() {\n        return 1;\n    }\n}\n", "int size", "size")
LONG = "".join(f"line {number}\n" for number in range(40))
FILES = {
    "src/main/a b.txt": LONG,
    "src/main/é.txt": "one\r\ntwo\r\n",
    "src/main/gone.txt": "-- a\n++ b",
    "src/main/logo.png": b"\0\xff",
    "src/main/old.txt": LONG.upper(),
}
PATCH = {
    **Answer.of_body(TASK, " return 2; ").patch,
    "src/main/a b.txt": LONG.replace("line 5\n", "").replace("line 30", "30\n30") + "end",
    "src/main/é.txt": "one\r\n2\r\n",
    "src/main/gone.txt": None,
    "src/main/logo.png": bytes(range(256)),
    "src/main/old.txt": None,
    "src/main/new.txt": LONG.upper() + "more\n",
    "src/main/empty.txt": "",
}
TREE = MemoryTree(TASK, FILES)


def git(folder, *arguments, given=None):
    return subprocess.run(["git", *arguments], cwd=folder, input=given, capture_output=True, check=True).stdout


def test_git_applies_our_diff_and_we_apply_gits(tmp_path):
    write_files(tmp_path, TREE.files)
    git(tmp_path, "init")
    git(tmp_path, "add", ".")
    start = git(tmp_path, "write-tree").decode().strip()

    git(tmp_path, "apply", "--index", given=diff_of(PATCH, TREE.read).encode())

    for path, new in PATCH.items():
        found = (tmp_path / path).read_bytes() if (tmp_path / path).exists() else None
        assert found == (new.encode() if isinstance(new, str) else new)
    for options in ([], ["-U0"], ["--no-renames"], ["--no-prefix", "--no-renames"]):
        diff = git(tmp_path, "diff", "--cached", "--binary", *options, start).decode()
        assert answer_of_diff(diff, TASK, TREE) == Answer(PATCH, body=" return 2; ")


texts = st.lists(st.sampled_from(["a\n", "b\r\n", "\n", "-- x\n", "++ y\n", "@@\n", "\\\n", "\f", "z"])).map("".join)


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(st.none() | texts, st.none() | texts)
def test_any_change_comes_back_from_its_diff(old, new):
    tree, patch = MemoryTree(TASK, {"src/main/f": old}), {"src/main/f": new} if old != new else {}

    assert answer_of_diff(diff_of(patch, tree.read), TASK, tree).patch == patch


def change(path, old="line 1", counts="-2 +2", source=None):
    return f"--- a/{source or path}\n+++ b/{path}\n@@ {counts} @@\n-{old}\n+new\n"


def test_a_diff_may_have_moved_or_lost_its_line_endings():
    diff = change("src/main/a b.txt", counts="-30 +30") + change("src/main/é.txt", "two")

    for text in (diff, "\ufeff" + diff.replace("\n", "\r\n"), f"Subject: a mail\n---\n{diff}-- \n2.39\n"):
        assert answer_of_diff(text, TASK, TREE).patch == {
            "src/main/a b.txt": LONG.replace("line 1\n", "new\n"),
            "src/main/é.txt": "one\r\nnew\r\n",
        }


def test_a_body_must_stay_inside_its_braces():
    assert "braces" in Answer.of_body(TASK, "return more(); } int more() { return 9;").problem


def test_edits_to_other_files_are_recorded_and_dropped_unread():
    answer = answer_of_diff(change("pom.xml") + change("src/test/T.java"), TASK, TREE)

    assert (answer.patch, answer.dropped, answer.keeps_a_stub(TASK)) == ({}, ("pom.xml", "src/test/T.java"), True)


@pytest.mark.parametrize(
    ("diff", "problem"),
    [
        ("return 1;", "no unified diff"),
        (change("src/main/a b.txt", "no such line"), "lacks the lines"),
        (change("src/main/missing.txt"), "no main file"),
        (change("src/main/a b.txt", counts="-2,5 +2,5"), "damaged"),
        (change("src/main/a b.txt") + "+more\n", "damaged"),
        (change("../x"), "outside"),
        (change("src/main/../../../x"), "outside"),
        ("--- /dev/null\n+++ /etc/x\n@@ -0,0 +1 @@\n+a\n", "outside"),
        ("--- /dev/null\n+++ b/src/main/old.txt\n@@ -0,0 +1 @@\n+a\n", "exists already"),
        ("diff --git a/src/main/l b/src/main/l\nnew file mode 120000\n", "link"),
        ("diff --git a/backup/Cart.java b/src/main/C.java\ncopy from backup/Cart.java\n", "no main file"),
        ("diff --git a/src/main/logo.png b/src/main/logo.png\nBinary files a and b differ\n", "no text"),
        ("diff --git a/src/main/logo.png b/src/main/logo.png\nGIT binary patch\nliteral 3\nzzz\n", "damaged"),
    ],
)
def test_a_patch_that_does_not_apply_or_leaves_the_project_is_malformed(diff, problem):
    answer = answer_of_diff(change("src/main/é.txt", "two") * ("--" in diff) + diff, TASK, TREE)

    assert problem in answer.problem
    assert answer.patch == {}
