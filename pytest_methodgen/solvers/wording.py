"""What the agents are told."""

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import replace

from pytest_methodgen.answers.answer import Answer
from pytest_methodgen.answers.suites import Framework
from pytest_methodgen.java.lexing import lex
from pytest_methodgen.prompts.formats import RULES, Instructions
from pytest_methodgen.prompts.statements import FILES_WANTED, plain_instructions
from pytest_methodgen.records import Execution, Message, Style, Task

_MOST_FAILURES = 3
_LONGEST_TEST = 600
_REMEDIES: dict[Style, str] = {
    "errors": "Find the cause and correct it. A test may itself be wrong: the method's description decides.",
    "trace": "That has happened before, so small edits are not helping. Trace the failing case through the code "
    "line by line, say where it first goes wrong, and make a new plan.",
    "restart": "Earlier attempts kept failing in this way. Start afresh, with a new plan that takes another approach.",
}


def _subject(task: Task) -> str:
    return "method" if task.kind == "method" else "change"


def _answer(task: Task) -> str:
    return (
        f"that one method, complete with its signature, in a Java code block. {RULES}"
        if task.kind == "method"
        else FILES_WANTED
    )


def in_steps(task: Task) -> Instructions:
    return Instructions(
        system="You are an expert Java programmer.",
        request=(
            "Work in four short steps.\n"
            f"1. Understand: say what the {_subject(task)} must do.\n"
            "2. Approach: choose how.\n"
            "3. Pseudocode: a few lines, outside any code block.\n"
            f"4. Code: {_answer(task)}"
        ),
    )


def _tests_wanted(task: Task, framework: Framework) -> str:
    is_private = task.kind == "method" and "private" in task.signature.split()
    private, subject = " It is private, so call it by reflection." * is_private, _subject(task)
    package = "the same package" if task.kind == "method" else f"the package of {task.class_fqn}"
    return (
        f"Write one {framework.name} test class for it, in {package}, with a small @Test method for each case: "
        f"basic cases, then edge cases, then a large input.{private} Take the expected results from the {subject}'s "
        f"description. Do not implement the {subject}. Reply with the test class in one Java code block."
    )


def design(task: Task, framework: Framework) -> Instructions:
    return Instructions(system="You are an expert in testing Java code.", request=_tests_wanted(task, framework))


def with_note(task: Task, note: str | None) -> Instructions:
    """Add a plugin's note to the plain prompt. A model that cannot chat reads it as a comment over the method."""
    plain = plain_instructions(task)
    return replace(plain, request=f"{note}\n\n{plain.request}", comment=_as_comment(note)) if note else plain


def _as_comment(text: str) -> str:
    # `\u` in a comment would be read as an escape.
    return textwrap.indent(text.replace("\\u", "\\ u"), "// ", lambda line: True) + "\n"


def continued(instructions: Instructions, reply: str, request: str) -> Instructions:
    turns = (Message(role="assistant", content=reply), Message(role="user", content=request))
    return replace(instructions, later=(*instructions.later, *turns))


def design_own(task: Task, framework: Framework, first_reply: str) -> Instructions:
    """Return instructions that continue the programmer's own conversation with a request for tests."""
    return continued(in_steps(task), first_reply, f"Now test that {_subject(task)}. {_tests_wanted(task, framework)}")


def repair_tests(instructions: Instructions, source: str, errors: Sequence[str]) -> Instructions:
    problem = "\n".join(["The tests do not compile:", *errors]) if errors else "That holds no complete @Test method."
    return continued(
        instructions, source, f"{problem}\nReply with the whole corrected test class in one Java code block."
    )


def code_block(code: str) -> str:
    return f"```java\n{code.strip()}\n```"


def findings(result: Execution, tests: Mapping[str, str], *, malformed: bool) -> str:
    """Describe a candidate's errors or failing tests. `tests` holds the sources of the tests that still count."""
    if malformed:
        return f"The reply could not be used: {result.compile_errors[0]}."
    if result.compile_errors:
        return "\n".join(["It does not compile:", *result.compile_errors])
    failed = [name for name in result.failed if name in tests]
    shown = (f"{tests[name][:_LONGEST_TEST]}\nResult: {result.failed[name]}" for name in failed[:_MOST_FAILURES])
    return "\n\n".join([f"It fails {len(failed)} of {len(tests)} tests:", *shown])


def _header(declaration: str) -> str:
    """Return the declaration as it is written, with its type parameters and `throws`, but without its comments."""
    for span in reversed(lex(declaration).spans):
        if span.kind == "comment":
            declaration = f"{declaration[: span.start]} {declaration[span.end :]}"
    return " ".join(declaration.split())


def revise(
    task: Task, answer: Answer, found: str, *, style: Style, attempt: int, tests: str | None, reply: str = ""
) -> Instructions:
    """Return the instructions for a revision. `tests` is the programmer's own test class, which stays in its chat."""
    feedback = f"Attempt {attempt} was checked. {found}\n\n{_REMEDIES[style]}"
    again = f"{feedback} Go through the four steps again, and end with {_answer(task)}"
    if task.kind != "method":
        said = "\n\n".join([reply, *map(code_block, filter(None, [tests]))])
        whole = f"{again} Give your whole answer again, since it is applied to the files as they were at first."
        return continued(in_steps(task), said, whole)
    header = _header(answer.declaration or task.before[task.declaration_start :])
    shown = "\n\n".join([f"{header} {{{answer.body}}}", *answer.members])
    method = None if answer.body is None or style == "restart" else shown
    note = "\n".join(filter(None, (method and f"An earlier version of the method below:\n{method}", feedback)))
    instructions = replace(in_steps(task), comment=_as_comment(note))
    said = "\n\n".join(code_block(code) for code in (method, tests) if code)
    if not said:
        return replace(instructions, request=f"{feedback}\n\n{instructions.request}")
    return continued(instructions, said, again)
