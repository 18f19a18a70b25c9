"""Deciding whether a compiled candidate passes the tests that can notice it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from pytest_methodgen.errors import ToolError, TrueBodyFailsError
from pytest_methodgen.judge.baseline import Baseline, ClassKey
from pytest_methodgen.judge.coverage import Covering
from pytest_methodgen.judge.fast.attempts import Attempt, Attempts, Candidate, Failure
from pytest_methodgen.judge.fast.ordering import Arrangement, arrange
from pytest_methodgen.judge.fast.selection import Selection, Selector
from pytest_methodgen.judge.footprint import Footprint
from pytest_methodgen.judge.time_limits import TimeLimit, fails_every_extra_turn, is_missed_limit, is_near_limit
from pytest_methodgen.records import Judgement, Record, TestEval, Verdict

# A limit is (factor on the true body's time, seconds to spare). The first is tight, because missing it decides nothing.
_FIRST_LIMIT = (3, 4)
_STUB_LIMIT = (3, 1)
_CONTROL_LIMIT = (20, 120)
_MOST_REPEATS = 3


class Tested(Record):
    judgement: Judgement
    leaves_state: bool = False
    """The body may have a say in what the tests leave for those that only the build tool can run."""


def judgement_of(failure: Failure | None, passed: int, seconds: float = 0.0) -> Judgement:
    tests = TestEval(
        success=failure is None,
        tests_run=passed + bool(failure),
        tests_passed=passed,
        tests_failed=int(bool(failure)),
        failed_test_names=(failure.test,) if failure else (),
        error_messages=(f"{failure.test}: {failure.message}",) if failure else (),
        duration_ms=seconds * 1000,
    )
    return Judgement(verdict=failure.verdict if failure else Verdict.PASSED, route="fast", test_eval=tests)


class _StartAgain(Exception):
    """A run has shown that other classes, or no short cuts, are needed."""


@dataclass(frozen=True)
class _Batch:
    """These selections run `together`, each meeting what the earlier ones left, or each from a clean state."""

    selections: Sequence[Selection]
    together: bool = False


class FastTester:
    """A tester runs one candidate's tests, and confirms a failure with a control. `run` is called once.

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
        self._footprints = dict(self._selector.footprints)
        self._places = {key: at for at, key in enumerate(self._footprints)}
        self._arrangement: Arrangement | None = None
        self._passed_alone: set[Selection] = set()
        self._passed: dict[ClassKey, int] = {}
        self._seconds = 0.0
        self._overrun = 0.0
        """The candidate has used up this much of the time limit, in repeats that it passed."""

    def run(self) -> Tested:
        while True:
            try:
                failure = self._try_stub() or self._follow_arrangement()
            except _StartAgain:
                continue
            judgement = judgement_of(failure, sum(self._passed.values()), self._seconds)
            return Tested(judgement=judgement, leaves_state=bool(self._arrangement and self._arrangement.leaves_state))

    def _try_stub(self) -> Failure | None:
        """Admission asks only whether some test notices a stub, so the quickest class goes first, on its own."""
        if not self._candidate.is_stub or self._arrangement:
            return None
        selections = map(self._alone, sorted(self._keys))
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
        attempt = self._attempt(self._candidate, batch, _STUB_LIMIT if self._candidate.is_stub else _FIRST_LIMIT)
        self._count(batch, attempt)
        if not (failure := attempt.failure):
            return len(attempt.launches), None
        failed = batch.selections[len(attempt.launches) - 1]
        if self._fails_on_its_own(failed, failure):
            return len(attempt.launches), failure
        context = batch if batch.together else _Batch(self._selector.together([failed.key]))
        return len(attempt.launches), self._confirm(context, failure)

    def _fails_on_its_own(self, failed: Selection, failure: Failure) -> bool:
        """The quickest way to confirm a failure is to run its test alone. That can never clear a body."""
        if failure.unit is None or failed.key not in self._keys or is_missed_limit(failure.message):
            return False
        batch = _Batch([replace(failed, units=(failure.unit,), count=None)])
        control = self._attempt(self._true_body, batch, _FIRST_LIMIT)
        if control.failure or control.is_doubtful:
            return False
        again = self._attempt(self._candidate, batch, _FIRST_LIMIT).failure
        return again is not None and again.test == failure.test

    def _confirm(self, batch: _Batch, failure: Failure) -> Failure | None:
        """Return the failure if it repeats under the full time limit while the true body passes, or else None."""
        if failure.verdict is Verdict.TIMED_OUT and not self._candidate.is_stub:
            batch = replace(batch, selections=[replace(one, jvm="optimising") for one in batch.selections])
        for _ in range(_MOST_REPEATS):
            control = self._control(batch, failure)
            if (again := self._repeat(batch, control)) is None:
                return None
            is_same, failure = (again.test, again.verdict) == (failure.test, failure.verdict), again
            if is_same:  # Another test may be flaky, and must fail once more.
                break
        if is_near_limit(failure.message, control.launches[-1].seconds):
            return failure if fails_every_extra_turn(lambda: self._take_turn(batch, failure)) else None
        return failure

    def _take_turn(self, batch: _Batch, failure: Failure) -> tuple[bool, bool]:
        control = self._attempt(self._true_body, self._up_to(batch, failure), _CONTROL_LIMIT)
        return not control.failure, not (control.failure or self._repeat(batch, control))

    def _control(self, batch: _Batch, failure: Failure) -> Attempt:
        batch = self._up_to(batch, failure)
        control = self._attempt(self._true_body, batch, _CONTROL_LIMIT)
        if control.failure:
            self._attempts.restart(batch.selections)
            control = self._attempt(self._true_body, batch, _CONTROL_LIMIT)
        if own := control.failure:
            raise TrueBodyFailsError(f"the true body no longer passes {own.test}: {own.message}")
        return control

    def _up_to(self, batch: _Batch, failure: Failure) -> _Batch:
        selections = [one for one in batch.selections if self._places[one.key] <= self._places[failure.key]]
        return replace(batch, selections=selections)

    def _repeat(self, batch: _Batch, control: Attempt) -> Failure | None:
        # Some tests pass only once per JVM, so the candidate gets what the true body had.
        if any(launched.cold for launched in control.launches):
            self._attempts.restart(batch.selections)
        true = [launched.seconds for launched in control.launches]
        true += map(self._expected, batch.selections[len(true) :])
        spare = self._limit.seconds(sum(true)) - sum(true)
        attempt = self._measured(batch, true, max(spare - self._overrun, min(spare, _FIRST_LIMIT[1])))
        if not attempt.failure:
            self._overrun += max(0.0, sum(launched.seconds for launched in attempt.launches) - sum(true))
            self._count(batch, attempt)
        return attempt.failure

    def _attempt(self, body: Candidate, batch: _Batch, limit: tuple[int, int]) -> Attempt:
        seconds = [limit[0] * self._expected(one) for one in batch.selections]
        if body is self._candidate:
            return self._measured(batch, seconds, limit[1])
        return self._attempts.run(body, batch.selections, seconds, limit[1], together=batch.together)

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
