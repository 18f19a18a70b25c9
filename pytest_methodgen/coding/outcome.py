"""Deciding what an agent's run amounts to: an answer to judge, or a fault that says nothing about the agent."""

import signal
from dataclasses import replace
from pathlib import Path
from typing import Literal

from pydantic import field_validator

from pytest_methodgen.coding.edits import cut_from, diff_of, edits_between, names_from, read_left
from pytest_methodgen.coding.launch import Ended
from pytest_methodgen.coding.leaks import squeezed
from pytest_methodgen.coding.sealing import STUB
from pytest_methodgen.errors import ContextOverflowError, MethodgenError, MissingApiError, ModelUnavailableError
from pytest_methodgen.java.replies import Cut
from pytest_methodgen.java.source import SourceFile
from pytest_methodgen.llm.proxy.relay import Relay
from pytest_methodgen.records import CodingRun, Record

_MOST_TIME_LOST = 0.1
_STOPS = {"time_limit": "its time was up", "token_budget": "its token budget was spent", "exited": "it exited"}
_STUB_LEFT = "the stub is no answer"


class Fault(Record):
    """A fault keeps a run from being measured. One that no further run can escape has a `reach` beyond its item."""

    reason: str
    reach: Literal["item", "run", "usage"] = "item"


class Outcome(Record):
    """An outcome is all that is kept of one run of an agent."""

    run: CodingRun
    cut: Cut
    fault: Fault | None
    warnings: tuple[str, ...]

    @field_validator("cut")
    @classmethod
    def _without_the_stub(cls, cut: Cut) -> Cut:
        """The stub would compile, and so flatter an agent that did nothing. Stored runs may hold it too."""
        return Cut(None, _STUB_LEFT) if _is_the_stub(cut) else cut

    @property
    def remark(self) -> str | None:
        """Say what else a reader must know about a wrong verdict on this body."""
        if self.cut.problem == _STUB_LEFT:
            return f"The agent had not replaced the stub when {_STOPS[self.run.stop]}."
        if names := ", ".join(f"`{name}`" for name in self.cut.declared_outside):
            return f"The body depends on a dropped edit, which adds or changes {names}."
        if files := ", ".join(self.run.dropped[:5]):
            return f"The body may depend on a dropped edit, in {files}."
        return None


def outcome_of(
    ended: Ended, relay: Relay, timeout: float, tops: tuple[Path, Path], name: str, source: SourceFile, brace: int
) -> Outcome:
    """Read what the agent left. `tops` are the copy as sealed and as it is now, and `name` is the method's file."""
    edits = edits_between(*tops)
    cut, around = cut_from(source, brace, read_left(tops[1], name))
    dropped = [replace(around, name=name)] * (around.before != around.after) + [e for e in edits if e.name != name]
    cut = replace(cut, declared_outside=names_from(dropped, cut.body)) if cut.body else cut
    is_untouched = all(edit.name != name for edit in edits)
    fault = _fault(ended, relay, timeout, is_untouched=is_untouched)
    run = CodingRun(
        stop="fault" if fault else "token_budget" if relay.ended.is_set() else _stop(ended),
        exit_code=ended.code,
        duration_ms=ended.seconds * 1000,
        steps=tuple(relay.steps),
        output=ended.output,
        diff=diff_of(sorted(edits, key=lambda edit: edit.name != name)),
        dropped=tuple(edit.name for edit in dropped),
    )
    warnings = [f"The proxy took `{tool}` out of the agent's requests, as a way to the web." for tool in relay.removed]
    if _is_the_stub(cut) and not (fault or relay.steps):
        warnings.append("The agent left the stub and asked the model nothing. Look at its output in the report.")
    if around.before != around.after and not fault:
        warnings.append("The agent changed more of the method's file than its body. Only the body was judged.")
    if isinstance(relay.refusal, ContextOverflowError) and not fault:
        warnings.append("The agent's conversation outgrew the model's window. What it had left by then was judged.")
    return Outcome(run=run, cut=cut, fault=fault, warnings=tuple(sorted(warnings)))


def _is_the_stub(cut: Cut) -> bool:
    return squeezed(cut.body or "") == squeezed(STUB)


def _stop(ended: Ended) -> Literal["exited", "time_limit"]:
    return "time_limit" if ended.code is None else "exited"


def _fault(ended: Ended, relay: Relay, timeout: float, *, is_untouched: bool) -> Fault | None:
    if relay.fault:
        return _of(relay.fault)
    was_answered = any(step.status == 200 for step in relay.steps)
    if relay.refusal and not (was_answered and isinstance(relay.refusal, ContextOverflowError)):
        return Fault(reason=f"The server refused the agent's last request. {str(relay.refusal).rpartition('. ')[0]}")
    if ended.code is None and not relay.ended.is_set() and relay.lost_seconds > timeout * _MOST_TIME_LOST:
        return Fault(
            reason=f"The agent ran out of time after waiting {relay.lost_seconds:.0f} s for a failing or busy server. "
            "Run again, with fewer workers if llm.max_concurrent_requests is below their number."
        )
    if ended.code in (-signal.SIGKILL, 128 + signal.SIGKILL):
        return Fault(reason="The agent was killed, perhaps for lack of memory. Run again.")
    if ended.code and is_untouched and not was_answered:
        return Fault(
            reason=f"The agent exited with {ended.code} before it asked the model. If it lacks a file, name that "
            f"folder in agent.readable. It said: {' '.join(ended.output.split())[-400:]}"
        )
    return None


def _of(error: MethodgenError) -> Fault:
    if isinstance(error, MissingApiError):
        return Fault(reason=str(error), reach="usage")
    return Fault(reason=str(error), reach="run" if isinstance(error, ModelUnavailableError) else "item")
