"""Deciding whether a compiled candidate passes the tests that cover its method."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace

from pytest_methodgen.errors import TrueBodyFailsError
from pytest_methodgen.judge.baseline import Baseline, ClassKey
from pytest_methodgen.judge.build_judge import time_limit
from pytest_methodgen.judge.coverage import Covering
from pytest_methodgen.judge.fast.attempts import TRUE_BODY, Attempt, Attempts, Candidate, Failure
from pytest_methodgen.judge.fast.selection import Selection, Selector
from pytest_methodgen.judge.time_limits import fails_every_extra_turn, is_missed_limit, is_near_limit
from pytest_methodgen.process.cores import core_count, in_parallel
from pytest_methodgen.records import Judgement, TestEval, Verdict

# A limit is (factor on the true body's time, seconds to spare). The first is tight, because missing it decides nothing.
_FIRST_LIMIT = (3, 1)
_REPEAT_LIMIT = (10, 5)
_CONTROL_LIMIT = (20, 120)
_STUB_SECONDS = 2
_WORTH_NOTING_SECONDS = 3


@dataclass(frozen=True)
class Outcome:
    """An outcome is what some selections showed: a confirmed failure, a pass, or that a short cut was not safe."""

    failure: Failure | None = None
    passed: int = 0
    seconds: float = 0.0
    is_doubtful: bool = False

    def __add__(self, other: "Outcome") -> "Outcome":
        failure, is_doubtful = self.failure or other.failure, self.is_doubtful or other.is_doubtful
        return Outcome(failure, self.passed + other.passed, self.seconds + other.seconds, is_doubtful)

    @property
    def judgement(self) -> Judgement:
        failure = self.failure
        tests = TestEval(
            success=failure is None,
            tests_run=self.passed + bool(failure),
            tests_passed=self.passed,
            tests_failed=int(bool(failure)),
            failed_test_names=(failure.test,) if failure else (),
            error_messages=(f"{failure.test}: {failure.message}",) if failure else (),
            duration_ms=self.seconds * 1000,
        )
        return Judgement(verdict=failure.verdict if failure else Verdict.PASSED, route="fast", test_eval=tests)


class FastTester:
    """The tester runs compiled candidates against their covering tests, and confirms each failure with a control."""

    def __init__(
        self,
        attempts: Attempts,
        baseline: Baseline,
        timeout: float | None,
        borrow_idle: Callable[[], AbstractContextManager["FastTester | None"]] = nullcontext,
    ) -> None:
        self._borrow_idle = borrow_idle
        self._attempts = attempts
        self._selector = Selector(baseline)
        self._timeout = timeout
        self._true_seconds: dict[Selection, float] = {}
        """The true body has taken this long here, which can be far longer than in the survey's warm JVM."""

    def judge(self, candidate: Candidate, covering: Covering, *, short_cuts: bool = True) -> Judgement:
        """Run the classes that allow it in place, and the others in new class loaders.

        Without `short_cuts`, or once one of them proves doubtful, every class runs whole in a new loader.
        """
        keys = self._selector.classes_for(covering)
        if short_cuts:
            in_place = self._selector.in_place(covering) if candidate.switch else []
            rest = keys - {one.key for one in in_place}
            steps: list[Callable[[], Outcome]] = [
                lambda: self._in_place(candidate, in_place) if in_place else Outcome(),
                lambda: self._in_new_loaders(candidate, rest, covering, whole=False),
            ]
            outcome = Outcome()
            # What an initialiser computes stays in a kept loader, so a body must first prove right for that.
            for step in reversed(steps) if covering.initialises else steps:
                outcome += Outcome() if outcome.failure or outcome.is_doubtful else step()
            if outcome.failure or not outcome.is_doubtful:
                return outcome.judgement
        return self._in_new_loaders(candidate, keys, covering, whole=True).judgement

    def _in_place(self, candidate: Candidate, selections: Sequence[Selection]) -> Outcome:
        """Only a plain failure is confirmed in the kept loader. Any other is left to a new one."""
        attempt = self._attempt(candidate, selections, _FIRST_LIMIT)
        outcome = Outcome(None, attempt.passed, sum(attempt.seconds), attempt.is_doubtful)
        if (failure := attempt.failure) is None:
            return outcome
        failed = selections[failure.at]
        if failure.verdict is Verdict.TESTS_FAILED and not (attempt.is_doubtful or is_missed_limit(failure.message)):
            narrow = [self._narrow(failed, failure)]
            control = self._attempt(TRUE_BODY, narrow, _CONTROL_LIMIT)
            if not (control.failure or control.is_doubtful):
                repeat = self._attempt(candidate, narrow, _FIRST_LIMIT)
                if repeat.failure and repeat.failure.test == failure.test and not repeat.is_doubtful:
                    return replace(outcome, failure=repeat.failure)
        confirmed = self._confirm(candidate, replace(failure, at=0), [replace(failed, loader="shared")])
        return replace(outcome, failure=confirmed, is_doubtful=True)

    def _in_new_loaders(self, candidate: Candidate, keys: set[ClassKey], covering: Covering, *, whole: bool) -> Outcome:
        """Run single tests first, since they find most wrong bodies at once."""
        classes = self._selector.in_new_loaders(keys, covering, whole=whole)
        quick = self._try_single_tests(candidate, list(self._selector.quick(covering, classes)))
        if quick.failure:
            return quick
        shares = [classes] if whole else self._selector.shares(classes, core_count())
        rest = self._side_by_side(candidate, shares) if len(shares) > 1 else self._run(candidate, classes)
        return replace(quick, passed=0) + rest

    def _try_single_tests(self, candidate: Candidate, selections: Sequence[Selection]) -> Outcome:
        """Look for a failure among tests whose classes will run anyway.

        A test can take far longer alone, where no earlier one has filled a cache. That ends the search.
        """
        if not selections:
            return Outcome()
        attempt = self._attempt(candidate, selections, _FIRST_LIMIT)
        failure = attempt.failure
        late = [selections[failure.at]] if failure and failure.verdict is Verdict.TIMED_OUT else []
        if late and self._attempt(TRUE_BODY, late, _FIRST_LIMIT).failure:
            return Outcome()
        confirmed = failure and self._confirm(candidate, failure, selections)
        return Outcome(confirmed, attempt.passed, sum(attempt.seconds), attempt.is_doubtful)

    def _side_by_side(self, candidate: Candidate, shares: Sequence[Sequence[Selection]]) -> Outcome:
        """Run the shares on this tester and on as many others as are idle, which start with the slowest."""
        waiting, outcomes = deque(shares), list[Outcome]()

        def work(helpers: Iterator[bool]) -> None:
            for is_helper in helpers:
                with self._borrow_idle() if is_helper else nullcontext(self) as tester:
                    while tester and not any(one.failure or one.is_doubtful for one in outcomes):
                        try:
                            share = waiting.pop() if is_helper else waiting.popleft()
                        except IndexError:
                            break
                        outcomes.append(tester._run(candidate, share))

        in_parallel(work, [at > 0 for at in range(len(shares))])
        return sum(outcomes, Outcome())

    def _run(self, candidate: Candidate, selections: Sequence[Selection]) -> Outcome:
        outcome = Outcome()
        while selections and not (outcome.failure or outcome.is_doubtful):
            attempt = self._attempt(candidate, selections, _FIRST_LIMIT)
            failure = attempt.failure and self._confirm(candidate, attempt.failure, selections)
            outcome += Outcome(failure, attempt.passed, sum(attempt.seconds), attempt.is_doubtful)
            selections = selections[len(attempt.seconds) :]
        return outcome

    def _narrow(self, failed: Selection, failure: Failure) -> Selection:
        narrow = replace(failed, units=(failure.unit,), count=None) if failure.unit else failed
        return replace(narrow, loader="kept" if failed.loader == "kept" else "shared")

    def _confirm(self, candidate: Candidate, failure: Failure, run: Sequence[Selection]) -> Failure | None:
        """Return the failure if it repeats on a selection that the true body passes, or else None.

        Narrow selections are tried first, because they are the quickest.
        """
        failed, whole = run[failure.at], self._selector.whole(run[failure.at].key)
        # A body may fail only after other classes have run it. A missed time limit is far more often load.
        after_others = failed == whole and failure.verdict is not Verdict.TIMED_OUT
        earlier = tuple(replace(one, loader="shared") for one in run[: failure.at + 1])
        ladder = [(self._narrow(failed, failure),), (whole,), *([earlier] if after_others else [])]
        cleared = False
        for rung, selections in enumerate(dict.fromkeys(ladder)):
            control = self._attempt(TRUE_BODY, selections, _CONTROL_LIMIT)
            if control.failure and selections == (whole,):
                self._attempts.restart(selections)  # an earlier candidate may have left something that we cannot see
                control = self._attempt(TRUE_BODY, selections, _CONTROL_LIMIT)
                self._attempts.restarts[failed.key] += not control.failure
            if control.failure:
                continue
            repeat = self._repeat(candidate, selections, control)
            # Another test, or one that has passed in between, may be flaky, and must fail once more.
            if repeat and (rung or repeat.test != failure.test):
                repeat = self._repeat(candidate, selections, control)
            if repeat and is_near_limit(repeat.message, sum(control.seconds)):
                repeat = self._take_extra_turns(candidate, selections, repeat)
            if repeat:
                return repeat
            cleared = cleared or selections == (whole,)
        if not cleared:
            raise TrueBodyFailsError(f"the true body no longer passes {failed.key[1]} on its own")
        return None

    def _take_extra_turns(
        self, candidate: Candidate, selections: Sequence[Selection], failure: Failure
    ) -> Failure | None:
        def turn() -> tuple[bool, bool]:
            control = self._attempt(TRUE_BODY, selections, _CONTROL_LIMIT)
            return not control.failure, not (control.failure or self._repeat(candidate, selections, control))

        return failure if fails_every_extra_turn(turn) else None

    def _repeat(self, candidate: Candidate, selections: Sequence[Selection], control: Attempt) -> Failure | None:
        # Some tests pass only once per JVM, so the candidate gets what the true body had.
        if control.cold and not all(self._selector.isolated[one.key].kept for one in selections):
            self._attempts.restart(selections)
        (factor, spare), timeout = _REPEAT_LIMIT, _STUB_SECONDS if candidate.is_stub else self._timeout
        limits = [time_limit(timeout, seconds, factor * seconds + spare) for seconds in control.seconds]
        return self._attempts.run(candidate, selections, limits).failure

    def _attempt(self, candidate: Candidate, selections: Sequence[Selection], limit: tuple[int, int]) -> Attempt:
        factor, spare = limit
        surveyed = {one: one.seconds + self._selector.isolated[one.key].set_up_seconds for one in selections}
        limits = [factor * max(surveyed[one], self._true_seconds.get(one, 0)) + spare for one in selections]
        attempt = self._attempts.run(candidate, selections, limits)
        if candidate is TRUE_BODY and not attempt.failure:
            took = zip(selections, attempt.seconds, strict=False)
            self._true_seconds |= {one: seconds for one, seconds in took if seconds > _WORTH_NOTING_SECONDS}
        return attempt
