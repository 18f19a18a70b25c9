"""Scorers turn a generated body into named numbers. The built-in text metrics are scorers like any other."""

import functools
import math
from collections.abc import Callable, Mapping
from typing import Any

from pytest_methodgen.metrics.codebleu import codebleu
from pytest_methodgen.metrics.text import TextScores, score_text
from pytest_methodgen.records import Generation, Metrics, Task

Scorer = Callable[[Task, str, str], float]
"""A scorer takes the task, its true body and a generated body, both without their braces.

The body of a malformed reply is empty.
"""

LARGEST_SCORED_BYTES = 64 << 10
_TOO_LARGE = "A body of more than 64 KB has its verdict, but no text metrics."
_TEXT_METRICS = ("em", "es", "iou", "lcs_length", "lcs_ratio", "gen_token_count", "ref_token_count")


@functools.lru_cache(maxsize=1)  # Seven scorers share this work.
def _compared(true_body: str, body: str, unify_identifiers: bool) -> TextScores:
    return score_text(body, true_body, unify_identifiers=unify_identifiers)


def built_in_scorers(*, unify_identifiers: bool) -> dict[str, Scorer]:
    def text_metric(name: str) -> Scorer:
        return lambda _, true_body, body: float(getattr(_compared(true_body, body, unify_identifiers), name))

    scorers = {name: text_metric(name) for name in _TEXT_METRICS}
    return scorers | {"codebleu": lambda _, true_body, body: codebleu(body, true_body).score}


def with_scores(
    generation: Generation,
    task: Task,
    true_body: str,
    body: str,
    *,
    unify_identifiers: bool,
    plugged_in: Mapping[str, Scorer] | None = None,
) -> Generation:
    """Run all scorers. One that fails costs its own score and gives a warning, and the verdict stays."""
    scorers, warnings = dict(plugged_in or {}), list(generation.warnings)
    update: dict[str, Any] = {}
    if len(body.encode(errors="replace")) > LARGEST_SCORED_BYTES:
        warnings.append(_TOO_LARGE)
    else:
        scorers |= built_in_scorers(unify_identifiers=unify_identifiers)
        update["normalized_generated"] = _compared(true_body, body, unify_identifiers).normalized_generated
    scores = dict(generation.scores)
    for name, scorer in scorers.items():
        try:
            if not math.isfinite(value := float(scorer(task, true_body, body))):
                raise ValueError(f"it gave {value}")
            scores[name] = value
        except Exception as error:
            warnings.append(f"The scorer {name} gave no score: {error!r}")
    built_in = {name: scores.pop(name) for name in scores.keys() & Metrics.model_fields}
    update["metrics"] = Metrics.model_validate(dict(generation.metrics) | built_in)
    return generation.model_copy(update=update | {"scores": scores, "warnings": tuple(dict.fromkeys(warnings))})
