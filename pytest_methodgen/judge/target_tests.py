"""The share of a task's target tests that a wrong answer passes. It is a score, and never decides a verdict."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from pytest_methodgen.judge.submission import Submission
from pytest_methodgen.records import Record

_CASE = re.compile(r"[(\[{]")


class Passing(Record):
    """A test method is among these only if all its cases pass. It is named behind its top-level class."""

    tests: frozenset[str] = frozenset()

    @classmethod
    def of(cls, cases: Iterable[tuple[str, str, bool]]) -> "Passing":
        """Take the class, the name and the success of each case."""
        named = [(f"{owner.partition('$')[0]}.{_CASE.split(name)[0]}", passes) for owner, name, passes in cases]
        return cls(tests=frozenset({name for name, _ in named} - {name for name, passes in named if not passes}))


@dataclass(frozen=True)
class Targets:
    """The target tests pass with the true code, and not with the task as it starts."""

    start: Submission
    written: tuple[str, ...] = ()
    """Where no test compiles at the start, only these are targets, if any of them is a test."""

    def share(self, submission: Submission, passing: Callable[[Submission], Passing]) -> float | None:
        targets = passing(Submission({}, submission.methods)).tests - passing(self.start).tests
        targets = targets.intersection(self.written) or targets
        return len(targets & passing(submission).tests) / len(targets) if targets else None
