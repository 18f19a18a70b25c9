"""Laying out an answer, its judgement and its scores as a sample, in the original pipeline's format."""

import re
from collections.abc import Iterator, Mapping, Sequence

from pytest_methodgen.config.dates import is_after
from pytest_methodgen.config.settings import Mode, Settings
from pytest_methodgen.java.replies import Cut
from pytest_methodgen.java.tokens import normal_form
from pytest_methodgen.metrics.scorers import Scorer, with_scores
from pytest_methodgen.metrics.text import score_text
from pytest_methodgen.records import (
    BehaviourCheck,
    Generation,
    Judgement,
    LlmResponse,
    Metrics,
    Sample,
    Task,
    Verdict,
)
from pytest_methodgen.results import Effort
from pytest_methodgen.retrieval.augmentation import Augmentation
from pytest_methodgen.run.plan import Plan
from pytest_methodgen.run.prompting import Question
from pytest_methodgen.solvers.protocol import Answer
from pytest_methodgen.tasks.task_set import SampledMethod

_UNKNOWN_NAME = re.compile(r"symbol: +\w+ ([\w$]+)|package ([\w$]+) does not exist")


def unmeasured(reason: str) -> Generation:
    return Generation(verdict=Verdict.NOT_MEASURED, reason=reason)


def generation_of(
    settings: Settings,
    sampled: SampledMethod,
    task: Task,
    answer: Answer,
    judgement: Judgement,
    scorers: Mapping[str, Scorer],
) -> Generation:
    reply, cut = answer.reply, answer.cut
    verdict, keep = judgement.verdict, settings.output.save_responses
    compiles = verdict not in (Verdict.MALFORMED, Verdict.COMPILE_ERROR)
    is_right = verdict is Verdict.PASSED and judgement.is_strict
    is_compared = sampled.tested and settings.test_evaluation.differential
    generation = Generation(
        **{name: getattr(judgement, name) for name in BehaviourCheck.model_fields},
        verdict=verdict,
        reason=judgement.reason,
        generated=("" if cut.body is None else cut.body + "}") if keep else None,
        imports=judgement.imports if keep else (),
        reply=reply.text if keep else None,
        reasoning=(reply.reasoning or cut.reasoning) if keep else None,
        cut_off=reply.is_cut_off,
        metrics=Metrics(
            compilable=compiles if settings.compilability.enabled else None,
            compile_errors=judgement.compile_errors,
            compile_exit_code=int(not compiles) if judgement.route else None,
            test_pass=verdict is Verdict.PASSED if sampled.tested else None,
            strict_pass=is_right if is_compared else None,
        ),
        llm_response=LlmResponse(finish_reason=reply.finish_reason, usage=reply.usage, latency_ms=reply.latency_ms),
        test_eval=judgement.test_eval,
        judge_route=judgement.route,
        judge_ms=judgement.duration_ms if judgement.route else None,
        warnings=(*reply.warnings, *judgement.warnings, *not_the_bodys_fault(cut, judgement)),
    )
    unify = settings.metrics.unify_identifiers
    scored = with_scores(generation, task, sampled.body, cut.body or "", unify_identifiers=unify, plugged_in=scorers)
    return scored if keep else _without_code(scored)


def not_the_bodys_fault(cut: Cut, judgement: Judgement) -> Iterator[str]:
    """Say where a compile error comes from how we take a reply, or from what a prompt does not show."""
    errors = "\n".join(judgement.compile_errors)
    unknown = {name for names in _UNKNOWN_NAME.findall(errors) for name in names}
    if dropped := [f"`{name}`" for name in cut.declared_outside if name in unknown]:
        yield (
            f"The reply declares {', '.join(dropped)} outside the body, as a helper, a field or a renamed parameter. "
            "Only the body and its imports are kept, so it does not compile."
        )
    if level := re.search(r"not supported in -source (\S+)", errors):
        yield f"A body uses Java later than the project's -source {level[1]}. Only a chat prompt gives that level."


def _without_code(generation: Generation) -> Generation:
    """Take out what else spells the answer: its normal form, and the lines that the compiler quotes."""
    errors = tuple(error.partition("\n")[0] for error in generation.metrics.compile_errors)
    metrics = generation.metrics.model_copy(update={"compile_errors": errors})
    return generation.model_copy(update={"normalized_generated": None, "metrics": metrics})


def sample_of(
    plan: Plan,
    index: int,
    mode: Mode,
    generations: Sequence[Generation],
    question: Question | None = None,
    prompt_fingerprint: str = "",
) -> Sample:
    sampled, settings = plan.methods[index], plan.settings
    found = question.retrieved if question else None
    if found:
        generations = [_with_retrieval(generation, found) for generation in generations]
    method = sampled.method
    truth = normal_form(sampled.body)
    if settings.metrics.unify_identifiers:
        truth = score_text(None, sampled.body, unify_identifiers=True).normalized_truth
    sample = Sample(
        **dict(generations[0]),
        **dict(sampled.coverage),
        index=index,
        method_id=method.method_id,
        file_path=method.file_path,
        task_id=sampled.task_id,
        project=plan.provenance.name,
        mode=mode.name,
        model=mode.llm.title,
        approach=mode.approach,
        labels=plan.labels.get(mode.name, ()),
        method_signature=method.signature,
        ground_truth=sampled.body + "}",
        normalized_ground_truth=truth,
        body_line=sampled.body_line,
        outline=sampled.outline,
        invocations_ordered=method.invocations,
        settings_fingerprint=plan.fingerprints[mode.name],
        prompt_fingerprint=prompt_fingerprint,
        generations=tuple(generations),
    )
    sample = up_to_date(sample, sampled, mode)
    if question is None:
        return sample
    shown: dict[str, object] = {
        "invocations_as_used": question.context.invocations or method.invocations,
        "augmentation_block": question.built.block,
        "renamed": question.renaming is not None,
        "oracle": question.context.oracle,
        "shuffle_differs": question.context.shuffle_differs,
        "prompt": question.built.prompt.display if settings.output.save_prompts else None,
        "prompt_tokens": question.built.tokens,
        "prompt_trimmed": question.built.trimmed,
    }
    if found:
        shown |= {
            "retrieval_query": found.query,
            "retrieval_results": found.results,
            "retrieval_degraded": found.degraded,
        }
    return sample.model_copy(update=shown)


def _priced(generation: Generation, mode: Mode) -> Generation:
    """Return a generation with what its tokens cost at the mode's prices."""
    designer = mode.designer_llm or mode.llm
    prices, effort = {"programmer": mode.llm.price, "test_designer": designer.price}, Effort.of(generation)
    if generation.agent:
        costs = [prices[turn.role].cost(turn.prompt_tokens, turn.completion_tokens) for turn in generation.agent.turns]
    elif effort.input_tokens is not None and effort.output_tokens is not None:
        costs = [mode.llm.price.cost(effort.input_tokens, effort.output_tokens)]
    else:
        costs = [None]
    return generation.model_copy(update={"cost": None if None in costs else sum(filter(None, costs), 0.0)})


def up_to_date(sample: Sample, sampled: SampledMethod, mode: Mode) -> Sample:
    """Return a sample with today's prices and dates, which are no reason to measure a stored one again."""
    generations, day, cutoff = (
        [_priced(one, mode) for one in sample.generations],
        sampled.date,
        mode.llm.training_cutoff,
    )
    dates = {"body_date": day, "after_cutoff": is_after(day, cutoff) if day and cutoff else None}
    return sample.model_copy(update={"generations": tuple(generations), "cost": generations[0].cost, **dates})


def _with_retrieval(generation: Generation, found: Augmentation) -> Generation:
    metrics = generation.metrics.model_copy(update=found.metrics)
    return generation.model_copy(update={"metrics": metrics, "warnings": (*generation.warnings, *found.warnings)})
