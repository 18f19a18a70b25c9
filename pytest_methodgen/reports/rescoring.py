"""Working out the text metrics of a sample again, from its stored text."""

from pytest_methodgen.metrics.scorers import with_scores
from pytest_methodgen.metrics.text import score_text
from pytest_methodgen.records import Generation, Sample, Task, Verdict


def rescored(sample: Sample, *, unify_identifiers: bool) -> Sample:
    """Return the sample with new text metrics.

    Generations without saved text, and plugins' scores, stay as they are.
    """

    def inside(body: str) -> str:
        return body.rstrip().removesuffix("}")

    def again(one: Generation) -> Generation:
        if one.generated is None or one.verdict is Verdict.NOT_MEASURED:
            return one
        return with_scores(one, task, truth, inside(one.generated), unify_identifiers=unify_identifiers)

    # A sample lacks the masked file, which no built-in scorer reads.
    task, truth = Task.model_construct(method_id=sample.method_id), inside(sample.ground_truth)  # type: ignore[call-arg]
    generations = tuple(map(again, sample.generations))
    normal_form = score_text(None, truth, unify_identifiers=unify_identifiers).normalized_truth
    return sample.model_copy(
        update={**dict(generations[0]), "generations": generations, "normalized_ground_truth": normal_form}
    )
