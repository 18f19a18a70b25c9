"""The one entry to judging: a method and a body in, a verdict out."""

import functools
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Literal

from pytest_methodgen.config.settings import TestEvaluationSettings
from pytest_methodgen.errors import ToolError
from pytest_methodgen.java.lexing import stays_inside_braces
from pytest_methodgen.judge.baseline import Baseline, GreenClass
from pytest_methodgen.judge.behaviour.comparer import Comparer
from pytest_methodgen.judge.build_judge import BuildJudge
from pytest_methodgen.judge.build_runner import Edits
from pytest_methodgen.judge.copies import Copies
from pytest_methodgen.judge.coverage import Covering
from pytest_methodgen.judge.fast.attempts import Attempts, Candidate
from pytest_methodgen.judge.fast.compiler import Compiled, Compiler
from pytest_methodgen.judge.fast.selection import Selector
from pytest_methodgen.judge.fast.tester import FastTester, Outcome
from pytest_methodgen.judge.obstacles import Obstacles
from pytest_methodgen.judge.sandbox import Sandbox
from pytest_methodgen.judge.static_state import changes_its_class, changes_the_jvm
from pytest_methodgen.process.containment import Containment
from pytest_methodgen.process.cores import one_core
from pytest_methodgen.project.build import Project
from pytest_methodgen.project.extraction import source_of
from pytest_methodgen.project.methods import Method
from pytest_methodgen.records import BehaviourCheck, Judgement, Verdict, Witness
from pytest_methodgen.store.cache import cached
from pytest_methodgen.store.files import code_digest, fingerprint

_LEAVES_STATE = "The build tool confirms the passes of a method that changes static state, which later tests may see."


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
    cached, and last until `close`. If it can `borrow_idle` judges, slow test classes run side by side.
    """

    def __init__(
        self,
        project: Project,
        settings: TestEvaluationSettings,
        containment: Containment,
        baseline: Baseline | None,
        *,
        not_before: float = 0.0,
        borrow_idle: Callable[[], AbstractContextManager["Judge | None"]] = nullcontext,
    ) -> None:
        self._borrow_idle = borrow_idle
        self._project = project
        self._settings = settings
        self._containment = containment
        self._baseline = baseline
        self._not_before = not_before
        self._open = ExitStack()
        self._copies = Copies(project)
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
    def _tester(self) -> FastTester:
        assert self._baseline, "tests run only after a baseline"
        return FastTester(self._attempts, self._baseline, self._settings.timeout_seconds, self._idle_tester)

    @functools.cached_property
    def _comparer(self) -> Comparer:
        assert self._baseline, "only a body that has passed tests is compared"
        comparer = Comparer(self._project, self._containment, self._baseline, lambda: self._compiler)
        return self._open.enter_context(closing(comparer))

    @contextmanager
    def _idle_tester(self) -> Iterator[FastTester | None]:
        with self._borrow_idle() as other:
            yield other._tester if other else None

    @functools.cached_property
    def obstacles(self) -> Obstacles:
        launches = self._baseline.launches.values() if self._baseline else ()
        return Obstacles(self._project, launches, lambda: self._compiler)

    @functools.cached_property
    def build(self) -> BuildJudge:
        return BuildJudge(self._sandbox, self._baseline, self._settings.timeout_seconds)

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
            obstacle=lambda: self.obstacles.of_method(method),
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
        method, body, covering = trial.method, trial.body, trial.covering
        if not stays_inside_braces(body):
            return Judgement(verdict=Verdict.MALFORMED)
        edits = self.edits(method, body, trial.imports)
        with one_core():
            started = time.monotonic()
            if self._settings.judge == "build" and not trial.is_stub:
                judgement = self._by_build(edits, covering)
            elif obstacle := self.obstacles.of_method(method) or (covering and self.obstacles.of_body(method, body)):
                judgement = self._by_build(edits, covering, [obstacle])
            else:
                try:
                    judgement = self._fast(trial, edits)
                except ToolError as error:
                    judgement = self._by_build(edits, covering, [str(error).partition("\n")[0]])
        return judgement.model_copy(update={"duration_ms": (time.monotonic() - started) * 1000})

    def edits(self, method: Method, body: str, imports: Sequence[str] = ()) -> Edits:
        return self._copies.of_source(method, self._source(method, body, imports))

    def _source(self, method: Method, body: str, imports: Sequence[str]) -> bytes:
        return source_of(self._project, method).splice(method.body_start, method.body_end, body, imports)

    def _by_build(self, edits: Edits, covering: Covering | None, why: Sequence[str] = ()) -> Judgement:
        judgement = self.build.compile(edits) if covering is None else self.build.judge(edits)
        return judgement.model_copy(update={"warnings": tuple(f"Judged by the build tool: {reason}" for reason in why)})

    def _fast(self, trial: _Trial, edits: Edits) -> Judgement:
        method, body, covering = trial.method, trial.body, trial.covering
        baseline, source = self._baseline, edits[self._project.model.root / method.file_path] or b""
        compare = bool(covering and baseline and baseline.can_watch and trial.reuse != "nothing")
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
        judgement = self._by_tests(trial, edits, compiled)
        if judgement.verdict is not Verdict.PASSED:
            return judgement
        suites = {
            key[0] for key in Selector(baseline).classes_for(covering) if baseline.launches[key[0]].needs_confirming
        }
        rest = [green for green in baseline.classes if green.isolated is None or green.suite in suites]
        later = [] if compiled.digest == "" else self._may_meet_leftovers(method, body, covering)
        later = [green for green in later if green not in rest]
        if not (rest or later):
            return judgement
        self._attempts.close()  # the build is about to rewrite the files under their JVMs
        confirmed = self.build.judge(edits, None if baseline.needs_whole_suite else [*rest, *later])
        return confirmed.model_copy(update={"warnings": (_LEAVES_STATE,) if later else ()})

    def _by_tests(self, trial: _Trial, edits: Edits, compiled: Compiled) -> Judgement:
        """Run the covering tests, unless they have run on the same bytecode and none of them reads the source."""
        method, covering = trial.method, trial.covering
        assert self._baseline, "tests run only after a baseline"
        assert covering, "only a tested method has tests to run"

        def test() -> Judgement:
            files = self._copies.with_classes(edits, method, {**compiled.classes, **dict.fromkeys(compiled.gone)})
            switch = None if self.obstacles.needs_a_new_loader(method, trial.body) else compiled.switch
            candidate = Candidate(files, switch, trial.is_stub)
            return self._tester.judge(candidate, covering, short_cuts=trial.reuse != "nothing")

        selector = Selector(self._baseline)
        classes = [selector.isolated[key] for key in selector.classes_for(covering)]
        sees_the_source = covering.readers or any(one.opaque for one in classes)
        if trial.reuse != "bytecode" or compiled.digest is None or sees_the_source:
            return test()
        if compiled.digest == "":
            return Outcome(passed=sum(one.count for one in classes)).judgement
        key = fingerprint(self._fingerprint, method.method_id, compiled.digest, trial.is_stub)
        return cached(self._folder / f"code-{key}.json", Judgement, test, not_before=self._not_before)

    def _may_meet_leftovers(self, method: Method, body: str, covering: Covering) -> list[GreenClass]:
        """Return the test classes that share a JVM with one that runs the method, and may see what it leaves there."""
        assert self._baseline, "tests run only after a baseline"
        source, launches = source_of(self._project, method), self._baseline.launches
        bodies = f"{body}\n{method.body(source)}"
        suites = {suite for suite, _ in covering.classes if suite in launches and not launches[suite].forks_per_class}
        classes = [green for green in self._baseline.classes if green.suite in suites]
        if not changes_the_jvm(bodies):
            is_stateful = changes_its_class(bodies, source.text)
            classes = [green for green in classes if is_stateful and green.key in covering.neighbours]
        return classes if len(classes) > len(suites) else []

    def close(self) -> None:
        self._open.close()
