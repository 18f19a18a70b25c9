"""Whether a method's tests can tell a right body from a wrong one."""

import functools
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from pytest_methodgen.config.settings import ExtractionSettings
from pytest_methodgen.errors import TrueBodyFailsError
from pytest_methodgen.judge.coverage import CoverageIndex
from pytest_methodgen.judge.judge import Judge
from pytest_methodgen.judge.pool import JudgePool
from pytest_methodgen.judge.reach import Reach
from pytest_methodgen.judge.submission import Submission
from pytest_methodgen.process.cores import in_parallel
from pytest_methodgen.project.build import Project
from pytest_methodgen.project.extraction import source_of
from pytest_methodgen.project.methods import Method
from pytest_methodgen.records import Record, Verdict
from pytest_methodgen.store.cache import cached, load
from pytest_methodgen.store.files import fingerprint
from pytest_methodgen.tasks.mutants import mutants
from pytest_methodgen.tasks.stubs import throwing_body, trivial_bodies

RULES = {"require_test_coverage", "min_coverage_ratio", "require_strong_tests", "mutants", "min_mutation_score"}


class Decision(Record):
    """A decision says whether a method is admitted as a task, and whether tests judge it."""

    tested: bool = False
    filter: str | None = None
    """The funnel counts the rejection under this name, which is None if the method is admitted."""
    reason: str | None = None
    mutation_score: float | None = None
    tests_compile: bool = True
    """The tests compile as the task starts."""


Decide = Callable[[Sequence[Method]], list[Decision]]


class Admission:
    """Admission checks that a method's tests reject wrong bodies, and caches each decision in a folder.

    A decision's name holds all that it rests on, so the folder may start with those from before an edit.
    """

    def __init__(
        self,
        project: Project,
        rules: ExtractionSettings,
        coverage: CoverageIndex,
        lost: Reach,
        judges: JudgePool,
        folder: Path,
    ) -> None:
        self._project = project
        self._rules = rules
        self._coverage = coverage
        self._lost = lost
        self._judges = judges
        self._folder = folder
        self._path = functools.cache(self._find_path)
        folder.mkdir(exist_ok=True)

    def _find_path(self, method: Method) -> Path:
        """Name a decision by the method's file and the runs of its tests, or else by the whole project."""
        coverage, project = self._coverage, self._project
        file = project.built_files.get(
            (project.model.root / method.file_path).relative_to(project.built_top).as_posix()
        )
        is_known = file is not None and not (coverage.has_blind_spots or project.model.run_by_steps)
        basis = (file, coverage.studies_of(coverage.covering(method))) if is_known else project.fingerprint
        return self._folder / f"{fingerprint(method.method_id, basis, self._lost.includes(method))}.json"

    def decided(self, method: Method) -> Decision | None:
        return load(self._path(method), Decision)

    def decide(self, methods: Sequence[Method]) -> None:
        """Decide on these methods on all cores, and cache the decisions."""
        self._project.progress.expect(len(methods))

        def work(own: Iterator[Method]) -> None:
            for method in own:
                with self._judges.borrow() as judge:
                    cached(self._path(method), Decision, functools.partial(self._decide, method, judge))
                self._project.progress.advance()

        in_parallel(work, methods)

    def _decide(self, method: Method, judge: Judge) -> Decision:
        try:
            return self._check(method, judge)
        except TrueBodyFailsError as error:
            return Decision(filter="true_body", reason=str(error).partition("\n")[0])

    def _check(self, method: Method, judge: Judge) -> Decision:
        """Decide whether the method's tests reject wrong bodies.

        The true body is not run, since it has passed twice: in the build, and as the build's classes in the survey.
        """
        if self._lost.includes(method):
            return Decision(filter="lost_tests", reason="a test that passes only outside our copy might run it")
        covering, needs_tests = self._coverage.covering(method), self._rules.require_test_coverage is not False
        uncovered = (
            Decision(filter="extraction.require_test_coverage", reason="no test runs it") if needs_tests else Decision()
        )
        # To overlook a test only keeps a method out of the sample, unless untested methods are wanted too.
        may_be_tested = self._coverage.has_unseen_classes if needs_tests else self._coverage.has_blind_spots
        is_run_by_the_build = judge.recompiler.obstacles.is_run_by_the_build(method.module)
        if not (covering.classes or covering.readers or may_be_tested or is_run_by_the_build):
            return uncovered
        if needs_tests and (least := self._rules.min_coverage_ratio):
            ratio = self._coverage.ratio(method)
            if ratio is None or ratio < least:
                reason = (
                    "its line coverage is unknown" if ratio is None else f"its tests reach {ratio:.0%} of its lines"
                )
                return Decision(filter="extraction.min_coverage_ratio", reason=reason)
        true_body = method.body(source_of(self._project, method))
        verdict = self._verdict_on_stub(method, throwing_body(true_body), judge)
        if verdict is Verdict.COMPILE_ERROR:
            return Decision(
                filter="throwing_body", reason="a throwing body does not compile, so its tests cannot be checked"
            )
        if verdict is Verdict.PASSED:
            return (
                Decision(filter="throwing_body", reason="its tests pass with a body that throws")
                if covering.classes
                else uncovered
            )
        for name, body in trivial_bodies(method, true_body) if self._rules.require_strong_tests else ():
            if self._verdict_on_stub(method, body, judge) is Verdict.PASSED:
                return Decision(
                    filter="extraction.require_strong_tests", reason=f"weakly tested: its tests pass with {name}"
                )
        score = self._mutation_score(method, true_body, judge)
        if score is not None and score < self._rules.min_mutation_score:
            reason = f"its tests catch {score:.0%} of the small changes that were tried"
            return Decision(filter="extraction.min_mutation_score", reason=reason, mutation_score=score)
        return Decision(tested=True, mutation_score=score)

    def _verdict_on_stub(self, method: Method, body: str, judge: Judge) -> Verdict:
        judgement = judge.measure(Submission.of_body(self._project, method, body), "bytecode", is_stub=True)
        for warning in judgement.warnings:
            cause = warning.partition(": ")[2]
            self._project.progress.say(
                f"Some files are judged by the build tool, which is slow: {cause}", once="obstacle"
            )
        return judgement.verdict

    def _mutation_score(self, method: Method, true_body: str, judge: Judge) -> float | None:
        """Return the share of some mutants that the tests catch, or None if none was wanted or none compiles."""
        bodies = mutants(true_body, method.method_id)
        verdicts = (judge.judge(Submission.of_body(self._project, method, body)).verdict for body in bodies)
        tried = list(islice((one for one in verdicts if one is not Verdict.COMPILE_ERROR), self._rules.mutant_count))
        return sum(one.is_wrong for one in tried) / len(tried) if tried else None
