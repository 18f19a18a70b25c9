"""What happened to one task in one mode. Every report is made from this record.

These are dataclasses with slots, which take a fraction of a pydantic model's memory: a run keeps one for each item.
"""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from pytest_methodgen.records import (
    AgentRun,
    Cause,
    CodingRun,
    Invocation,
    Judgement,
    Kind,
    MethodCoverage,
    Outline,
    Retrieved,
    Step,
    Temperature,
    UnknownName,
    Verdict,
)

Score = bool | int | float


@dataclass(frozen=True, slots=True, order=True)
class TaskKey:
    """A project's name and a method's id identify a task within a report, also where stored results have no task id."""

    project: str
    method_id: str
    cluster: str = field(default="", compare=False)


_NO_COVERAGE = MethodCoverage()
_BLANK_STEP = Step(prompt=None, reply=None)
_JUDGEMENT_FIGURES: dict[str, Any] = {
    **dict.fromkeys(("verdict", "reason", "route", "duration_ms"), True),
    **dict.fromkeys(("behaviour", "agreement", "accepted", "comparison_lost", "unchecked_by_body"), True),
    "test_eval": {"success", "tests_run", "tests_failed"},
}


@dataclass(frozen=True, slots=True)
class Features:
    """What reports slice the tasks by."""

    body_lines: int
    call_count: int
    project_call_share: float | None
    """This share of the true body's resolved calls goes to the project's own classes."""
    has_javadoc: bool | None
    mutation_score: float | None
    file_count: int | None = None
    """The true patch of a feature or a commit changes this many files."""

    @classmethod
    def of(
        cls,
        body: str,
        invocations: Sequence[Invocation],
        outline: Outline | None,
        coverage: MethodCoverage,
        true_patch: str | None = None,
    ) -> Self:
        calls = [call.signature for call in invocations if call.resolution_mode == "EXACT"]
        # The original pipeline's results do not say which classes are the project's.
        own = outline.project_calls if outline else sum(not call.startswith(("java.", "javax.")) for call in calls)
        return cls(
            body_lines=sum(bool(line.strip()) for line in body.splitlines()),
            call_count=len(invocations),
            project_call_share=own / len(calls) if calls else None,
            has_javadoc=outline.has_javadoc if outline else None,
            mutation_score=coverage.mutation_score,
            file_count=f"\n{true_patch}".count("\ndiff --git ") if true_patch else None,
        )


@dataclass(frozen=True, slots=True, kw_only=True)
class TaskInfo:
    """The task of a result, with its true body."""

    task_id: str
    project: str
    index: int
    """The task's place among those of its project."""
    method_id: str
    file_path: str
    features: Features
    body_date: str | None = None
    """On this day the true body last changed."""
    signature: str = ""
    body: str = ""
    """The text between the method's braces, or the lines that the true patch adds."""
    normalized_body: str = ""
    body_line: int | None = None
    """The body's opening brace stands on this line of its file."""
    outline: Outline | None = None
    invocations: tuple[Invocation, ...] = ()
    coverage: MethodCoverage = _NO_COVERAGE
    kind: Kind = "method"
    method_ids: tuple[str, ...] = ()
    commit: str | None = None
    statement: str | None = None
    true_patch: str | None = None
    literals: tuple[str, ...] = ()
    """The tests demand these literals, which the task's files do not show. A statement lists them."""
    cluster: str = ""
    """Tasks that share code have the same cluster. Without one, the method's class serves."""

    @property
    def has_hidden_literal(self) -> bool:
        return bool(self.literals) and self.kind == "method"

    def without_texts(self) -> "TaskInfo":
        names = ("task_id", "project", "method_id", "file_path", "kind", "cluster")
        shared: dict[str, Any] = {name: sys.intern(getattr(self, name)) for name in names}
        shared |= {name: getattr(self, name) for name in ("index", "features", "body_date", "method_ids", "commit")}
        return TaskInfo(**shared)


@dataclass(frozen=True, slots=True, kw_only=True)
class PromptInfo:
    """The first prompt of an item, and what its mode put into it."""

    fingerprint: str = ""
    text: str | None = None
    tokens: int | None = None
    trimmed: bool = False
    block: str | None = None
    """The text that the mode added to the masked file."""
    invocations: tuple[Invocation, ...] = ()
    """The true body's calls, in the order in which they were shown."""
    oracle: bool = False
    """Whether the prompt holds facts taken from the true body."""
    shuffle_differs: bool | None = None
    renamed: bool = False
    """Whether the model saw other names. The prompt and the replies have those, and all else the true ones."""
    retrieval_query: str | None = None
    retrieval_results: tuple[Retrieved, ...] | None = None
    retrieval_degraded: bool = False

    def without_texts(self) -> Self:
        return replace(self, text=None, block=None, invocations=(), retrieval_query=None, retrieval_results=None)


@dataclass(frozen=True, slots=True)
class Usage:
    """The requests, tokens, cost and time of one generation, whichever solver made it."""

    steps: int
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None
    solver_ms: float
    stop: str | None = None
    """Why a coding agent ended."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Generation:
    """One answer to an item, with its judgement and scores."""

    judgement: Judgement
    body: str | None = None
    """The text between the method's braces. It is empty if the reply had none, and None if it was not saved."""
    normalized_body: str | None = None
    scores: Mapping[str, Score] = field(default_factory=dict)
    """The built-in scores and those of plugins, by name. One without a value is left out."""
    cause: Cause | None = None
    unknown_name: UnknownName | None = None
    verbatim: bool | None = None
    """Whether the body repeats the true one. It is None unless that is long and not in the prompt."""
    reply: str | None = None
    reply_is_patch: bool = False
    reasoning: str | None = None
    finish_reason: str | None = None
    cut_off: bool = False
    reported_usage: Mapping[str, Any] = field(default_factory=dict)
    """The token counts, as the server gave them."""
    latency_ms: float = 0.0
    temperature: Temperature = None
    max_tokens: int | None = None
    agent: AgentRun | None = None
    coding_agent: CodingRun | None = None
    cost: float | None = None
    """The cost of all its requests, or None without a price."""
    warnings: tuple[str, ...] = ()
    """All its warnings, the judge's included."""

    @property
    def verdict(self) -> Verdict:
        return self.judgement.verdict

    @property
    def usage(self) -> Usage:
        if loop := self.agent:
            tokens = sum(one.prompt_tokens for one in loop.turns), sum(one.completion_tokens for one in loop.turns)
            waited = sum(one.latency_ms for one in loop.turns) + loop.executor_ms
            return Usage(len(loop.turns), *tokens, self.cost, waited)
        given, written = (self.reported_usage.get(key) for key in ("prompt_tokens", "completion_tokens"))
        counts = given if type(given) is int else None, written if type(written) is int else None
        if run := self.coding_agent:
            return Usage(len(run.steps), *counts, self.cost, run.duration_ms, run.stop)
        return Usage(self.reported_usage.get("requests", 1), *counts, self.cost, self.latency_ms)

    def with_scores(self, scores: Mapping[str, Score | None]) -> Self:
        """Add or replace scores. None removes one."""
        return replace(self, scores={name: x for name, x in {**self.scores, **scores}.items() if x is not None})

    def without_texts(self) -> Self:
        """Keep what the tables need. Of a coding agent's steps, that is their number."""
        run = self.coding_agent
        return replace(
            self,
            judgement=Judgement(**self.judgement.model_dump(include=_JUDGEMENT_FIGURES, exclude_defaults=True)),
            body=None,
            normalized_body=None,
            reply=None,
            reasoning=None,
            warnings=(),
            agent=self.agent and self.agent.without(prompts=True, replies=True),
            coding_agent=run
            and run.model_copy(update={"steps": (_BLANK_STEP,) * len(run.steps), "output": None, "diff": None}),
        )


def unmeasured(reason: str) -> Generation:
    return Generation(judgement=Judgement(verdict=Verdict.NOT_MEASURED, reason=reason))


@dataclass(frozen=True, slots=True, kw_only=True)
class Result:
    """What happened to one task in one mode."""

    task: TaskInfo
    mode: str
    generations: tuple[Generation, ...]
    prompt: PromptInfo
    model: str = ""
    approach: str = ""
    """The mode's name apart from its model."""
    labels: tuple[str, ...] = ()
    """Reports show these words beside the mode's name, since its figures cannot be read without them.

    `hidden literal` is about the task instead.
    """
    after_cutoff: bool | None = None
    """Whether the true body changed after the model's `training_cutoff`."""
    settings_fingerprint: str = ""
    """A digest of all that shaped the result, apart from the prompt. The original pipeline's results have none."""

    @property
    def key(self) -> TaskKey:
        return TaskKey(self.task.project, self.task.method_id, self.task.cluster)

    @property
    def is_original(self) -> bool:
        return not self.settings_fingerprint

    @property
    def measured(self) -> list[Generation]:
        return [generation for generation in self.generations if generation.verdict is not Verdict.NOT_MEASURED]

    @property
    def is_measured(self) -> bool:
        return len(self.measured) == len(self.generations)

    @property
    def is_final(self) -> bool:
        """Tell whether a resumed run has nothing left to measure here."""
        return self.is_measured and not any(one.judgement.comparison_lost for one in self.generations)

    def without_texts(self) -> Self:
        """Drop the prompts, replies and code, so that the results of a large run fit in memory."""
        generations = tuple(one.without_texts() for one in self.generations)
        return replace(
            self, task=self.task.without_texts(), prompt=self.prompt.without_texts(), generations=generations
        )
