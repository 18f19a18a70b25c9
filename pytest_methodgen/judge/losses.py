"""Accounting for every test that is not green here, and finding those for which we are to blame."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from pytest_methodgen.errors import ProjectError
from pytest_methodgen.java.lexing import lex
from pytest_methodgen.java.source import SourceFile
from pytest_methodgen.judge.baseline import Baseline, ClassKey
from pytest_methodgen.judge.build_command import BuildRun
from pytest_methodgen.judge.junit_xml import Case, ClassResult
from pytest_methodgen.judge.missing import advice, constants_of_test, missed_by, missed_in
from pytest_methodgen.judge.policy import is_missed_limit
from pytest_methodgen.judge.view import View, view_of
from pytest_methodgen.judge.watcher import READS, Watcher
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
_DENIED_BY_LANDLOCK = re.compile(r"Permission denied|AccessDeniedException|Operation not permitted|Broken pipe")
_BESIDE_THE_COPY = re.compile(r"(NoSuchFile|FileNotFound)Exception: .*\.\./")
_STANDS_FOR_ITS_CLASS = ("", "initializationError", "classMethod", "executionError")
_DISABLED = re.compile(r"@(?:Disabled|Ignore)\b[^;{}]*?\bvoid\s+([\w$]+)\s*\(\s*\)")
_SET_FOR_EACH_PROCESS = {"PWD", "OLDPWD", "SHLVL", "TMPDIR", "_"}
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
    losses, view = Losses(), view_of(project, containment)
    withheld = os.environ.keys() - containment.environment().keys() - _SET_FOR_EACH_PROCESS
    constants = {result.name: constants_of_test(project.model, result.name) for result in first.classes}
    variables = {name: sorted(one for one in withheld if os.fsencode(one) in own) for name, own in constants.items()}
    files = {name: missed_by(own, view) for name, own in constants.items()}
    fails = any(failure.module not in project.model.broken for failure in first.failures)
    doubtful = None
    if not (
        fails or first.crashed or (first.process.code and not first.classes) or _build_files_name(project, withheld)
    ):
        doubtful = [
            one.key for one in first.classes if _may_be_ours(project, one) or variables[one.name] or files[one.name]
        ]
    with closing(Watcher(READS)) as watcher:
        for path in {path for own in files.values() for path in own}:
            watcher.watch(str(path))
        theirs = users(doubtful) if doubtful != [] else first
        opened = watcher.opened()
    _refuse_a_build_that_fails_only_here(view, first, theirs)
    cases = {case.label: case for result in first.classes for case in result.cases}
    for name, labels in _green_for_the_user_only(first, theirs, ours, users).items():
        for label in labels:
            here = cases.get(label) or cases.get(name)
            missed = (here and missed_in(f"{here.message}\n{here.exceptions}", view)) or files.get(name, [])
            cause = f"is green in your own build, but here: {_cause(here) if here else 'not run'}"
            losses.add(label, f"{cause}.{advice(missed)}".removesuffix("."), [name])
    _add_those_that_met_a_limit(losses, containment, first)
    # These stay green without what they ask for, but may then check less.
    for name in sorted(constants.keys() - losses.classes):
        used = [path for path in files[name] if _was_read(path, opened, view)]
        if used:
            losses.add(name, f"may check less than in your own build.{advice(used)}"[:-1], [name], is_group=True)
        elif variables[name] and b"getenv" in constants[name]:
            cause = f"may check less without {', '.join(variables[name])}, which test_evaluation.pass_env would allow"
            losses.add(name, cause, [name], is_group=True)
    _add_modules_that_never_started(losses, project, first)
    return losses


def _was_read(path: Path, opened: Counter[str] | None, view: View) -> bool:
    """Tell whether the user's run may have opened a file, or one in a folder. It has its own copy of the project's."""
    if opened is None or path.is_relative_to(view.project.top.resolve()):
        return True
    return any(Path(name).is_relative_to(path) for name in opened)


def _refuse_a_build_that_fails_only_here(view: View, first: BuildRun, theirs: BuildRun) -> None:
    """Raise if a step needs what the sandbox lacks. Without that step, a body that breaks it would pass."""
    project = view.project
    expected = {*project.model.broken, *(failure.module for failure in theirs.failures if failure.step != "test")}
    steps = [one.message for one in first.failures if one.step != "test" and one.module not in expected]
    is_silent = bool(theirs.classes) and not (first.classes or first.crashed)
    if steps or is_silent:
        error = project.tool.error_of(first.process.output)
        missed = missed_in("\n".join([*steps, error]), view) or missed_in(first.process.output[-20_000:], view)
        remedy = advice(missed).strip() or "Give it what it needs with test_evaluation.readable or .pass_env."
        raise ProjectError(
            f"The project's build works with your files and variables, but not in the sandbox:\n{error}\n{remedy}"
        )


def _add_those_that_met_a_limit(losses: Losses, containment: Containment, first: BuildRun) -> None:
    limits = [] if containment.can_mount else [_BESIDE_THE_COPY]
    if containment.sandboxed:
        limits += [_NO_WRITING if containment.can_mount else _DENIED_BY_LANDLOCK]
        limits += [] if containment.allow_network else [_NO_NETWORK]
    for result in first.classes:
        for case in (case for case in result.cases if case.status == "failed"):
            if any(limit.search(f"{case.message}\n{case.exceptions}") for limit in limits):
                cause = f"met a limit of ours: {case.exceptions.splitlines()[-1] if case.exceptions else case.message}"
                losses.add(case.label, cause, [result.name], is_group=_is_group(case, result))


def _green_for_the_user_only(first: BuildRun, theirs: BuildRun, ours: Build, users: Build) -> dict[str, set[str]]:
    if not (gains := _gains(theirs, first)):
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


def _build_files_name(project: Project, variables: set[str]) -> bool:
    files = (project.source / name for name in project.content if _BUILD_FILES.fullmatch(PurePosixPath(name).name))
    words = (re.findall(rb"""(?:env\.|["'])(\w+)""", file.read_bytes()) for file in files)
    return any(os.fsdecode(word) in variables for found in words for word in found)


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
