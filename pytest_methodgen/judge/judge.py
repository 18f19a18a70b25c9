"""The one entry to judging: a method and a body in, a verdict out."""

import functools
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import Literal

from pytest_methodgen.config.settings import TestEvaluationSettings
from pytest_methodgen.errors import ToolError
from pytest_methodgen.java.lexing import stays_inside_braces
from pytest_methodgen.judge.baseline import Baseline
from pytest_methodgen.judge.behaviour.comparer import Comparer
from pytest_methodgen.judge.build_judge import BuildJudge
from pytest_methodgen.judge.build_runner import Edits
from pytest_methodgen.judge.copies import Copies
from pytest_methodgen.judge.coverage import Covering
from pytest_methodgen.judge.fast.attempts import Attempts, Candidate
from pytest_methodgen.judge.fast.compiler import Compiled, Compiler
from pytest_methodgen.judge.fast.selection import Selector
from pytest_methodgen.judge.fast.tester import FastTester, Tested, judgement_of
from pytest_methodgen.judge.guard import Guard, guard_for
from pytest_methodgen.judge.obstacles import Obstacles
from pytest_methodgen.judge.sandbox import Sandbox
from pytest_methodgen.judge.time_limits import TimeLimit
from pytest_methodgen.process.containment import Containment
from pytest_methodgen.process.cores import one_core
from pytest_methodgen.project.build import Project
from pytest_methodgen.project.extraction import source_of
from pytest_methodgen.project.methods import Method
from pytest_methodgen.records import BehaviourCheck, Judgement, Verdict, Witness
from pytest_methodgen.store.cache import cached
from pytest_methodgen.store.files import code_digest, fingerprint

_STUB_LIMIT = TimeLimit(wanted=2)


@dataclass(frozen=True)
class _Trial:
    """A trial is one body on its way to a verdict."""

    method: Method
    body: str
    covering: Covering | None
    imports: Sequence[str] = ()
    reuse: Literal["nothing", "loaders", "bytecode"] = "bytecode"
    """It may reuse kept class loaders, and beyond that the verdict on equal bytecode."""
    is_stub: bool = False


def judge_fingerprint(project: Project, settings: TestEvaluationSettings, baseline: Baseline | None) -> str:
    code = code_digest("judge", "java", "process", "project")
    keys = settings.model_dump(mode="json", exclude={"differential"})
    keys["readable"] = len(settings.readable)  # Paths differ between hosts.
    return fingerprint(project.fingerprint, keys, baseline and baseline.identity, code)


class Judge:
    """A judge gives verdicts on bodies, by the fast route where that is safe and by the build tool otherwise.

    It serves one thread at a time. Its copy of the project and its JVMs are made for the first verdict that is not
    cached, and last until `close`.
    """

    def __init__(
        self,
        project: Project,
        settings: TestEvaluationSettings,
        containment: Containment,
        baseline: Baseline | None,
        *,
        not_before: float = 0.0,
    ) -> None:
        self._project = project
        self._settings = settings
        self._containment = containment
        self._baseline = baseline
        self._not_before = not_before
        self._open = ExitStack()
        self._copies = Copies(project)
        self._guard = functools.cache(self._make_guard)
        self._folder = project.cache / "verdicts"
        self._folder.mkdir(exist_ok=True)
        self._fingerprint = judge_fingerprint(project, settings, baseline)

    @functools.cached_property
    def _sandbox(self) -> Sandbox:
        return self._open.enter_context(closing(Sandbox(self._project, self._containment)))

    @functools.cached_property
    def _compiler(self) -> Compiler:
        return self._open.enter_context(closing(Compiler(self._project)))

    @functools.cached_property
    def _attempts(self) -> Attempts:
        assert self._baseline, "tests run only after a baseline"
        return self._open.enter_context(closing(Attempts(self._sandbox, self._baseline)))

    @functools.cached_property
    def _comparer(self) -> Comparer:
        assert self._baseline, "only a body that has passed tests is compared"
        comparer = Comparer(self._project, self._containment, self._baseline, lambda: self._compiler)
        return self._open.enter_context(closing(comparer))

    @functools.cached_property
    def obstacles(self) -> Obstacles:
        return Obstacles(self._project, lambda: self._compiler)

    def build(self, method: Method, covering: Covering | None = None) -> BuildJudge:
        guard = self._guard(method) if self._baseline else None
        return BuildJudge(self._sandbox, self._baseline, self._limit(covering), guard)

    def _make_guard(self, method: Method) -> Guard:
        return guard_for(self._sandbox, method)

    def _limit(self, covering: Covering | None) -> TimeLimit:
        classes = self._baseline.classes if self._baseline and covering else ()
        seconds = sum(green.seconds for green in classes if covering and green.key in covering.classes)
        return TimeLimit(self._settings.timeout_seconds, seconds)

    def judge(self, method: Method, body: str, covering: Covering | None, imports: Sequence[str] = ()) -> Judgement:
        """Return the judgement of `body`, which is only compiled if `covering` is None.

        Bodies of equal text or equal bytecode are judged once, whichever process meets them. The `imports` are added to
        the method's file, unless the body compiles only without them.
        """

        def judged(added: Sequence[str]) -> Judgement:
            key = fingerprint(self._fingerprint, method.method_id, body.strip(" \t\r\n"), covering is None, added)
            measure = functools.partial(self._measure, _Trial(method, body, covering, added))
            return cached(self._folder / f"{key}.json", Judgement, measure, not_before=self._not_before)

        first = judged(tuple(imports)).model_copy(update={"imports": tuple(imports)})
        if imports and first.verdict is Verdict.COMPILE_ERROR and (plain := judged(())).verdict is not first.verdict:
            return plain
        return first

    def measure(
        self,
        method: Method,
        body: str,
        covering: Covering | None,
        imports: Sequence[str] = (),
        *,
        short_cuts: bool = True,
    ) -> Judgement:
        """Judge a body as `judge` does, but never from the cache, and always with the `imports`.

        Without `short_cuts`, every class that covers the method runs whole in a new loader, which is the reference.
        """
        return self._measure(_Trial(method, body, covering, imports, "loaders" if short_cuts else "nothing"))

    def compare(self, method: Method, body: str, covering: Covering, imports: Sequence[str] = ()) -> BehaviourCheck:
        """Compare the behaviour of a body that has passed with the true one's."""
        key = fingerprint(self._fingerprint, method.method_id, body.strip(" \t\r\n"), imports)
        return self._comparer.check(
            method,
            self._source(method, body, imports),
            covering,
            obstacle=lambda: self.obstacles.lasting(method),
            path=self._folder / f"behaviour-{key}.json",
            not_before=self._not_before,
        )

    def rerun(self, method: Method, body: str, imports: Sequence[str], witness: Witness) -> Witness | None:
        """Make a witness's call again in a new JVM. Return what it shows now, or None if the bodies agree."""
        return self._comparer.rerun(method, self._source(method, body, imports), witness)

    def verdict_on_stub(self, method: Method, body: str, covering: Covering) -> Verdict:
        """Judge a body that throws or returns at once. If the tests hang, they are given up on sooner.

        The settings' choice of judge is ignored, so that the tasks do not depend on which one judges the model.
        """
        return self._measure(_Trial(method, body, covering, is_stub=True)).verdict

    def _measure(self, trial: _Trial) -> Judgement:
        method, body = trial.method, trial.body
        if not stays_inside_braces(body):
            return Judgement(verdict=Verdict.MALFORMED)
        edits = self.edits(method, body, trial.imports)
        with one_core():
            started = time.monotonic()
            if self._settings.judge == "build" and not trial.is_stub:
                judgement = self._by_build(trial, edits)
            elif obstacle := self.obstacles.of_method(method):
                judgement = self._by_build(trial, edits, [obstacle])
            else:
                try:
                    judgement = self._fast(trial, edits)
                except ToolError as error:
                    judgement = self._by_build(trial, edits, [str(error).partition("\n")[0]])
        return judgement.model_copy(update={"duration_ms": (time.monotonic() - started) * 1000})

    def edits(self, method: Method, body: str, imports: Sequence[str] = ()) -> Edits:
        return self._copies.of_source(method, self._source(method, body, imports))

    def _source(self, method: Method, body: str, imports: Sequence[str]) -> bytes:
        return source_of(self._project, method).splice(method.body_start, method.body_end, body, imports)

    def _by_build(self, trial: _Trial, edits: Edits, why: Sequence[str] = ()) -> Judgement:
        build = self.build(trial.method, trial.covering)
        judgement = build.compile(edits) if trial.covering is None else build.judge(edits)
        return judgement.model_copy(update={"warnings": tuple(f"Judged by the build tool: {reason}" for reason in why)})

    def _fast(self, trial: _Trial, edits: Edits) -> Judgement:
        method, covering = trial.method, trial.covering
        baseline, source = self._baseline, edits[self._project.model.root / method.file_path] or b""
        compare = bool(covering and trial.reuse != "nothing")
        compiled = self._compiler.compile(method, source, compare=compare)
        if compiled.errors:
            return Judgement(
                verdict=Verdict.COMPILE_ERROR,
                route="fast",
                compile_errors=compiled.errors,
                compile_codes=compiled.codes,
            )
        if covering is None or baseline is None:
            return Judgement(verdict=Verdict.COMPILED, route="fast")
        tested = self._by_tests(trial, edits, compiled)
        if tested.judgement.verdict is not Verdict.PASSED:
            return tested.judgement
        suites = {
            key[0] for key in Selector(baseline).classes_for(covering) if baseline.launches[key[0]].needs_confirming
        }
        rest = [green for green in baseline.classes if green.isolated is None or green.suite in suites]
        if not rest:
            return tested.judgement
        self._attempts.close()  # the build is about to rewrite the files under their JVMs
        is_whole = baseline.needs_whole_suite or tested.leaves_state or suites
        return self.build(method, covering).judge(edits, None if is_whole else rest)

    def _by_tests(self, trial: _Trial, edits: Edits, compiled: Compiled) -> Tested:
        """Run the covering tests, unless they have run on the same bytecode and none of them reads the source."""
        method, covering, baseline = trial.method, trial.covering, self._baseline
        assert baseline, "tests run only after a baseline"
        assert covering, "only a tested method has tests to run"

        def test() -> Tested:
            files = self._copies.with_classes(edits, method, {**compiled.classes, **dict.fromkeys(compiled.gone)})
            candidate = Candidate(files, self._guard(method), compiled.switch, trial.is_stub)
            limit, short_cuts = _STUB_LIMIT if trial.is_stub else self._limit(covering), trial.reuse != "nothing"
            return FastTester(self._attempts, baseline, candidate, covering, limit, short_cuts=short_cuts).run()

        selector = Selector(baseline)
        classes = [selector.isolated[key] for key in selector.classes_for(covering)]
        sees_the_source = covering.readers or any(one.opaque for one in classes)
        if trial.reuse != "bytecode" or compiled.digest is None or sees_the_source:
            return test()
        if compiled.digest == "":
            return Tested(judgement=judgement_of(None, sum(one.count for one in classes)))
        key = fingerprint(self._fingerprint, method.method_id, compiled.digest, trial.is_stub)
        return cached(self._folder / f"code-{key}.json", Tested, test, not_before=self._not_before)

    def close(self) -> None:
        self._open.close()
