"""Trying compiled classes against the tests that cover a method."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from pytest_methodgen.errors import ToolError, TrueBodyFailsError
from pytest_methodgen.judge.baseline import Baseline, ClassKey, Isolated
from pytest_methodgen.judge.build_judge import time_limit
from pytest_methodgen.judge.build_runner import Edits
from pytest_methodgen.judge.coverage import Covering, Unit
from pytest_methodgen.judge.fast.matching import label_of
from pytest_methodgen.judge.fast.runner import Launched, Runner
from pytest_methodgen.judge.junit_xml import LONGEST_MESSAGE, stable_name
from pytest_methodgen.judge.sandbox import Sandbox
from pytest_methodgen.judge.time_limits import fails_every_extra_turn, is_near_limit
from pytest_methodgen.records import Judgement, TestEval, Verdict

_TRUE_BODY: Edits = {}

_QUICK_SHARE = 0.25
"""This share of the covering classes' time may go into single tests, which those classes will run again."""
_FIRST_BATCH = 4
_HEAVY_SET_UP_SECONDS = 3
"""A set-up this long is real work, such as starting a Spring context.

A shorter one may be only the start of the JVM in which the class was timed.
"""

# A limit is (factor on the true body's time, seconds to spare). The first is tight, because missing it decides nothing.
_FIRST_LIMIT = (3, 1)
_REPEAT_LIMIT = (10, 5)
_CONTROL_LIMIT = (20, 120)


@dataclass(frozen=True)
class Selection:
    """A selection is what one launch runs: a whole class, or some of its units."""

    key: ClassKey
    units: tuple[str, ...]
    count: int | None
    seconds: float


@dataclass(frozen=True)
class Failure:
    verdict: Verdict
    test: str
    message: str
    at: int
    """This is the index of the failing selection in its run."""
    unit: str | None = None


@dataclass(frozen=True)
class Attempt:
    failure: Failure | None
    passed: int
    seconds: tuple[float, ...]
    """This holds the time of each selection that ran."""
    cold: bool
    """This is true if a JVM was started for the attempt."""


class FastTester:
    """The tester runs compiled candidates against their covering tests, and confirms each failure with a control.

    Its JVM starts on first use. `close` ends that JVM, and a later call starts another.
    """

    def __init__(self, sandbox: Sandbox, baseline: Baseline, timeout: float | None) -> None:
        self._sandbox = sandbox
        self._runner = Runner(sandbox, baseline.launches)
        self._launches = baseline.launches
        self._timeout = timeout
        self._restarts: Counter[ClassKey] = Counter()
        """This counts, for each class, how often the true body passed only in a new JVM."""
        self._isolated: dict[ClassKey, Isolated] = {g.key: g.isolated for g in baseline.classes if g.isolated}

    def judge(self, candidate: Edits, covering: Covering) -> Judgement:
        """Run single tests first, since they find most wrong bodies at once, and then whole classes.

        To pass, a body must pass the whole of every class that may run the method.
        """
        keys = self.classes_for(covering)
        classes = [whole for suite in sorted({key[0] for key in keys}) for whole in self._in_order(suite, keys)]
        quick = list(self._quick(covering.units, _QUICK_SHARE * sum(whole.seconds for whole in classes)))
        passed, seconds = 0, 0.0
        for selections in (quick, classes):
            passed = 0
            while selections:
                attempt = self._attempt(candidate, selections, self._limits(selections, _FIRST_LIMIT))
                passed, seconds = passed + attempt.passed, seconds + sum(attempt.seconds)
                if attempt.failure is None:
                    break
                if failure := self._confirm(candidate, attempt.failure, selections):
                    return _judgement(failure, passed, seconds)
                selections = selections[attempt.failure.at + 1 :]
        return _judgement(None, sum(self._isolated[key].count for key in keys), seconds)

    def classes_for(self, covering: Covering) -> set[ClassKey]:
        noticing = {*covering.classes, *covering.readers}
        return {key for key, kind in self._isolated.items() if kind.opaque or key in noticing}

    def _in_order(self, suite: str, keys: set[ClassKey]) -> list[Selection]:
        """Return the suite's classes among `keys`, the quickest first unless the build promises an order."""
        classes, order = [self._whole(key) for key in sorted(keys) if key[0] == suite], self._launches[suite].order
        if order in ("alphabetical", "reversealphabetical"):
            return classes if order == "alphabetical" else classes[::-1]
        return sorted(classes, key=lambda one: one.seconds + self._set_up_cost(one.key))

    def _whole(self, key: ClassKey) -> Selection:
        return Selection(key, (), self._isolated[key].count, self._isolated[key].seconds)

    def _set_up_cost(self, key: ClassKey) -> float:
        """Return the seconds that any launch of the class costs, however few tests it runs."""
        seconds = self._isolated[key].set_up_seconds
        return seconds if seconds >= _HEAVY_SET_UP_SECONDS else 0.0

    def _quick(self, units: Sequence[tuple[ClassKey, Unit]], budget: float) -> Iterator[Selection]:
        """Yield ever larger batches of the fastest units within the budget, so that the slow ones seldom run."""
        affordable = []
        for key, unit in units:
            budget -= unit.seconds
            if key in self._isolated and budget >= self._set_up_cost(key):
                affordable.append((key, unit))
        start, size = 0, _FIRST_BATCH
        while batch := affordable[start : start + size]:
            for key, pairs in groupby(sorted(batch, key=lambda pair: pair[0]), key=lambda pair: pair[0]):
                own = [unit for _, unit in pairs]
                yield Selection(key, tuple(u.id for u in own), sum(u.count for u in own), sum(u.seconds for u in own))
            start, size = start + size, size * 4

    def _confirm(self, candidate: Edits, failure: Failure, run: Sequence[Selection]) -> Failure | None:
        """Return the failure if it repeats on a selection that the true body passes, or else None.

        Narrow selections are tried first, because they are the quickest.
        """
        failed, whole = run[failure.at], self._whole(run[failure.at].key)
        narrow = Selection(failed.key, (failure.unit,), None, failed.seconds) if failure.unit else failed
        # A body may fail only after other classes have run it. A missed time limit is far more often load.
        after_others = failed == whole and failure.verdict is not Verdict.TIMED_OUT
        ladder = [(narrow,), (whole,), *([tuple(run[: failure.at + 1])] if after_others else [])]
        cleared = False
        for rung, selections in enumerate(dict.fromkeys(ladder)):
            control = self._attempt(_TRUE_BODY, selections, self._limits(selections, _CONTROL_LIMIT))
            if control.failure and selections == (whole,):
                self._runner.close()  # an earlier candidate may have left something that we cannot see
                control = self._attempt(_TRUE_BODY, selections, self._limits(selections, _CONTROL_LIMIT))
                self._restarts[failed.key] += not control.failure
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

    def _take_extra_turns(self, candidate: Edits, selections: Sequence[Selection], failure: Failure) -> Failure | None:
        def turn() -> tuple[bool, bool]:
            control = self._attempt(_TRUE_BODY, selections, self._limits(selections, _CONTROL_LIMIT))
            return not control.failure, not (control.failure or self._repeat(candidate, selections, control))

        return failure if fails_every_extra_turn(turn) else None

    def _repeat(self, candidate: Edits, selections: Sequence[Selection], control: Attempt) -> Failure | None:
        if control.cold:  # some tests pass only once per JVM, so the candidate gets what the true body had
            self._runner.close()
        factor, spare = _REPEAT_LIMIT
        limits = [time_limit(self._timeout, seconds, factor * seconds + spare) for seconds in control.seconds]
        return self._attempt(candidate, selections, limits).failure

    def _limits(self, selections: Sequence[Selection], limit: tuple[int, int]) -> list[float]:
        return [limit[0] * (one.seconds + self._isolated[one.key].set_up_seconds) + limit[1] for one in selections]

    def _attempt(self, edits: Edits, selections: Sequence[Selection], limits: Sequence[float]) -> Attempt:
        """Run the selections in a new class loader, up to the first failure."""
        workspace = self._sandbox.workspace
        failure, launches = None, []
        try:
            # On disk, so that a test that reads the project's files or starts a JVM of its own meets the candidate too.
            for path, data in edits.items():
                workspace.write(Path(workspace.relocate(path)), data)
            for at, (selection, limit) in enumerate(zip(selections, limits, strict=True)):
                launches.append(self._launch(selection, limit))
                if failure := self._failure(selection, at, launches[-1]):
                    if edits and self._passes_when_repeated(selection, failure, limit):
                        raise ToolError(f"{failure.test} passes when it is repeated, which the build allows for")
                    break
        finally:
            self._runner.release()
            workspace.restore()
        passed = sum(launched.reply["passed"] for launched in launches)
        return Attempt(failure, passed, tuple(one.seconds for one in launches), any(one.cold for one in launches))

    def _passes_when_repeated(self, selection: Selection, failure: Failure, limit: float) -> bool:
        suite = selection.key[0]
        for _ in range(self._launches[suite].reruns if failure.unit else 0):
            again = self._runner.run(suite, units=[failure.unit or ""], expected=0, limit=limit)
            if not again.breakdown and not again.reply["failure"]:
                return True
        return False

    def _launch(self, selection: Selection, limit: float) -> Launched:
        suite, kind = selection.key[0], self._isolated[selection.key]
        if kind.needs_new_jvm or self._restarts[selection.key] > 1:
            self._runner.close()
        elif self._launches[suite].forks_per_class:
            self._runner.release()
        classes = () if selection.units else kind.members
        return self._runner.run(
            suite,
            classes=classes,
            units=selection.units,
            ignore=kind.ignore,
            may_abort=kind.may_abort,
            expected=selection.seconds,
            limit=min(limit, self._launches[suite].time_limit or limit),
        )

    def _failure(self, selection: Selection, at: int, launched: Launched) -> Failure | None:
        name = selection.key[1]
        if launched.breakdown:
            return Failure(launched.breakdown, name, launched.message, at)
        if test := launched.reply["failure"]:
            message = ("aborted: " if test["status"] == "ABORTED" else "") + test["message"]
            message = stable_name(self._sandbox.workspace.neutral(message))[:LONGEST_MESSAGE]
            return Failure(Verdict.TESTS_FAILED, label_of(test), message, at, test["unit"])
        if launched.reply["passed"] < (1 if selection.count is None else selection.count):
            return Failure(Verdict.TESTS_FAILED, name, "some of its tests were skipped or did not run", at)
        return None

    def close(self) -> None:
        self._runner.close()


def _judgement(failure: Failure | None, passed: int, seconds: float) -> Judgement:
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
