"""Migrating the coding agents' runs that release 1018515 cached, with a body in the place of a patch."""

import os
from pathlib import Path

from pytest_methodgen.answers.answer import Answer, Tree
from pytest_methodgen.answers.diffs import diff_of
from pytest_methodgen.coding.outcome import Outcome
from pytest_methodgen.config.settings import LlmSettings
from pytest_methodgen.migration import may_be_redacted
from pytest_methodgen.records import STUB, CodingRun, Record, Task
from pytest_methodgen.store.cache import load
from pytest_methodgen.store.files import write_text

RELEASED_CODE = "4b216fa1e5031f2d94088c21"
"""That release's keys held this digest of its code."""

_BODY_ONLY = (
    "An agent's run is from a release that told it to change only the body, so only that counts. "
    "--methodgen-fresh runs it again."
)


class _Body(Record):
    body: str | None
    problem: str | None = None
    imports: tuple[str, ...] = ()


class _ReleasedRun(Record):
    run: CodingRun
    cut: _Body
    warnings: tuple[str, ...]


def migrate_run(old: Path, new: Path, task: Task, tree: Tree, llm: LlmSettings) -> None:
    """Store a run under its present key, unless its agent may have got a damaged reply."""
    if (released := load(old, _ReleasedRun)) is None:
        return
    steps, cut = released.run.steps, released.cut
    replies = "\n".join(step.reply or "" for step in steps if step.status == 200)
    if may_be_redacted(replies, "\n".join([task.before, task.after, *(step.prompt or "" for step in steps)]), llm):
        return
    is_stub = cut.body is None or cut.body.strip() == STUB
    patch = "" if is_stub else diff_of(Answer.of_body(task, cut.body or "", cut.imports).patch, tree.read)
    warnings = (*released.warnings, _BODY_ONLY)
    write_text(new, Outcome(run=released.run, patch=patch, problem=cut.problem, warnings=warnings).model_dump_json())
    os.utime(new, ns=(old.stat().st_atime_ns, old.stat().st_mtime_ns))  # A fresh run must not take it for its own.
