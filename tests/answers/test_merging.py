"""What a reply has beside its body, and replies that are edits."""

import pytest

from pytest_methodgen.answers.replies import read_reply
from pytest_methodgen.java.tokens import normal_form
from pytest_methodgen.records import HOLE, STUB
from tests.support.trees import MemoryTree, task_in

SOURCE = """\
package shop;

public class Cart {
    static final int FREE = 3;
    static final int FIRST = late(1);

    /** @param days how late */
    public static int late(final int days) {
        return 0;
    }

    int size() { return 1; }

    static class Line { int count() { return 2; } }
}
"""
TASK = task_in(SOURCE, "/** @param", "late")
ITEM = "src/main/java/shop/Item.java"
TREE = MemoryTree(TASK, {ITEM: "package shop;\nclass Item {\n    int price = 1;\n}\n"})
HEAD = "public static int late(final int days)"
CLAMP = "private static int clamp(int n) { return Math.min(n, CAP); }"
CAP = "private static final int CAP = 9;"


def fenced(*blocks, label="java"):
    return "\nAnd then:\n".join(f"```{label}\n{block}\n```" for block in blocks)


def file_of(reply, chat=True, task=TASK):
    answer = read_reply(reply, task, TREE if task is TASK else MemoryTree(task), chat=chat)
    assert answer.problem is None
    return normal_form(answer.patch[task.file_path])


def source_with(body, first="", last="", **changes):
    text = SOURCE.replace("return 0;", body).replace("Cart {", f"Cart {{ {first}").removesuffix("}\n") + last + "}"
    for old, new in changes.values():
        text = text.replace(old, new)
    return normal_form(text)


USES = "return clamp(days);"


@pytest.mark.parametrize(
    ("reply", "chat"),
    [
        (fenced(f"{CAP}\n{HEAD} {{ {USES} }}\n{CLAMP}"), True),
        (fenced(f"{HEAD} {{ {USES} }}", CLAMP, CAP), True),
        (fenced(CAP, CLAMP, f"{HEAD} {{ {USES} }}", "int fee = late(3);\nSystem.out.println(fee);"), True),
        (fenced(USES, f"{CAP}\n{CLAMP}"), True),
        (fenced(f"{CAP}\n{USES}\n{CLAMP}"), True),
        (fenced(f"{HEAD} {{ {USES} }} {CAP} {CLAMP}", "private static int clamp(int n) { ... }"), True),
        (fenced(f"{HEAD} {{ {USES} }} {CAP} {CLAMP} int size() {{ // unchanged\n return 0; }}"), True),
        (f"Here it is:\n{HEAD} {{ {USES} }}\nIt's helper is this:\n{CLAMP}\n{CAP}\nThat is all.", True),
        (fenced(SOURCE.replace("return 0;", USES).replace("int size()", f"{CAP} {CLAMP} int size()")), True),
        (fenced(f"class Solution {{ {CAP} {HEAD} {{ {USES} }} {CLAMP} void demo() {{ new Solution(); }} }}"), True),
        (fenced(f"class Cart {{\n// ...\n{CAP}\n{HEAD} {{ {USES} }}\nint size() {{ /* ... */ }}\n{CLAMP} }}"), True),
        (fenced(f"{HEAD} {{ return 1; }} {CLAMP.replace('min', 'max')}", f"{HEAD} {{ {USES} }} {CLAMP}", CAP), True),
        (
            f"{USES} }}\n{CLAMP}\nint size() {{ return 7; }}\n{CAP}\nvoid ranOn() {{ missing(); }}\nvoid cut() {{ if (",
            False,
        ),
        (f"{USES}\n{CLAMP}\n{CAP}\nstatic int late(int a, int b) {{ missing(); }}\n}}", False),
    ],
)
def test_helpers_and_constants_are_kept_and_nothing_else(reply, chat):
    assert file_of(reply, chat) == source_with(USES, CAP, CLAMP)


def test_only_a_chat_reply_keeps_an_unused_member_or_changes_one_of_the_file():
    more = "public String toString() { return null; } int size() { return 5; }"

    assert file_of(f"return 1; }} {more}", chat=False) == source_with("return 1;")
    assert file_of(fenced(f"{HEAD} {{ return 4; }} {more}")) == source_with(
        "return 4;", last="public String toString() { return null; }", size=("return 1;", "return 5;")
    )


def test_a_new_field_follows_those_that_it_needs_and_has_its_initialiser():
    state = "static final int[] FEES = new int[FREE]; static { FEES[0] = 1; }"

    assert file_of(f"return FEES[0]; }} {state}", chat=False) == source_with(
        "return FEES[0];", free=("= 3;", f"= 3; {state}")
    )


@pytest.mark.parametrize(
    "body", ["return days > CAP ? 1 : days >> CAP;", "switch (days) { case CAP -> { } } return 0;"]
)
def test_a_constant_is_not_taken_for_a_variable(body):
    assert file_of(f"{body} }} {CAP}", chat=False) == source_with(body, CAP)


def test_a_member_of_the_file_may_change_its_type():
    assert file_of(fenced(f"{HEAD} {{ return 1; }} long size() {{ return 1; }}")) == source_with(
        "return 1;", size=("int size", "long size")
    )


def test_parameters_take_the_replys_names():
    assert file_of(fenced("static int late(int n) { return --n; }")) == source_with(
        "return --n;", head=("final int days", "int n")
    )
    generic = task_in("class Cart { <T extends Map<T, T>> T f(@A(b = 1) T a, T... b) { return a; } }", "<T", "f")
    assert file_of(fenced("<E extends Map<E, E>> E f(E b, E... c) { E d; }"), task=generic) == normal_form(
        "class Cart { <E extends Map<E, E>> E f(@A(b = 1) E b, E... c) { E d; } }"
    )


def test_types_are_nested_or_get_a_file_unless_the_project_has_them():
    body, rate = "return new Step(new Item()).of(Rate.DAILY);", "package fees;\npublic enum Rate { DAILY }"
    reply = fenced(f"import fees.Rate;\n{HEAD} {{ {body} }}", "record Step(Item item) { }", "class Item { }", rate)

    answer = read_reply(reply, TASK, TREE, chat=True)

    assert (answer.members, answer.imports) == (("record Step(Item item) { }",), ("fees.Rate",))
    assert "static record Step" in answer.patch[TASK.file_path]
    assert answer.patch["src/main/java/fees/Rate.java"] == rate + "\n"


def test_members_of_an_enum_follow_its_constants():
    task = task_in("class Cart { enum Size { S { }, L(1); int f() { return 0; } } }", "int f", "f")

    assert "L ( 1 ) ; private static final int CAP" in file_of(f"return CAP; }} {CAP}", chat=False, task=task)


DRAFT, FINAL = f"{HEAD} {{ return 1; }}", f"{HEAD} {{ return 2; }}"


@pytest.mark.parametrize(
    "reply",
    [
        fenced(DRAFT, FINAL),
        fenced(f"{DRAFT}\n{FINAL}"),
        fenced(FINAL, f"{HEAD} {{ {STUB} }}", f"{HEAD} {{ check(); // ... as above\n }}"),
        fenced(f"{HEAD} {{ }}", "return 2;"),
        "<think>1?</think>\n<answer>return 2;</answer>",
        fenced("return 2;", label='java title="Cart.java"'),
        fenced(f"{HEAD} {{\n+  return 2;", label="diff"),
        fenced("return 1;", "return 2;", "int fee = late(3);"),
        fenced(DRAFT, FINAL) + f"\nAgain:\n```java\n{FINAL[:-4]}",
        f"<|channel>thought\n{fenced(FINAL, DRAFT)}<channel|>{FINAL}",
        f"analysisWe try {fenced(DRAFT)} No.assistantfinal{FINAL}",
        f"<|channel|>analysis<|message|>{DRAFT}<|end|><|start|>assistant<|channel|>final<|message|>{FINAL}",
        fenced(DRAFT)
        + "\nThen:\n"
        + fenced("-    return 1;\n+    return 2;", label="diff").replace("-", f" {HEAD} {{\n-"),
        fenced("-// TODO\n+return 1;", label="diff") + "\n" + fenced(FINAL),
        fenced("-// TODO\n+return 1;", "-// TODO\n+return 2;", label="diff"),
    ],
)
def test_the_final_answer_counts(reply):
    assert file_of(reply) == source_with("return 2;")


@pytest.mark.parametrize("chat", [False, True])
@pytest.mark.parametrize("placeholder", [STUB, HOLE, "// TODO", "", "return null;"])
def test_an_edit_applies_whatever_it_takes_the_masked_body_for(placeholder, chat):
    hunk = f"@@ -80,3 +80,9 @@\n {HEAD} {{\n-  {placeholder}\n+  return 2; // two\n }}"
    block = f"<<<<<<< SEARCH\n{HEAD} {{ {placeholder}\n}}\n=======\n{FINAL}\n>>>>>>> REPLACE"
    diff = f"--- a/Cart.java\n+++ b/Cart.java\n{hunk}"

    for reply in (diff, fenced(diff), fenced(hunk, label="diff"), block, f"{TASK.file_path}\n{fenced(block)}"):
        assert file_of(reply, chat) == source_with("return 2;")


def test_edits_reach_other_files_and_those_to_tests_are_dropped():
    def block(path, old, new):
        return f"{path}\n" + fenced(f"<<<<<<< SEARCH\n{old}=======\n{new}\n>>>>>>> REPLACE") + "\n"

    reply = block(TASK.file_path, f"{HOLE}\n", "return 2;") + block(ITEM, "price = 1\n", "price = 2")
    reply += block("src/main/java/shop/New.java", "", "class New { }") + block("src/test/T.java", "a\n", "b")

    answer = read_reply(reply, TASK, TREE, chat=True)

    assert (answer.body.strip(), answer.dropped) == ("return 2;", ("src/test/T.java",))
    assert answer.patch[ITEM] == TREE.read(ITEM).replace("1", "2")
    assert answer.patch["src/main/java/shop/New.java"] == "class New { }\n"


@pytest.mark.parametrize(
    ("reply", "problem"),
    [
        (fenced(f"@@ -1 +1 @@\n {HEAD} {{\n-return 7;\n+return 2;", label="diff"), "unified diff does not apply"),
        ("<<<<<<< SEARCH\nno such line\n=======\nx\n>>>>>>> REPLACE", "SEARCH/REPLACE block does not apply"),
        ("<<<<<<< SEARCH\nint\n=======\nlong\n>>>>>>> REPLACE", "SEARCH/REPLACE block does not apply"),
        ("<<<<<<< SEARCH\n// TODO\n=======\nreturn", "SEARCH/REPLACE block that does not end"),
        ("--- a/../x\n+++ b/../x\n@@ -1 +1 @@\n-a\n+b", "outside the project"),
        ("*** Begin Patch\n*** Update File: Cart.java\n+return 2;\n*** End Patch", "apply_patch"),
        (fenced(f"{HEAD} {{ check(); }} return 2; }}"), "closes before"),
        ('{"body": "return 2;"}', "JSON"),
        (fenced(DRAFT) + f"\nNo:\n```java\n{HEAD} {{ if (days", "open block"),
        (f"analysisWe need to try {fenced(DRAFT)} No, we", "thoughts"),
    ],
)
def test_what_cannot_be_read_is_malformed_with_its_shape_named(reply, problem):
    answer = read_reply(reply, TASK, TREE, chat=True)

    assert problem in answer.problem
    assert answer.patch == {}


def test_a_body_may_hold_a_diff():
    body = 'return """\n--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n<<<<<<< SEARCH\n""".length();'

    assert read_reply(fenced(f"{HEAD} {{{body}}}"), TASK, TREE, chat=True).body == body


@pytest.mark.parametrize(
    "edit",
    [
        "```\n<<<<<<< SEARCH\npackage shop;\n=======\npackage shop;\nimport java.util.BitSet;\n>>>>>>> REPLACE\n```\n",
        "```diff\n package shop;\n+import java.util.BitSet;\n```\n",
    ],
)
def test_an_edit_before_the_whole_method_gives_what_the_method_uses(edit):
    answer = read_reply(edit + fenced(f"{HEAD} {{ return new BitSet().size(); }}"), TASK, TREE, chat=True)

    assert answer.imports == ("java.util.BitSet",)


@pytest.mark.parametrize(
    ("members", "counts"),
    [("int price = 2;", True), ("int price = 1; static int tax() { return 1; }", True), ("int other;", False)],
)
def test_another_file_of_the_project_counts_only_if_it_is_shown_whole(members, counts):
    item = f"package shop;\nclass Item {{ {members} }}"

    answer = read_reply(fenced(item, f"{HEAD} {{ return new Item().price; }}"), TASK, TREE, chat=True)

    assert (answer.patch.get(ITEM), answer.dropped) == ((f"{item}\n", ()) if counts else (None, (ITEM,)))


ENUM = """package shop;
enum Cart { ONE("1") { int n() { return 1; } }, TWO("2");
    final String sign;
    Cart(String sign) { this.sign = sign; }
    int n() { return 2; }
    static class Of { }
    static Cart of(String sign) { return ONE; }
}
"""


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"2"', '"two"'),
        ("return 1;", "return 0;"),
        ("enum Cart", "enum Cart implements Cloneable"),
        ("Cart(String sign)", "Cart(CharSequence sign)"),
    ],
)
def test_a_whole_file_that_changes_more_than_members_is_judged_as_written(old, new):
    task, file = task_in(ENUM, "static Cart of", "of"), ENUM.replace(old, new)

    assert file_of(fenced(file), task=task) == normal_form(file)
    assert "return 2" in file_of(fenced(file.replace("int n() { return 2; }", "// ...")), task=task)


def test_a_compact_constructor_may_be_spelt_out():
    source = "package shop;\nrecord Cart(int n) { public Cart { n++; } static class Of { } }"
    task = task_in(source, "public Cart", "<init>")

    assert file_of(fenced("public Cart(int n) { this.n = n + 1; }"), task=task) == normal_form(
        source.replace("Cart { n++; }", "Cart(int n) { this.n = n + 1; }")
    )
