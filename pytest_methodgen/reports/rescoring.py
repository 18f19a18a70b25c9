"""The text metrics of a generation, and working them out again from stored text."""

from typing import Any

from pytest_methodgen.metrics.codebleu import codebleu
from pytest_methodgen.metrics.text import score_text
from pytest_methodgen.records import Generation, Sample, Verdict

LARGEST_SCORED_BYTES = 64 << 10
_TOO_LARGE = "A body of more than 64 KB has its verdict, but no text metrics."


def with_text_metrics(generation: Generation, body: str | None, truth: str, *, unify_identifiers: bool) -> Generation:
    if len((body or "").encode(errors="replace")) > LARGEST_SCORED_BYTES:
        return generation.model_copy(update={"warnings": tuple(dict.fromkeys([*generation.warnings, _TOO_LARGE]))})
    scores: dict[str, Any] = dict(vars(score_text(body, truth, unify_identifiers=unify_identifiers)))
    normal_form, _ = scores.pop("normalized_generated"), scores.pop("normalized_truth")
    metrics = generation.metrics.model_copy(update=scores | {"codebleu": codebleu(body, truth).score})
    return generation.model_copy(update={"metrics": metrics, "normalized_generated": normal_form})


def rescored(sample: Sample, *, unify_identifiers: bool) -> Sample:
    """A generation whose text was not saved stays as it is."""

    def inside(body: str) -> str:
        return body.rstrip().removesuffix("}")

    def again(one: Generation) -> Generation:
        if one.generated is None or one.verdict is Verdict.NOT_MEASURED:
            return one
        return with_text_metrics(one, inside(one.generated), truth, unify_identifiers=unify_identifiers)

    truth = inside(sample.ground_truth)
    generations = tuple(map(again, sample.generations))
    normal_form = score_text(None, truth, unify_identifiers=unify_identifiers).normalized_truth
    return sample.model_copy(
        update={**dict(generations[0]), "generations": generations, "normalized_ground_truth": normal_form}
    )
