"""Deciding whether a compiled candidate passes the tests that can notice it."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Self

from pytest_methodgen.errors import ToolError
from pytest_methodgen.judge.baseline import Baseline, ClassKey
from pytest_methodgen.judge.coverage import Covering
from pytest_methodgen.judge.fast.attempts import Attempt, Attempts, Candidate, Failure
from pytest_methodgen.judge.fast.ordering import Arrangement, arrange
from pytest_methodgen.judge.fast.selection import Selection, Selector
from pytest_methodgen.judge.footprint import Footprint
from pytest_methodgen.judge.policy import (
    CONTROL_LIMIT,
    FIRST_LIMIT,
    FIRST_LIMIT_OF_A_STUB,
    Run,
    TimeLimit,
    decide,
    is_missed_limit,
)
from pytest_methodgen.records import Judgement, Record, Verdict


class Tested(Record):
    judgement: Judgement
    leaves_state: bool = False
    """The body may have a say in what the tests leave for those that only the build tool can run."""


@dataclass(frozen=True)
class WarmRun(Run):
    attempt: Attempt = field(default_factory=lambda: Attempt([]))

    @classmethod
    def of(cls, attempt: Attempt) -> Self:
        failure = attempt.failure
        failed = {failure.test: failure.message} if failure else {}
        return cls(failure.verdict if failure else Verdict.PASSED, failed=failed, attempt=attempt)


class _StartAgain(Exception):
    """A run has shown that other classes, or no short cuts, are needed."""


@dataclass(frozen=True)
class _Batch:
    """These selections run `together`, each meeting what the earlier ones left, or each from a clean state."""

    selections: Sequence[Selection]
    together: bool = False
    is_partial: bool = False
    """It has one test, which can only confirm a failure."""


@dataclass(frozen=True)
class _WarmRunner:
    """This is the policy's runner for a batch, in which the candidate has `failed` one selection."""

    tester: "FastTester"
    batch: _Batch
    failed: Selection | None = None

    def control(self, failure: WarmRun) -> WarmRun:
        assert failure.attempt.failure
        return self.tester.control(self.batch, failure.attempt.failure)

    def repeat(self, control: WarmRun, limit: TimeLimit) -> WarmRun:
        return WarmRun.of(self.tester.repeat(self.batch, control.attempt, limit))

    def narrowed(self, failure: WarmRun) -> "_WarmRunner | None":
        test = failure.attempt.failure
        if not (test and test.unit and self.failed) or is_missed_limit(test.message):
            return None
        return _WarmRunner(self.tester, _Batch([replace(self.failed, units=(test.unit,), count=None)], is_partial=True))


class FastTester:
    """A tester runs one candidate's tests, and has the policy confirm a failure. `run` is called once.

    The classes are arranged by the survey's footprints. Each run of the candidate adds to those, and if that changes
    the arrangement, the tester starts again. A failure counts only when every earlier class has shown its footprint.
    """

    def __init__(
        self,
        attempts: Attempts,
        baseline: Baseline,
        candidate: Candidate,
        covering: Covering,
        limit: TimeLimit,
        *,
        short_cuts: bool = True,
    ) -> None:
        self._attempts = attempts
        self._baseline = baseline
        self._candidate = candidate
        self._true_body = Candidate({}, candidate.guard)
        self._covering = covering
        self._limit = limit
        self._short_cuts = short_cuts
        self._selector = Selector(baseline)
        self._keys = self._selector.classes_for(covering)
        self._footprints = baseline.footprints
        self._places = {key: at for at, key in enumerate(self._footprints)}
        self._arrangement: Arrangement | None = None
        self._passed_alone: set[Selection] = set()
        self._passed: dict[ClassKey, int] = {}
        self._seconds = 0.0
        self._tampers = False
        self._overrun = 0.0
        """The candidate has used up this much of the time limit, in repeats that it passed."""

    def run(self) -> Tested:
        while True:
            try:
                failure = self._try_stub() or self._follow_arrangement()
            except _StartAgain:
                continue
            last = replace(WarmRun.of(Attempt([], failure)), passed=sum(self._passed.values()), seconds=self._seconds)
            judgement = last.judgement("fast").model_copy(update={"tampers": self._tampers})
            return Tested(judgement=judgement, leaves_state=bool(self._arrangement and self._arrangement.leaves_state))

    def is_noticed_by(self, names: Collection[str]) -> bool:
        """Tell whether a test of these classes fails, or with no names of any. Each that can runs on its own."""
        keys = [key for key in self._keys if key[1] in names or not names]
        while True:
            with suppress(_StartAgain):
                failure = self._first_failure_among(keys)
                if not failure and any(self._selector.isolated[key].needs_earlier for key in keys):
                    failure = self._follow_arrangement()
                return failure is not None and failure.verdict is Verdict.TESTS_FAILED

    def _try_stub(self) -> Failure | None:
        """Admission asks only whether some test notices a stub, so the quickest class goes first, on its own."""
        return self._first_failure_among(self._keys) if self._candidate.is_stub and not self._arrangement else None

    def _first_failure_among(self, keys: Iterable[ClassKey]) -> Failure | None:
        selections = (self._alone(key) for key in sorted(keys) if not self._selector.isolated[key].needs_earlier)
        return self._run_alone(sorted(selections, key=lambda one: (one.jvm != "warm", one.seconds)))

    def _follow_arrangement(self) -> Failure | None:
        self._arrangement = plan = self._arrange()
        failure = self._run_alone([self._alone(key) for key in plan.alone if key in self._selector.isolated])
        earlier = [key for key in plan.together if not failure or self._places[key] < self._places[failure.key]]
        if keys := [key for key in earlier if key in self._selector.isolated]:
            batch = _Batch(self._selector.together(keys, needs_new_jvm=plan.needs_new_jvm), together=True)
            failure = self._run(batch)[1] or failure
        for key in earlier:
            if failure and key not in self._selector.isolated and self._places[key] < self._places[failure.key]:
                raise ToolError(f"{failure.test} may depend on {key[1]}, which only the build tool can run")
        return failure

    def _arrange(self) -> Arrangement:
        return arrange(self._footprints, self._baseline.launches, self._keys)

    def _alone(self, key: ClassKey) -> Selection:
        if self._short_cuts:
            return self._selector.alone(key, self._covering, can_switch=self._candidate.switch is not None)
        return self._selector.together([key])[0]

    def _run_alone(self, selections: Sequence[Selection]) -> Failure | None:
        while selections := [one for one in selections if one not in self._passed_alone]:
            count, failure = self._run(_Batch(selections))
            if failure:
                return failure
            self._passed_alone.update(selections[:count])
        return None

    def _run(self, batch: _Batch) -> tuple[int, Failure | None]:
        """Return how many of the selections ran, and the confirmed failure if there is one."""
        factor, spare = FIRST_LIMIT_OF_A_STUB if self._candidate.is_stub else FIRST_LIMIT
        attempt = self._measured(batch, [factor * self._expected(one) for one in batch.selections], spare)
        self._count(batch, attempt)
        if not (failure := attempt.failure):
            return len(attempt.launches), None
        failed = batch.selections[len(attempt.launches) - 1]
        context = batch if batch.together else _Batch(self._selector.together([failed.key]))
        if failure.verdict is Verdict.TIMED_OUT and not self._candidate.is_stub:
            context = replace(context, selections=[replace(one, jvm="optimising") for one in context.selections])
        runner = _WarmRunner(self, context, failed if failed.key in self._keys else None)
        return len(attempt.launches), decide(WarmRun.of(attempt), runner, self._limit).attempt.failure

    def control(self, batch: _Batch, failure: Failure) -> WarmRun:
        selections = [one for one in batch.selections if self._places[one.key] <= self._places[failure.key]]
        factor, spare = FIRST_LIMIT if batch.is_partial else CONTROL_LIMIT
        seconds = [factor * self._expected(one) for one in selections]
        attempt = self._attempts.run(self._true_body, selections, seconds, spare, together=batch.together)
        if attempt.is_doubtful:
            return WarmRun(Verdict.NOT_MEASURED)
        if not attempt.failure:
            return replace(WarmRun.of(attempt), times={failure.test: attempt.launches[-1].seconds})
        if not batch.is_partial:
            self._attempts.restart(selections)
        return WarmRun.of(attempt)

    def repeat(self, batch: _Batch, control: Attempt, limit: TimeLimit) -> Attempt:
        # Some tests pass only once per JVM, so the candidate gets what the true code had.
        if any(launched.cold for launched in control.launches):
            self._attempts.restart(batch.selections)
        true = [launched.seconds for launched in control.launches]
        true += map(self._expected, batch.selections[len(true) :])
        spare = limit.seconds(sum(true)) - sum(true)
        attempt = self._measured(batch, true, max(spare - self._overrun, min(spare, FIRST_LIMIT[1])))
        if not (attempt.failure or batch.is_partial):
            self._overrun += max(0.0, sum(launched.seconds for launched in attempt.launches) - sum(true))
            self._count(batch, attempt)
        return attempt

    def _expected(self, selection: Selection) -> float:
        surveyed = selection.seconds + self._selector.isolated[selection.key].set_up_seconds
        return max(surveyed, self._attempts.true_seconds.get(selection.key, 0))

    def _measured(self, batch: _Batch, seconds: Sequence[float], spare: float) -> Attempt:
        """Run the candidate, and start again if its footprints, or a doubt, call for that."""
        attempt = self._attempts.run(self._candidate, batch.selections, seconds, spare, together=batch.together)
        has_grown = False
        for selection, launched in zip(batch.selections, attempt.launches, strict=False):
            known = self._footprints[selection.key]
            if not known.covers(launched.footprint):
                self._check_new(selection, Footprint(accessed=launched.footprint.accessed - known.accessed))
                self._footprints[selection.key], has_grown = known | launched.footprint, True
        if attempt.is_doubtful:
            raise self._without_short_cuts()
        if has_grown and self._arrangement not in (None, self._arrange()):
            raise _StartAgain
        return attempt

    def _check_new(self, selection: Selection, new: Footprint) -> None:
        """The survey has shown our JVM to be as good as the build's only for what the true body does."""
        is_modular = self._baseline.launches[selection.key[0]].is_modular
        if telling := new.of_kind("runner:") | (new.of_kind("modules:") if is_modular else set()):
            raise ToolError(f"a body can tell our JVM from the build's by {min(telling)}")
        if selection.loader == "kept" and new.of_kind("stack:"):
            raise self._without_short_cuts()

    def _without_short_cuts(self) -> _StartAgain:
        self._short_cuts = False
        return _StartAgain()

    def _count(self, batch: _Batch, attempt: Attempt) -> None:
        for selection, launched in zip(batch.selections, attempt.launches, strict=False):
            self._passed[selection.key] = launched.reply["passed"]
            self._seconds += launched.seconds
            self._tampers |= launched.reply["refused"]
