"""Chooses the next token from a model's logits."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Sampling:
    """These settings decide how the next token is chosen. At temperature 0 it is the likeliest one."""

    temperature: float = 0.0
    top_k: int = 0
    top_p: float = 1.0
    repetition_penalty: float = 1.0


class Sampler:
    """A sampler draws the tokens of one reply. It has its own random numbers, so other replies cannot change them."""

    def __init__(self, sampling: Sampling, seed: int) -> None:
        self._sampling = sampling
        self._random = np.random.default_rng(seed)
        self._written: list[int] = []

    def next_token(self, logits: NDArray[np.float32]) -> int:
        scores, penalty = logits.copy(), self._sampling.repetition_penalty
        repeated = scores[self._written]
        scores[self._written] = np.where(repeated > 0, repeated / penalty, repeated * penalty)
        self._written.append(self._draw(scores) if self._sampling.temperature else int(scores.argmax()))
        return self._written[-1]

    def _draw(self, scores: NDArray[np.float32]) -> int:
        sampling = self._sampling
        is_narrowed = sampling.top_k or sampling.top_p < 1
        tokens = np.argsort(-scores)[: sampling.top_k or None] if is_narrowed else np.arange(len(scores))
        summed = np.exp((scores[tokens].astype(np.float64) - scores.max()) / sampling.temperature).cumsum()
        summed = summed[: np.searchsorted(summed, sampling.top_p * summed[-1]) + 1]
        return int(tokens[np.searchsorted(summed, self._random.random() * summed[-1])])
