"""methodgen judge"""

import codecs
import json
import queue
import sys
import threading
from collections.abc import Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import click

from pytest_methodgen.api import TaskJudge, judge_of
from pytest_methodgen.cli.arguments import experiment_argument, set_option
from pytest_methodgen.cli.common import open_file
from pytest_methodgen.errors import ConfigError
from pytest_methodgen.llm.replay import Row, read_row, split_rows
from pytest_methodgen.process.cores import core_count
from pytest_methodgen.project.task_ids import ids_of
from pytest_methodgen.records import BehaviourCheck, Judgement, Task, Verdict
from pytest_methodgen.run.scoring import hints

_ROWS_AHEAD = 8
"""This many rows are read ahead for each core."""


@click.command()
@experiment_argument
@set_option
def judge(file: Path, overrides: tuple[str, ...]) -> None:
    """Judge replay rows from standard input, and print each with its verdict. Exits with 1 if one is not measured."""
    with open_file(file, overrides, needs_model=False) as experiments, judge_of(experiments) as opened:
        lines = codecs.iterdecode(sys.stdin.buffer, "utf-8-sig")
        is_complete = _judge_lines(opened, lines)
    if not is_complete:
        raise SystemExit(1)


def _judge_lines(opened: TaskJudge, lines: Iterable[str]) -> bool:
    """Judge and print each row, and return whether all were measured.

    Reading goes on in its own thread, since a caller may wait for a verdict before it sends more.
    """
    waiting: queue.Queue[Future[dict[str, Any]] | None] = queue.Queue(_ROWS_AHEAD * core_count())
    pool, is_complete = ThreadPoolExecutor(core_count()), True

    def read() -> None:
        try:
            for number, text in split_rows(lines):
                waiting.put(pool.submit(_judged, opened, text, f"line {number}"))
        except UnicodeDecodeError:
            waiting.put(unreadable := Future[dict[str, Any]]())
            unreadable.set_exception(ConfigError("Standard input is not UTF-8 text. Convert it, with iconv say."))
        finally:
            waiting.put(None)

    threading.Thread(target=read, daemon=True).start()
    try:
        for future in iter(waiting.get, None):
            click.echo(json.dumps(row := future.result()))
            is_complete &= row["verdict"] != Verdict.NOT_MEASURED and not row.get("comparison_lost")
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    return is_complete


def _judged(opened: TaskJudge, line: str, place: str) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    try:
        row = read_row(line, place)
        fields = json.loads(line)
        task = _task_of(row, opened.tasks, place)
        fields = {"task_id": task.task_id, "method_id": task.method_id} | fields
        if row.text is None or row.is_lost:
            raise ConfigError(f"{place}: the completion is null, was withheld or broke off. Generate it again.")
        if row.patch is None:
            judgement = opened.judge_reply(task.task_id, row.text, mode=row.mode)
        else:
            judgement = opened.judge_patch(task.task_id, row.patch)
        warnings = (*judgement.warnings, *hints(judgement))
        judgement = judgement.model_copy(update={"warnings": warnings})
    except ConfigError as error:
        judgement = Judgement(verdict=Verdict.NOT_MEASURED, reason=str(error))
    compared = BehaviourCheck.model_fields.keys() - {"behaviour_ms"} if judgement.behaviour else ()
    shown = {"verdict", "reason", "compile_errors", "warnings", *["dropped"] * bool(judgement.dropped), *compared}
    shown |= set() if judgement.target_share is None else {"target_share"}
    return fields | judgement.model_dump(mode="json", include=shown, exclude={"witness": {"replay"}})


def _task_of(row: Row, tasks: Sequence[Task], place: str) -> Task:
    named = [task for task in tasks if {*ids_of(task.task_id, task.method_id), task.method_id} & set(row.names)]
    own = [
        task
        for task in named
        if "/" not in task.task_id or row.project_for(task.task_id) in (None, task.project.casefold())
    ]
    if len(own) > 1:
        raise ConfigError(f"{place}: several projects have this method. Give the row a `task_id` or a `project`.")
    if not own:
        raise ConfigError(f"{place}: {row.task_id or row.method_id} is not a task. `methodgen why` says why.")
    return own[0]
