"""The one entry to judging: a submission in, a verdict out."""

import functools
import itertools
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from typing import Literal

from pytest_methodgen.config.settings import TestEvaluationSettings
from pytest_methodgen.errors import ToolError
from pytest_methodgen.judge.baseline import Baseline, ClassKey, GreenClass
from pytest_methodgen.judge.behaviour.comparer import Comparer
from pytest_methodgen.judge.build_runner import BuildRunner, compile_by_the_build
from pytest_methodgen.judge.copies import Copies
from pytest_methodgen.judge.coverage import CoverageIndex, Covering
from pytest_methodgen.judge.fast.attempts import Attempts, Candidate
from pytest_methodgen.judge.fast.changes import Changes, Recompiler
from pytest_methodgen.judge.fast.compiler import Compiler
from pytest_methodgen.judge.fast.ordering import arrange
from pytest_methodgen.judge.fast.selection import Selector
from pytest_methodgen.judge.fast.tester import FastTester, Tested
from pytest_methodgen.judge.guard import guard_for, impostor
from pytest_methodgen.judge.obstacles import NeedsBuildError
from pytest_methodgen.judge.policy import MOST_MESSAGES, Run, TimeLimit, decide
from pytest_methodgen.judge.reach import Reach
from pytest_methodgen.judge.sandbox import Sandbox
from pytest_methodgen.judge.submission import Submission
from pytest_methodgen.judge.target_tests import Passing, Targets
from pytest_methodgen.process.containment import Containment
from pytest_methodgen.process.cores import one_core
from pytest_methodgen.project.build import Project
from pytest_methodgen.records import BehaviourCheck, Judgement, Route, Verdict, Witness
from pytest_methodgen.store.cache import cached, trim
from pytest_methodgen.store.files import code_digest, fingerprint

_STUB_LIMIT = TimeLimit(wanted=2)
_OF_ANSWERS = ("answer-", "code-", "behaviour-", "passing-")
_MOST_FILES, _ANSWERS_BETWEEN_TRIMS = 20_000, 1000
"""Training judges answers without end, so only the newest stay cached."""
_CONCERNS_A_LOST_TEST = (
    "The answer passes the tests that run here, but changes code that a lost test might run. Give the lost tests what "
    "they need, as the warning about them says."
)

Reuse = Literal["nothing", "loaders", "bytecode"]
"""A verdict may reuse kept class loaders, and beyond that the verdict on equal bytecode."""


def judge_fingerprint(project: Project, settings: TestEvaluationSettings, baseline: Baseline | None) -> str:
    code = code_digest("judge", "java", "process", "project")
    keys = settings.model_dump(mode="json", exclude={"differential"})
    keys["readable"] = len(settings.readable)  # Paths differ between hosts.
    return fingerprint(project.fingerprint, keys, baseline and baseline.identity, code)


class Judge:
    """A judge gives verdicts by the fast route where that is safe, and by the build tool otherwise.

    It serves one thread at a time. Its copy of the project and its JVMs are made for the first verdict that is not
    cached, and last until `close`.
    """

    def __init__(
        self,
        project: Project,
        settings: TestEvaluationSettings,
        containment: Containment,
        baseline: Baseline | None,
        coverage: Callable[[], CoverageIndex],
        *,
        not_before: float = 0.0,
    ) -> None:
        self._project = project
        self._settings = settings
        self._containment = containment
        self._baseline = baseline
        self._coverage = coverage
        self._not_before = not_before
        self._open = ExitStack()
        self._asked = itertools.count()
        self._copies = Copies(project)
        self._compiler = self._open.enter_context(closing(Compiler(project)))
        self._folder = project.cache / "verdicts"
        self._folder.mkdir(exist_ok=True)
        self._fingerprint = judge_fingerprint(project, settings, baseline)

    @property
    def _green(self) -> Baseline:
        assert self._baseline, "tests run only after a baseline"
        return self._baseline

    @functools.cached_property
    def recompiler(self) -> Recompiler:
        return Recompiler(self._project, self._compiler)

    @functools.cached_property
    def _lost(self) -> Reach:
        return Reach(self._project.model, self._green.lost_classes)

    @functools.cached_property
    def _sandbox(self) -> Sandbox:
        return self._open.enter_context(closing(Sandbox(self._project, self._containment)))

    @functools.cached_property
    def _attempts(self) -> Attempts:
        return self._open.enter_context(closing(Attempts(self._sandbox, self._green)))

    @functools.cached_property
    def _comparer(self) -> Comparer:
        comparer = Comparer(self._project, self._containment, self._green, self._compiler, self.recompiler)
        return self._open.enter_context(closing(comparer))

    def judge(self, submission: Submission) -> Judgement:
        """Return the judgement. Equal text or equal bytecode is judged once, whichever process meets it."""
        if next(self._asked) % _ANSWERS_BETWEEN_TRIMS == 0:
            trim(self._folder, _OF_ANSWERS, _MOST_FILES)
        path = self._folder / f"answer-{fingerprint(self._fingerprint, submission.key)}.json"
        return cached(path, Judgement, lambda: self.measure(submission, "bytecode"), not_before=self._not_before)

    def measure(self, submission: Submission, reuse: Reuse = "loaders", *, is_stub: bool = False) -> Judgement:
        """Judge without the cache of texts. With no reuse at all, each class runs whole in a new loader.

        A stub throws or returns at once, so hanging tests are given up on sooner. It ignores the settings' choice of
        judge, so that the tasks do not depend on which one judges the model.
        """
        if name := impostor(self._project, submission):
            reason = f"the answer declares {name}, which would pass for a class of a library or of the tests"
            return Judgement(verdict=Verdict.MALFORMED, reason=reason)
        with one_core():
            started = time.monotonic()
            if self._settings.judge == "build" and not is_stub:
                judgement = self.by_the_build(submission)
            else:
                try:
                    judgement = self._fast(submission, reuse, is_stub=is_stub)
                except ToolError as error:
                    warning = "Judged by the build tool: " + str(error).partition("\n")[0]
                    judgement = self.by_the_build(submission).model_copy(update={"warnings": (warning,)})
            if judgement.verdict is Verdict.PASSED and self._may_concern_a_lost_test(submission):
                raise ToolError(_CONCERNS_A_LOST_TEST)
            is_same = judgement.verdict is Verdict.PASSED and not is_stub and self._has_the_true_bytecode(submission)
        return judgement.model_copy(
            update={"same_bytecode": is_same, "duration_ms": (time.monotonic() - started) * 1000}
        )

    def _has_the_true_bytecode(self, submission: Submission) -> bool:
        with suppress(ToolError):
            changes = self.recompiler.changes_of(submission)
            return not (changes.errors or changes.digest)
        return False

    def is_noticed(self, submission: Submission, by: Collection[str]) -> bool:
        """Tell whether a small change to the true code fails a test of these classes, or with no names of any class."""
        with one_core():
            try:
                if (changes := self.recompiler.changes_of(submission)).errors:
                    return False
                candidate, covering = (
                    self._candidate(submission, changes, is_stub=True),
                    self._coverage().reaching(submission, changes),
                )
                if FastTester(self._attempts, self._green, candidate, covering, _STUB_LIMIT).is_noticed_by(by):
                    return True
                if not any(green.name in by or not by for green in self._green.build_only):
                    return False
            except NeedsBuildError:
                pass
            self._attempts.close()
            return self.by_the_build(submission).verdict is Verdict.TESTS_FAILED

    def _candidate(self, submission: Submission, changes: Changes, *, is_stub: bool = False) -> Candidate:
        files = self._copies.with_classes(self._copies.with_sources(submission), changes.files)
        return Candidate(files, guard_for(self._sandbox, submission), changes.switch, is_stub)

    def target_share(self, submission: Submission, targets: Targets) -> float | None:
        """Return the share of the target tests that pass. The three runs that this takes all go by one route."""
        green = self._green
        with one_core():
            try:
                changes = self.recompiler.changes_of(targets.start)
                covering = self._coverage().reaching(targets.start, changes)
                written = {name.rpartition(".")[0] for name in targets.written}
                keys = {one.key for one in green.classes if one.name in written}
                plan = arrange(green.footprints, green.launches, keys or {*covering.classes, *covering.readers})
                classes = [one for one in green.classes if one.key in (*plan.alone, *plan.together)]
                if classes and all(one.isolated for one in classes):
                    return targets.share(submission, lambda one: self._passing(one, classes, "fast", plan.together))
            except NeedsBuildError:
                classes = []
            classes = [] if green.needs_whole_suite else classes
            return targets.share(submission, lambda one: self._passing(one, classes, "build"))

    def _passing(
        self, submission: Submission, classes: Sequence[GreenClass], route: Route, together: Sequence[ClassKey] = ()
    ) -> Passing:
        keys = [green.key for green in classes]
        limit = self._limit(Covering(classes=tuple(keys)))

        def run() -> Passing:
            if route == "build":
                self._attempts.close()
                return Passing.of(replace(self._build_runner(submission), classes=classes or None).cases(limit))
            if (changes := self.recompiler.changes_of(submission)).errors:
                return Passing()
            candidate = self._candidate(submission, changes)
            return Passing.of(self._attempts.cases(candidate, keys, together, limit.seconds(limit.covering_seconds)))

        path = self._folder / f"passing-{fingerprint(self._fingerprint, submission.key, keys, route)}.json"
        return cached(path, Passing, run, not_before=self._not_before)

    def _may_concern_a_lost_test(self, submission: Submission) -> bool:
        """Admission has seen to the masked methods, but an answer may change more."""
        if not self._green.lost_classes or submission.changes_only_a_body(self._project):
            return False
        try:
            differences = [one.difference for one in self.recompiler.changes_of(submission).steps]
        except NeedsBuildError:
            return True
        masked = {(one.binary_class, one.name, one.erased_parameter_types) for one in submission.methods}
        changed = [method[0] for one in differences for method in one.methods if method not in masked]
        return any(
            map(self._lost.includes_class, [*changed, *(name for one in differences for name in one.redeclared)])
        )

    def by_the_build(self, submission: Submission, *, confirm: bool = True) -> Judgement:
        """Judge by the whole suite. Without `confirm`, that is one build, with no repeat and no control."""
        if not submission.tested:
            return compile_by_the_build(self._sandbox, self._copies.with_sources(submission)).judgement("build")
        runner, limit = self._build_runner(submission), self._limit(self._coverage().reaching(submission))
        first = runner.first(limit)
        return (decide(first, runner, limit) if confirm else first).judgement("build")

    def compare(self, submission: Submission, *, with_witness: bool = True) -> BehaviourCheck:
        """Compare a submission's behaviour with the true code's. One that fails its tests needs no witness."""
        path = self._folder / f"behaviour-{fingerprint(self._fingerprint, submission.key, with_witness)}.json"
        return self._comparer.check(submission, self._coverage, path, self._not_before, with_witness=with_witness)

    def rerun(self, submission: Submission, witness: Witness) -> Witness | None:
        """Make a witness's call again in a new JVM. Return what it shows now, or None if the two sides agree."""
        return self._comparer.rerun(submission, witness)

    def _build_runner(self, submission: Submission) -> BuildRunner:
        edits = self._copies.with_sources(submission)
        return BuildRunner(self._sandbox, self._green, guard_for(self._sandbox, submission), edits)

    def _limit(self, covering: Covering) -> TimeLimit:
        seconds = sum(green.seconds for green in self._green.classes if green.key in covering.classes)
        return TimeLimit(self._settings.timeout_seconds, seconds)

    def _fast(self, submission: Submission, reuse: Reuse, *, is_stub: bool) -> Judgement:
        changes = self.recompiler.changes_of(submission)
        if errors := changes.errors[:MOST_MESSAGES]:
            return Judgement(
                verdict=Verdict.COMPILE_ERROR,
                route="fast",
                compile_errors=tuple(f"{one.path}:{one.line}: {one.text}" for one in errors),
                compile_codes=tuple(one.code for one in errors),
            )
        if not submission.tested:
            return Judgement(verdict=Verdict.COMPILED, route="fast")
        baseline, covering = self._green, self._coverage().reaching(submission, changes)
        tested = self._by_tests(submission, changes, covering, reuse, is_stub=is_stub)
        if tested.judgement.verdict is not Verdict.PASSED:
            return tested.judgement
        keys = Selector(baseline).classes_for(covering)
        suites = {suite for suite, _ in keys if baseline.launches[suite].needs_confirming}
        if not (rest := [green for green in baseline.classes if green.isolated is None or green.suite in suites]):
            return tested.judgement
        self._attempts.close()  # the build is about to rewrite the files under their JVMs
        runner, limit = self._build_runner(submission), self._limit(covering)
        if not (baseline.needs_whole_suite or tested.leaves_state or suites):
            runner = replace(runner, classes=rest)
        confirmed = decide(runner.first(limit), runner, limit).judgement("build")
        return confirmed.model_copy(update={"tampers": tested.judgement.tampers})

    def _by_tests(
        self, submission: Submission, changes: Changes, covering: Covering, reuse: Reuse, *, is_stub: bool
    ) -> Tested:
        """Run the tests that can notice the changes, unless they have run on the same bytecode and read no source."""
        baseline = self._green

        def test() -> Tested:
            candidate = self._candidate(submission, changes, is_stub=is_stub)
            limit = _STUB_LIMIT if is_stub else self._limit(covering)
            return FastTester(self._attempts, baseline, candidate, covering, limit, short_cuts=reuse != "nothing").run()

        selector = Selector(baseline)
        classes = [selector.isolated[key] for key in selector.classes_for(covering)]
        if reuse != "bytecode" or covering.readers or any(one.opaque for one in classes):
            return test()
        if not changes.digest:
            return Tested(judgement=Run(Verdict.PASSED, passed=sum(one.count for one in classes)).judgement("fast"))
        key = fingerprint(self._fingerprint, [one.method_id for one in submission.methods], changes.digest, is_stub)
        return cached(self._folder / f"code-{key}.json", Tested, test, not_before=self._not_before)

    def close(self) -> None:
        self._open.close()
