"""The one entry to judging: a method and a body in, a verdict out."""

import functools
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing

from pytest_methodgen.config.settings import TestEvaluationSettings
from pytest_methodgen.errors import ToolError
from pytest_methodgen.java.helpers import source_digest
from pytest_methodgen.judge.baseline import Baseline
from pytest_methodgen.judge.build_judge import BuildJudge
from pytest_methodgen.judge.build_runner import Bench
from pytest_methodgen.judge.coverage import Covering
from pytest_methodgen.judge.fast.compiler import Compiler
from pytest_methodgen.judge.fast.trials import Trials
from pytest_methodgen.process.containment import Containment
from pytest_methodgen.process.cores import one_core
from pytest_methodgen.project.build import Project
from pytest_methodgen.project.extraction import source_of
from pytest_methodgen.project.methods import Method
from pytest_methodgen.project.processors import modules_run_by_javac
from pytest_methodgen.records import Judgement, Record, Verdict
from pytest_methodgen.store.cache import cached
from pytest_methodgen.store.files import fingerprint

_VERSION = 2


class _FileCheck(Record):
    obstacle: str | None
    """Why the fast judge cannot stand in for the build on this source file."""


def judge_fingerprint(project: Project, settings: TestEvaluationSettings, baseline: Baseline | None) -> str:
    helpers = source_digest("agent", "javac", "runner")
    return fingerprint(project.fingerprint, settings, baseline and baseline.identity, helpers, _VERSION)


class Judge:
    """Its copy of the project and its JVMs come into being with the first verdict that is not cached."""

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
        self._obstacles: dict[str, str | None] = {}
        self._folder = project.cache / "verdicts"
        self._folder.mkdir(exist_ok=True)
        self._fingerprint = judge_fingerprint(project, settings, baseline)

    @functools.cached_property
    def _bench(self) -> Bench:
        return self._open.enter_context(closing(Bench(self._project, self._containment)))

    @functools.cached_property
    def _compiler(self) -> Compiler:
        return self._open.enter_context(closing(Compiler(self._project)))

    @functools.cached_property
    def _trials(self) -> Trials:
        assert self._baseline, "tests run only after a baseline"
        return self._open.enter_context(closing(Trials(self._bench, self._baseline, self._settings.timeout_seconds)))

    @functools.cached_property
    def _run_by_javac(self) -> set[str]:
        return modules_run_by_javac(self._project.model, set(self._project.content))

    @functools.cached_property
    def build(self) -> BuildJudge:
        return BuildJudge(self._bench, self._baseline, self._settings.timeout_seconds)

    def judge(self, method: Method, body: str, covering: Covering | None) -> Judgement:
        """Without `covering` the body is only compiled. Equal bodies are judged once, whichever process meets them."""
        key = fingerprint(self._fingerprint, method.method_id, body.strip(" \t\r\n"), covering is None)
        measure = functools.partial(self.measure, method, body, covering)
        return cached(self._folder / f"{key}.json", Judgement, measure, not_before=self._not_before)

    def measure(self, method: Method, body: str, covering: Covering | None) -> Judgement:
        """As `judge`, but never from the cache."""
        source = self.source_with(method, body)
        with one_core():
            started = time.monotonic()
            if self._settings.judge == "build":
                judgement = self._by_build(method, source, covering)
            elif obstacle := self.obstacle(method):
                judgement = self._by_build(method, source, covering, [obstacle])
            else:
                try:
                    judgement = self._fast(method, source, covering)
                except ToolError as error:
                    judgement = self._by_build(method, source, covering, [str(error).partition("\n")[0]])
        return judgement.model_copy(update={"duration_ms": (time.monotonic() - started) * 1000})

    def source_with(self, method: Method, body: str) -> bytes:
        return source_of(self._project, method).splice(method.body_start, method.body_end, body)

    def _by_build(self, method: Method, source: bytes, covering: Covering | None, why: Sequence[str] = ()) -> Judgement:
        path = method.file_path
        judgement = self.build.compile(path, source) if covering is None else self.build.judge(path, source)
        return judgement.model_copy(update={"warnings": tuple(f"Judged by the build tool: {reason}" for reason in why)})

    def _fast(self, method: Method, source: bytes, covering: Covering | None) -> Judgement:
        compiled = self._compiler.compile(method, source)
        if compiled.errors:
            return Judgement(verdict=Verdict.COMPILE_ERROR, route="fast", compile_errors=compiled.errors)
        if covering is None or self._baseline is None:
            return Judgement(verdict=Verdict.COMPILED, route="fast")
        judgement = self._trials.judge(compiled.classes, covering)
        if judgement.verdict is not Verdict.PASSED or not (rest := self._baseline.build_only):
            return judgement
        self._trials.close()  # the build is about to rewrite the files under its JVM
        return self.build.judge(method.file_path, source, None if self._baseline.needs_whole_suite else rest)

    def obstacle(self, method: Method) -> str | None:
        """Why the method's file must go to the build tool. None if our compile of it gives the build's own classes."""
        if method.module in self._run_by_javac:
            return f"the module {method.module} runs inside javac, so a body there can change other modules' classes"
        if method.file_path not in self._obstacles:
            key = fingerprint(self._project.fingerprint, method.file_path, source_digest("javac"))
            try:
                obstacle = cached(
                    self._folder / f"file-{key}.json", _FileCheck, lambda: self._check_file(method)
                ).obstacle
            except ToolError as error:  # this may pass, so it is not cached
                obstacle = f"javac broke on {method.file_path} alone: {' '.join(str(error).split())[:300]}"
            self._obstacles[method.file_path] = obstacle
        return self._obstacles[method.file_path]

    def _check_file(self, method: Method) -> _FileCheck:
        compiled = self._compiler.compile(method, (self._project.model.root / method.file_path).read_bytes())
        if compiled.errors:
            return _FileCheck(
                obstacle=f"the untouched file does not compile alone: {compiled.errors[0].splitlines()[0]}"
            )
        if differing := compiled.differences():
            return _FileCheck(obstacle=f"the build's {differing[0]} is not what javac makes of {method.file_path}")
        return _FileCheck(obstacle=None)

    def close(self) -> None:
        self._open.close()
