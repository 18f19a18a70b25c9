"""What a run would take, worked out from its prompts and from any earlier results, without asking a model."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from pytest_methodgen.config.prices import cost_of, has_price
from pytest_methodgen.config.settings import STRATEGIES, LlmSettings, Mode
from pytest_methodgen.errors import ContextOverflowError, MethodgenError
from pytest_methodgen.metrics.inference import (
    ALPHA,
    ProjectsAre,
    classes_needed,
    design,
    detectable_in_advance,
    losses_needed,
)
from pytest_methodgen.process.cores import core_count
from pytest_methodgen.progress import Progress
from pytest_methodgen.records import Record
from pytest_methodgen.reports.comparisons import compared_modes
from pytest_methodgen.reports.gate import check_count
from pytest_methodgen.reports.reading import StoredRun
from pytest_methodgen.reports.usage import UsageSummary, summarize_usage
from pytest_methodgen.run.experiment import ProjectExperiment
from pytest_methodgen.run.plan import Plan
from pytest_methodgen.run.solver_tools import request_for
from pytest_methodgen.tasks.sampled import Sampled, SampledChange, class_of

Basis = Literal["prompts", "results", "guess"]

_TOKENS_A_SECOND = {"http": (2000, 50), "local": (300, 15)}
"""Without earlier results, a model is taken to read and to write at these speeds."""
_CHAT_TOKENS = 30
"""A chat reply repeats the declaration, inside a code block."""
_PASS_RATE = 0.3
_LONGEST_PROMPT = 100_000
_AGENTS_TOKENS = 400_000
_JUDGE_SECONDS, _COMPARISON_SECONDS, _START_SECONDS = 0.15, 0.5, 8.0
_ALIKE, _UNLIKE = 0.2, 0.5
"""Two modes disagree on about these shares of the tasks if they are alike, and at most if they are unrelated."""


class ModeEstimate(Record):
    """This estimate is for one mode. Tokens are those of all its items, but cost and time leave out cached replies."""

    items: int
    cached: int
    prompt_tokens: int
    completion_tokens: int
    cost: float | None
    max_cost: float | None
    """This is the cost if every reply took all the tokens that it may."""
    seconds: float
    basis: Basis


class Estimate(Record):
    tasks: int
    classes: int
    items: int
    prompt_tokens: int
    completion_tokens: int
    cost: float | None
    max_cost: float | None
    seconds: float
    detectable_difference: float | None
    """A difference in pass rate of this size is shown four times in five, even between unrelated modes."""
    detectable_difference_if_alike: float | None
    limited_by: Literal["projects", "classes", "tasks"]
    """More of these would help most to show a smaller difference."""
    has_every_task: bool
    """No higher `dataset.sample_count` would add a task."""
    gate_losses: int
    """The gate fires once a mode loses this many tasks and gains none."""
    too_small_for_gate: list[str]
    """These projects have fewer tasks than that."""
    modes: dict[str, ModeEstimate]


@dataclass(frozen=True)
class _Generation:
    """These are the expected figures of one generation."""

    prompt_tokens: float
    completion_tokens: float
    most_tokens: tuple[float, float]
    model_seconds: float
    own_seconds: float = 0.0
    is_cached: bool = False


def estimate(prepared: Sequence[tuple[ProjectExperiment, Plan]], workers: int) -> Estimate:
    first = prepared[0][0]
    earlier, modes, waiting, working = _earlier(first.settings.pooled_dir, list(first.modes.values())), {}, 0.0, 0.0
    for name, mode in first.modes.items():
        known = earlier.get(name)
        own = [one for experiment, plan in prepared for one in _generations(experiment, plan, mode, known)]
        asked = [one for one in own if not one.is_cached]
        at_once = min(workers, mode.llm.max_concurrent_requests or workers) if mode.llm.backend != "local" else 1
        model_seconds = sum(one.model_seconds for one in asked) / at_once
        own_seconds = sum(one.own_seconds for one in own) / min(workers, core_count())
        # With several workers, some wait for a server while others use the cores.
        overlaps = workers > core_count() and mode.llm.backend != "local"
        waiting, working = waiting + model_seconds * overlaps, working + own_seconds + model_seconds * (not overlaps)
        modes[name] = ModeEstimate(
            items=sum(len(plan.tasks) for _, plan in prepared),
            cached=len(own) - len(asked),
            prompt_tokens=round(sum(one.prompt_tokens for one in own)),
            completion_tokens=round(sum(one.completion_tokens for one in own)),
            cost=_cost(mode, [(one.prompt_tokens, one.completion_tokens) for one in asked]),
            max_cost=_cost(mode, [one.most_tokens for one in asked]),
            seconds=round(model_seconds + own_seconds, 1),
            basis="results" if known else "prompts" if mode.solver == "single" else "guess",
        )
    plans, experiment = [plan for _, plan in prepared], first.settings.experiment
    classes = [one for plan in plans for one in classes_of(plan)]
    alpha = ALPHA / max(len(compared_modes(list(modes), str(experiment.baseline))), 1)
    gate_losses = losses_needed(ALPHA / check_count(len(modes), len(plans)))
    costs = [(one.cost, one.max_cost) for one in modes.values() if one.cost is not None and one.max_cost is not None]
    return Estimate(
        tasks=len(classes),
        classes=len(set(classes)),
        **{
            key: sum(getattr(one, key) for one in modes.values())
            for key in ("items", "prompt_tokens", "completion_tokens")
        },
        cost=sum(cost for cost, _ in costs) if len(costs) == len(modes) else None,
        max_cost=sum(most for _, most in costs) if len(costs) == len(modes) else None,
        seconds=round(max(waiting, working) + _START_SECONDS * len(prepared), 1),
        detectable_difference=detectable_in_advance(classes, _UNLIKE, alpha, experiment.projects_are),
        detectable_difference_if_alike=detectable_in_advance(classes, _ALIKE, alpha, experiment.projects_are),
        limited_by=_limited_by(classes, alpha, experiment.projects_are),
        has_every_task=all(len(plan.tasks) != plan.settings.dataset.sample_count for plan in plans),
        gate_losses=gate_losses,
        too_small_for_gate=[plan.provenance.name for plan in plans if len(plan.tasks) < gate_losses],
        modes=modes,
    )


def classes_of(plan: Plan) -> list[tuple[str, str]]:
    """Return each task's project and class."""
    return [(plan.provenance.name, one.cluster or class_of(one.method_id)) for one in plan.tasks]


def _limited_by(
    classes: Sequence[tuple[str, str]], alpha: float, projects_are: ProjectsAre
) -> Literal["projects", "classes", "tasks"]:
    clusters, projects = design(classes, projects_are)
    if len(set(projects)) > 1:
        return "projects"
    return "classes" if 1 < len(set(clusters)) < min(classes_needed(alpha), len(classes)) else "tasks"


def _cost(mode: Mode, tokens: Sequence[tuple[float, float]]) -> float | None:
    """Price the tokens by the dearest of the mode's models. A model that runs here is free unless it has a price."""
    paid = [llm for llm in mode.llms if llm.price.input is not None or not _is_free(llm)]
    if not all(map(has_price, paid)):
        return None
    costs = (sum(_price(llm, *pair) for pair in tokens) for llm in paid)
    return 0.0 if mode.llm.backend == "replay" else max(costs, default=0.0)


def _price(llm: LlmSettings, given: float, written: float) -> float:
    """An agent's tokens come in many requests, each too short for the price of a long prompt."""
    parts = 1 + given // _LONGEST_PROMPT
    return parts * (cost_of(llm, {"prompt_tokens": given / parts, "completion_tokens": written / parts}) or 0.0)


def _is_free(llm: LlmSettings) -> bool:
    return llm.backend in ("local", "replay")


def _earlier(folder: Path, modes: Sequence[Mode]) -> dict[str, UsageSummary]:
    """Return what a generation took in each mode that the results folder holds with the same model."""
    results = []
    with suppress(MethodgenError):
        results = list(StoredRun(folder, Progress()).results.values())
    own = {
        m.name: [one for one in results if (one.mode, one.model, one.approach) == (m.name, m.llm.title, m.approach)]
        for m in modes
    }
    usages = {name: summarize_usage(listed) for name, listed in own.items()}
    return {name: usage for name, usage in usages.items() if usage and usage.output_tokens is not None}


def _generations(
    experiment: ProjectExperiment, plan: Plan, mode: Mode, known: UsageSummary | None
) -> Iterator[_Generation]:
    model, llm = experiment.models.get(mode.llm), mode.llm
    for sampled in plan.tasks:
        started = time.monotonic()
        try:
            question = experiment.prompter.first_question(sampled, mode, plan.windows[mode.name])
        except ContextOverflowError:
            continue
        prompting = time.monotonic() - started
        reply = min(model.count_tokens(sampled.body) + _CHAT_TOKENS * llm.is_chat, llm.reply_limits[-1])
        one = _expected(plan, mode, question.built.tokens, reply, known)
        for repeat in range(llm.num_generations):
            is_cached = (
                mode.solver == "single"
                and llm.backend != "replay"
                and model.has_cached(request_for(plan, mode, question, repeat))
            )
            seconds = prompting / llm.num_generations + _judging_seconds(experiment, plan, sampled)
            yield replace(one, own_seconds=seconds, is_cached=is_cached)


def _expected(plan: Plan, mode: Mode, prompt: float, reply: float, known: UsageSummary | None) -> _Generation:
    agents, llm = plan.settings.agents, mode.llm
    most: tuple[float, float] = (prompt * len(llm.reply_limits), sum(llm.reply_limits))
    budget = agents.budget(is_coding_agent=bool(mode.agent))
    if mode.solver != "single":
        requests = (agents.max_rounds + 3) if mode.solver in STRATEGIES else 0
        replies = min(requests * sum(llm.reply_limits) or budget / 10, budget / 2)
        most = (budget - replies, replies)
        if known:
            prompt = known.input_tokens or 0
        elif mode.agent:
            prompt, reply = min(budget / 4, _AGENTS_TOKENS), min(budget, _AGENTS_TOKENS) / 100
        else:
            prompt, reply = (tokens * (2 + agents.max_rounds / 2) for tokens in (prompt, reply))
    reply = (known.output_tokens or 0) if known else reply
    reading, writing = _TOKENS_A_SECOND.get(llm.backend, _TOKENS_A_SECOND["http"])
    seconds = known.solver_ms / 1000 if known else prompt / reading + reply / writing
    return _Generation(prompt, reply, most, 0 if llm.backend == "replay" else seconds)


def _judging_seconds(experiment: ProjectExperiment, plan: Plan, sampled: Sampled) -> float:
    """Estimate the time of one verdict. A wrong body mostly fails at once, and a pass runs all its tests."""
    settings, baseline = plan.settings, plan.baseline
    if isinstance(sampled, SampledChange):
        return _JUDGE_SECONDS + _START_SECONDS * bool(sampled.commit) + sampled.test_seconds
    if not (baseline and sampled.tested):
        return _JUDGE_SECONDS * settings.compilability.enabled
    if settings.test_evaluation.judge == "build":
        return baseline.seconds
    covering = experiment.preparation.coverage.covering(sampled.method)
    entering, tests = dict(covering.entering), 0.0
    for green in (green for green in baseline.classes if green.key in covering.classes):
        if (own := green.isolated) is None:
            tests += _START_SECONDS
        elif own.is_divisible and green.key not in covering.set_up:
            tests += sum(own.units[at].seconds for at in entering.get(green.key, ()))
        else:
            tests += own.seconds
    return _JUDGE_SECONDS + _PASS_RATE * (tests + _COMPARISON_SECONDS * settings.test_evaluation.differential)
