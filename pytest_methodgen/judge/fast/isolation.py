"""Running each test class on its own, to learn what it covers and whether it behaves as it did in the build."""

import functools
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from pytest_methodgen.judge.baseline import GreenClass, Isolated
from pytest_methodgen.judge.coverage import ClassCoverage, Unit
from pytest_methodgen.judge.fast.matching import Matcher, label_of, passed_ids
from pytest_methodgen.judge.fast.reads import Reads
from pytest_methodgen.judge.fast.runner import Launched, Runner
from pytest_methodgen.judge.junit_xml import ClassResult
from pytest_methodgen.judge.sandbox import Sandbox

_TIME_FACTOR = 10
_SPARE_SECONDS = 60
_LOADING_SECONDS = 0.1
"""A class may take this much longer than in the build. Any more is put down to JVM start, set-up or load."""


@dataclass
class ClassStudy:
    """A study gathers what the survey learns about one test class.

    The survey calls `observe` with and without coverage, and then reads `isolated` and `coverage`.
    """

    green: GreenClass
    build: ClassResult
    flaky: set[str] = field(default_factory=set)
    """These are the labels of the build's cases that passed in some of our runs and not in others."""
    needs_new_jvm: bool = False
    probed: Launched | None = None
    plain: Launched | None = None
    read: set[Path] | None = field(default_factory=set)
    """The class opened these sources, classes and archives of the project without our class loader.

    It is None if that is unknown.
    """
    loaded: set[str] = field(default_factory=set)
    log: list[str] = field(default_factory=list)

    @functools.cached_property
    def _matcher(self) -> Matcher:
        return Matcher(self.build)

    @property
    def members(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(case.owner for case in self.build.cases))

    def green_in(self, launched: Launched | None) -> set[str] | None:
        if launched is None or launched.breakdown:
            return None
        return self._matcher.green_ids(launched.reply["tests"], self.green.left_out | self.flaky)

    def observe(self, sandbox: Sandbox, runner: Runner, reads: Reads, probes: int) -> Launched:
        """Run the class once.

        If the result differs from the build's, use two runs in new JVMs to see if that is chance.
        """
        if self.needs_new_jvm:
            runner.close()
        first = self._run(sandbox, runner, reads, probes)
        if self.green_in(first) is not None:
            return first
        runs = [first] if first.cold else []
        while len(runs) < 2:
            runner.close()
            runs.append(self._run(sandbox, runner, reads, probes))
        runner.close()
        if not any(run.breakdown for run in runs):
            one, other = (run.reply["tests"] for run in runs)
            flipped = passed_ids(one) ^ passed_ids(other)
            tests = (test for test in [*one, *other] if test["id"] in flipped)
            self.flaky |= {label for test in tests for label in self._matcher.labels_of(test)} - self.green.left_out
        self.needs_new_jvm |= self.green_in(first) is None and self.green_in(runs[-1]) is not None
        return runs[-1]

    def _run(self, sandbox: Sandbox, runner: Runner, reads: Reads, probes: int) -> Launched:
        expected = self.green.seconds
        limit = _TIME_FACTOR * expected + _SPARE_SECONDS
        reads.forget()
        launched = runner.run(
            self.green.suite, classes=self.members, expected=expected, limit=limit, survey=True, probes=probes
        )
        if not launched.breakdown:
            read = reads.since(runner.launches[self.green.suite], launched.reply["loaded"])
            self.read = None if read is None or self.read is None else self.read | read
            self.loaded |= reads.project_classes(launched.reply["loaded"])
        runner.release()
        sandbox.workspace.restore()
        if self.green_in(launched) is None:
            self._note(launched, "with coverage" if probes else "alone")
        return launched

    def _note(self, launched: Launched, how: str) -> None:
        tests = launched.reply["tests"]
        self.log.append(
            f"{self.green.name} {how}: {len(passed_ids(tests))} passed, of {self.green.count}. {launched.message}"
        )
        self.log += [f"  {label_of(test)}: {test['message']}" for test in tests if test["status"] != "SUCCESSFUL"]

    @property
    def isolated(self) -> Isolated | None:
        """Return how the class runs on its own, or None if only the build tool can run it."""
        if self.plain is None or (green := self.green_in(self.plain)) is None:
            return None
        if any(path.suffix not in (".java", ".class") for path in self.read or ()):
            return None  # The build may pack classes into an archive in ways that we cannot repeat.
        set_up = self.plain.seconds - sum(unit["seconds"] for unit in self.plain.reply["units"])
        tests, left_out = self.plain.reply["tests"], self.green.left_out | self.flaky
        aborted = {
            test["id"]: test["unit"] or test["id"]
            for test in tests
            if test["status"] == "ABORTED" and self._matcher.labels_of(test).isdisjoint(left_out)
        }
        return Isolated(
            set_up_seconds=max(0.0, set_up),
            needs_new_jvm=self.needs_new_jvm,
            members=self.members,
            count=len(green),
            ignore=tuple(test["id"] for test in tests if test["id"] not in green and test["id"] not in aborted),
            may_abort=tuple(dict.fromkeys(aborted.values())),
            seconds=min(self.plain.seconds, self.green.seconds + _LOADING_SECONDS),
            opaque=self.read is None or self.green_in(self.probed) is None,
        )

    @property
    def coverage(self) -> ClassCoverage | None:
        if self.probed is None or self.probed.breakdown:
            return None
        units: list[tuple[Unit, frozenset[int]]] = []
        if self.plain and (green := self.green_in(self.plain)):
            counts = Counter(test["unit"] for test in self.plain.reply["tests"] if test["id"] in green)
            seconds = {unit["id"]: unit["seconds"] for unit in self.plain.reply["units"]}
            units = [
                (
                    Unit.model_validate({**unit, "count": count, "seconds": seconds[unit["id"]]}),
                    frozenset(unit["entered"]),
                )
                for unit in self.probed.reply["units"]
                if (count := counts[unit["id"]])
            ]
        entered, read = frozenset(self.probed.reply["entered"]), frozenset(self.read or ())
        return ClassCoverage(
            key=self.green.key, entered=entered, units=tuple(units), read=read, loaded=frozenset(self.loaded)
        )
