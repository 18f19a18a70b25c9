"""Running selections of tests against a candidate or the true body, in the JVMs of one sandbox."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pytest_methodgen.errors import ToolError
from pytest_methodgen.judge.baseline import Baseline, ClassKey
from pytest_methodgen.judge.build_command import Edits
from pytest_methodgen.judge.fast.matching import label_of
from pytest_methodgen.judge.fast.ordering import initialised_under_a_change
from pytest_methodgen.judge.fast.runner import LONG_SECONDS, Launched, Runner, Switch
from pytest_methodgen.judge.fast.selection import Selection
from pytest_methodgen.judge.guard import Guard
from pytest_methodgen.judge.junit_xml import LONGEST_MESSAGE, stable_name
from pytest_methodgen.judge.sandbox import Sandbox
from pytest_methodgen.records import Verdict

_Role = Literal["plain", "contexts", "temporary"]
"""A suite has one JVM for most tests and one for its kept Spring contexts. A temporary one serves a single attempt."""
_MOST_JVMS = 4
"""This many stay alive between attempts."""
_WORTH_NOTING_SECONDS = 3


@dataclass(frozen=True)
class Candidate:
    """A candidate is a compiled body. Without edits it is the true body."""

    edits: Edits
    guard: Guard
    switch: Switch | None = None
    """This is None if the body cannot be switched in place."""
    is_stub: bool = False
    """A stub does less than the true body, so tests that take much longer with it will never end."""


@dataclass(frozen=True)
class Failure:
    verdict: Verdict
    key: ClassKey
    test: str
    message: str
    unit: str | None = None


@dataclass(frozen=True)
class Attempt:
    launches: Sequence[Launched]
    """There is one for each selection that ran."""
    failure: Failure | None = None
    is_doubtful: bool = False
    """This is true if a short cut was taken, and the tests then left something that they did not in the survey."""


class Attempts:
    """This class runs attempts in one sandbox. It starts JVMs as they are needed, and keeps them until `close`.

    Each attempt starts from a clean state: a loader or a JVM is dropped as soon as tests may have left anything in it.
    """

    def __init__(self, sandbox: Sandbox, baseline: Baseline) -> None:
        self._sandbox = sandbox
        self._baseline = baseline
        self._isolated = {green.key: green.isolated for green in baseline.classes if green.isolated}
        self._initialised = {name for kind in self._isolated.values() if kind.kept for name in kind.initialised}
        """The survey has shown what the initialisers of these classes run. Any other may keep a candidate's result."""
        # A kept loader would not show that the next candidate runs one of these.
        self._initialised -= initialised_under_a_change(baseline.footprints, baseline.launches)
        self._runners: dict[tuple[str, _Role], Runner] = {}
        """These are kept in LRU order."""
        self.true_seconds: dict[ClassKey, float] = {}
        """The true body has taken this long here, which can be far longer than in the survey's warm JVM."""

    def run(
        self,
        candidate: Candidate,
        selections: Sequence[Selection],
        seconds: Sequence[float],
        spare: float,
        *,
        together: bool = False,
    ) -> Attempt:
        """Run the selections up to the first failure, or unless they run `together`, the first that leaves state.

        Each has its `seconds`, and what the earlier ones have left of theirs and of the `spare` time.
        """
        workspace = self._sandbox.workspace
        failure, launches, is_doubtful = None, list[Launched](), False
        try:
            kept = (one for one in selections if one.loader == "kept")
            for runner, suite in {self._runner(one): one.key[0] for one in kept}.items():
                if not runner.switch(suite, candidate.switch):
                    return Attempt([], is_doubtful=True)
            # On disk, so that a test that reads the project's files or starts a JVM of its own meets the candidate too.
            for path, data in candidate.edits.items():
                workspace.write(Path(workspace.relocate(path)), data)
            for selection, own in zip(selections, seconds, strict=True):
                spare += own
                launches.append(launched := self._launch(candidate, selection, spare, together=together))
                spare -= launched.seconds
                is_doubtful = self._left_more(selection, launched)
                failure = self._failure(selection, launched)
                if failure and candidate.edits and self._passes_when_repeated(selection, failure, spare + own):
                    raise ToolError(f"{failure.test} passes when it is repeated, which the build allows for")
                if not (failure or candidate.edits or selection.units) and launched.seconds > _WORTH_NOTING_SECONDS:
                    self.true_seconds[selection.key] = launched.seconds
                if failure or is_doubtful or not (together or launched.footprint.leaves_nothing):
                    break
        finally:
            for (_, role), runner in self._runners.items():
                runner.close() if role == "temporary" else runner.release(keep=not is_doubtful)
            for runner in [one for one in self._runners.values() if one.is_running][:-_MOST_JVMS]:
                runner.close()
            workspace.restore()
        return Attempt(launches, failure, is_doubtful)

    def cases(
        self, candidate: Candidate, keys: Sequence[ClassKey], together: Sequence[ClassKey], seconds: float
    ) -> Iterator[tuple[str, str, bool]]:
        """Run these classes past their failures, and yield each case's class, method and success.

        Those that run `together` go first. Once a class hangs or ends the JVM, the rest do not run.
        """
        workspace = self._sandbox.workspace
        try:
            for path, data in candidate.edits.items():
                workspace.write(Path(workspace.relocate(path)), data)
            with closing(Runner(self._sandbox, self._baseline.launches, can_watch=True)) as runner:
                for key in dict.fromkeys([*together, *keys]):
                    kind = self._isolated[key]
                    launched = runner.run(
                        key[0], classes=kind.members, expected=0, limit=seconds, survey=True, guard=candidate.guard
                    )
                    if launched.breakdown:
                        return
                    if key not in together[:-1] or self._baseline.launches[key[0]].forks_per_class:
                        runner.close() if kind.needs_new_jvm else runner.release()
                    own = (test for test in launched.reply["tests"] if test["id"] not in kind.ignore)
                    yield from ((test["owner"], test["method"], test["status"] == "SUCCESSFUL") for test in own)
        finally:
            workspace.restore()

    def _left_more(self, selection: Selection, launched: Launched) -> bool:
        """Tell whether tests that were passed over, or the next candidate, could meet something that this run left."""
        kind, reply = self._isolated[selection.key], launched.reply
        if selection.loader == "shared" or launched.breakdown:
            return False
        known = {unit.id for unit in kind.units if unit.leaves_state}
        touched_files = launched.touched_files and kind.is_divisible
        if selection.units and (touched_files or not known.issuperset(reply["changers"])):
            return True
        is_new = not self._initialised.issuperset(reply["initialised"])
        return selection.loader == "kept" and (is_new or bool(reply["written"]) or reply["reaches_initialisers"])

    def _passes_when_repeated(self, selection: Selection, failure: Failure, limit: float) -> bool:
        suite, expected = selection.key[0], LONG_SECONDS * (selection.jvm == "optimising")
        for _ in range(self._baseline.launches[suite].reruns if failure.unit else 0):
            units, runner = [failure.unit or ""], self._runner(selection)
            again = runner.run(suite, units=units, expected=expected, limit=limit, loader=selection.loader)
            if not again.breakdown and not again.reply["failure"]:
                return True
        return False

    def _runner(self, selection: Selection) -> Runner:
        has_contexts = self._isolated[selection.key].has_contexts
        role: _Role = "temporary" if selection.jvm != "warm" else "contexts" if has_contexts else "plain"
        key, new = (selection.key[0], role), Runner(self._sandbox, self._baseline.launches, can_watch=True)
        self._runners[key] = self._runners.pop(key, new)
        return self._runners[key]

    def _launch(self, candidate: Candidate, selection: Selection, limit: float, *, together: bool) -> Launched:
        suite, kind, runner = selection.key[0], self._isolated[selection.key], self._runner(selection)
        launch = self._baseline.launches[suite]
        if selection.jvm != "warm" and (launch.forks_per_class or (kind.needs_new_jvm and not together)):
            runner.close()
        elif launch.forks_per_class:
            runner.release()
        return runner.run(
            suite,
            classes=() if selection.units else kind.members,
            units=selection.units,
            ignore=kind.ignore,
            may_abort=kind.may_abort,
            expected=LONG_SECONDS * (selection.jvm == "optimising"),
            limit=min(limit, launch.time_limit or limit),
            loader=selection.loader,
            guard=candidate.guard,
        )

    def _failure(self, selection: Selection, launched: Launched) -> Failure | None:
        key = selection.key
        if launched.breakdown:
            return Failure(launched.breakdown, key, key[1], launched.message)
        if test := launched.reply["failure"]:
            message = ("aborted: " if test["status"] == "ABORTED" else "") + test["message"]
            message = stable_name(self._sandbox.workspace.neutral(message))[:LONGEST_MESSAGE]
            return Failure(Verdict.TESTS_FAILED, key, label_of(test), message, test["unit"])
        if launched.reply["passed"] < (1 if selection.count is None else selection.count):
            return Failure(Verdict.TESTS_FAILED, key, key[1], "some of its tests were skipped or did not run")
        return None

    def restart(self, selections: Sequence[Selection]) -> None:
        """End the JVMs that run these selections, so that their next launch gets new ones."""
        for selection in selections:
            self._runner(selection).close()

    def close(self) -> None:
        for runner in self._runners.values():
            runner.close()
