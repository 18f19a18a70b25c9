"""How close a generated body is to the true one, as text."""

from collections import Counter
from dataclasses import dataclass

import Levenshtein
from rapidfuzz.distance import LCSseq

from pytest_methodgen.java.tokens import tokenize
from pytest_methodgen.metrics.identifiers import as_numbers, unified_tokens


@dataclass(frozen=True)
class TextScores:
    """These scores compare one generated body with the true one. `em` is exact match, and `es` is edit similarity."""

    em: bool
    es: float
    iou: float
    lcs_length: int
    lcs_ratio: float
    gen_token_count: int
    ref_token_count: int
    normalized_generated: str
    normalized_truth: str


def score_text(generated: str | None, truth: str, *, unify_identifiers: bool) -> TextScores:
    """Score a body against the true one, both without their outer braces. A missing or empty answer scores 0."""
    if unify_identifiers:
        ours, theirs = unified_tokens(generated or "", truth)
    else:
        ours, theirs = tokenize(generated or ""), tokenize(truth)
    our_text, their_text = " ".join(ours), " ".join(theirs)
    if not ours:
        return TextScores(False, 0.0, 0.0, 0, 0.0, 0, len(theirs), our_text, their_text)
    our_counts, their_counts = Counter(ours), Counter(theirs)
    lcs_length = LCSseq.similarity(*as_numbers(ours, theirs))
    return TextScores(
        em=ours == theirs,
        es=1 - Levenshtein.distance(our_text, their_text) / max(len(our_text), len(their_text)),
        iou=(our_counts & their_counts).total() / (our_counts | their_counts).total(),
        lcs_length=lcs_length,
        lcs_ratio=lcs_length / max(len(ours), len(theirs)),
        gen_token_count=len(ours),
        ref_token_count=len(theirs),
        normalized_generated=our_text,
        normalized_truth=their_text,
    )
