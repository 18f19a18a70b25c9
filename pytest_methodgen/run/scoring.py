"""Making the result of an item from its answers, their judgements and their scores."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from pytest_methodgen.config.dates import is_after
from pytest_methodgen.config.prices import cost_of
from pytest_methodgen.config.settings import Mode, Settings
from pytest_methodgen.java.tokens import normal_form
from pytest_methodgen.metrics.scorers import Scorer, with_scores
from pytest_methodgen.metrics.text import score_text
from pytest_methodgen.records import HIDDEN_LITERAL, Invocation, Judgement, Task, TokenCounts, Verdict
from pytest_methodgen.results.record import Features, Generation, PromptInfo, Result, TaskInfo
from pytest_methodgen.run.plan import Plan
from pytest_methodgen.run.prompting import Question
from pytest_methodgen.solvers.protocol import Solution
from pytest_methodgen.tasks.sampled import Sampled, SampledMethod


def generation_of(
    settings: Settings,
    sampled: Sampled,
    task: Task,
    solution: Solution,
    judgement: Judgement,
    scorers: Mapping[str, Scorer],
) -> Generation:
    reply, answer, verdict = solution.reply, solution.answer, judgement.verdict
    compiles = verdict not in (Verdict.MALFORMED, Verdict.COMPILE_ERROR)
    is_an_attempt = verdict is Verdict.PASSED or not answer.keeps_a_stub(task)
    is_right = verdict is Verdict.PASSED and judgement.is_strict
    rates = {
        "compilable": compiles and is_an_attempt if settings.compilability.enabled else None,
        "compile_exit_code": int(not compiles) if judgement.route else None,
        "test_pass": verdict is Verdict.PASSED if sampled.tested else None,
        "target_pass": judgement.target_share,
        "strict_pass": is_right if sampled.tested and settings.test_evaluation.differential else None,
    }
    generation = Generation(
        judgement=judgement,
        body=answer.body or "",
        reply=reply.text,
        reply_is_patch=reply.is_patch,
        reasoning=reply.reasoning or answer.reasoning,
        finish_reason=reply.finish_reason,
        cut_off=reply.is_cut_off,
        reported_usage=reply.usage,
        latency_ms=reply.latency_ms,
        temperature=reply.temperature,
        max_tokens=reply.max_tokens,
        warnings=(*reply.warnings, *judgement.warnings, *hints(judgement)),
    ).with_scores(rates)
    unify = settings.metrics.unify_identifiers
    scored = with_scores(generation, task, sampled.body, answer.body or "", unify_identifiers=unify, plugged_in=scorers)
    return scored if settings.output.save_responses else _without_answer(scored)


def hints(judgement: Judgement) -> Iterator[str]:
    """Say where a verdict may come from edits that did not count, or from what a prompt does not show."""
    if judgement.dropped and judgement.verdict.is_wrong:
        yield "A wrong answer has edits to tests, build files or other files that do not count. See its `dropped`."
    if level := re.search(r"not supported in -source (\S+)", "\n".join(judgement.compile_errors)):
        yield f"A body uses Java later than the project's -source {level[1]}. Only a chat prompt gives that level."


def _without_answer(generation: Generation) -> Generation:
    """Take out all that spells the answer, which includes the lines that the compiler quotes."""
    errors = tuple(error.partition("\n")[0] for error in generation.judgement.compile_errors)
    judgement = generation.judgement.model_copy(update={"compile_errors": errors, "imports": (), "patch": None})
    return replace(generation, judgement=judgement, body=None, normalized_body=None, reply=None, reasoning=None)


def result_of(
    plan: Plan,
    index: int,
    mode: Mode,
    generations: Sequence[Generation],
    question: Question | None = None,
    prompt_fingerprint: str = "",
) -> Result:
    if question and (found := question.retrieved):
        generations = [
            replace(one.with_scores(found.metrics), warnings=(*one.warnings, *found.warnings)) for one in generations
        ]
    result_task = _task_info(plan, index)
    result = Result(
        task=result_task,
        mode=mode.name,
        generations=tuple(generations),
        prompt=_prompt_info(plan, index, question, prompt_fingerprint) if question else PromptInfo(),
        model=mode.llm.title,
        approach=mode.approach,
        labels=(*plan.labels.get(mode.name, ()), *[HIDDEN_LITERAL] * result_task.has_hidden_literal),
        settings_fingerprint=plan.fingerprints[mode.name],
    )
    return up_to_date(result, plan.tasks[index], mode)


def _task_info(plan: Plan, index: int) -> TaskInfo:
    sampled = plan.tasks[index]
    normalized = normal_form(sampled.body)
    if plan.settings.metrics.unify_identifiers:
        normalized = score_text(None, sampled.body, unify_identifiers=True).normalized_truth
    own: dict[str, Any]
    if isinstance(sampled, SampledMethod):
        own = {"body_line": sampled.body_line, "outline": sampled.outline}
        own |= {name: getattr(sampled.method, name) for name in ("file_path", "signature")}
    else:
        own = {
            name: getattr(sampled.shown, name)
            for name in ("file_path", "signature", "method_ids", "commit", "statement")
        }
        own["true_patch"] = sampled.true_patch
    return TaskInfo(
        **own,
        kind=sampled.kind,
        task_id=sampled.task_id,
        project=plan.provenance.name,
        index=index,
        method_id=sampled.method_id,
        features=Features.of(
            sampled.body, _invocations(sampled), own.get("outline"), sampled.coverage, own.get("true_patch")
        ),
        body=sampled.body,
        normalized_body=normalized,
        invocations=_invocations(sampled),
        coverage=sampled.coverage,
        literals=sampled.literals,
    )


def _invocations(sampled: Sampled) -> tuple[Invocation, ...]:
    return sampled.method.invocations if isinstance(sampled, SampledMethod) else ()


def _prompt_info(plan: Plan, index: int, question: Question, fingerprint: str) -> PromptInfo:
    built, context, found = question.built, question.context, question.retrieved
    return PromptInfo(
        fingerprint=fingerprint,
        text=built.prompt.display if plan.settings.output.save_prompts else None,
        tokens=built.tokens,
        trimmed=built.trimmed,
        block=built.block,
        invocations=context.invocations or _invocations(plan.tasks[index]),
        oracle=context.oracle,
        shuffle_differs=context.shuffle_differs,
        renamed=question.renaming is not None,
        retrieval_query=found.query if found else None,
        retrieval_results=found.results if found else None,
    )


def up_to_date(result: Result, sampled: Sampled, mode: Mode) -> Result:
    """Return a result with today's prices and dates, which are no reason to measure a stored one again."""
    day, cutoff = sampled.date, mode.llm.training_cutoff
    return replace(
        result,
        task=replace(result.task, body_date=day, cluster=sampled.cluster),
        after_cutoff=is_after(day, cutoff) if day and cutoff else None,
        generations=tuple(replace(one, cost=_cost(one, mode)) for one in result.generations),
    )


def _cost(generation: Generation, mode: Mode) -> float | None:
    """Price each request apart, since a price may depend on its size."""
    usage, models = generation.usage, {"programmer": mode.llm, "test_designer": mode.designer_llm or mode.llm}
    if generation.agent:
        costs = [cost_of(models[turn.role], dict(turn)) for turn in generation.agent.turns]
    elif usage.input_tokens is None or usage.output_tokens is None:
        return None
    else:
        steps = generation.coding_agent.steps if generation.coding_agent else ()
        costs = [cost_of(mode.llm, dict(one)) for one in steps or [TokenCounts.of(generation.reported_usage)]]
    return None if None in costs else math.fsum(filter(None, costs))
