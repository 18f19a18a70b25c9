"""Weighing candidates against one another by the designed tests."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from pytest_methodgen.java.replies import Cut
from pytest_methodgen.java.tokens import normal_form
from pytest_methodgen.records import Execution, Reply

_WITNESSES = 3
"""Two bodies that fail alike may only be a repair that missed."""


@dataclass(frozen=True)
class Candidate:
    reply: Reply
    cut: Cut
    result: Execution
    """A malformed reply has its problem as a compile error."""

    @property
    def form(self) -> str | None:
        return None if self.cut.body is None else normal_form(self.cut.body)

    @property
    def standing(self) -> int:
        """0 if malformed, 1 if it does not compile, else 2."""
        return 0 if self.cut.body is None else 1 if self.result.compile_errors else 2

    def repeats(self, earlier: "Candidate") -> bool:
        """The same body, or the same errors."""
        ours, theirs = (
            ([e.partition("\n")[0] for e in c.result.compile_errors], c.result.failed) for c in (self, earlier)
        )
        return self.form == earlier.form or ours == theirs


def broken_by(new: Candidate, old: Candidate) -> str | None:
    """What `new` loses that `old` had."""
    if new.standing < old.standing:
        return "it did not compile" if new.standing else "it held no usable method"
    lost = [name for name in old.result.passed if name not in new.result.passed]
    return f"it broke the test {lost[0]} ({new.result.failed[lost[0]]})" if lost else None


def doubtful(test: str, candidates: Sequence[Candidate]) -> bool:
    """Whether enough distinct bodies ran the test, and all failed it in the same way."""
    ran = [candidate for candidate in candidates if candidate.standing == 2]
    messages = {candidate.result.failed.get(test) for candidate in ran}
    return len({candidate.form for candidate in ran}) >= _WITNESSES and len(messages) == 1 and None not in messages


def by_agreement(candidates: Sequence[Candidate]) -> int:
    """As in CodeT: the tests passed, times the root of how many pass just those. Ties go to the earliest."""
    groups = Counter(candidate.result.passed for candidate in candidates)

    def merit(at: int) -> tuple[int, float]:
        passed = candidates[at].result.passed
        return candidates[at].standing, len(passed) * math.sqrt(groups[passed])

    return max(range(len(candidates)), key=merit)
