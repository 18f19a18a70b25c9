"""Accounting for every test that is not green here, and finding those for which we are to blame."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from pytest_methodgen.java.classfile import constants_in
from pytest_methodgen.java.lexing import lex
from pytest_methodgen.java.source import SourceFile
from pytest_methodgen.judge.baseline import Baseline, ClassKey
from pytest_methodgen.judge.build_runner import BuildRun
from pytest_methodgen.judge.junit_xml import Case, ClassResult
from pytest_methodgen.judge.time_limits import is_missed_limit
from pytest_methodgen.process.containment import Containment
from pytest_methodgen.project.build import Project
from pytest_methodgen.records import LeftOut

Build = Callable[[Sequence[ClassKey] | None], BuildRun]
"""A build runs the given test classes of the untouched project, or all of them if given None."""

# No run of ours can lift these limits, so a test that met one may well be green for the user.
_NO_NETWORK = re.compile(
    r"UnknownHostException|UnresolvedAddress|NoRouteToHost|Network is unreachable|ConnectException|Docker environment"
)
_NO_WRITING = re.compile(r"Read-only file system")
_BESIDE_THE_COPY = re.compile(r"(NoSuchFile|FileNotFound)Exception: .*\.\./")
_STANDS_FOR_ITS_CLASS = ("", "initializationError", "classMethod", "executionError")
_DISABLED = re.compile(r"@(?:Disabled|Ignore)\b[^;{}]*?\bvoid\s+([\w$]+)\s*\(\s*\)")
_BUILD_FILES = re.compile(r"pom\.xml|.*\.gradle(\.kts)?")


@dataclass
class Losses:
    """Losses are the tests that are green in the user's own build, or may be, but not in ours."""

    tests: dict[str, LeftOut] = field(default_factory=dict)
    classes: set[str] = field(default_factory=set)

    def add(self, test: str, cause: str, classes: Sequence[str], *, is_group: bool = False) -> None:
        self.tests.setdefault(test, LeftOut(test=test, kind="lost", cause=cause, is_group=is_group))
        self.classes.update(classes)


def find_losses(project: Project, containment: Containment, first: BuildRun, ours: Build, users: Build) -> Losses:
    """Find the tests that are not green here through our fault.

    `first` is our run of the whole suite. Further builds are made only where it leaves a doubt.
    """
    losses, cases = Losses(), {case.label: case for result in first.classes for case in result.cases}
    for name, labels in _green_for_the_user_only(project, containment, first, ours, users).items():
        for label in labels:
            here = cases.get(label) or cases.get(name)
            losses.add(label, f"is green in your own build, but here: {_cause(here) if here else 'not run'}", [name])
    limits = [_NO_WRITING, *([] if containment.allow_network else [_NO_NETWORK])]
    for result in first.classes:
        for case in (case for case in result.cases if case.status == "failed"):
            text = f"{case.message}\n{case.exceptions}"
            if any(limit.search(text) for limit in (limits if containment.sandboxed else [_BESIDE_THE_COPY])):
                cause = f"met a limit of ours: {case.exceptions.splitlines()[-1] if case.exceptions else case.message}"
                losses.add(case.label, cause, [result.name], is_group=_is_group(case, result))
    _add_modules_that_never_started(losses, project, first)
    return losses


def _green_for_the_user_only(
    project: Project, containment: Containment, first: BuildRun, ours: Build, users: Build
) -> dict[str, set[str]]:
    withheld = {os.fsencode(name) for name in os.environ.keys() - containment.environment().keys() if len(name) > 1}
    fails = any(failure.module not in project.model.broken for failure in first.failures)
    doubtful = None
    if not (fails or first.crashed or _build_files_name(project, withheld)):
        doubtful = [
            result.key for result in first.classes if _may_be_ours(project, result) or _names(project, result, withheld)
        ]
    if doubtful == [] or not (gains := _gains(users(doubtful), first)):
        return {}
    # Chance, or running without the other classes, can make a red test green too.
    again = _gains(users(list(gains)), ours(list(gains)))
    return {key[1]: labels for key, labels in gains.items() if key in again}


def _may_be_ours(project: Project, result: ClassResult) -> bool:
    """Tell whether a test of the class fails, or is skipped for any other reason than its own annotation."""
    cases = [case for case in result.cases if case.status in ("failed", "skipped")]
    ending = f"/{result.name.replace('.', '/')}.java"
    files = (name for step in project.model.compilations if cases and step.is_test for name in step.sources)
    texts = (SourceFile.read(project.model.root / name, None).text for name in files if name.endswith(ending))
    disabled = {name for text in texts for name in _DISABLED.findall(lex(text).code)}
    return any(
        case.status == "failed" or case.owner != result.name or case.name.removesuffix("()") not in disabled
        for case in cases
    )


def _gains(users: BuildRun, ours: BuildRun) -> dict[ClassKey, set[str]]:
    """Return, by class, the labels that are green in the user's run and not in ours.

    Labels can differ from run to run, so a class counts only if more of its tests are green.
    """

    def green(result: ClassResult) -> Counter[str]:
        cases = (case for case in result.cases if case.status in ("passed", "flaky") or is_missed_limit(case.message))
        return Counter(case.label for case in cases)

    here = {result.key: green(result) for result in ours.classes}
    pairs = ((result.key, green(result), here.get(result.key, Counter())) for result in users.classes)
    return {key: set(theirs - own) for key, theirs, own in pairs if theirs.total() > own.total()}


def _build_files_name(project: Project, variables: set[bytes]) -> bool:
    files = (project.source / name for name in project.content if _BUILD_FILES.fullmatch(PurePosixPath(name).name))
    words = (re.findall(rb"""(?:env\.|["'])(\w+)""", file.read_bytes()) for file in files)
    return any(map(variables.intersection, words))


def _names(project: Project, result: ClassResult, variables: set[bytes]) -> bool:
    return not variables.isdisjoint(constants_in(project.model.class_file(result.name)))


def _add_modules_that_never_started(losses: Losses, project: Project, first: BuildRun) -> None:
    """Count as lost the modules whose tests never started because a step failed in our build.

    Those modules did build with the user's network and variables.
    """
    model = project.model
    failures = [failure for failure in first.failures if failure.module not in model.broken and failure.step != "test"]
    started = {suite["suite"].partition(":")[0] for suite in first.suites}
    for step in model.compilations if failures else ():
        if step.is_test and step.module not in started and step.module not in model.broken:
            files = (path.relative_to(step.output).with_suffix("") for path in step.output.rglob("*.class"))
            cause = f"is in a build that fails only offline or in the sandbox: {failures[0].message.splitlines()[0]}"
            losses.add(_module(step.module), cause, [".".join(file.parts) for file in files], is_group=True)


def left_out_tests(first: BuildRun, baseline: Baseline, losses: Losses, broken: Mapping[str, str]) -> Iterator[LeftOut]:
    yield from losses.tests.values()
    flaky = set(baseline.flaky)
    for result in first.classes:
        skipped = {case.label for case in result.cases if case.status == "skipped"}
        unsteady = (
            next((green.left_out for green in baseline.classes if green.key == result.key), frozenset()) - skipped
        )
        for case in (case for case in result.cases if case.label not in losses.tests):
            is_group = _is_group(case, result)
            test = case.owner if is_group else case.label
            if case.label in flaky or (case.status == "passed" and case.label in unsteady):
                yield LeftOut(test=test, kind="flaky", cause=_cause(case), is_group=is_group)
            elif case.status != "passed":
                kind = "red" if case.status == "failed" else "skipped"
                yield LeftOut.model_validate({"test": test, "kind": kind, "cause": _cause(case), "is_group": is_group})
    for module, reason in broken.items():
        yield LeftOut(test=_module(module), kind="red", cause=reason, is_group=True)
    if first.crashed:
        yield LeftOut(test="the later tests of a JVM", kind="red", cause="a test ended that JVM", is_group=True)


def _module(name: str) -> str:
    return "the top module" if name == "." else f"the module {name}"


def _is_group(case: Case, result: ClassResult) -> bool:
    siblings = (other for other in result.cases if other.owner == case.owner)
    return case.name in _STANDS_FOR_ITS_CLASS and not any(other.status == "passed" for other in siblings)


def _cause(case: Case) -> str:
    plain = {"passed": "it does not pass in every run", "skipped": "the build skips it"}.get(case.status, "it fails")
    first, *causes = case.exceptions.splitlines() or [case.message or plain]
    return " ".join(", caused by ".join([first, *causes[-1:]]).split())
