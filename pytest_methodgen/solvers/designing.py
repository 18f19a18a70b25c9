"""From a request for tests to a suite that compiles and can tell something."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from pytest_methodgen.answers.answer import Answer
from pytest_methodgen.answers.suites import Framework, Suite
from pytest_methodgen.prompts.formats import Instructions
from pytest_methodgen.records import STUB, DesignedTests, Execution, Purpose, Task
from pytest_methodgen.solvers import wording
from pytest_methodgen.solvers.protocol import Exchange, Executor

_MOST_ERRORS = 5
# An Error, so that a test that expects some exception does not pass.
_ONLY_THROWS = " throw new java.lang.InternalError(); "
_REACHED = re.compile("InternalError|InvocationTargetException|ExceptionInInitializerError|NoClassDefFoundError")
"""This pattern matches the error that `_ONLY_THROWS` throws, or one that can hide it."""
_BROKE = re.compile(rf"{Execution.NOT_RUN}|([\w$]+\.)+[\w$]*Exception\b")
"""A failure that matches this pattern but not `_REACHED` means that the test broke before it called the method."""


@dataclass(frozen=True)
class Design:
    """A design is the outcome of asking for tests: their record, and the suite if any test is usable."""

    record: DesignedTests
    suite: Suite | None = None


def design_tests(
    ask: Callable[[Purpose, Instructions], Exchange | None],
    instructions: Instructions,
    task: Task,
    framework: Framework,
    executor: Executor,
) -> Design:
    if (first := ask("design", instructions)) is None:
        return Design(DesignedTests(problem="no room was left to ask for tests"))
    package = f"package {task.class_fqn.rpartition('.')[0]};"
    file = f"{task.before}{{}}{task.after}" if task.kind == "method" else task.files.get(task.file_path, package)
    written = Suite.from_reply(first.reply.text, file, framework)
    errors = executor.compile_tests(written) if written.tests else []
    compiling, repaired = _compiling(written, executor), False
    if errors or not written.tests:
        lines = written.source.split("\n")
        quoted = [f"{text}\n  in: {lines[min(line, len(lines)) - 1].strip()}" for line, text in errors[:_MOST_ERRORS]]
        said = wording.code_block(written.source) if written.tests else first.reply.text
        if second := ask("repair_tests", wording.repair_tests(instructions, said, quoted)):
            again = Suite.from_reply(second.reply.text, file, framework)
            if again.tests and len((mended := _compiling(again, executor)).tests) >= max(
                len(compiling.tests), bool(written.tests)
            ):
                written, compiling, repaired = again, mended, True
    stubs = {path: text.replace(STUB, _ONLY_THROWS) for path, text in task.starting_files.items()}
    suite = compiling if task.kind == "commit" else _telling(compiling, Answer(stubs), executor)
    problem = "no test was written" if not written.tests else "no test compiles" if not compiling.tests else None
    record = DesignedTests(
        source=(suite if suite.tests else written).source if written.tests else None,
        written=len(written.tests),
        compiled=len(compiling.tests),
        repaired=repaired,
        used=tuple(suite.tests),
        problem=problem or (None if suite.tests else "no test runs the method"),
    )
    return Design(record, suite if suite.tests else None)


def _compiling(suite: Suite, executor: Executor) -> Suite:
    """Drop pieces until the suite compiles, one at a time because an error can cause others in sound pieces."""
    while suite.tests and (errors := executor.compile_tests(suite)):
        piece = next(filter(None, (suite.piece_at(line) for line, _ in sorted(errors))), None)
        suite = suite.without(piece) if piece else suite.only(())
    return suite


def _telling(suite: Suite, throwing: Answer, executor: Executor) -> Suite:
    """Return the suite without the tests that would accept, or reject, any body at all."""
    if not suite.tests or (result := executor.run(throwing, suite)).compile_errors:
        return suite  # a constructor may not compile without its `super(...)`
    kept = [name for name, text in result.failed.items() if _REACHED.search(text) or not _BROKE.match(text)]
    return _compiling(suite.only(kept), executor)
