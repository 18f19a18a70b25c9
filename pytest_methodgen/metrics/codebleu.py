"""CodeBLEU (Ren et al., 2020), the same in every run."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, geometric_mean

from pytest_methodgen.java.lexing import KEYWORDS
from pytest_methodgen.java.structure import data_flow, subtrees
from pytest_methodgen.java.tokens import tokenize

_LONGEST_RUN = 4
_SMOOTHING = 0.1
_PLAIN_TOKEN_WEIGHT = 0.2
_KEYWORDS = KEYWORDS - {"true", "false", "null"}


@dataclass(frozen=True)
class CodeBleu:
    """This result holds the four parts of CodeBLEU. The score is the mean of those that apply."""

    ngram: float
    weighted_ngram: float
    syntax: float
    data_flow: float | None
    """The data flow part is None if the true body writes no variable, or if either body is empty."""

    @property
    def score(self) -> float:
        return fmean(part for part in vars(self).values() if part is not None)


def codebleu(generated: str | None, truth: str) -> CodeBleu:
    ours, theirs = tokenize(generated or ""), tokenize(truth)
    if not generated or not ours or not theirs:
        return CodeBleu(0.0, 0.0, 0.0, None)
    brevity = math.exp(min(1 - len(theirs) / len(ours), 0))
    known: dict[object, int] = {}
    shapes, wanted_shapes = set(subtrees(generated, known)), subtrees(truth, known)
    flows = data_flow(truth)
    return CodeBleu(
        ngram=brevity * _found(ours, theirs, weighted=False),
        weighted_ngram=_found(theirs, ours, weighted=True),
        syntax=fmean([shape in shapes for shape in wanted_shapes] or [0]),
        data_flow=(flows & data_flow(generated)).total() / flows.total() if flows else None,
    )


def _found(sought: Sequence[str], among: Sequence[str], *, weighted: bool) -> float:
    """Return the geometric mean of the shares of token runs that are found, over the lengths that either side has."""
    shares = []
    for length in range(1, min(_LONGEST_RUN, max(len(sought), len(among))) + 1):
        wanted, present = (Counter(zip(*(side[at:] for at in range(length)), strict=False)) for side in (sought, among))
        weights = {
            run: _PLAIN_TOKEN_WEIGHT if weighted and length == 1 and run[0] not in _KEYWORDS else 1 for run in wanted
        }
        found, total = (math.fsum(weights[run] * n for run, n in runs.items()) for runs in (wanted & present, wanted))
        if length == 1 and not found:
            return 0.0
        shares.append((found or _SMOOTHING) / (total or 1))
    return geometric_mean(shares)
