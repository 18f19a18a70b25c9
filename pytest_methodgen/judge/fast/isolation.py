"""Running each test class on its own, to learn what it covers and whether it behaves as it did in the build."""

import functools
import operator
import uuid
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from pytest_methodgen.judge.baseline import GreenClass, Isolated, Unit
from pytest_methodgen.judge.coverage import ClassCoverage
from pytest_methodgen.judge.fast.matching import Matcher, label_of, passed_ids
from pytest_methodgen.judge.fast.reads import SPRINGS_SCANNER, Reads
from pytest_methodgen.judge.fast.runner import Launched, Loader, Runner
from pytest_methodgen.judge.fast.sharing import framework_ties_tests
from pytest_methodgen.judge.footprint import Footprint
from pytest_methodgen.judge.junit_xml import ClassResult
from pytest_methodgen.judge.sandbox import Sandbox

_TIME_FACTOR = 10
_SPARE_SECONDS = 60
_LOADING_SECONDS = 0.1
"""A class may take this much longer than in the build. Any more is put down to JVM start, set-up or load."""
_MOST_KEPT_SECONDS = 5
"""Beside tests that take this long, a new loader costs nothing, so they are not tried in a kept one."""


@dataclass
class ClassStudy:
    """A study gathers what the survey learns about one test class.

    The survey calls `observe` with coverage, and again without if the class then failed. It then reads `isolated` and
    `coverage`.
    """

    green: GreenClass
    build: ClassResult
    flaky: set[str] = field(default_factory=set)
    """These are the labels of the build's cases that passed in some of our runs and not in others."""
    needs_new_jvm: bool = False
    probed: Launched | None = None
    plain: Launched | None = None
    warm: Launched | None = None
    """This is a second run in the loader of the probed one, which was green too and left nothing."""
    in_order: Launched | None = None
    """This is a probed run after the classes whose state it meets in the build."""
    is_divisible: bool = False
    read: set[Path] | None = field(default_factory=set)
    """The class opened these sources, classes and archives of the project without our class loader.

    It is None if that is unknown.
    """
    loaded: set[str] = field(default_factory=set)
    """These are the top-level classes of the project and of its tests that the class loaded."""
    log: list[str] = field(default_factory=list)

    @functools.cached_property
    def _matcher(self) -> Matcher:
        return Matcher(self.build)

    @property
    def members(self) -> tuple[str, ...]:
        """Return the class with its nested ones. The tests that a JUnit 3 suite makes are reached through the suite."""
        name, owners = self.build.name, (case.owner for case in self.build.cases)
        return tuple(dict.fromkeys(owner if owner.partition("$")[0] == name else name for owner in owners))

    def green_in(self, launched: Launched | None) -> set[str] | None:
        if launched is None or launched.breakdown:
            return None
        return self._matcher.green_ids(launched.reply["tests"], self.green.left_out | self.flaky)

    def observe(self, sandbox: Sandbox, runner: Runner, reads: Reads, probes: int) -> Launched:
        """Run the class once, and with `probes` once more in the same loader if that might be kept.

        If a result differs from the build's, use two runs in new JVMs to see if that is chance.
        """
        if self.needs_new_jvm:
            runner.close()
        first = self._run(sandbox, runner, reads, probes, "kept" if probes else "shared")
        is_green = self.green_in(first) is not None
        is_steady = is_green and (not probes or self._try_short_cuts(first, sandbox, runner, probes))
        self._clean_up(sandbox, runner, keep=False)
        if is_steady:
            return first
        self.is_divisible, runs = False, list[Launched]()
        while len(runs) < 2:
            runner.close()
            runs.append(self._run(sandbox, runner, reads, probes, "shared"))
            sandbox.workspace.restore()
        runner.close()
        if not any(run.breakdown for run in runs):
            one, other = (run.reply["tests"] for run in runs)
            flipped = passed_ids(one) ^ passed_ids(other)
            tests = (test for test in [*one, *other] if test["id"] in flipped)
            self.flaky |= {label for test in tests for label in self._matcher.labels_of(test)} - self.green.left_out
        self.needs_new_jvm |= not first.cold and self.green_in(first) is None and self.green_in(runs[-1]) is not None
        return runs[-1]

    def _try_short_cuts(self, first: Launched, sandbox: Sandbox, runner: Runner, probes: int) -> bool:
        """Find out whether the class is divisible and its loader can be kept. Return False if it then fails."""
        model, reply = sandbox.project.model, first.reply
        if not first.footprint.is_measured:
            return True
        has_contexts, wrote_files = reply["contexts"] > 0, first.touched_files
        class_files = (model.class_file(name) for name in reply["loaded"] if name in model.class_names)
        is_tied = framework_ties_tests(runner.launches[self.green.suite], class_files)
        are_own = all(unit["owner"].partition("$")[0] == self.green.name for unit in reply["units"])
        self.is_divisible = are_own and not (is_tied or wrote_files or has_contexts)
        is_slow = sum(unit["seconds"] for unit in reply["units"]) > _MOST_KEPT_SECONDS * (1 + has_contexts)
        # A switched class has other lambdas and line numbers than the candidate's own.
        if reply["written"] or is_slow or first.footprint.of_kind("stack:"):
            return True
        self._clean_up(sandbox, runner, keep=True)
        if not runner.is_running:
            return True
        second = self._launch(runner, probes, "kept")
        is_clean = second.footprint.is_measured and not (
            second.reply["written"] or second.reply["reaches_initialisers"]
        )
        if is_clean and self.green_in(second) == self.green_in(first):
            self.warm = second
        return self.green_in(second) is not None

    def observe_in_order(
        self, runner: Runner, reads: Reads, probes: int, total_seconds: float, loaded: Collection[str]
    ) -> Collection[str]:
        """Run the class in the state that the runner's earlier classes have left. Return all that is `loaded` then."""
        reads.forget()
        self.in_order = self._launch(runner, probes, "shared", total_seconds)
        if self.green_in(self.probed) is None:  # On its own, it has not come to all that it reads.
            self._note_reads(runner, reads, set(self.in_order.reply["loaded"]).difference(loaded))
        return self.in_order.reply["loaded"]

    def _note_reads(self, runner: Runner, reads: Reads, loaded: Collection[str]) -> None:
        read = reads.since(runner.launches[self.green.suite], loaded)
        self.read = None if read is None or self.read is None else self.read | read

    def _launch(self, runner: Runner, probes: int, loader: Loader, total_seconds: float = 0.0) -> Launched:
        expected = max(self.green.seconds, total_seconds)
        limit = _TIME_FACTOR * self.green.seconds + _SPARE_SECONDS
        suite, members = self.green.suite, self.members
        return runner.run(
            suite, classes=members, expected=expected, limit=limit, loader=loader, survey=True, probes=probes
        )

    def _run(self, sandbox: Sandbox, runner: Runner, reads: Reads, probes: int, loader: Loader) -> Launched:
        reads.forget()
        launched = self._launch(runner, probes, loader)
        if not launched.breakdown:
            self._note_reads(runner, reads, launched.reply["loaded"])
            own = sandbox.project.model.class_names.intersection(launched.reply["loaded"])
            self.loaded |= {name.partition("$")[0] for name in own}
        if self.green_in(launched) is None:
            self._note(launched, "with coverage" if probes else "alone")
        return launched

    @staticmethod
    def _clean_up(sandbox: Sandbox, runner: Runner, *, keep: bool) -> None:
        runner.release(keep=keep)
        sandbox.workspace.restore()

    def _note(self, launched: Launched, how: str) -> None:
        tests = launched.reply["tests"]
        self.log.append(
            f"{self.green.name} {how}: {len(passed_ids(tests))} passed, of {self.green.count}. {launched.message}"
        )
        self.log += [f"  {label_of(test)}: {test['message']}" for test in tests if test["status"] != "SUCCESSFUL"]

    @property
    def footprint(self) -> Footprint:
        runs = [run.footprint for run in (self.probed, self.plain, self.in_order) if run]
        return functools.reduce(operator.or_, runs) if runs else self.green.footprint

    @property
    def isolated(self) -> Isolated | None:
        """Return how the class runs in our JVMs, or None if only the build tool can run it."""
        needs_earlier = self.green_in(self.plain or self.probed) is None
        launched = self.in_order if needs_earlier else self.plain or self.probed
        if launched is None or (green := self.green_in(launched)) is None:
            return None
        if any(path.suffix not in (".java", ".class") for path in self.read or ()):
            return None  # The build may pack classes into an archive in ways that we cannot repeat.
        tests, left_out = launched.reply["tests"], self.green.left_out | self.flaky
        aborted = {
            test["id"]: test["unit"] or test["id"]
            for test in tests
            if test["status"] == "ABORTED" and self._matcher.labels_of(test).isdisjoint(left_out)
        }
        units = self._units(launched, green)
        opaque = self.read is None or launched is self.plain or not self.probed or bool(self.probed.breakdown)
        return Isolated(
            set_up_seconds=max(0.0, launched.seconds - sum(unit.seconds for unit in units)),
            needs_new_jvm=self.needs_new_jvm,
            needs_earlier=needs_earlier,
            members=self.members,
            count=len(green),
            ignore=tuple(test["id"] for test in tests if test["id"] not in green and test["id"] not in aborted),
            may_abort=tuple(dict.fromkeys(aborted.values())),
            seconds=min(launched.seconds, self.green.seconds + _LOADING_SECONDS),
            opaque=opaque,
            units=units,
            is_divisible=self.is_divisible and not opaque,
            has_contexts=launched.reply["contexts"] > 0,
            initialised=tuple(launched.reply["initialised"]),
            kept=self.warm is not None and not opaque,
        )

    def _units(self, launched: Launched, green: set[str]) -> tuple[Unit, ...]:
        """Return the units of the probed run, with their times in a warm loader where those are known."""
        counts = Counter(test["unit"] for test in launched.reply["tests"] if test["id"] in green)
        seconds = {unit["id"]: unit["seconds"] for unit in (self.warm or launched).reply["units"]}
        probed = (self.probed or launched).reply
        return tuple(
            Unit(
                id=unit["id"],
                owner=unit["owner"],
                method=unit["method"],
                count=counts[unit["id"]],
                seconds=seconds.get(unit["id"], unit["seconds"]),
                leaves_state=unit["id"] in probed["changers"],
            )
            for unit in probed["units"]
        )

    @property
    def coverage(self) -> ClassCoverage | None:
        if self.probed is None or self.probed.breakdown:
            return None
        first, second = self.probed.reply, (self.warm or self.probed).reply
        again = {unit["id"]: unit["entered"] for unit in second["units"]}
        units = tuple(frozenset([*unit["entered"], *again.get(unit["id"], ())]) for unit in first["units"])
        alone, ordered = frozenset(first["outside_units"]).union(*units), (self.in_order or self.probed).reply
        # What a class enters only after other classes may be entered by any of its tests.
        further = frozenset(ordered["outside_units"]).union(*(unit["entered"] for unit in ordered["units"])) - alone
        later = self.in_order.reply["loaded"] if self.in_order else ()
        return ClassCoverage(
            key=self.green.key,
            entered=alone | further,
            units=units,
            outside_units=frozenset([*first["outside_units"], *second["outside_units"], *further]),
            in_initialisers=frozenset([*first["in_initialisers"], *ordered["in_initialisers"]]),
            cached=frozenset(int(probe) for probe, _ in first["calls"].items() ^ second["calls"].items()),
            read=frozenset(self.read or ()),
            loaded=frozenset([*self.loaded, *(name.partition("$")[0] for name in later)]),
            scans=SPRINGS_SCANNER in first["loaded"],
            lines=first["lines"],
            study_id=uuid.uuid4().hex,
        )
