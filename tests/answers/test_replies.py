import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_methodgen.answers.replies import read_reply
from pytest_methodgen.answers.streaming import has_run_past_the_answer, is_complete
from pytest_methodgen.java.lexing import closing_brace, lex
from pytest_methodgen.java.tokens import tokenize
from pytest_methodgen.prompts.formats import FORMATS
from pytest_methodgen.records import Task
from tests.support.trees import MemoryTree

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=200)
either_api = pytest.mark.parametrize("chat", [False, True], ids=["completion", "chat"])

SOURCE = """\
package shop;

public class Cart {
    public Cart(int size) { this.size = size; }
    int add(int a) { return 1; }
    int add(long a, long b) { return 2; }
    static class Line { int add(int a, int b) { return 3; } }
    record Range(int low, int high) { Range { check(low); } }
    /** Adds. */
    @Tagged({"a", "b"})
    public int add(int a, int b) { return 4; }
}
"""
BODY = "\n    if (a > 0) {\n        a++;\n    }\n    return a + b;\n"
METHOD = f"public int add(int a, int b) {{{BODY}}}"
MARKERS = sorted({stop for prompt_format in FORMATS.values() for stop in prompt_format.stop})


def task_at(declaration: str, name: str, class_fqn: str = "shop.Cart") -> Task:
    start = SOURCE.index(declaration)
    brace = SOURCE.index(" { ", start) + 1
    header = SOURCE.index("public class")
    return Task(
        method_id=f"{class_fqn}#{name}",
        file_path="shop/Cart.java",
        class_fqn=class_fqn,
        method_name=name,
        signature=declaration,
        before=SOURCE[:brace],
        after=SOURCE[SOURCE.index("}", brace) + 1 :],
        declaration_start=start,
        class_headers=((header, SOURCE.index("{", header) + 1),),
    )


TASK = task_at("/** Adds. */", "add")


def cut_body(reply, task, **options):
    return read_reply(reply, task, MemoryTree(task), **options)


def tokens_cut(reply: str, *, chat: bool = False, task: Task = TASK, stops: tuple[str, ...] = ()) -> list[str]:
    cut = cut_body(reply, task, chat=chat, stops=stops)
    assert cut.body is not None, cut.problem
    return tokenize(cut.body)


@pytest.mark.parametrize("marker", MARKERS)
@pytest.mark.parametrize("body", [BODY, BODY + "}", "{" + BODY + "}"], ids=["bare", "closed", "braced"])
def test_what_follows_a_marker_is_dropped(body, marker):
    for junk in ("", "junk(); }", "\npackage b;\nclass Cart { int add(int a, int b) { return 0; } }", "it's {"):
        assert tokens_cut(body + marker + junk) == tokenize(BODY)


@pytest.mark.parametrize("marker", MARKERS)
def test_half_a_marker_at_the_end_is_dropped(marker):
    for length in range(1, len(marker)):
        assert tokens_cut(BODY + marker[:length]) == tokenize(BODY)


def test_a_marker_ends_a_last_line_comment():
    assert tokens_cut(BODY + "// done<|endoftext|>package b;\nclass B {}") == tokenize(BODY)


def test_the_users_stop_sequence_cuts_code_but_not_a_literal():
    assert tokens_cut('log("END");\nEND more();', stops=("END",)) == tokenize('log("END");')


@either_api
@pytest.mark.parametrize(
    "reply",
    [
        BODY,
        BODY + "}",
        "{" + BODY + "}",
        BODY + "}\n\nint other() { return 0; }\n}",
        BODY + "}\n\n" + METHOD.replace("a + b", "0"),
        BODY + "\n/** Other. */\npublic int other() { return 0; }\n}",
        BODY + "}\n\nint other() { if (",
        "{" + BODY + "}\n\nint other() { return 0; }\n}",
        "{" + BODY + "}\nThis adds them.",
        BODY + "}\n```\nUse it so:\n```java\ncart.add(1, 2);\n```",
        BODY + "```\nThat's all.",
        METHOD,
        f"Here's the method:\n\n{METHOD}\n\nIt's simple.",
        f"Here is the body:\n{BODY}\nThis returns the sum.",
        f"Sure! Here's the code: ```java\n{METHOD}\n```\nIt doesn't overflow {{ever}}.",
        f"I left out the closing }} below:\n```java{BODY}```",
        f"```\n{{{BODY}}}\n```",
        f"~~~java\n{METHOD}\n~~~",
        f"```java\r\n{METHOD}\r\n```\r\n",
        f"```java\n{METHOD}",
        f"```java\nimport java.util.List;\n\n/** Adds. */\n@Override\n{METHOD}\n```",
        f"```java\nimport java.util.List;\n```\nThen:\n```java{BODY}```",
        f"```xml\n<a/>\n```\n```java\n{METHOD}\n```",
        f"Given\n```java\nint add(int a, int b) {{ ... }}\n```\nwrite\n```java\n{METHOD}\n```",
        f"Call\n```java\ncart.add(1, 2);\n```\nafter writing\n```java\n{METHOD}\n```",
        f"```java\nprivate int helper() {{ return 0; }}\n{METHOD}\n```",
        f"```java\nclass Solution {{ {METHOD} }}\n```",
        SOURCE.replace(" return 4; ", BODY),
        "Here you go.\n```java\n" + SOURCE.replace(" return 4; ", BODY) + "```",
    ],
)
def test_every_form_of_a_reply_gives_the_same_body(reply, chat):
    assert tokens_cut(reply, chat=chat) == tokenize(BODY)


@pytest.mark.parametrize(
    ("task", "body"),
    [
        (task_at("public Cart(", "<init>"), "this.size = size;"),
        (task_at("Range { ", "<init>", "shop.Cart.Range"), "check(low);"),
        (task_at("int add(long", "add"), "return 2;"),
        (task_at("int add(int a, int b) { return 3", "add", "shop.Cart.Line"), "return 3;"),
    ],
    ids=["constructor", "compact constructor", "overload", "nested class"],
)
def test_the_target_is_picked_from_its_declaration_and_from_the_whole_class(task, body):
    declaration = f"{task.before[task.declaration_start :]}{{ {body} }}"
    for reply in (SOURCE, declaration):
        assert tokens_cut(f"```java\n{reply}\n```", chat=True, task=task) == tokenize(body)


STATEMENTS = [
    'String s = "}";',
    "char c = '}';",
    "char q = '\"'; char r = '\\'';",
    "/* } */ a++;",
    "a++; // }\n",
    'String t = """\n  } "" \\""" {{\n  ```java\n  <|endoftext|>\n  """;',
    'log("<|endoftext|> <EOT> <think> </think> ```");',
    "a++; // strips <|endoftext|>, </think> and ```\n",
    'log("http://x"); log("\\\\u007d");',
    "{ int inner = 1; }",
    "List<MID> all = names[PREFIX];",
    "class Local { public int add(int a, int b) { return 0; } } use(Local.class);",
    "Object o = new Cart(1) { public int add(int a, int b) { return 0; } };",
    "Object g = new Object() { <MID> void f(MID m) {} };",
    "record Pair(int a, int b) { Pair {} } a++;",
    "switch (o) { case a.P(int x) -> {} case final String s when ok(s) -> {} default -> {} }",
    "outer: for (;;) { break outer; }",
    "synchronized (this) { try (var r = open()) {} catch (E e) {} }",
    "int n = new int[] {1, 2}[PREFIX];",
    "<MID>this(a);",
    "String name // The name.\n = null;",
]


@either_api
@pytest.mark.parametrize("body", STATEMENTS)
def test_a_right_body_comes_back_unchanged(body, chat):
    for reply in (body, body + "}", "{" + body + "}", f"```java\nint add(int a, int b) {{{body}}}\n```"):
        if reply != "{ int inner = 1; }":
            assert cut_body(reply, TASK, chat=chat, stops=MARKERS).body == body


@seeded
@given(st.lists(st.sampled_from(STATEMENTS), max_size=5).map("\n".join), st.booleans())
def test_any_sequence_of_statements_comes_back_unchanged(body, chat):
    for reply in (body + "}", "{" + body + "}"):
        assert cut_body(reply, TASK, chat=chat, stops=MARKERS).body == body


@either_api
@pytest.mark.parametrize("opening", ["<think>", ""], ids=["in the reply", "in the prompt"])
def test_thoughts_are_kept_and_never_taken_as_code(opening, chat):
    thoughts = "Let's try\n```java\nint add(int a, int b) { return 0; }\n```\nNo } that's wrong."
    cut = cut_body(f"{opening}{thoughts}</think>\n{METHOD}", TASK, chat=chat)
    assert (cut.body, cut.reasoning) == (BODY, thoughts)


def test_thoughts_that_use_up_the_tokens_say_so():
    cut = cut_body(f"<think>{METHOD}", TASK, chat=True)
    assert (cut.body, cut.reasoning) == (None, METHOD)
    assert "llm.max_tokens" in cut.problem


@either_api
@pytest.mark.parametrize(
    ("reply", "problem"),
    [
        ("", "empty"),
        (" \n", "empty"),
        ("<|endoftext|>return 1; }", "empty"),
        ("<think>hm</think>", "no answer"),
        ("```java\n```", "no code"),
        ("I cannot help with that.", "no code"),
        ("if (a > 0) { return a;", "open block"),
        ("```java\npublic int add(int a, int b) { return a;", "open block"),
        ('return "a; }', "literal"),
        ("return 1; /* }", "comment"),
        ('return """\n }', "literal"),
        ("int add(long a, long b) { return 0; }", "not add"),
        ("class Cart { static class Line { int add(int a, int b) { return 0; } } }", "not add"),
        ("int other() { return 0; }", "not add"),
    ],
)
def test_a_reply_without_a_body_is_malformed(reply, problem, chat):
    cut = cut_body(reply, TASK, chat=chat)
    assert cut.body is None
    assert problem in cut.problem


@pytest.mark.parametrize("reply", ["}", "{}", "\n}\n}", "int add(int a, int b) {}"])
def test_an_empty_body_is_a_body(reply):
    assert tokens_cut(reply) == []


@pytest.mark.parametrize(
    "body", ["return a +", "int = ;", "{ a(); } b( ;", "a(); int f() { return 1; } f();", 'log("a);\nb();\n']
)
def test_a_syntax_error_is_left_to_the_compiler(body):
    assert cut_body(body + "}", TASK, chat=False).body == body


def test_a_reply_cut_off_between_statements_is_judged_as_it_is():
    assert cut_body("a++; // and then", TASK, chat=False).body == "a++; // and then\n"


@pytest.mark.parametrize(
    "closing",
    [
        r"\u007d",
        r"\uuu007D",
        r"\u００7d",
        r"// \u000a }",
        r"/* \u002a/ }",
        r'"\u0022; }',
        r'"\u005c\\u0022; }',
        "// \r}",
    ],
)
def test_a_disguised_closing_brace_cannot_add_members(closing):
    assert "extra" not in tokens_cut(f"return 1; {closing} int extra() {{ return 2; \n}}")


FRAGMENTS = [*"{}();\"'\\\n `", "/*", "*/", "//", '"""', "\\u007d", "\\u000a", "\\u005c", "```", "<EOT>", "<|", "a();"]


@settings(seeded, max_examples=500)
@given(st.lists(st.sampled_from([*FRAGMENTS, "class Cart", "int add(int a, int b)", "</think>"])), st.booleans())
def test_whatever_the_reply_the_body_ends_at_the_splices_own_brace(fragments, chat):
    cut = cut_body("".join(fragments), TASK, chat=chat)
    assert (cut.body is None) == bool(cut.problem)
    if cut.body is not None:
        spliced = lex(f"{TASK.before}{{{cut.body}}}{TASK.after}").code
        assert closing_brace(spliced, len(TASK.before) + 1) == len(TASK.before) + 1 + len(cut.body)


@pytest.mark.parametrize("body", STATEMENTS)
def test_a_growing_completion_is_closed_only_at_the_methods_brace(body):
    assert not any(has_run_past_the_answer(body[:length], body) for length in range(len(body) + 1))
    assert has_run_past_the_answer(body + "}", body)


def test_a_brace_in_thoughts_does_not_close_the_body():
    assert not has_run_past_the_answer("<think> } ", "")
    assert has_run_past_the_answer("<think> { </think> }", "")


FENCED = f"```java\n{METHOD}\n```"
MORE = "\n\n    int other() { return 5; }\n}\n"


@pytest.mark.parametrize(
    ("reply", "stops_early"),
    [
        (BODY + "}" + MORE, True),
        ('return "}"; // }\n}' + MORE, True),
        ("int sum = Math.max(a, b); return Cart.of(n -> n + sum); }" + MORE, True),
        (BODY + "}\n\n", False),
        ("<think>} so</think>" + BODY + "}" + MORE, True),
        ("It lacks a } so:\n" + FENCED, False),
        ("return twice(a); }\nint twice(int n) { return n * TWO[0]; }\nint[] TWO = {0};\n{ TWO[0] = 2; }" + MORE, True),
        ("return add(a, b, 0); }\nint add(int a, int b, int c) { return c; }" + MORE, True),
        ("return invented(a); }\nint other() { return 5; }", False),
    ],
)
def test_a_stream_is_left_only_where_the_rest_cannot_change_the_answer(reply, stops_early):
    read = next((reply[:end] for end in range(len(reply)) if is_complete(reply[:end], TASK)), reply)
    assert (read != reply) == stops_early
    assert cut_body(read, TASK, chat=False).patch == cut_body(reply, TASK, chat=False).patch != {}


@pytest.mark.parametrize(
    ("offered", "kept"),
    [
        ("import java.util.List;\nimport java.util.Set;", ("java.util.List",)),
        ("import java.util.*; import static java.lang.Math.max;", ("java.util.*", "static java.lang.Math.max")),
        ("import java.awt.geom.Line;", ()),
        ("// import java.util.List;", ()),
    ],
    ids=["unused", "one line", "would hide a class of the file", "comment"],
)
@pytest.mark.parametrize("between", ["\n", "\n```\nThen:\n```java\n"], ids=["one block", "two blocks"])
def test_the_imports_that_a_body_may_need_are_kept(offered, kept, between):
    reply = f"```java\n{offered}{between}int add(int a, int b) {{ List<Line> all; return max(a, b); }}\n```"

    assert cut_body(reply, TASK, chat=True).imports == kept


def test_the_method_is_found_after_any_number_of_code_blocks():
    assert tokens_cut("```\nx\n```\n" * 1500 + f"```java\n{METHOD}\n```", chat=True) == tokenize(BODY)
