"""The small record of one task in one mode, from which all tables and statistics are made.

A `Sample` holds the same figures in the original pipeline's layout, beside the prompt, the reply and the code.
"""

import sys
from dataclasses import dataclass
from typing import Self

from pytest_methodgen.records import AgentRun, Behaviour, Cause, Generation, Sample, Verdict

Scores = dict[str, bool | int | float]
TaskKey = tuple[str, str]
"""A project's name and a method's id identify a task within a report, also where stored results have no task id."""


@dataclass(frozen=True, slots=True)
class Effort:
    """An effort says what one generation took, whichever solver made it."""

    steps: int = 0
    """This many requests went to a model."""
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    solver_ms: float = 0.0
    stop: str | None = None
    """The stop says why a coding agent ended."""

    @classmethod
    def of(cls, generation: Generation) -> Self:
        loop, agent, response = generation.agent, generation.coding_agent, generation.llm_response
        if loop:
            tokens = sum(one.prompt_tokens for one in loop.turns), sum(one.completion_tokens for one in loop.turns)
            waited = sum(one.latency_ms for one in loop.turns) + loop.executor_ms
            return cls(len(loop.turns), *tokens, generation.cost, waited)
        given, written = (response.usage.get(key) for key in ("prompt_tokens", "completion_tokens"))
        counts = given if type(given) is int else None, written if type(written) is int else None
        if agent:
            return cls(len(agent.steps), *counts, generation.cost, agent.duration_ms, agent.stop)
        return cls(response.usage.get("requests", 1), *counts, generation.cost, response.latency_ms)


@dataclass(frozen=True, slots=True)
class GenerationResult:
    """A generation's result says what became of one of the model's answers."""

    verdict: Verdict
    reason: str | None
    scores: Scores
    cut_off: bool
    tests_run: int | None
    tests_failed: int | None
    finish_reason: str | None
    latency_ms: float
    judge_route: str | None
    judge_ms: float | None
    agent: AgentRun | None
    behaviour: Behaviour | None = None
    effort: Effort = Effort()
    cause: Cause | None = None
    right_name_in_prompt: bool | None = None
    verbatim: bool | None = None
    agreement: float | None = None
    accepted: bool = False
    comparison_lost: bool = False

    @classmethod
    def of(cls, generation: Generation) -> Self:
        built_in = {name: value for name, value in generation.metrics if isinstance(value, bool | int | float)}
        tests, agent = generation.test_eval, generation.agent
        return cls(
            verdict=generation.verdict,
            reason=generation.reason,
            scores=built_in | generation.scores,
            cut_off=generation.cut_off,
            tests_run=tests.tests_run if tests else None,
            tests_failed=tests.tests_failed if tests else None,
            finish_reason=generation.llm_response.finish_reason,
            latency_ms=generation.llm_response.latency_ms,
            judge_route=generation.judge_route,
            judge_ms=generation.judge_ms,
            agent=agent.without(prompts=True, replies=True) if agent else None,
            behaviour=generation.behaviour,
            effort=Effort.of(generation),
            cause=generation.cause,
            right_name_in_prompt=generation.unknown_name.right_name_in_prompt if generation.unknown_name else None,
            verbatim=generation.verbatim,
            agreement=generation.agreement,
            accepted=generation.accepted,
            comparison_lost=generation.comparison_lost,
        )


@dataclass(frozen=True, slots=True)
class Result:
    """A result says what happened to one task in one mode. It holds no prompt, reply or body."""

    task_id: str
    project: str
    index: int
    """The index numbers the task within its project, as the original pipeline's file names do."""
    method_id: str
    file_path: str
    mode: str
    model: str
    approach: str
    generations: tuple[GenerationResult, ...]
    oracle: bool
    retrieval_degraded: bool
    shuffle_differs: bool | None
    prompt_tokens: int | None
    prompt_trimmed: bool
    prompt_fingerprint: str
    body_lines: int
    call_count: int
    project_call_share: float | None
    """This share of the true body's resolved calls goes to the project's own classes."""
    has_javadoc: bool | None
    mutation_score: float | None = None
    labels: tuple[str, ...] = ()
    renamed: bool = False
    body_date: str | None = None
    after_cutoff: bool | None = None

    @classmethod
    def of(cls, sample: Sample) -> Self:
        calls = [call.signature for call in sample.invocations_ordered if call.resolution_mode == "EXACT"]
        outline = sample.outline
        # The original pipeline's results do not say which classes are the project's.
        own = outline.project_calls if outline else sum(not call.startswith(("java.", "javax.")) for call in calls)
        names = ("task_id", "project", "method_id", "file_path", "mode", "model", "approach")
        return cls(
            **{name: sys.intern(getattr(sample, name)) for name in names},
            index=sample.index,
            generations=tuple(map(GenerationResult.of, sample.generations)),
            oracle=sample.oracle,
            retrieval_degraded=sample.retrieval_degraded,
            shuffle_differs=sample.shuffle_differs,
            prompt_tokens=sample.prompt_tokens,
            prompt_trimmed=sample.prompt_trimmed,
            prompt_fingerprint=sample.prompt_fingerprint,
            body_lines=sum(bool(line.strip()) for line in sample.ground_truth[:-1].splitlines()),
            call_count=len(sample.invocations_ordered),
            project_call_share=own / len(calls) if calls else None,
            has_javadoc=outline.has_javadoc if outline else None,
            mutation_score=sample.mutation_score,
            labels=sample.labels,
            renamed=sample.renamed,
            body_date=sample.body_date,
            after_cutoff=sample.after_cutoff,
        )

    @property
    def key(self) -> TaskKey:
        return self.project, self.method_id

    @property
    def measured(self) -> list[GenerationResult]:
        return [generation for generation in self.generations if generation.verdict is not Verdict.NOT_MEASURED]

    @property
    def agreement(self) -> float | None:
        """Return the mean agreement of the generations that were compared with the true body."""
        shares = [generation.agreement for generation in self.generations if generation.agreement is not None]
        return sum(shares) / len(shares) if shares else None

    @property
    def is_measured(self) -> bool:
        return len(self.measured) == len(self.generations)
