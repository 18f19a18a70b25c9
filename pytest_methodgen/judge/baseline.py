"""Which tests are stably green on the untouched project."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from pathlib import Path

from pytest_methodgen.judge.footprint import Footprint, unmeasured
from pytest_methodgen.judge.junit_xml import Case, ClassResult
from pytest_methodgen.judge.policy import is_near_limit
from pytest_methodgen.records import LeftOut, Record, UsedTests

_MOST_NAMES = 10
_SLOW_SECONDS = 0.3

ClassKey = tuple[str, str]
"""A class key names a suite and a top-level test class in it."""


class Launch(Record):
    """A launch says how to start a JVM like the one in which the build ran a suite.

    Its paths point into the built project.
    """

    java_home: Path
    folder: Path
    arguments: tuple[str, ...]
    framework: tuple[Path, ...]
    """All candidates share these jars."""
    class_path: tuple[Path, ...]
    properties: dict[str, str]
    environment: dict[str, str]
    unset: tuple[str, ...] = ()
    """The build keeps these variables from its tests."""
    include_tags: tuple[str, ...]
    exclude_tags: tuple[str, ...]
    configuration: dict[str, str]
    fetched: tuple[str, ...] = ()
    """These are the coordinates of the jars that we added."""
    forks_per_class: bool
    """If the build starts a JVM for each test class, the classes may not share a class loader either."""
    reruns: int = 0
    """The build repeats a failing test up to this many times."""
    time_limit: float | None = None
    is_modular: bool = False
    """This is true if the build runs the suite on the module path, whereas we use the class path."""
    needs_confirming: str | None = None
    """This says why a body that passes in our JVM may still fail in the build."""


class Unit(Record):
    """A unit is a test method with all its invocations. It is the smallest thing that is run alone."""

    id: str
    owner: str
    method: str
    count: int
    """This many of its tests are green."""
    seconds: float
    leaves_state: bool
    """The unit changes a static field or a default of the JVM."""


class Isolated(Record):
    """This record describes how a test class runs in a class loader of its own."""

    members: tuple[str, ...]
    count: int
    ignore: tuple[str, ...]
    """These are the unique ids of the tests that are red or flaky in the build, or that the build does not select."""
    may_abort: tuple[str, ...]
    """These are the unique ids of the units and containers in which an assumption fails.

    The case that aborts can vary from body to body.
    """
    seconds: float
    set_up_seconds: float
    """The class spends this long outside its tests. Time limits allow for it."""
    needs_new_jvm: bool
    """The class passes only in a JVM's first class loader, as one that loads a JDBC driver does."""
    needs_earlier: bool = False
    """The class passes only after those that the build runs before it, so it is never judged alone."""
    opaque: bool
    """The class may run any method unseen, because it fails with coverage on or its file reads are unknown."""
    units: tuple[Unit, ...] = ()
    """These are in the order in which they ran."""
    is_divisible: bool = False
    """The units share nothing that we do not watch, so those that cannot notice a body need not run."""
    has_contexts: bool = False
    """The class starts a Spring context."""
    initialised: tuple[str, ...] = ()
    """The class has these classes of the project run their static initialisers."""
    kept: bool = False
    """The class leaves its loader as it found it and passes there again, so that loader can serve many candidates."""


class GreenClass(Record):
    """A green class is a test class whose stably passing tests are used to judge bodies."""

    suite: str
    name: str
    count: int
    """This many of its tests must pass. Names can vary between runs, so the tests are counted."""
    left_out: frozenset[str]
    """These are the labels of its red and flaky tests.

    A test that is always skipped is not among them: if a body makes it run, it counts.
    """
    red_twins: dict[str, int] = {}
    """For each label that green and red tests share, this counts the red ones."""
    seconds: float
    isolated: Isolated | None = None
    """This is None if only the build tool can run the class."""
    footprint: Footprint = unmeasured("a class that only the build tool has run")

    @property
    def key(self) -> ClassKey:
        return self.suite, self.name


class Baseline(Record):
    """The baseline says which tests of the untouched project are green, and how to run them.

    The survey makes it once and caches it, and both judges compare a candidate's results with it.
    """

    classes: tuple[GreenClass, ...]
    """These are in the order in which the build runs them."""
    red: tuple[str, ...]
    flaky: tuple[str, ...]
    seconds: float
    """One whole build takes this long."""
    log: Path
    crashed: bool = False
    """This is true if a test ended its JVM, so that later tests never ran."""
    launches: dict[str, Launch] = {}
    needs_whole_suite: bool = False
    """This is true if the build-only classes pass only when the other classes run too."""
    fallback_reasons: tuple[str, ...] = ()
    special_suites: dict[str, str] = {}
    """This maps each suite whose classes we can start, but not as the build does, to the reason."""
    left_out: tuple[LeftOut, ...] = ()
    lost_classes: tuple[str, ...] = ()
    """These classes have a test that is green in the user's own build, or may be, but not in ours."""
    failing_modules: tuple[str, ...] = ()
    """In these modules, a step of the untouched project's build fails."""

    @property
    def used_tests(self) -> UsedTests:
        green = sum(green.count for green in self.classes)
        return UsedTests(green=green, left_out=self.left_out)

    @property
    def build_only(self) -> list[GreenClass]:
        return [green for green in self.classes if green.isolated is None]

    @property
    def footprints(self) -> dict[ClassKey, Footprint]:
        return {green.key: green.footprint for green in self.classes}

    @property
    def identity(self) -> object:
        counts = [(green.suite, green.name, green.count) for green in self.classes]
        return counts, self.red, self.flaky, *sorted(self.special_suites), *self.lost_classes


def baseline_of(
    runs: Sequence[Sequence[ClassResult]],
    seconds: float,
    log: Path,
    seen_flaky: Mapping[ClassKey, set[str]] | None = None,
) -> Baseline:
    """Sort the tests of several runs into green, red and flaky.

    The first run is the whole suite, and each later one repeats some or all of its classes.
    """
    classes, red, flaky = [], set[str](), set[str]()
    later = [{result.key: result for result in run} for run in runs[1:]]
    for first in runs[0]:
        results = [first, *(run[first.key] for run in later if first.key in run)]
        failing = [_labels(result, "failed") for result in results]
        always = set.intersection(*failing)
        unstable = set().union(*failing, *(_labels(result, "flaky") for result in results))
        unstable |= (seen_flaky or {}).get(first.key, set()) | _near_a_missed_limit(results)
        twins = _red_twins(results, always) if not (seen_flaky or {}).get(first.key) else {}
        skips = [_labels(result, "skipped") for result in results]
        left_out = (unstable - twins.keys()) | (set.union(*skips) - set.intersection(*skips))
        red |= always
        flaky |= unstable - always
        count = min(len(green_cases(result, left_out)) for result in results)
        # A body can make a skipped test run and fail, so a class with nothing else is kept too.
        if count or all(case.status == "skipped" for result in results for case in result.cases):
            kept = {"count": count, "left_out": left_out, "red_twins": twins, "seconds": first.seconds}
            classes.append(GreenClass.model_validate({"suite": first.suite, "name": first.name, **kept}))
    return Baseline(
        classes=tuple(classes), red=tuple(sorted(red)), flaky=tuple(sorted(flaky)), seconds=seconds, log=log
    )


def green_cases(result: ClassResult, left_out: Set[str]) -> list[Case]:
    return [case for case in result.cases if case.status == "passed" and case.label not in left_out]


def _red_twins(results: Sequence[ClassResult], red: set[str]) -> dict[str, int]:
    """Count the steadily red tests under each label that green tests bear too.

    Gradle names the cases of every parameterized test alike, so a red one must not exclude its namesakes.
    """
    first, *later = (Counter((case.label, case.status) for case in result.cases) for result in results)
    shared = (label for label in red if first[label, "passed"])
    steady = (label for label in shared if all(run[label, "failed"] == first[label, "failed"] for run in later))
    return {label: first[label, "failed"] for label in steady}


def _labels(result: ClassResult, *statuses: str) -> set[str]:
    return {case.label for case in result.cases if case.status in statuses}


def _near_a_missed_limit(results: Sequence[ClassResult]) -> set[str]:
    """Return the labels of the slow tests that come near a time limit that a test of their class missed.

    The tests of a class tend to share their time limit, unless it is a very short one.
    """
    cases = [case for result in results for case in result.cases]
    messages = {case.message for case in cases if case.status == "failed"}
    slow = (case for case in cases if case.seconds > _SLOW_SECONDS)
    return {case.label for case in slow if any(is_near_limit(message, case.seconds) for message in messages)}


def by_suite(classes: Iterable[GreenClass]) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    for green in classes:
        names.setdefault(green.suite, []).append(green.name)
    return names


def baseline_notes(baseline: Baseline, *, fast: bool) -> Iterator[str]:
    """Yield what a user should know about the tests before trusting a verdict."""

    def listed(names: Sequence[str]) -> str:
        return (
            ", ".join(names[:_MOST_NAMES]) + (", ..." if len(names) > _MOST_NAMES else "") + f" (log: {baseline.log})"
        )

    for kind in ("red", "flaky"):
        if tests := [one for one in baseline.left_out if one.kind == kind]:
            names = [one.name for one in tests]
            yield f"Left out as {kind} before any change: {listed(names)}. The first: {tests[0].cause}"
    if lost := [one for one in baseline.left_out if one.kind == "lost"]:
        yield (
            f"warning: these tests do not pass here, and the cause is ours, so no method that they might reach is "
            f"admitted: {listed([one.name for one in lost])}. The first {lost[0].cause}. Give them what they need with "
            "test_evaluation.pass_env, .allow_network or .readable, or leave them out with project.build_args."
        )
    if baseline.crashed:
        yield f"warning: a test ends its JVM before any change, so later tests are not used (log: {baseline.log})"
    if fast and (names := [green.name for green in baseline.build_only]):
        yield f"Only the build tool can run these test classes, so every pass waits for it: {listed(names)}"
    for reason in dict.fromkeys([*baseline.fallback_reasons, *(baseline.special_suites.values() if fast else ())]):
        yield f"The fast judge is held back: {reason}"
    for reason in dict.fromkeys(launch.needs_confirming for launch in baseline.launches.values() if fast):
        if reason:
            yield f"The build tool confirms each pass, because {reason}."
    if baseline.red or baseline.crashed or baseline.fallback_reasons or baseline.lost_classes:
        yield f"Once you have mended a cause outside the project, delete {baseline.log.with_suffix('.json')}"
