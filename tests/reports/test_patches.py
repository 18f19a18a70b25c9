"""Which patches the page shows."""

import difflib

import pytest

from pytest_methodgen.reports.pages.samples import changes_only_the_body

TRUTH = "\n        if (a < 0) {\n            return 0;\n        }\n        return a;\n    "
STUB = " throw new UnsupportedOperationException(); "
BODY = "\n        if (a > 9) {\n            return 9;\n        }\n        return -a;\n    "


def file(body, header="int f(int a)", after="\n    int g() { return 1; }"):
    return f"class C {{\n    {header} {{{body}}}{after}\n}}\n"


def diff(old, new):
    return "".join(difflib.unified_diff(old.splitlines(True), new.splitlines(True), "a/C.java", "b/C.java"))


@pytest.mark.parametrize("start", [STUB, TRUTH], ids=["stub", "truth"])
@pytest.mark.parametrize(
    ("new", "is_only_the_body"),
    [
        (file(BODY), True),
        (f"import java.util.List; {file(BODY)}", False),
        (file(BODY, header="int f(int b)"), False),
        (file(BODY, after=" int h;\n    int g() { return 1; }"), False),
        (file(BODY, after=""), False),
    ],
    ids=["body", "import", "parameter", "field on the same line", "member removed"],
)
def test_a_patch_is_shown_if_it_changes_more_than_the_body(start, new, is_only_the_body):
    for end in ("\n", "\r\n"):
        patch = diff(file(start).replace("\n", end), new.replace("\n", end))
        assert changes_only_the_body(patch, BODY, TRUTH) is is_only_the_body


@pytest.mark.parametrize("other", [diff("a\n", "b\n"), "diff --git a/x b/x\nBinary files a/x and b/x differ\n"])
def test_a_patch_of_two_files_is_shown(other):
    patch = f"diff --git a/C.java b/C.java\n{diff(file(STUB), file(BODY))}{other}"

    assert not changes_only_the_body(patch, BODY, TRUTH)
