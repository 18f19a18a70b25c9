"""What the embedded back end asks of an engine."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True)
class Sampling:
    """These settings decide how the next token is chosen. At temperature 0 it is the likeliest one."""

    temperature: float = 0.0
    top_k: int = 0
    top_p: float = 1.0
    repetition_penalty: float = 1.0


@dataclass
class Job:
    """A job is one prompt for an engine to continue."""

    prompt: list[int]
    seed: int
    take: Callable[[int], bool]
    """The engine hands each new token to this function, which returns true when it wants no more."""
    seconds: float = 0.0
    """The engine adds this job's share of its time here."""


class Engine(Protocol):
    """An engine runs an embedded model. `LocalBackend` loads one on its first request, and keeps it until closed."""

    def run(self, jobs: Sequence[Job], sampling: Sampling, max_tokens: int) -> None:
        """Continue all the prompts, until each job has enough. No job takes more than `max_tokens`."""


def common_length(*prompts: Sequence[int]) -> int:
    """Count the tokens with which all these prompts start."""
    columns = enumerate(zip(*prompts, strict=False))
    return next((at for at, column in columns if len(set(column)) > 1), min(map(len, prompts)))
