"""The executor: it compiles a body, runs designed tests on it, and words what it saw for a model."""

import functools
import re
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from pytest_methodgen.answers.answer import Answer
from pytest_methodgen.answers.suites import CLASS_NAME, Framework, Suite
from pytest_methodgen.java.outline import top_level_types
from pytest_methodgen.java.source import SourceFile
from pytest_methodgen.judge.baseline import Launch
from pytest_methodgen.judge.coverage import covered_share, lines_of
from pytest_methodgen.judge.designed.sandbox import DesignedTestSandbox, framework_of
from pytest_methodgen.judge.fast.compiler import Compiler, Diagnostic, JavacResult
from pytest_methodgen.judge.fast.runner import Launched, Runner
from pytest_methodgen.judge.instrumenter import Instrumenter
from pytest_methodgen.judge.junit_xml import stable_name
from pytest_methodgen.judge.submission import Submission
from pytest_methodgen.process.containment import Containment
from pytest_methodgen.process.cores import one_core
from pytest_methodgen.project.build import Project
from pytest_methodgen.project.methods import Method
from pytest_methodgen.records import Execution, Record, Verdict
from pytest_methodgen.store.cache import cached
from pytest_methodgen.store.files import code_digest, fingerprint

_SUITE_SECONDS = 5
_TEST_SECONDS = 3
_MOST_ERRORS = 3
_LONGEST_MESSAGE = 300
_RANDOM_NAME = re.compile(r"(?:(?<=/junit)|(?<=/junit-))\d{6,}|\d{15,}(?=\.tmp\b)")
"""This matches the random part of the names that JUnit and the JDK give to temporary files."""
_OVERRUN = re.compile(r"(?<= ms) by \d+ ms\b")
"""This matches the overrun in JUnit's `execution exceeded timeout of 100 ms by 7 ms`."""

Files = Mapping[str, bytes | None]


class Appraisal(Record):
    """An appraisal says how well designed tests do on the true body."""

    accuracy: float
    line_coverage: float | None


class ExecutorJvms:
    """This class owns the JVMs and sandboxes that one worker's executors share.

    Each starts on first use, and `close` ends them all.
    """

    def __init__(
        self,
        project: Project,
        containment: Containment,
        launches: Mapping[str, Launch],
        *,
        not_before: float = 0.0,
    ) -> None:
        self.project, self.containment, self.launches, self.not_before = project, containment, launches, not_before
        self._open = ExitStack()
        self._sandboxes: dict[Path, DesignedTestSandbox] = {}
        self._runner: tuple[DesignedTestSandbox, Runner] | None = None
        self.compiler = self._open.enter_context(closing(Compiler(project)))

    @functools.cached_property
    def instrumenter(self) -> Instrumenter:
        return self._open.enter_context(closing(Instrumenter(self.project)))

    def sandbox(self, launch: Launch, output: Path) -> DesignedTestSandbox:
        if output not in self._sandboxes:
            sandbox = DesignedTestSandbox(self.project, self.containment, launch, output)
            self._sandboxes[output] = self._open.enter_context(closing(sandbox))
        return self._sandboxes[output]

    def runner(self, sandbox: DesignedTestSandbox) -> Runner:
        """Return the runner for `sandbox`. Only one JVM runs at a time, so another sandbox's runner is closed."""
        if self._runner is None or self._runner[0] is not sandbox:
            self._close_runner()
            self._runner = sandbox, Runner(sandbox, {"": sandbox.launch})
        return self._runner[1]

    def _close_runner(self) -> None:
        if self._runner:
            self._runner[1].close()

    def close(self) -> None:
        self._close_runner()
        self._open.close()


class MethodExecutor:
    """This executor compiles answers to one task and runs designed tests on them.

    Results are cached, so that a resumed loop gives the same feedback.
    """

    def __init__(
        self,
        jvms: ExecutorJvms,
        methods: Sequence[Method],
        true_files: Files,
        variants: Callable[[Answer], Sequence[Files]],
    ) -> None:
        self._variants, self._true_files = variants, true_files
        self._jvms, self._project, self._methods = jvms, jvms.project, methods
        mains = [step for step in self._project.model.compilations if not step.is_test]
        self._step = next((step for step in mains[::-1] if not step.source_set.isdisjoint(true_files)), mains[-1])
        output = self._step.output
        # Its own module's tests, or else those of the module that depends on the least.
        using = [launch for launch in jvms.launches.values() if output in launch.class_path and framework_of(launch)]
        self._launch = min(
            using, key=lambda one: (not output.is_relative_to(one.folder), len(one.class_path)), default=None
        )

    @property
    def framework(self) -> Framework | None:
        return framework_of(self._launch) if self._launch else None

    @property
    def _sandbox(self) -> DesignedTestSandbox:
        assert self._launch, "tests are designed only where there is a framework"
        return self._jvms.sandbox(self._launch, self._step.output)

    def compile_tests(self, suite: Suite) -> list[tuple[int, str]]:
        with one_core():
            return [(one.line, self._worded(one.text)) for one in self._compile_tests(suite).errors]

    def run(self, answer: Answer, suite: Suite | None) -> Execution:
        """Compile an answer and run `suite` on it, if there is one."""
        first, *others = self._variants(answer)
        result = self._run(first, suite)
        tried = (self._run(files, suite) for files in others if result.compile_errors)
        return next((one for one in tried if not one.compile_errors), result)

    def _run(self, files: Files, suite: Suite | None) -> Execution:
        def measure() -> Execution:
            with one_core():
                started = time.monotonic()
                return self._execute(files, suite).model_copy(
                    update={"duration_ms": (time.monotonic() - started) * 1000}
                )

        return cached(
            self._file(Submission(files, ()).key, suite), Execution, measure, not_before=self._jvms.not_before
        )

    def appraise(self, suite: Suite) -> Appraisal:
        """Measure the accuracy and line coverage of `suite` on the true body.

        This reads the true body, so it is never handed to a strategy.
        """

        def measure() -> Appraisal:
            true, instrumenter = self._true_files, self._jvms.instrumenter
            accuracy = len(self._run(true, suite).passed) / len(suite.tests)
            with one_core(), tempfile.TemporaryDirectory(dir=self._project.cache) as scratch:
                plain, probed, classes = Path(scratch, "plain"), Path(scratch, "probed"), self._compile(true).classes
                for name, data in classes.items():
                    (plain / name).parent.mkdir(parents=True, exist_ok=True)
                    (plain / name).write_bytes(data)
                probes = len(instrumenter.instrument({plain: probed}))
                launches = self._launch_all({name: (probed / name).read_bytes() for name in classes}, suite, probes)
                files = instrumenter.lines(plain, [launched.reply["lines"] for _, launched in launches])
            lines = [line for method in self._methods for line in lines_of(self._project, method, files)]
            return Appraisal(accuracy=accuracy, line_coverage=covered_share(lines))

        return cached(self._file(None, suite), Appraisal, measure, not_before=self._jvms.not_before)

    def _file(self, candidate: object, suite: Suite | None) -> Path:
        setting = (self._project.fingerprint, self._launch, repr(self._jvms.containment))
        key = fingerprint(
            setting,
            code_digest("judge", "java"),
            [one.method_id for one in self._methods],
            candidate,
            suite and suite.source,
        )
        (self._project.cache / "executions").mkdir(exist_ok=True)
        return self._project.cache / "executions" / f"{key}.json"

    def _compile(self, files: Files) -> JavacResult:
        sources = {path: data for path, data in files.items() if data is not None and path.endswith(".java")}
        return self._jvms.compiler.compile(self._step, sources or {"Empty.java": b""}, self._true_classes)

    @functools.cached_property
    def _true_classes(self) -> dict[str, None]:
        """Name the class files of the task's true sources, which an answer may neither compile against nor run."""
        texts = (data.decode("latin-1") for path, data in self._true_files.items() if data and path.endswith(".java"))
        tops = {f"{package}.{name}".lstrip(".") for package, names in map(top_level_types, texts) for name in names}
        own = (name for name in self._project.model.main_class_names if name.partition("$")[0] in tops)
        return dict.fromkeys(f"{name.replace('.', '/')}.class" for name in own)

    def _compile_tests(self, suite: Suite) -> JavacResult:
        sandbox, preview = self._sandbox, "--enable-preview" in self._step.options
        path = sandbox.tests / f"{CLASS_NAME}.java"
        return self._jvms.compiler.compile_test(sandbox.launch, path, suite.source, preview=preview)

    def _execute(self, files: Files, suite: Suite | None) -> Execution:
        def quoted(error: Diagnostic) -> str:
            lines = re.split(r"\r\n?|\n", SourceFile.decode(files.get(error.path) or b"", self._step.encoding).text)
            line = "".join(lines[error.line - 1 : error.line]).strip()
            return f"{self._worded(error.text)}\n  in: {line[:_LONGEST_MESSAGE]}"

        if (compiled := self._compile(files)).errors:
            errors = dict.fromkeys(map(quoted, compiled.errors))
            return Execution(compile_errors=tuple(errors)[:_MOST_ERRORS])
        results: dict[str, str | None] = {}
        for tests, launched in self._launch_all(compiled.classes, suite) if suite else ():
            results |= {name: self._outcome(name, launched) for name in tests}
        passed = tuple(name for name, message in results.items() if message is None)
        return Execution(passed=passed, failed={name: text for name, text in results.items() if text is not None})

    def _launch_all(self, classes: dict[str, bytes], suite: Suite, probes: int = 0) -> list[tuple[list[str], Launched]]:
        """Run the suite, and return each launch with the names of its tests.

        If a test hangs or ends the JVM, each test runs alone to show which one it was.
        """
        launched = self._launch_one(classes, suite, probes, _SUITE_SECONDS)
        if not launched.breakdown or len(suite.tests) == 1:
            return [(list(suite.tests), launched)]
        return [([name], self._launch_one(classes, suite.only([name]), probes, _TEST_SECONDS)) for name in suite.tests]

    def _launch_one(self, classes: dict[str, bytes], suite: Suite, probes: int, limit: float) -> Launched:
        sandbox, tests = self._sandbox, self._compile_tests(suite)
        if tests.errors:  # one test calls another
            return Launched(0, cold=False)
        runner = self._jvms.runner(sandbox)
        try:
            sandbox.install({**self._true_classes, **classes}, tests.classes)
            return runner.run("", classes=[suite.binary_name], expected=0, limit=limit, survey=True, probes=probes)
        finally:
            runner.release()
            sandbox.workspace.restore()

    def _outcome(self, test: str, launched: Launched) -> str | None:
        """Return why the test failed, or None if it passed."""
        if launched.breakdown:
            return "did not finish in time" if launched.breakdown is Verdict.TIMED_OUT else "ended the JVM"
        *groups, method = test.split(".")
        own = [
            row for row in launched.reply["tests"] if (row["owner"].split("$")[1:], row["method"]) == (groups, method)
        ]
        rows = own or [row for row in launched.reply["tests"] if row["status"] != "SUCCESSFUL" and not row["method"]]
        if not own:
            return Execution.NOT_RUN + "".join(f": {self._worded(row['message'])}" for row in rows[:1])
        return next((self._worded(row["message"]) or "failed" for row in own if row["status"] != "SUCCESSFUL"), None)

    def _worded(self, message: str) -> str:
        """Remove from a message what differs between machines and runs, but keep its values.

        Otherwise no cached reply would match again.
        """
        text = re.sub(re.escape(str(self._project.cache)) + r"[^\s:,;]*", "<path>", stable_name(message))
        text = _OVERRUN.sub("", _RANDOM_NAME.sub("<random>", text))
        return "; ".join(" ".join(line.split()) for line in text.splitlines() if line.strip())[:_LONGEST_MESSAGE]
