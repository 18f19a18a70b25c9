"""The judge as a library."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from pytest_methodgen.answers.answer import Answer
from pytest_methodgen.answers.diffs import answer_of_diff
from pytest_methodgen.answers.imports import imports_in
from pytest_methodgen.answers.replies import read_reply
from pytest_methodgen.config.names import nearest
from pytest_methodgen.errors import ConfigError
from pytest_methodgen.llm.text import well_formed
from pytest_methodgen.process.cores import core_count, in_parallel
from pytest_methodgen.progress import Progress
from pytest_methodgen.records import Judgement, Verdict
from pytest_methodgen.run.accepted import Accepted
from pytest_methodgen.run.experiment import ProjectExperiment, on_each_project, open_experiments
from pytest_methodgen.run.extensions import extensions_in
from pytest_methodgen.run.judging import ProjectJudge
from pytest_methodgen.tasks.sampled import Sampled


class TaskJudge:
    """A task judge holds an experiment's tasks and judges answers to them.

    Get one from `open_judge`. Threads may share it.
    """

    def __init__(self, tasks: Sequence[tuple[Sampled, ProjectJudge]], failed: dict[str, str]) -> None:
        self.tasks = [sampled.task(judge.experiment.project) for sampled, judge in tasks]
        """The list holds the tasks of all projects."""
        self.failed_projects = failed
        """Each project that could not be prepared, and so has no tasks here, maps to its error."""
        self._is_closed = False
        self._by_id = {sampled.task_id: (sampled, judge) for sampled, judge in tasks}

    def judge(self, task_id: str, body: str, imports: Sequence[str] = ()) -> Judgement:
        """Judge the text between a method's braces. An import is written as `java.util.List`, or as in Java."""
        sampled, judge = self._find(task_id)
        if sampled.kind != "method":
            raise ConfigError(f"{task_id} is a {sampled.kind}, and has no single body. Use judge_patch or judge_reply.")
        if not isinstance(body, str):
            return _no_text("body", body)
        if (names := _import_names([imports] if isinstance(imports, str) else imports)) is None:
            return Judgement(verdict=Verdict.MALFORMED, reason="an import is not a name such as java.util.List")
        return judge.judge(sampled, Answer.of_body(sampled.task(judge.experiment.project), well_formed(body), names))

    def judge_reply(
        self, task_id: str, reply: str | Sequence[Mapping[str, Any]], *, mode: str | None = None
    ) -> Judgement:
        """Judge a model's reply as a pytest run does: its text, or chat messages of which its own last one counts.

        The `mode` matters if it has a model of its own, or has renamed the project's identifiers.
        """
        sampled, judge = self._find(task_id)
        if (text := reply if isinstance(reply, str) else _last_said(reply)) is None:
            return _no_text("reply", reply, ", or messages with one from the assistant")
        if sampled.why_unjudgeable:
            return judge.judge(sampled, Answer())
        experiment = judge.experiment
        settings, tree = experiment.settings, experiment.tree(sampled)
        named = {name.casefold(): name for name in settings.known_modes}.get((mode or "").strip().casefold())
        llm = settings.mode(named).llm if named else settings.llm
        renaming = experiment.prompter.renaming(settings.mode(named)) if named else None
        rename = renaming.undoing(renaming.forward(tree.task.before + tree.task.after)) if renaming else str
        chat, stops = llm.is_chat or not isinstance(reply, str), llm.stop_sequences or ()
        return judge.judge(
            sampled, read_reply(well_formed(text), tree.task, tree, chat=chat, stops=stops, rename=rename)
        )

    def judge_patch(self, task_id: str, patch: str) -> Judgement:
        """Judge a unified diff against the task's starting tree, with paths from the build's folder."""
        sampled, judge = self._find(task_id)
        if not isinstance(patch, str):
            return _no_text("patch", patch)
        if sampled.why_unjudgeable:
            return judge.judge(sampled, Answer())
        tree = judge.experiment.tree(sampled)
        return judge.judge(sampled, answer_of_diff(well_formed(patch), tree.task, tree))

    def judge_many(self, candidates: Iterable[tuple[str, str] | tuple[str, str, Sequence[str]]]) -> list[Judgement]:
        """Judge each task id and body, perhaps with imports, on every core. The answers are in the same order."""
        rows, judgements = list(candidates), dict[int, Judgement]()
        # The slowest tasks go first, so that no core is left waiting for another at the end.
        costs = [self._find(row[0])[0].test_seconds for row in rows]

        def work(own: Iterator[int]) -> None:
            for at in own:
                judgements[at] = self.judge(*rows[at])

        in_parallel(work, sorted(range(len(rows)), key=lambda at: -costs[at]), cap=core_count())
        return [judgements[at] for at in range(len(rows))]

    def close(self) -> None:
        """Refuse further work. The `with` block of `open_judge` calls this."""
        self._is_closed = True

    def _find(self, task_id: str) -> tuple[Sampled, ProjectJudge]:
        if self._is_closed:
            raise ConfigError("This judge is closed. Use it inside the `with` block of open_judge.")
        if not isinstance(task_id, str):
            raise ConfigError(f"A task is named by its `task_id`, and not by a {type(task_id).__name__}.")
        if task_id not in self._by_id:
            raise ConfigError(
                f"There is no task {task_id!r}. {nearest(task_id, self._by_id)}Use a `task_id` of `tasks`."
            )
        return self._by_id[task_id]


def _no_text(what: str, given: object, otherwise: str = "") -> Judgement:
    return Judgement(
        verdict=Verdict.NOT_MEASURED, reason=f"the {what} is {type(given).__name__}, and not text{otherwise}"
    )


def _last_said(messages: object) -> str | None:
    listed = messages if isinstance(messages, Sequence) else [messages]
    said = [one.get("content") or "" for one in listed if isinstance(one, Mapping) and one.get("role") == "assistant"]
    if said and isinstance(said[-1], list):
        parts = (part for part in said[-1] if isinstance(part, Mapping) and part.get("type") in ("text", "output_text"))
        return "".join(str(part.get("text", "")) for part in parts)
    return said[-1] if said and isinstance(said[-1], str) else None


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
            tasks += [(sampled, judge) for sampled in task_set.tasks]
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
