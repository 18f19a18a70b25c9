import re
from pathlib import Path

import pytest

from pytest_methodgen.answers.answer import Answer
from pytest_methodgen.project.model import Compilation
from pytest_methodgen.prompts.formats import PLAIN_INSTRUCTIONS
from pytest_methodgen.records import Task
from pytest_methodgen.solvers.wording import revise


@pytest.mark.parametrize(
    ("options", "told"), [(["-source", "1.7"], "Java 7"), (["--release", "11"], "Java 11"), (["--release=21"], None)]
)
def test_a_chat_model_is_told_an_old_language_level(options, told):
    step = Compilation(module=".", name="main", is_test=False, options=options, output="out", sources=[])

    instructions = PLAIN_INSTRUCTIONS.in_java(step.language_level)

    assert f"compiled as {told}," in instructions.system if told else instructions == PLAIN_INSTRUCTIONS


def test_an_earlier_attempt_is_shown_with_its_type_parameters_and_exceptions():
    task = Task(
        method_id="C#read(java.lang.Class)",
        file_path="C.java",
        class_fqn="C",
        method_name="read",
        signature="T read(Class<T> kind)",
        before="class C { /** Reads. */\n <T> T read(Class<T> kind)\n throws IOException ",
        after="}",
        declaration_start=10,
        class_headers=[(0, 9)],
    )

    instructions = revise(task, Answer(body="return null;"), "It fails.", style="errors", attempt=1, tests=None)

    assert instructions.later[0].content == "```java\n<T> T read(Class<T> kind) throws IOException {return null;}\n```"


def test_the_changelog_s_rules_give_the_released_wording():
    (rules,) = re.findall(r'prompt: \{rules: "(.*?)"\}', (Path(__file__).parents[2] / "CHANGELOG.md").read_text())

    assert PLAIN_INSTRUCTIONS.reworded(None, None, rules).request == (
        "Reply with that one method, complete with its signature, in a Java code block. "
        "Add no imports, fields or other methods."
    )
