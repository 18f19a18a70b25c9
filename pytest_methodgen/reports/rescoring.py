"""Working out the text metrics of a result again, from its stored text."""

from dataclasses import replace

from pytest_methodgen.metrics.scorers import with_scores
from pytest_methodgen.metrics.text import score_text
from pytest_methodgen.records import Task, Verdict
from pytest_methodgen.results.record import Generation, Result


def rescored(result: Result, *, unify_identifiers: bool) -> Result:
    """Score each saved body again. Plugins' scores stay as they are."""

    def again(one: Generation) -> Generation:
        if one.body is None or one.verdict is Verdict.NOT_MEASURED:
            return one
        return with_scores(one, masked, task.body, one.body, unify_identifiers=unify_identifiers)

    # A result lacks the masked file, which no built-in scorer reads.
    task, masked = result.task, Task.model_construct()  # type: ignore[call-arg]
    normalized = score_text(None, task.body, unify_identifiers=unify_identifiers).normalized_truth
    generations = tuple(map(again, result.generations))
    return replace(result, task=replace(task, normalized_body=normalized), generations=generations)
