"""The time limit of both judges, and tests with one of their own, which any body misses if the true one is near it."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass

from pytest_methodgen.errors import TrueBodyFailsError

_SPARE_SECONDS = 60
_SLOWDOWN = 10
_EXTRA_TURNS = 4
"""The true body and the candidate each get this many further turns.

By chance, one passes all and the other none once in 256 times.
"""
_SAFE_SHARE = 1 / 3
# As JUnit 4, Jupiter's annotation and its assertions, and TestNG word it.
_MISSED = re.compile(
    r"(?:(?:test|\)|execution) timed out after|exceeded timeout of|within the time-out) (\d+)(?: ([a-z]+?)s?\b)?"
)
_SECONDS = {"nanosecond": 1e-9, "microsecond": 1e-6, "second": 1, "minute": 60, "hour": 3600, "day": 86400}


@dataclass(frozen=True)
class TimeLimit:
    """This is the one limit by which a body is `timed_out`."""

    wanted: float | None = None
    """The user has set this limit."""
    covering_seconds: float = 0.0
    """The test classes that run the method take this long with the true body."""

    def seconds(self, true_seconds: float) -> float:
        """Return the limit for a run that has just taken `true_seconds` with the true body."""
        if self.wanted:
            return max(self.wanted, 2 * true_seconds + 2)
        load = max(1.0, os.getloadavg()[0] / (os.cpu_count() or 1))
        return 2 * true_seconds + load * (_SPARE_SECONDS + _SLOWDOWN * self.covering_seconds)


def is_missed_limit(message: str) -> bool:
    return _MISSED.search(message) is not None


def is_near_limit(message: str, true_seconds: float) -> bool:
    """Tell whether `message` reports a missed time limit that the true body's `true_seconds` also come near."""
    missed = _MISSED.search(message)
    return missed is not None and true_seconds > _SAFE_SHARE * int(missed[1]) * _SECONDS.get(missed[2], 1e-3)


def fails_every_extra_turn(turn: Callable[[], tuple[bool, bool]]) -> bool:
    """Decide a failure near a time limit, for both judges.

    Each `turn` runs the true body and then the candidate, and says of each whether it passed.
    """
    for _ in range(_EXTRA_TURNS):
        true_body_passes, candidate_passes = turn()
        if candidate_passes:
            return False
        if not true_body_passes:
            raise TrueBodyFailsError("the true body is too near a test's own time limit, and passes only now and then")
    return True
