"""Reading what an agent left."""

import pytest

from pytest_methodgen.coding.edits import Edit, cut_from, diff_of, edits_between, names_from, read_left
from pytest_methodgen.coding.sealing import STUB
from pytest_methodgen.java.source import SourceFile
from tests.support.java import write_files

SEALED = f"""package p;
import java.util.List;
class Café {{
    int size(String text) {{ return 1; }}
    class Inner {{ int size(List<String> items) {{ return 2; }} }}
    // é
    int size(List<String> items) {{ {STUB} }}
    int limit() {{ return 3; }}
}}
"""
BODY = 'return limit() + "}".length() + items.size();'
SOLVED = SEALED.replace(STUB, BODY)


def cut(text):
    return cut_from(SourceFile(SEALED, "utf-8"), SEALED.index(STUB) - 2, text.encode())


@pytest.mark.parametrize(
    "text",
    [
        SOLVED,
        SOLVED.replace("\n", "\r\n"),
        SOLVED.replace("    int size(List", "@Override public int\n size (final List"),
        SOLVED.replace("    int size(List<String>", "    <E> int size(java.util.List<E>"),
        SOLVED.replace("    int size(List<String>", "    int size(Collection<String>"),
        SOLVED.replace("    int size(String text) { return 1; }\n", ""),
        SOLVED.replace("class Inner { int size(List<String> items) { return 2; } }", ""),
        SOLVED.replace("// é", f"// int size(List<String> items) {{ {STUB} }}"),
    ],
)
def test_the_body_is_found_however_the_file_around_it_changed(text):
    assert cut(text)[0].body.strip() == BODY


@pytest.mark.parametrize(
    "text", ["", SOLVED.replace("    int size(List<String>", "int length(List<String>"), SOLVED[:-60]]
)
def test_a_method_that_is_gone_gives_no_body(text):
    assert cut(text)[0].body is None


def test_a_replaced_import_is_a_dropped_edit():
    found, around = cut(SOLVED.replace("java.util.List", "java.awt.List"))

    assert (found.imports, around.before == around.after) == ((), False)


def test_a_compact_constructor_may_be_spelt_out():
    sealed = f"record Span(int to) {{ Span {{ {STUB} }} }}"

    found, _ = cut_from(
        SourceFile(sealed, "utf-8"), sealed.index(STUB) - 2, b"record Span(int to) { Span(int to) {x;} }"
    )

    assert found.body == "x;"


def test_an_import_that_the_body_needs_is_kept_and_is_no_dropped_edit():
    text = SEALED.replace(STUB, "return Set.of().size();").replace("class C", "import a.Set; class C")

    found, around = cut(text)

    assert (found.imports, around.before == around.after) == (("a.Set",), True)


@pytest.mark.parametrize(
    ("old", "new", "names"),
    [
        ("return 3;", "return 4;", ("limit",)),
        ("return 1;", "int items = 4; return items;", ("size",)),
        ("    int size(List<String> items)", "    int size(List<String> limit)", ("limit",)),
        ("// é", "int unused() { int limit = 0; return limit; }", ()),
    ],
)
def test_a_dropped_edit_is_named_only_if_the_body_uses_it(old, new, names):
    found, around = cut(SOLVED.replace(old, new))

    assert names_from([Edit("Café.java", around.before, around.after)], found.body) == names


def test_a_new_class_in_another_file_is_named():
    edit = Edit("Help.java", b"", b"class Help {\n  static int twice(int a) { return 2 * a; }\n}")

    assert set(names_from([edit], "return Help.twice(1);")) == {"Help", "twice"}


def test_a_link_to_the_true_file_is_not_followed_and_build_output_is_no_edit(tmp_path):
    write_files(tmp_path, {"true/p/A.java": "truth", "sealed/p/A.java": "stub\n", "sealed/B.java": "stub\n"})
    left = write_files(tmp_path / "left", {"target/A.class": "x", "new.txt": "<b>\n"})
    (left / "p").symlink_to(tmp_path / "true/p")
    (left / "B.java").symlink_to(tmp_path / "true/p/A.java")

    edits = edits_between(tmp_path / "sealed", left)

    assert [read_left(left, name) for name in ("p/A.java", "B.java")] == [b"", b""]
    assert [edit.name for edit in edits] == ["B.java", "new.txt", "p/A.java"]
    assert "+++ b/new.txt\n@@ -0,0 +1 @@\n+<b>\n" in diff_of(edits)
