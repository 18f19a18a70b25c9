"""The judge as a library. pytest's items, `methodgen judge` and `open_judge` all go through `ProjectJudge`."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from pytest_methodgen.config.names import nearest
from pytest_methodgen.errors import ConfigError, MethodgenError
from pytest_methodgen.java.imports import imports_in
from pytest_methodgen.java.lexing import stays_inside_braces
from pytest_methodgen.judge.baseline import Baseline
from pytest_methodgen.judge.coverage import Covering
from pytest_methodgen.process.cores import core_count, in_parallel
from pytest_methodgen.process.sharing import SharedFunction
from pytest_methodgen.progress import Progress
from pytest_methodgen.project.methods import Method
from pytest_methodgen.records import Judgement, Task, Verdict
from pytest_methodgen.run.accepted import Accepted
from pytest_methodgen.run.experiment import ProjectExperiment, on_each_project, open_experiments
from pytest_methodgen.run.extensions import extensions_in
from pytest_methodgen.tasks.task_set import SampledMethod

_log = logging.getLogger(__name__)

_LONGEST_REASON = 300
_REASONS = {Verdict.TIMED_OUT: "the tests ran out of time", Verdict.CRASHED: "the test JVM died"}


def _one_line(failures: Sequence[str]) -> str:
    """Return the first failure as one line. AssertJ spreads it over several, and starts with a line break."""
    return " ".join(failures[0].split())[:_LONGEST_REASON] if failures else ""


class ProjectJudge:
    """This judge takes bodies for one project's tasks, from any number of threads. A fault gives `not_measured`.

    Processes of one host that are given the same `secret` share one pool of JVMs, which the first of them holds.
    """

    def __init__(
        self, experiment: ProjectExperiment, baseline: Baseline | None, accepted: Accepted, secret: str | None = None
    ) -> None:
        self._class_seconds = {green.key: green.seconds for green in (baseline.classes if baseline else ())}
        self._compiles = experiment.settings.compilability.enabled
        self._compares = experiment.settings.test_evaluation.differential
        self._accepted = accepted
        self._judges = experiment.judges(baseline)
        self._shared = SharedFunction(self._judge_here, secret) if secret and self._compiles else None

    def serve(self) -> None:
        """Hold the host's pool in this process, unless another one does."""
        if self._shared:
            self._shared.serve()

    def judge(
        self, sampled: SampledMethod, body: str, imports: Sequence[str] = (), *, verdict_only: bool = False
    ) -> Judgement:
        """Judge a body. Unless the settings or `verdict_only` forbid it, a pass is compared with the true body."""
        if sampled.why_unjudgeable:
            return Judgement(verdict=Verdict.NOT_MEASURED, reason=sampled.why_unjudgeable)
        if not stays_inside_braces(body):
            return Judgement(verdict=Verdict.MALFORMED, reason="the body does not stay inside its braces")
        if not self._compiles:
            return Judgement(verdict=Verdict.SCORED)
        compares = self._compares and not verdict_only
        judgement = (self._shared or self._judge_here)(sampled.method, body, sampled.covering, tuple(imports), compares)
        if judgement.verdict is Verdict.NOT_MEASURED:
            return judgement
        _log.debug("%s is %s on the %s route", sampled.task_id, judgement.verdict, judgement.route)
        failures = judgement.test_eval.error_messages if judgement.test_eval else ()
        details = judgement.compile_errors[0].partition("\n")[0] if judgement.compile_errors else _one_line(failures)
        judgement = judgement.model_copy(update={"reason": _REASONS.get(judgement.verdict) or details or None})
        return self._accepted.mark(sampled.task_id, judgement)

    def _judge_here(
        self, method: Method, body: str, covering: Covering | None, imports: Sequence[str], compares: bool
    ) -> Judgement:
        try:
            with self._judges.borrow() as judge:
                judgement = judge.judge(method, body, covering, imports)
                if compares and covering and judgement.verdict is Verdict.PASSED:
                    return judgement.model_copy(update=dict(judge.compare(method, body, covering, judgement.imports)))
                return judgement
        except (MethodgenError, OSError) as error:
            return Judgement(verdict=Verdict.NOT_MEASURED, reason=str(error))

    def expected_seconds(self, sampled: SampledMethod) -> float:
        """Estimate the time of a pass, from the build's times of the test classes that run the method."""
        return sum(self._class_seconds.get(key, 0) for key in (sampled.covering.classes if sampled.covering else ()))

    def close(self) -> None:
        if self._shared:
            self._shared.close()
        self._judges.close()


class TaskJudge:
    """A task judge holds an experiment's tasks and judges bodies for them.

    Get one from `open_judge`. Threads may share it.
    """

    def __init__(self, tasks: Sequence[tuple[Task, SampledMethod, ProjectJudge]], failed: dict[str, str]) -> None:
        self.tasks = [task for task, *_ in tasks]
        """The list holds the masked methods of all projects."""
        self.failed_projects = failed
        """Each project that could not be prepared, and so has no tasks here, maps to its error."""
        self._is_closed = False
        self._by_id = {task.task_id: (sampled, judge) for task, sampled, judge in tasks}

    def judge(self, task_id: str, body: str, imports: Sequence[str] = ()) -> Judgement:
        """Judge the text between a method's braces. An import is written as `java.util.List`, or as in Java."""
        sampled, judge = self._find(task_id)
        if not isinstance(body, str):
            return Judgement(verdict=Verdict.NOT_MEASURED, reason=f"the body is {type(body).__name__}, and not text")
        names = _import_names([imports] if isinstance(imports, str) else imports)
        if names is None:
            return Judgement(verdict=Verdict.MALFORMED, reason="an import is not a name such as java.util.List")
        return judge.judge(sampled, body, names)

    def judge_many(self, candidates: Iterable[tuple[str, str] | tuple[str, str, Sequence[str]]]) -> list[Judgement]:
        """Judge each task id and body, perhaps with imports, on every core. The answers are in the same order."""
        rows, judgements = list(candidates), dict[int, Judgement]()
        # The slowest tasks go first, so that no core is left waiting for another at the end.
        costs = [judge.expected_seconds(sampled) for sampled, judge in (self._find(row[0]) for row in rows)]

        def work(own: Iterator[int]) -> None:
            for at in own:
                judgements[at] = self.judge(*rows[at])

        in_parallel(work, sorted(range(len(rows)), key=lambda at: -costs[at]), cap=core_count())
        return [judgements[at] for at in range(len(rows))]

    def close(self) -> None:
        """Refuse further work. The `with` block of `open_judge` calls this."""
        self._is_closed = True

    def _find(self, task_id: str) -> tuple[SampledMethod, ProjectJudge]:
        if self._is_closed:
            raise ConfigError("This judge is closed. Use it inside the `with` block of open_judge.")
        if not isinstance(task_id, str):
            raise ConfigError(f"A task is named by its `task_id`, and not by a {type(task_id).__name__}.")
        if task_id not in self._by_id:
            raise ConfigError(
                f"There is no task {task_id!r}. {nearest(task_id, self._by_id)}Use a `task_id` of `tasks`."
            )
        return self._by_id[task_id]


def _import_names(imports: Sequence[str]) -> list[str] | None:
    statements = [f"import {name.strip().removeprefix('import ').removesuffix(';')};" for name in imports]
    found = [imports_in(statement) for statement in statements]
    is_plain = all(
        len(own) == 1 and statement.count(";") == 1 for own, statement in zip(found, statements, strict=True)
    )
    return [name for own in found for name in own] if is_plain else None


@contextmanager
def judge_of(experiments: Sequence[ProjectExperiment]) -> Iterator[TaskJudge]:
    """Prepare these projects, and yield the judge of all their tasks."""
    accepted = Accepted.beside(experiments[0].file)
    prepared, failed = on_each_project(experiments, lambda experiment: experiment.preparation.task_set)
    with ExitStack() as stack:
        tasks = []
        for experiment, task_set in prepared:
            judge = stack.enter_context(closing(ProjectJudge(experiment, experiment.preparation.baseline, accepted)))
            tasks += [(sampled.task(experiment.project), sampled, judge) for sampled in task_set.methods]
        yield stack.enter_context(closing(TaskJudge(tasks, failed)))


@contextmanager
def open_judge(file: str | os.PathLike[str], *, overrides: Sequence[str] = ()) -> Iterator[TaskJudge]:
    """Prepare the projects of an experiment file, and yield their judge. Its JVMs end when the `with` block does.

    The file needs no `llm`. Each of the `overrides` is a `KEY=VALUE`, as on the command line.
    """
    extensions = extensions_in(Path(file).resolve().parent)
    loaded = extensions.load(Path(file), overrides=overrides, needs_model=False)
    with (
        open_experiments(loaded.path, loaded.settings, extensions, Progress()) as experiments,
        judge_of(experiments) as judge,
    ):
        yield judge
