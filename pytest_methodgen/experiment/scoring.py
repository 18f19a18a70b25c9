"""Turning a reply and its judgement into the records that are stored."""

import re
from collections.abc import Iterator, Sequence

from pytest_methodgen.config.settings import Settings
from pytest_methodgen.experiment.dataset import Chosen
from pytest_methodgen.experiment.plan import Plan
from pytest_methodgen.experiment.prompting import Question
from pytest_methodgen.java.replies import Cut
from pytest_methodgen.java.tokens import normal_form
from pytest_methodgen.metrics.text import score_text
from pytest_methodgen.records import Generation, Judgement, LlmResponse, Metrics, Reply, Sample, Verdict
from pytest_methodgen.reports.rescoring import with_text_metrics
from pytest_methodgen.retrieval.augmentation import Augmentation

_REASONS = {Verdict.TIMED_OUT: "the tests ran out of time", Verdict.CRASHED: "the test JVM died"}
_UNKNOWN_NAME = re.compile(r"symbol: +\w+ ([\w$]+)|package ([\w$]+) does not exist")


def unmeasured(reason: str) -> Generation:
    return Generation(verdict=Verdict.NOT_MEASURED, reason=reason)


def generation_of(settings: Settings, chosen: Chosen, reply: Reply, cut: Cut, judgement: Judgement) -> Generation:
    verdict, keep = judgement.verdict, settings.output.save_responses
    compiles = verdict not in (Verdict.MALFORMED, Verdict.COMPILE_ERROR)
    failures = judgement.test_eval.error_messages if judgement.test_eval else ()
    details = (*judgement.compile_errors, *failures, "")[0].partition("\n")[0]
    generation = Generation(
        verdict=verdict,
        reason=cut.problem or _REASONS.get(verdict) or details or None,
        generated=("" if cut.body is None else cut.body + "}") if keep else None,
        imports=judgement.imports if keep else (),
        reply=reply.text if keep else None,
        reasoning=(reply.reasoning or cut.reasoning) if keep else None,
        cut_off=reply.is_cut_off,
        metrics=Metrics(
            compilable=compiles if settings.compilability.enabled else None,
            compile_errors=judgement.compile_errors,
            compile_exit_code=int(not compiles) if judgement.route else None,
            test_pass=verdict is Verdict.PASSED if chosen.tested else None,
        ),
        llm_response=LlmResponse(finish_reason=reply.finish_reason, usage=reply.usage, latency_ms=reply.latency_ms),
        test_eval=judgement.test_eval,
        judge_route=judgement.route,
        judge_ms=judgement.duration_ms if judgement.route else None,
        warnings=(*reply.warnings, *judgement.warnings, *_not_the_bodys_fault(cut, judgement)),
    )
    scored = with_text_metrics(generation, cut.body, chosen.body, unify_identifiers=settings.metrics.unify_identifiers)
    return scored if keep else _without_code(scored)


def _not_the_bodys_fault(cut: Cut, judgement: Judgement) -> Iterator[str]:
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
    mode: str,
    generations: Sequence[Generation],
    question: Question | None = None,
    prompt_fingerprint: str = "",
) -> Sample:
    chosen, settings = plan.chosen[index], plan.settings
    found = question.retrieved if question else None
    if found:
        generations = [_with_retrieval(generation, found) for generation in generations]
    method = chosen.method
    truth = normal_form(chosen.body)
    if settings.metrics.unify_identifiers:
        truth = score_text(None, chosen.body, unify_identifiers=True).normalized_truth
    sample = Sample(
        **dict(generations[0]),
        **dict(chosen.coverage),
        index=index,
        method_id=method.method_id,
        file_path=method.file_path,
        mode=mode,
        method_signature=method.signature,
        ground_truth=chosen.body + "}",
        normalized_ground_truth=truth,
        outline=chosen.outline,
        invocations_ordered=method.invocations,
        settings_fingerprint=plan.fingerprints[mode],
        prompt_fingerprint=prompt_fingerprint,
        generations=tuple(generations),
    )
    if question is None:
        return sample
    shown: dict[str, object] = {
        "invocations_as_used": question.context.invocations or method.invocations,
        "augmentation_block": question.built.block,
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


def _with_retrieval(generation: Generation, found: Augmentation) -> Generation:
    metrics = generation.metrics.model_copy(update=found.metrics)
    return generation.model_copy(update={"metrics": metrics, "warnings": (*generation.warnings, *found.warnings)})
