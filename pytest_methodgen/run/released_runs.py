"""Migrating the coding agents' runs that release 1018515 cached, with a body in the place of a patch."""

import os
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from pytest_methodgen.answers.answer import Answer, Tree
from pytest_methodgen.answers.diffs import diff_of
from pytest_methodgen.coding.outcome import Outcome
from pytest_methodgen.config.settings import AgentSettings, CodingAgentSettings, LlmSettings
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


@dataclass(frozen=True)
class Limits:
    seconds: float
    tokens: int

    def as_released(self, agents: AgentSettings) -> list["Limits"]:
        """Return the limits that the same experiment file may have had in that release, whose defaults were lower."""
        # Its key had 600 in the controller, and 600.0 in a worker.
        lower = (600, 600.0) if self.seconds == CodingAgentSettings().timeout_seconds else ()
        return [Limits(seconds, agents.token_budget or 200_000) for seconds in (self.seconds, *lower)]

    def stops_raised_to(self, now: "Limits") -> set[str]:
        raised = {"time_limit": self.seconds < now.seconds, "token_budget": self.tokens < now.tokens}
        return {stop for stop, holds in raised.items() if holds}


def migrate_run(old: Path, new: Path, task: Task, tree: Tree, llm: LlmSettings, raised: Collection[str] = ()) -> None:
    """Store a run under its present key, unless a limit since `raised` stopped it, or a reply may be damaged."""
    if (released := load(old, _ReleasedRun)) is None or released.run.stop in raised:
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
