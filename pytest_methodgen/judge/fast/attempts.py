"""Running selections of tests against a candidate or the true body, in the warm JVMs of one sandbox."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pytest_methodgen.errors import ToolError
from pytest_methodgen.judge.baseline import Baseline, ClassKey
from pytest_methodgen.judge.build_runner import Edits
from pytest_methodgen.judge.fast.matching import label_of
from pytest_methodgen.judge.fast.runner import LONG_SECONDS, Launched, Runner, Switch
from pytest_methodgen.judge.fast.selection import Selection
from pytest_methodgen.judge.junit_xml import LONGEST_MESSAGE, stable_name
from pytest_methodgen.judge.sandbox import Sandbox
from pytest_methodgen.records import Verdict

_Role = Literal["plain", "contexts", "passing"]
"""A suite has one JVM for most tests and one for its kept Spring contexts. A passing one serves a single class."""
_MOST_JVMS = 4
"""This many stay alive between attempts."""


@dataclass(frozen=True)
class Candidate:
    """A candidate is a compiled body. Without edits it is the true body."""

    edits: Edits
    switch: Switch | None = None
    """This is None if the body cannot be switched in place."""
    is_stub: bool = False
    """A stub does less than the true body, so tests that take much longer with it will never end."""


TRUE_BODY = Candidate({})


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
    is_doubtful: bool = False
    """This is true if a short cut was taken, and the tests then left something that they did not in the survey."""


class Attempts:
    """This class runs attempts in one sandbox. It starts JVMs as they are needed, and keeps them until `close`."""

    def __init__(self, sandbox: Sandbox, baseline: Baseline) -> None:
        self._sandbox = sandbox
        self._baseline = baseline
        self._isolated = {green.key: green.isolated for green in baseline.classes if green.isolated}
        self._initialised = {name for kind in self._isolated.values() if kind.kept for name in kind.initialised}
        """The survey has shown what the initialisers of these classes run. Any other may keep a candidate's result."""
        self._runners: dict[tuple[str, _Role], Runner] = {}
        """The one that was used last comes last."""
        self.restarts: Counter[ClassKey] = Counter()
        """This counts, for each class, how often the true body passed only in a new JVM."""

    def run(self, candidate: Candidate, selections: Sequence[Selection], limits: Sequence[float]) -> Attempt:
        """Run the selections up to the first failure. Either all of them are for kept loaders, or none is."""
        workspace = self._sandbox.workspace
        failure, launches, is_doubtful = None, list[Launched](), False
        try:
            kept = (one for one in selections if one.loader == "kept")
            for runner, suite in {self._runner(one): one.key[0] for one in kept}.items():
                if not runner.switch(suite, candidate.switch):
                    return Attempt(None, 0, (), cold=False, is_doubtful=True)
            # On disk, so that a test that reads the project's files or starts a JVM of its own meets the candidate too.
            for path, data in candidate.edits.items():
                workspace.write(Path(workspace.relocate(path)), data)
            workspace.take_change()
            for at, (selection, limit) in enumerate(zip(selections, limits, strict=True)):
                launches.append(self._launch(selection, limit))
                is_doubtful |= self._left_more(selection, launches[-1], wrote_files=workspace.take_change())
                failure = self._failure(selection, at, launches[-1])
                if failure and candidate.edits and self._passes_when_repeated(selection, failure, limit):
                    raise ToolError(f"{failure.test} passes when it is repeated, which the build allows for")
                if failure or is_doubtful:
                    break
        finally:
            for (_, role), runner in self._runners.items():
                runner.close() if role == "passing" else runner.release(keep=not is_doubtful)
            for runner in [one for one in self._runners.values() if one.is_running][:-_MOST_JVMS]:
                runner.close()
            workspace.restore()
        passed = sum(launched.reply["passed"] for launched in launches)
        seconds = tuple(one.seconds for one in launches)
        return Attempt(failure, passed, seconds, any(one.cold for one in launches), is_doubtful)

    def _left_more(self, selection: Selection, launched: Launched, *, wrote_files: bool) -> bool:
        """Tell whether tests that were passed over, or the next candidate, could meet something that this run left."""
        kind, reply = self._isolated[selection.key], launched.reply
        if selection.loader == "shared":
            return False
        if selection.loader == "kept":
            is_new = not self._initialised.issuperset(reply["initialised"])
            return reply["left_state"] or is_new or (wrote_files and kind.is_divisible)
        return wrote_files or not {unit.id for unit in kind.units if unit.leaves_state}.issuperset(reply["changers"])

    def _passes_when_repeated(self, selection: Selection, failure: Failure, limit: float) -> bool:
        suite = selection.key[0]
        for _ in range(self._baseline.launches[suite].reruns if failure.unit else 0):
            units, runner = [failure.unit or ""], self._runner(selection)
            again = runner.run(suite, units=units, expected=0, limit=limit, loader=selection.loader)
            if not again.breakdown and not again.reply["failure"]:
                return True
        return False

    def _role(self, selection: Selection) -> _Role:
        kind = self._isolated[selection.key]
        if selection.loader == "kept":
            return "contexts" if kind.has_contexts else "plain"
        is_apart = kind.needs_new_jvm or kind.has_contexts or self.restarts[selection.key] > 1
        return "passing" if is_apart or selection.seconds >= LONG_SECONDS else "plain"

    def _runner(self, selection: Selection) -> Runner:
        key = (selection.key[0], self._role(selection))
        new = Runner(self._sandbox, self._baseline.launches, can_watch=self._baseline.can_watch)
        self._runners[key] = self._runners.pop(key, new)
        return self._runners[key]

    def _launch(self, selection: Selection, limit: float) -> Launched:
        suite, kind, runner = selection.key[0], self._isolated[selection.key], self._runner(selection)
        launch = self._baseline.launches[suite]
        if kind.needs_new_jvm or self.restarts[selection.key] > 1:
            runner.close()
        elif launch.forks_per_class:
            runner.release()
        return runner.run(
            suite,
            classes=() if selection.units else kind.members,
            units=selection.units,
            ignore=kind.ignore,
            may_abort=kind.may_abort,
            expected=0 if selection.loader == "kept" else selection.seconds,
            limit=min(limit, launch.time_limit or limit),
            loader=selection.loader,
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

    def restart(self, selections: Sequence[Selection]) -> None:
        """End the JVMs that run these selections, so that their next launch gets new ones."""
        for selection in selections:
            self._runner(selection).close()

    def close(self) -> None:
        for runner in self._runners.values():
            runner.close()
