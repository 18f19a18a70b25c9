"""The histories of an agent loop and of a coding agent."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal

from pytest_methodgen.records.base import Record
from pytest_methodgen.records.judging import (
    Verdict,
)

Role = Literal["programmer", "test_designer"]
Purpose = Literal["write", "revise", "redraw", "design", "repair_tests"]
Style = Literal["errors", "trace", "restart"]
Refusal = Literal["token_budget", "context_window"]
Stop = Literal["accepted", "compiles", "max_rounds", Refusal]


class Execution(Record):
    """An execution is what the executor saw of one body. The executor knows only the designed tests."""

    NOT_RUN: ClassVar[str] = "did not run"

    compile_errors: tuple[str, ...] = ()
    passed: tuple[str, ...] = ()
    failed: dict[str, str] = {}
    """Each failed test maps to its message."""
    duration_ms: float = 0.0


class TokenCounts(Record):
    """What one request is billed for."""

    prompt_tokens: int = 0
    """These include the ones that were read from the provider's cache, or written to it."""
    completion_tokens: int = 0
    """These include the thoughts."""
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    cache_write_1h_tokens: int = 0
    """Of those written, these are kept for an hour, which costs more."""
    billed: float | None = None
    """The provider has said that the request cost this much."""

    @staticmethod
    def of(usage: Mapping[str, Any]) -> "TokenCounts":
        """Read a `usage` in OpenAI's shape, as each provider varies it, or with our own names."""
        details = own if isinstance(own := usage.get("prompt_tokens_details"), Mapping) else {}

        def count(*values: object) -> int:
            return next((value for value in values if type(value) is int and value > 0), 0)

        given, cost = count(usage.get("prompt_tokens")), usage.get("billed", usage.get("cost"))
        if usage.get("is_byok") and isinstance(parts := usage.get("cost_details"), Mapping):
            # OpenRouter's cost is then only its fee.
            upstream = parts.get("upstream_inference_cost")
            cost = upstream + (cost or 0) if isinstance(upstream, float) else None
        return TokenCounts(
            prompt_tokens=given,
            # Gemini counts its thoughts only in the total.
            completion_tokens=max(
                count(usage.get("completion_tokens")), given and count(usage.get("total_tokens")) - given
            ),
            cache_read_tokens=count(
                usage.get("cache_read_tokens"), details.get("cached_tokens"), usage.get("prompt_cache_hit_tokens")
            ),
            cache_write_tokens=count(usage.get("cache_write_tokens"), details.get("cache_write_tokens")),
            cache_write_1h_tokens=count(usage.get("cache_write_1h_tokens")),
            billed=cost if isinstance(cost, float) else None,
        )

    @staticmethod
    def total(usages: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
        """Return the `usage` of several requests together."""
        counts = [TokenCounts.of(usage) for usage in usages if usage]
        sums = {name: [getattr(one, name) for one in counts] for name in TokenCounts.model_fields}
        return {name: sum(own) for name, own in sums.items() if any(own) and None not in own}


class Turn(TokenCounts):
    """A turn is one request of an agent, with its reply."""

    role: Role
    purpose: Purpose
    prompt: str | None
    reply: str | None
    latency_ms: float
    cut_off: bool


class Round(Execution):
    """A round holds one candidate body of an agent loop. Round 0 is the first answer."""

    body: str | None
    feedback_style: Style | None = None
    undone: bool = False
    set_aside: tuple[str, ...] = ()
    """These tests were given up after this round."""
    answer: int
    """The body of the round with this number would have been the answer, had the loop stopped here."""
    verdict: Verdict | None = None
    """The project's tests give this verdict on that answer, after the loop has ended."""


class DesignedTests(Record):
    """This record describes the tests that a model wrote for an agent loop, and how good they were."""

    source: str | None = None
    written: int = 0
    compiled: int = 0
    repaired: bool = False
    """The flag is set if the designer's second try was taken."""
    used: tuple[str, ...] = ()
    """A test is used if it compiles, and fails on a body that only throws."""
    problem: str | None = None
    """The problem says why no test is used."""
    accuracy: float | None = None
    """The true body passes this share of `used`. Like the line coverage, it is found after the loop has ended."""
    line_coverage: float | None = None


class AgentRun(Record):
    """An agent run records the rounds and requests of one agent loop, and why it stopped."""

    strategy: str
    max_rounds: int
    stop: Stop
    rounds: tuple[Round, ...]
    tests: DesignedTests | None
    turns: tuple[Turn, ...]
    executor_ms: float

    def without(self, *, prompts: bool, replies: bool) -> "AgentRun":
        # A later prompt quotes the earlier replies.
        dropped = dict.fromkeys(["prompt"] * (prompts or replies) + ["reply"] * replies)
        update: dict[str, Any] = {"turns": tuple(turn.model_copy(update=dropped) for turn in self.turns)}
        if replies:
            update["rounds"] = tuple(one.model_copy(update={"body": None}) for one in self.rounds)
            update["tests"] = self.tests and self.tests.model_copy(update={"source": None})
        return self.model_copy(update=update)


class Step(TokenCounts):
    """A step is one request that a coding agent made through the proxy, with its reply."""

    prompt: str | None
    """The prompt holds the messages that no earlier step has shown."""
    reply: str | None
    """The reply holds the model's text and its tool calls, or the server's refusal."""
    status: int = 200
    is_estimated: bool = False
    """The server gave no counts, so we made them."""
    latency_ms: float = 0.0


class CodingRun(Record):
    """A coding run records what a coding agent did in its sealed copy."""

    stop: Literal["exited", "time_limit", "token_budget", "fault"]
    exit_code: int | None
    duration_ms: float
    steps: tuple[Step, ...]
    output: str | None
    diff: str | None = None
    """The diff holds all the agent's edits, the body included."""
    dropped: tuple[str, ...] = ()
    """The agent's edits to these files were not judged. The method's file is listed if more than its body changed."""

    def without(self, *, prompts: bool, replies: bool) -> "CodingRun":
        # A later prompt quotes the earlier replies, and the agent may print either.
        dropped = dict.fromkeys(["prompt"] * (prompts or replies) + ["reply"] * replies)
        steps = tuple(step.model_copy(update=dropped) for step in self.steps)
        return self.model_copy(update={"steps": steps, **dict.fromkeys(["output", "diff"] * replies)})
