import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_methodgen.errors import ConfigError, ContextOverflowError
from pytest_methodgen.java.syntax import parses
from pytest_methodgen.prompts.builder import BuiltPrompt, Frame
from pytest_methodgen.prompts.formats import CHAT, FORMATS
from pytest_methodgen.records import Task

JAVADOC = "    /** Does it. */\n"
SIGNATURE = "    @Marked\n    int target(int a) {"
MAX_TOKENS = 50


def members(name: str, numbers: range) -> str:
    return "".join(f'    /** ; }} */\n    void {name}{n}() {{\n        log("}}");\n    }}\n\n' for n in numbers)


def task_with(above: int, below: int, javadoc: str = JAVADOC, newline: str = "\n") -> Task:
    before = (
        "/* Licence */\npackage shop;\n\nimport java.util.List;\n\n/** Outer. */\npublic class Outer {\n"
        f"{members('outer', range(above))}  static class Inner {{\n{members('above', range(above, 0, -1))}"
        f"{javadoc}{SIGNATURE[:-1]}"
    ).replace("\n", newline)
    headers = ("public class Outer {", "static class Inner {")
    return Task(
        method_id="shop.Outer.Inner#target(int)",
        file_path="shop/Outer.java",
        class_fqn="shop.Outer.Inner",
        method_name="target",
        signature="int target(int a)",
        before=before,
        after=f"\n{members('below', range(1, below + 1))}  }}\n}}\n".replace("\n", newline),
        declaration_start=before.rindex("/**"),
        class_headers=tuple((before.index(header), before.index(header) + len(header)) for header in headers),
    )


def count(text: str) -> int:
    return len(text) // 4


def block_of(lines: int) -> str:
    return "/*\n" + "".join(f" * {number}. A::call() -> void\n" for number in range(lines)) + " */"


def build(task, block=None, window=1000, prompt_format=FORMATS["qwen"], count_tokens=count) -> BuiltPrompt:
    return Frame(task, prompt_format, window=window, max_tokens=MAX_TOKENS, count_tokens=count_tokens).build(block)


@pytest.mark.parametrize("window", [None, 0, 1000])
def test_a_file_that_fits_is_left_untouched(window):
    task = task_with(2, 2, newline="\r\n")
    built = build(task, window=window)
    assert built.prompt.text == f"<|fim_prefix|>{task.before}{{<|fim_suffix|>{task.after}<|fim_middle|>"
    assert not built.trimmed


def test_the_block_goes_above_the_javadoc():
    assert f"\n/* block */\n{JAVADOC}{SIGNATURE}" in build(task_with(1, 1), "/* block */").prompt.text


def test_the_block_splits_a_line_that_the_declaration_shares():
    update = {"before": "class A { int x; void f() ", "declaration_start": 17, "class_headers": ((0, 9),)}
    built = build(task_with(0, 0).model_copy(update=update), "/* block */", prompt_format=FORMATS["prefix"])
    assert built.prompt.text == "class A { int x; /* block */\nvoid f() {"


def test_a_huge_file_keeps_its_frame_and_the_nearest_members_with_few_counts():
    counted = []
    built = build(task_with(2500, 2500), count_tokens=lambda text: counted.append(text) or count(text))
    text = built.prompt.text
    for part in ("<|fim_prefix|>", "package shop;", "import java.util.List;", "class Outer {", "class Inner {"):
        assert part in text
    assert f"{JAVADOC}{SIGNATURE}<|fim_suffix|>" in text
    assert text.endswith("  }\n}\n<|fim_middle|>")
    assert "above1()" in text
    assert "below1()" in text
    assert "above99()" not in text
    assert built.trimmed
    assert len(counted) <= 15


@pytest.mark.parametrize(
    ("above", "below", "name"), [(0, 500, "qwen"), (500, 0, "qwen"), (500, 500, "prefix")], ids=str
)
def test_room_that_one_side_cannot_use_goes_to_the_other(above, below, name):
    assert build(task_with(above, below), prompt_format=FORMATS[name]).tokens > 750


def test_a_javadoc_too_large_for_the_window_is_dropped():
    text = build(task_with(1, 1, javadoc=f"    /** {'word ' * 2000}*/\n")).prompt.text
    assert "word" not in text
    assert SIGNATURE in text


def test_a_long_block_is_cut_only_when_the_prompt_would_not_fit():
    assert build(task_with(1, 1), block_of(60)).block == block_of(60)
    *kept, notice = build(task_with(500, 500), block_of(60)).block.splitlines()
    assert kept == block_of(60).splitlines()[: len(kept)]
    assert notice == " * ... the rest is cut to fit the context window */"


def test_a_window_too_small_for_the_signature_names_the_remedy():
    with pytest.raises(ContextOverflowError, match=r"Inner#target.*Raise llm\.context_window"):
        build(task_with(1, 1), window=70)


def test_a_reply_as_large_as_the_window_is_a_usage_error():
    with pytest.raises(ConfigError, match=r"llm\.max_tokens"):
        build(task_with(1, 1), window=MAX_TOKENS)


sizes = st.integers(0, 40)
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=60)


@seeded
@given(sizes, sizes, sizes, st.integers(300, 2000), st.sampled_from([*FORMATS.values(), CHAT]))
def test_every_mode_fits_and_sees_the_same_file(above, below, lines, window, prompt_format):
    task = task_with(above, below)
    plain, augmented = (build(task, block, window, prompt_format) for block in (None, block_of(lines)))
    assert augmented.tokens == count(augmented.prompt.display) <= window - MAX_TOKENS
    assert augmented.prompt.display.replace(f"{augmented.block}\n", "", 1) == plain.prompt.display


@seeded
@given(sizes, sizes, st.integers(150, 2000), st.sampled_from(["\n", "\r\n"]))
def test_a_trimmed_file_is_still_java(above, below, window, newline):
    prompt = build(task_with(above, below, newline=newline), None, window, FORMATS["suffix"]).prompt
    assert parses(f"{prompt.text}}}{prompt.suffix}")


@pytest.mark.parametrize(
    ("indent", "newline", "gap"),
    [
        ("    ", "\n", "{\n     <|fim_suffix|>\n    }\n"),
        ("\t\t", "\r\n", "{\r\n\t\t<|fim_suffix|>\r\n\t\t}\r\n"),
    ],
)
def test_granites_gap_lies_inside_the_braces_at_the_files_indentation(indent, newline, gap):
    task = task_with(0, 0, javadoc=f"{indent}/** Does it. */\n", newline=newline)
    frame = Frame(task, FORMATS["granite"], window=None, max_tokens=MAX_TOKENS, count_tokens=count)
    assert f"int target(int a) {gap}" in frame.build().prompt.text
