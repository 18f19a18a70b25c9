"""Deciding what an agent's run amounts to: an answer to judge, or a fault that says nothing about the agent."""

import signal
from dataclasses import replace
from typing import Literal

from pytest_methodgen.answers.answer import Answer
from pytest_methodgen.answers.diffs import answer_of_diff, diff_of
from pytest_methodgen.coding.edits import AgentsCopy
from pytest_methodgen.coding.launch import Ended
from pytest_methodgen.errors import ContextOverflowError, MethodgenError, MissingApiError, ModelUnavailableError
from pytest_methodgen.llm.proxy.relay import Relay
from pytest_methodgen.records import CodingRun, Record
from pytest_methodgen.tasks.starting_tree import StartingTree

_MOST_TIME_LOST = 0.1
_STOPS = {
    "time_limit": "its time was up",
    "token_budget": "its token budget was spent",
    "exited": "it exited",
    "fault": "we failed",
}


class Fault(Record):
    """A fault keeps a run from being measured. One that no further run can escape has a `reach` beyond its item."""

    reason: str
    reach: Literal["item", "run", "usage"] = "item"


class Outcome(Record):
    """An outcome is all that is kept of one run of an agent."""

    run: CodingRun
    patch: str
    """This is a diff of the edits that count, against the task's starting tree."""
    problem: str | None = None
    fault: Fault | None = None
    warnings: tuple[str, ...]

    def answer(self, tree: StartingTree) -> Answer:
        problem = self.problem or (
            None if self.patch else f"The agent had changed no main file when {_STOPS[self.run.stop]}."
        )
        answer = Answer(problem=problem) if problem else answer_of_diff(self.patch, tree.task, tree)
        return replace(answer, dropped=self.run.dropped)


def outcome_of(ended: Ended, relay: Relay, timeout: float, copy: AgentsCopy) -> Outcome:
    answer, diff = copy.read()
    fault = _fault(ended, relay, timeout, is_untouched=not answer.patch)
    run = CodingRun(
        stop="fault" if fault else "token_budget" if relay.ended.is_set() else _stop(ended),
        exit_code=ended.code,
        duration_ms=ended.seconds * 1000,
        steps=tuple(relay.steps),
        output=ended.output,
        diff=diff,
        dropped=answer.dropped,
    )
    warnings = [f"The proxy took `{tool}` out of the agent's requests, as a way to the web." for tool in relay.removed]
    if not (answer.patch or fault or relay.steps):
        warnings.append("The agent changed nothing, and asked the model nothing. Look at its output in the report.")
    if relay.was_cut_off and not fault:
        warnings.append("The agent's last reply was cut off at its own limit of tokens, or the server's.")
    if isinstance(relay.refusal, ContextOverflowError) and not fault:
        warnings.append("The agent's conversation outgrew the model's window. What it had left by then was judged.")
    patch = diff_of(answer.patch, copy.tree.read)
    return Outcome(run=run, patch=patch, problem=answer.problem, fault=fault, warnings=tuple(sorted(warnings)))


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
            reason=f"The agent exited with {ended.code} before it asked the model. Check agent.args, or if it lacks a "
            f"file, name that folder in agent.readable. It said: {' '.join(ended.output.split())[-400:]}"
        )
    return None


def _of(error: MethodgenError) -> Fault:
    if isinstance(error, MissingApiError):
        return Fault(reason=str(error), reach="usage")
    return Fault(reason=str(error), reach="run" if isinstance(error, ModelUnavailableError) else "item")
