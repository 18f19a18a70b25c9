"""Scorers turn a generated body into named numbers."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace

from pytest_methodgen.metrics.codebleu import codebleu
from pytest_methodgen.metrics.text import score_text
from pytest_methodgen.records import Task
from pytest_methodgen.results.record import Generation

Scorer = Callable[[Task, str, str], float]
"""A scorer takes the task, its true body and a generated body, both without their braces.

The body of a malformed reply is empty.
"""

LARGEST_SCORED_BYTES = 64 << 10
_TOO_LARGE = "A body of more than 64 KB has its verdict, but no text metrics."
_TEXT_METRICS = ("em", "es", "iou", "lcs_length", "lcs_ratio", "gen_token_count", "ref_token_count")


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
    scorers, scores, warnings = dict(plugged_in or {}), dict(generation.scores), list(generation.warnings)
    normalized = generation.normalized_body
    if len(body.encode(errors="replace")) > LARGEST_SCORED_BYTES:
        warnings.append(_TOO_LARGE)
    else:
        text = score_text(body, true_body, unify_identifiers=unify_identifiers)
        normalized = text.normalized_generated
        scores |= {name: getattr(text, name) for name in _TEXT_METRICS}
        scorers["codebleu"] = lambda *_: codebleu(body, true_body).score
    for name, scorer in scorers.items():
        try:
            if not math.isfinite(value := float(scorer(task, true_body, body))):
                raise ValueError(f"it gave {value}")
            scores[name] = value
        except Exception as error:
            warnings.append(f"The scorer {name} gave no score: {error!r}")
    return replace(generation, normalized_body=normalized, scores=scores, warnings=tuple(dict.fromkeys(warnings)))
