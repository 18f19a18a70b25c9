"""Replies to a feature or a commit."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_methodgen.answers.replies import read_reply
from pytest_methodgen.java.tokens import normal_form
from pytest_methodgen.records import STUB, Task
from tests.support.trees import MemoryTree

CART, TAX, NEW = (f"src/main/java/shop/{name}.java" for name in ("Cart", "Tax", "Coupon"))
FILES = {
    CART: f"""package shop;

import java.util.List;

public class Cart extends Base {{
    static final int LIMIT = 3;

    /** The sum. */
    @Override
    public int total() {{
        {STUB}
    }}

    int size() {{
        return 1;
    }}

    enum State {{ OPEN, PAID }}

    static class Line {{
        int size() {{
            {STUB}
        }}
    }}
}}
""",
    TAX: f"package shop;\n\nclass Tax {{\n    static int of(int cents) {{\n        {STUB}\n    }}\n}}\n",
}
TASK = Task(kind="feature", method_id="shop.Cart#total()+2", file_path=CART, class_fqn="shop.Cart", files=FILES)
TOTAL, OF = "public int total() { return Tax.of(2); }", "static int of(int cents) { return cents; }"
SOLVED = {CART: FILES[CART].replace(STUB, "return Tax.of(2);", 1), TAX: FILES[TAX].replace(STUB, "return cents;")}


def block(code, label="java"):
    return f"```{label}\n{code}\n```\n"


def read(reply):
    return read_reply(reply, TASK, MemoryTree(TASK), chat=True)


def code_of(patch):
    return {path: normal_form(text) for path, text in patch.items()}


@pytest.mark.parametrize(
    "reply",
    [
        block(f"// {CART}\npublic class Cart {{ {TOTAL} }}") + block(f"// {TAX}\nclass Tax {{ {OF} }}"),
        block(f"// File: Cart.java\n{TOTAL}") + block(f"// shop/Tax.java\n{OF}"),
        f"**{CART}**\n\n{block(TOTAL)}### `Tax.java`:\n{block(OF)}",
        block(TOTAL, f"java:{CART}") + block(OF, TAX),
        block(f"{OF}\n{TOTAL}"),
        block(f"// {CART}\npublic class Cart {{ {TOTAL} }}\n\n// {TAX}\nclass Tax {{ {OF} }}"),
        f"{OF}\n{TOTAL}",
        block(f"class Cart {{\n// ... unchanged\n{TOTAL}\nint size() {{ /* ... */ }} }}\nclass Tax {{ {OF} }}"),
        block(SOLVED[CART]) + block(SOLVED[TAX]),
        f"<think>{block('public int total() { return 0; }')}</think>" + block(TOTAL) + block(OF),
        block("public int total() { return 0; }") + "No, rather:\n" + block(TOTAL) + block(OF),
        block(TOTAL) + block(OF) + "It was:\n" + block(FILES[TAX].partition("\n")[2]),
        block(TOTAL) + block(OF) + "Use:\n" + block("Cart cart = new Cart();\nint sum = cart.total();"),
        block(TOTAL) + block(OF) + block("class Demo { public static void main(String[] a) { new Cart(); } }"),
        block(TOTAL) + block(OF) + block("class CartTest { @Test void total() { } }") + block("mvn test", "sh"),
        block(TOTAL)
        + f"<<<<<<< SEARCH\nint cents) {{\n{STUB}\n=======\nint cents) {{ return cents;\n>>>>>>> REPLACE\n",
        block(TOTAL) + block(f"--- a/{TAX}\n+++ b/{TAX}\n@@ -1,1 +1,1 @@\n-  {STUB}\n+  return cents;", "diff"),
    ],
)
def test_every_shape_gives_the_same_code(reply):
    assert code_of(read(reply).patch) == code_of(SOLVED)


def test_members_go_into_their_own_classes_with_their_imports():
    line = "static class Line { int size() { return 7; } }"
    more = "private static final int TWICE = 2 * LIMIT; private Set<String> names() { return null; }"
    imports = "import java.util.Set;\nimport java.awt.List;\nimport java.util.Map;"

    text = read(block(f"{imports}\nclass Cart {{ {more} {line} enum State {{ OPEN, PAID, LOST }} }}")).patch[CART]

    expected = (
        FILES[CART]
        .replace("package shop;", "package shop; import java.util.Set;")
        .replace("= 3;", "= 3; private static final int TWICE = 2 * LIMIT;")
        .replace("OPEN, PAID }", "OPEN, PAID, LOST; }")
        .replace(
            f"            {STUB}\n        }}\n    }}", "return 7; } } private Set<String> names() { return null; }"
        )
    )
    assert normal_form(text) == normal_form(expected)


@pytest.mark.parametrize(
    ("given", "constants"),
    [
        ("LOST;", "OPEN, PAID, LOST"),
        ("// ... existing constants ...\nLOST", "OPEN, PAID, LOST"),
        ("..., PAID(2) { void f() { } }, LOST;", "OPEN, PAID(2) { void f() { } }, LOST"),
        ("NEW, PAID, OPEN", "NEW, PAID, OPEN"),
    ],
)
def test_an_enum_keeps_the_constants_that_a_reply_leaves_out(given, constants):
    task = TASK.model_copy(update={"files": {NEW: "package shop;\nenum Coupon { OPEN, PAID }"}})
    reply = block(f"// {NEW}\npackage shop;\nenum Coupon {{ {given}\n}}")

    text = read_reply(reply, task, MemoryTree(task), chat=True).patch[NEW]

    assert normal_form(text).replace("; }", "}") == normal_form(f"package shop; enum Coupon {{ {constants} }}")


@pytest.mark.parametrize("hunk", ["", f"--- a/{TAX}\n+++ b/{NEW}\n@@ -3 +3 @@\n-class Tax {{\n+class Coupon {{"])
def test_a_diff_may_rename_a_file(hunk):
    header = f"diff --git a/{TAX} b/{NEW}\nrename from {TAX}\nrename to {NEW}\n"

    patch = read(block(header + hunk, "diff")).patch

    assert patch == {TAX: None, NEW: FILES[TAX].replace("Tax", "Coupon" if hunk else "Tax")}


def test_an_import_goes_when_its_class_is_no_longer_used_or_has_moved():
    old = "package shop;\nimport a.Old;\nimport a.Moved;\nimport a.Doc;\nclass Cart { void f() { Old.g(Moved.X); } }"
    task = TASK.model_copy(update={"files": {CART: old}})
    reply = block(f"// {CART}\nimport b.Moved;\nclass Cart {{ void f() {{ g(Moved.X); }} }}")
    reply += block("// src/main/java/b/Moved.java\npackage b;\npublic class Moved { }")

    text = read_reply(reply, task, MemoryTree(task), chat=True).patch[CART]

    assert normal_form(text) == normal_form(
        "package shop; import b.Moved; import a.Doc; class Cart { void f() { g(Moved.X); } }"
    )


def test_a_header_counts_only_with_a_new_word():
    longer = read(block(f"public class Cart extends Base implements Cloneable {{ {TOTAL} }}")).patch[CART]

    assert "public class Cart extends Base implements Cloneable {" in longer
    assert "/** The sum. */\n    @Override\n    public int total()" in longer


def test_new_files_are_taken_whole_and_others_dropped():
    coupon, resource = "package shop;\npublic class Coupon { }", "src/main/resources/rates.properties"
    others = block(f"# {resource}\nrate=7", "properties") + block("// src/test/java/T.java\nclass T { }")

    for reply in (block(f"// {NEW}\n{coupon}") + others, block(coupon) + others):
        answer = read(reply)
        assert (answer.patch, answer.dropped) == ({NEW: f"{coupon}\n", resource: "rate=7\n"}, ("src/test/java/T.java",))


@pytest.mark.parametrize(
    ("reply", "problem"),
    [
        ("I cannot do that.", "no code for any file"),
        (f"```java\n// {CART}\npublic int total() {{ if (true) {{", "don't close"),
        ('{"files": []}', "JSON"),
        (block("// ../../etc/Cart.java\nclass Cart { }"), "outside the project"),
    ],
)
def test_what_cannot_be_read_is_malformed(reply, problem):
    assert problem in read(reply).problem


def test_a_stub_that_is_left_is_no_attempt():
    line = "class Line { int size() { return 7; } }"

    assert read(block(TOTAL) + block(OF)).keeps_a_stub(TASK)
    assert not read(block(TOTAL) + block(OF) + block(line)).keeps_a_stub(TASK)


PIECES = [
    "```",
    "```java\n",
    "\n",
    f"// {CART}\n",
    "class Cart {",
    "enum State {",
    "}",
    ";",
    TOTAL,
    OF,
    '"',
    "/*",
    "@A(",
]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=12))
def test_no_reply_raises(pieces):
    answer = read("".join(pieces))

    assert bool(answer.problem) != (answer.body is not None)
