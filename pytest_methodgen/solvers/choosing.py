"""Weighing candidates against one another by the designed tests."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from pytest_methodgen.answers.answer import Answer
from pytest_methodgen.java.tokens import normal_form
from pytest_methodgen.records import Execution, Reply

_WITNESSES = 3
"""This many distinct bodies must fail a test alike to put it in doubt. Two may only be a repair that missed."""


@dataclass(frozen=True)
class Candidate:
    """A candidate is one round's reply, its answer, and the executor's result for that."""

    reply: Reply
    answer: Answer
    result: Execution
    """For a malformed reply, the result holds its problem as a compile error."""

    @property
    def form(self) -> str | None:
        return None if self.answer.problem else normal_form("\n".join([self.answer.body or "", *self.answer.members]))

    @property
    def standing(self) -> int:
        """Return 0 if the reply is malformed, 1 if its body does not compile, and otherwise 2."""
        return 0 if self.answer.problem else 1 if self.result.compile_errors else 2

    def repeats(self, earlier: "Candidate") -> bool:
        """Return whether this candidate has the same body, or the same errors, as an earlier one."""
        ours, theirs = (
            ([e.partition("\n")[0] for e in c.result.compile_errors], c.result.failed) for c in (self, earlier)
        )
        return self.form == earlier.form or ours == theirs


def broken_by(new: Candidate, old: Candidate) -> str | None:
    """Describe what `new` loses that `old` had, or return None if it loses nothing."""
    if new.standing < old.standing:
        return "it did not compile" if new.standing else "it held no usable method"
    lost = [name for name in old.result.passed if name not in new.result.passed]
    return f"it broke the test {lost[0]} ({new.result.failed[lost[0]]})" if lost else None


def doubtful(test: str, candidates: Sequence[Candidate]) -> bool:
    """Return whether enough distinct bodies ran the test, and all failed it in the same way."""
    ran = [candidate for candidate in candidates if candidate.standing == 2]
    messages = {candidate.result.failed.get(test) for candidate in ran}
    return len({candidate.form for candidate in ran}) >= _WITNESSES and len(messages) == 1 and None not in messages


def by_agreement(candidates: Sequence[Candidate]) -> int:
    """Return the index of the best candidate, or of the earliest in a tie.

    Standing decides first. Then, as in CodeT, the score is the tests passed times the square root of how many
    candidates pass just those.
    """
    groups = Counter(candidate.result.passed for candidate in candidates)

    def merit(at: int) -> tuple[int, float]:
        passed = candidates[at].result.passed
        return candidates[at].standing, len(passed) * math.sqrt(groups[passed])

    return max(range(len(candidates)), key=merit)
