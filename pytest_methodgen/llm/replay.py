"""The `replay` back end: generations that were made elsewhere."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import FiniteFloat, ValidationError

from pytest_methodgen.config.settings import LlmSettings
from pytest_methodgen.config.text import read_user_text
from pytest_methodgen.errors import ConfigError, ModelError
from pytest_methodgen.llm.endings import in_our_words, is_lost
from pytest_methodgen.llm.text import well_formed_json
from pytest_methodgen.project.task_ids import ids_of, parse_id
from pytest_methodgen.records import Record, Reply, Request
from pytest_methodgen.store.files import fingerprint

MAX_BYTES = 1_000_000_000
_ROW = 'Each line must be like {"method_id": "...", "completion": "..."}, or have a "patch" in the completion\'s place.'
_BETWEEN_ROWS = re.compile(r"[\s,\[\]\ufeff]*")


class Row(Record):
    """A row is one line of a replay file. It names its task by `task_id`, or by `method_id` and perhaps `project`."""

    method_id: str | None = None
    task_id: str | None = None
    project: str | None = None
    completion: str | None = None
    patch: str | None = None
    mode: str | None = None
    prompt: Any = None
    reasoning: str | None = None
    finish_reason: str | None = None
    usage: dict[str, Any] | None = None
    latency_ms: FiniteFloat | None = None

    @property
    def names(self) -> list[str]:
        """Return the ids by which the row can be looked up, without white space, which no id holds."""
        ids = (self.task_id and self.task_id.rpartition("/")[2], self.method_id)
        return ["".join(name.split()) for name in ids if name] or [""]

    def project_for(self, task_id: str) -> str | None:
        """Return the project that the row names, or None. Another tool's `task_id` names no project."""
        project, _, name = (self.task_id or "").strip().rpartition("/")
        is_ours = name == task_id.rpartition("/")[2] or parse_id(name)
        return (self.project or (project if is_ours else "")).strip().casefold() or None

    @property
    def text(self) -> str | None:
        return self.completion if self.patch is None else self.patch

    @property
    def is_lost(self) -> bool:
        return self.text is None or is_lost(self.finish_reason)


class ReplayBackend:
    """This back end answers requests from the rows of a JSON Lines file, which it reads once, on first use."""

    def __init__(self, settings: LlmSettings) -> None:
        self._file, self._generations = settings.replay_file, settings.num_generations

    @property
    def _path(self) -> Path:
        """A judge that was opened without a model has this back end, and only counts tokens with it."""
        if self._file is None:
            raise ConfigError("The replay back end has nothing to replay. Set llm.replay_file to a JSON Lines file.")
        return self._file

    def identity(self) -> Any:
        return {"rows": self._digest}

    def check(self) -> list[str]:
        keys = ((row.names[0], row.project_for(row.task_id or ""), _mode(row)) for row in self._rows)
        most = max(Counter(keys).values())
        if most <= self._generations:
            return []
        return [
            f"{self._path} has up to {most} rows for a method, but llm.num_generations is {self._generations}. "
            "Raise it to judge them all."
        ]

    def context_window(self) -> int | None:
        return None

    def generate(self, request: Request) -> Reply:
        own = self._rows_of_the_task(request)
        modes = (request.mode.casefold(), "")
        rows = next(filter(None, ([row for row in own if _mode(row) == mode] for mode in modes)), None)
        if not rows:
            others = ", ".join(dict.fromkeys(map(_mode, own)))
            raise ModelError(
                f"{self._path} has no row for {request.method_id} in mode {request.mode}"
                f"{f', only in {others}' if others else ''}. "
                "Add one (`methodgen export` lists the rows needed), or narrow dataset.include."
            )
        if request.repeat >= len(rows):
            raise ModelError(
                f"{self._path} has no generation {request.repeat + 1} for {request.method_id} in mode "
                f"{request.mode}. Add rows, or lower llm.num_generations to {len(rows)}."
            )
        return self._reply(rows[request.repeat], request)

    def _reply(self, row: Row, request: Request) -> Reply:
        if row.text is None or row.is_lost:
            raise ModelError(
                f"{self._path} has no completion for {request.method_id} in mode {request.mode}: it is null, was "
                "withheld or broke off. Generate that row again. A row with a `patch` must have no `completion`."
            )
        is_other_prompt = row.prompt not in (None, request.prompt.text, request.prompt.display) and row.mode
        warning = (
            f"Rows of {self._path.name} hold another prompt than this run would send, so the report shows prompts that "
            "the model did not see. Use the project and the `llm` settings that they were exported with."
        )
        return Reply(
            text=row.text,
            is_patch=row.patch is not None,
            reasoning=row.reasoning,
            finish_reason=in_our_words(row.finish_reason),
            usage=row.usage or {},
            latency_ms=row.latency_ms or 0.0,
            warnings=(warning,) if is_other_prompt else (),
        )

    def close(self) -> None:
        pass

    def _rows_of_the_task(self, request: Request) -> list[Row]:
        names = (*ids_of(request.task_id, request.method_id), request.method_id)
        found = {at: row for name in names for at, row in self._by_name.get(name, {}).items()}
        rows = [row for _, row in sorted(found.items())]
        projects = [row.project_for(request.task_id) for row in rows]
        wanted, is_one_of_several = request.project.casefold(), "/" in request.task_id
        if not is_one_of_several and wanted not in projects:  # A lone project may have another name on this machine.
            return rows
        if request.is_ambiguous and None in projects and wanted not in projects:
            raise ModelError(
                f"{self._path} has a row for {request.method_id}, which several projects have. "
                f"Give it the `task_id` {request.task_id}, or `project`."
            )
        allowed = (wanted,) if request.is_ambiguous else (wanted, None)
        return [row for row, project in zip(rows, projects, strict=True) if project in allowed]

    @cached_property
    def _by_name(self) -> dict[str, dict[int, Row]]:
        rows: dict[str, dict[int, Row]] = {}
        for at, row in enumerate(self._rows):
            for name in row.names:
                rows.setdefault(name, {})[at] = row
        return rows

    @cached_property
    def _digest(self) -> str:
        ordered = sorted(self._rows, key=lambda row: (row.names, row.project or "", _mode(row)))
        return fingerprint([row.model_dump(exclude={"prompt"}, exclude_none=True) for row in ordered])

    @cached_property
    def _rows(self) -> list[Row]:
        # Not splitlines(): JSON strings may hold U+2028 unescaped.
        lines = read_user_text(self._path, max_bytes=MAX_BYTES).split("\n")
        rows = [read_row(text, f"{self._path}:{number}") for number, text in split_rows(lines)]
        if not rows:
            raise ConfigError(f"{self._path} has no rows. {_ROW}")
        return rows


def _mode(row: Row) -> str:
    """Return the row's mode in lower case, since an experiment file accepts any case. An empty mode matches all."""
    return (row.mode or "").strip().casefold()


def split_rows(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Yield each row's line number and text, from JSON Lines, a JSON array, or objects that span several lines.

    JSON Lines are read lazily, so that a caller on a pipe can wait for one row's verdict before it sends the next.
    """
    rest, is_first = iter(lines), True
    for number, line in enumerate(rest, 1):
        # Concatenating files leaves their byte order marks inside.
        if not (text := line.strip().removeprefix("\ufeff")):
            continue
        if is_first and (text.startswith("[") or text == "{"):
            yield from _json_values("\n".join([text, *(later.rstrip("\n") for later in rest)]), number)
            return
        is_first = False
        yield number, text


def _json_values(text: str, number: int) -> Iterator[tuple[int, str]]:
    decoder, start, end = json.JSONDecoder(), 0, 0
    while (gap := _BETWEEN_ROWS.match(text, end)) and gap.end() < len(text):
        number, start = number + text.count("\n", start, gap.end()), gap.end()
        try:
            end = decoder.raw_decode(text, start)[1]
        except (ValueError, RecursionError):
            end = len(text)  # `read_row` says what is wrong with it.
        yield number, text[start:end]


def read_row(line: str, place: str) -> Row:
    try:
        row = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{place}: not JSON ({getattr(error, 'msg', error)}). {_ROW}") from error
    if not isinstance(row, dict):
        raise ConfigError(f"{place}: not a JSON object. {_ROW}")
    if "completion" in row and "patch" in row:  # A data set's `patch` is often its true solution.
        row = {key: value for key, value in row.items() if key != "patch"}
    answer = "patch" if "patch" in row else "completion"
    for key in ("task_id" if "task_id" in row and not row.get("method_id") else "method_id", answer):
        if key not in row or not isinstance(row[key], str | None if key == answer else str):
            raise ConfigError(f"{place}: `{key}` is {'not a string' if key in row else 'missing'}. {_ROW}")
    if not (row.get("method_id") or row.get("task_id") or "").strip(" /"):
        raise ConfigError(f"{place}: its id is empty. {_ROW}")
    if not isinstance(row.get("mode"), str | None):
        raise ConfigError(f"{place}: `mode` is not a string. {_ROW}")
    fields = well_formed_json({key: row[key] for key in Row.model_fields if key in row})
    if not row.get("method_id") and (typed := parse_id(fields["task_id"])):
        task_id = f"{typed.project}/{typed.id}" if typed.project else typed.id
        fields |= {"task_id": task_id, "mode": fields.get("mode") or typed.mode}
    try:
        return Row.model_validate(fields)
    except ValidationError as error:
        # Another tool's file may use these names for something else, and a verdict needs none of them.
        foreign = {problem["loc"][0] for problem in error.errors()}
        return Row.model_validate({key: value for key, value in fields.items() if key not in foreign})
