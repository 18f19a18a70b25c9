"""The judge as a library."""

import logging
import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, Literal, TypeVar

from pytest_methodgen.answers.answer import Answer
from pytest_methodgen.answers.diffs import answer_of_diff
from pytest_methodgen.answers.imports import imports_in
from pytest_methodgen.answers.replies import read_reply
from pytest_methodgen.config.names import nearest
from pytest_methodgen.errors import ConfigError, ContextOverflowError
from pytest_methodgen.llm.text import well_formed
from pytest_methodgen.process.cores import core_count, in_parallel
from pytest_methodgen.progress import Progress
from pytest_methodgen.records import Judgement, Verdict
from pytest_methodgen.run.accepted import Accepted
from pytest_methodgen.run.experiment import ProjectExperiment, on_each_project, open_experiments
from pytest_methodgen.run.extensions import extensions_in
from pytest_methodgen.run.judging import ProjectJudge
from pytest_methodgen.run.reward import reward_of
from pytest_methodgen.run.training_rows import row_of, split_by_file
from pytest_methodgen.store.cache import cache_secret
from pytest_methodgen.store.files import code_digest, fingerprint
from pytest_methodgen.tasks.sampled import Sampled

T = TypeVar("T")

_log = logging.getLogger(__name__)

_ATTEMPTS = 3
_LONGEST = 1 << 20
"""No model writes a reply of more characters, and it would take long to read."""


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
        return judge.judge(sampled, _read(judge.experiment, sampled, text, mode, not isinstance(reply, str) or None))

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
        rows = list(candidates)
        return self._on_every_core([row[0] for row in rows], lambda at: self.judge(*rows[at]))

    def rows(self, split: Literal["train", "held_out"] | None = None, *, chat: bool = True) -> list[dict[str, Any]]:
        """Return a `prompt`, a `task_id` and a `kind` for each task. The two splits have no file in common."""
        tasks = {name: (one, judge.experiment) for name, (one, judge) in self._by_id.items() if one.tested}
        tasks = {name: pair for name, pair in tasks.items() if not pair[0].why_unjudgeable}
        if split not in (None, "train", "held_out"):
            raise ConfigError(f"There is no split {split!r}. Use 'train' or 'held_out'.")
        files = {name: {(own.name, path) for path in own.tree(one).start} for name, (one, own) in tasks.items()}
        chosen, rows = split_by_file(files)[split] if split else tasks, []
        for sampled, experiment in (pair for name, pair in tasks.items() if name in chosen):
            try:
                rows.append(row_of(experiment, sampled, chat=chat))
            except ContextOverflowError as error:
                warnings.warn(f"Left out: {error}", stacklevel=2)
        return rows

    def reward(
        self, prompts: Sequence[object] = (), completions: Sequence[object] = (), *, task_id: Sequence[str], **_: object
    ) -> list[float | None]:
        """Give each completion a reward from 0 to 1, on every core. It is None where we could not measure it."""
        given = (task_id, completions, prompts or task_id)
        if any(isinstance(one, str) or not isinstance(one, Sized) or len(one) != len(task_id) for one in given):
            raise ConfigError("`completions`, `task_id` and any `prompts` must be lists of one length.")
        prompts = prompts or [None] * len(completions)
        return self._on_every_core(task_id, lambda at: self._reward(task_id[at], prompts[at], completions[at]))

    def _reward(self, task_id: str, prompt: object, completion: object) -> float | None:
        sampled, judge = self._find(task_id)
        if sampled.why_unjudgeable or not sampled.tested:
            return None
        if (text := completion if isinstance(completion, str) else _last_said(completion)) is None:
            _log.warning("A completion earns 0, since it is neither a text nor messages with an assistant's text.")
        if not text or len(text) > _LONGEST:
            return 0.0
        experiment, is_text = judge.experiment, isinstance(completion, str)
        chat = None if is_text and prompt is None else not (is_text and isinstance(prompt, str))
        for _ in range(_ATTEMPTS):
            try:
                answer = _read(experiment, sampled, text, None, chat)
                judgement, own = judge.judge(sampled, answer, graded=True), experiment.of(sampled)
                reward = reward_of(judgement, answer, own.tree(sampled), own.preparation.checks.tests.strings)
            except Exception:  # A fault of ours must not end days of training.
                _log.exception("An answer to %s could not be judged", task_id)
                continue
            if reward is not None:
                return reward
            _log.warning(
                "An answer to %s was not measured: %s", task_id, judgement.reason or judgement.behaviour_reason
            )
        return None

    def _on_every_core(self, task_ids: Sequence[str], function: Callable[[int], T]) -> list[T]:
        # The slowest tasks go first, so that no core is left waiting for another at the end.
        costs, results = [self._find(name)[0].test_seconds for name in task_ids], dict[int, T]()

        def work(own: Iterator[int]) -> None:
            for at in own:
                results[at] = function(at)

        in_parallel(work, sorted(range(len(costs)), key=lambda at: -costs[at]), cap=core_count())
        return [results[at] for at in range(len(costs))]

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


def _read(experiment: ProjectExperiment, sampled: Sampled, text: str, mode: str | None, chat: bool | None) -> Answer:
    """Read a reply. Where `chat` is None, the mode's model says whether it is one to a chat."""
    settings, tree = experiment.settings, experiment.tree(sampled)
    named = {name.casefold(): name for name in settings.known_modes}.get((mode or "").strip().casefold())
    llm = settings.mode(named).llm if named else settings.llm
    renaming = experiment.prompter.renaming(settings.mode(named)) if named else None
    rename = renaming.undoing(renaming.forward(tree.task.before + tree.task.after)) if renaming else str
    chat, stops = llm.is_chat if chat is None else chat, llm.stop_sequences or ()
    return read_reply(well_formed(text), tree.task, tree, chat=chat, stops=stops, rename=rename)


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


def _secret_of(experiment: ProjectExperiment) -> str:
    """Programs that would give the same verdicts have the same secret, and so share one pool of JVMs."""
    keys = experiment.settings.model_dump(mode="json")
    return fingerprint(cache_secret(), keys, experiment.project_fingerprint, code_digest("run", "judge", "java"))


@contextmanager
def judge_of(experiments: Sequence[ProjectExperiment]) -> Iterator[TaskJudge]:
    """Prepare these projects, and yield the judge of all their tasks."""
    accepted = Accepted.beside(experiments[0].file)
    prepared, failed = on_each_project(experiments, lambda experiment: experiment.preparation.task_set)
    with ExitStack() as stack:
        tasks = []
        for experiment, task_set in prepared:
            judge = ProjectJudge(experiment, experiment.preparation.baseline, accepted, _secret_of(experiment))
            stack.enter_context(closing(judge)).serve()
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
