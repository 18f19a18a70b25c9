"""Migrating the coding agents' runs that release 1018515 cached, under keys that held a digest of its code."""

from contextlib import suppress
from pathlib import Path

from pytest_methodgen.coding.instruction import instruction_for
from pytest_methodgen.coding.outcome import Outcome
from pytest_methodgen.config.settings import LlmSettings
from pytest_methodgen.migration import may_be_redacted
from pytest_methodgen.records import Task
from pytest_methodgen.store.cache import load
from pytest_methodgen.store.files import fingerprint

RELEASED_CODE = "4b216fa1e5031f2d94088c21"
_RELEASED_WORDING = "47fde052eb801e011a336d90"


def migrate_run(old: Path, new: Path, task: Task, llm: LlmSettings) -> None:
    """Move a run to its present key, unless its agent was told something else or may have got a damaged reply."""
    if (outcome := load(old, Outcome)) is None or _wording(task) != _RELEASED_WORDING:
        return
    steps = outcome.run.steps
    replies = "\n".join(step.reply or "" for step in steps if step.status == 200)
    if not may_be_redacted(replies, "\n".join([task.before, task.after, *(step.prompt or "" for step in steps)]), llm):
        with suppress(FileNotFoundError):  # Another worker has just moved it.
            old.replace(new)


def _wording(task: Task) -> str:
    """Return a digest of the instruction's own words, which is the same for every task."""
    blank = task.model_copy(update={"signature": "", "class_fqn": "", "file_path": "", "method_name": "<init>"})
    return fingerprint([instruction_for(blank, "", shows_tests=shown) for shown in (False, True)])
