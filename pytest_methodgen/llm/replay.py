"""The `replay` back end: generations that were made elsewhere."""

import json
from functools import cached_property
from typing import Any

from pydantic import FiniteFloat, ValidationError

from pytest_methodgen.config.settings import LlmSettings
from pytest_methodgen.config.text import read_user_text
from pytest_methodgen.errors import ConfigError, ModelError
from pytest_methodgen.llm.endings import in_our_words, is_lost
from pytest_methodgen.llm.text import well_formed_json
from pytest_methodgen.records import Record, Reply, Request
from pytest_methodgen.store.files import fingerprint

MAX_BYTES = 1_000_000_000
_ROW = 'Each line must be like {"method_id": "...", "completion": "..."}, with an optional "mode".'


class _Row(Record):
    method_id: str
    completion: str | None
    mode: str | None = None
    prompt: Any = None
    reasoning: str | None = None
    finish_reason: str | None = None
    usage: dict[str, Any] | None = None
    latency_ms: FiniteFloat | None = None


_DETAILS = {"reasoning", "finish_reason", "usage", "latency_ms"}


class ReplayBackend:
    def __init__(self, settings: LlmSettings) -> None:
        if settings.replay_file is None:
            raise ConfigError("The replay back end has nothing to replay. Set llm.replay_file to a JSON Lines file.")
        self._path = settings.replay_file
        self._generations = settings.num_generations

    def identity(self) -> Any:
        return {"rows": self._digest}

    def check(self) -> list[str]:
        most = max(map(len, self._rows.values()))
        if most <= self._generations:
            return []
        return [
            f"{self._path} has up to {most} rows for a method, but llm.num_generations is {self._generations}. "
            "Raise it to judge them all."
        ]

    def context_window(self) -> int | None:
        return None

    def generate(self, request: Request) -> Reply:
        known = self._in_any_case
        rows = known.get((request.method_id, request.mode.casefold())) or known.get((request.method_id, ""))
        if not rows:
            others = ", ".join(mode for method_id, mode in known if method_id == request.method_id)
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

    def _reply(self, row: _Row, request: Request) -> Reply:
        if row.completion is None or is_lost(row.finish_reason):
            raise ModelError(
                f"{self._path} has no completion for {request.method_id} in mode {request.mode}: it is null, was "
                "withheld or broke off. Generate that row again."
            )
        is_other_prompt = row.prompt not in (None, request.prompt.text, request.prompt.display) and row.mode
        warning = (
            f"Rows of {self._path.name} hold another prompt than this run would send, so the report shows prompts that "
            "the model did not see. Use the project and the `llm` settings that they were exported with."
        )
        return Reply(
            text=row.completion,
            reasoning=row.reasoning,
            finish_reason=in_our_words(row.finish_reason),
            usage=row.usage or {},
            latency_ms=row.latency_ms or 0.0,
            warnings=(warning,) if is_other_prompt else (),
        )

    def close(self) -> None:
        pass

    @cached_property
    def _in_any_case(self) -> dict[tuple[str, str], list[_Row]]:
        """An experiment file takes a mode in any letter case, and no id holds white space."""
        rows: dict[tuple[str, str], list[_Row]] = {}
        for (method_id, mode), completions in self._rows.items():
            rows.setdefault(("".join(method_id.split()), mode.strip().casefold()), []).extend(completions)
        return rows

    @cached_property
    def _digest(self) -> str:
        def content(row: _Row) -> object:
            details = row.model_dump(include=_DETAILS, exclude_none=True)
            return [row.completion, details] if details else row.completion

        return fingerprint([(key, list(map(content, rows))) for key, rows in sorted(self._rows.items())])

    @cached_property
    def _rows(self) -> dict[tuple[str, str], list[_Row]]:
        """The completions of each method and mode; the empty mode stands for any."""
        rows: dict[tuple[str, str], list[_Row]] = {}
        # Not splitlines(): JSON strings may hold U+2028 unescaped.
        for number, line in enumerate(read_user_text(self._path, max_bytes=MAX_BYTES).split("\n"), start=1):
            # Concatenating files leaves their byte order marks inside.
            if line := line.strip().removeprefix("\ufeff"):
                row = _read_row(line, f"{self._path}:{number}")
                rows.setdefault((row.method_id, row.mode or ""), []).append(row)
        if not rows:
            raise ConfigError(f"{self._path} has no rows. {_ROW}")
        return rows


def _read_row(line: str, place: str) -> _Row:
    try:
        row = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{place}: not JSON ({getattr(error, 'msg', error)}). {_ROW}") from error
    if not isinstance(row, dict):
        raise ConfigError(f"{place}: not a JSON object. {_ROW}")
    for key in ("method_id", "completion"):
        if key not in row or not isinstance(row[key], str if key == "method_id" else str | None):
            raise ConfigError(f"{place}: `{key}` is {'not a string' if key in row else 'missing'}. {_ROW}")
    if not isinstance(row.get("mode"), str | None):
        raise ConfigError(f"{place}: `mode` is not a string. {_ROW}")
    fields = well_formed_json({key: row[key] for key in _Row.model_fields if key in row})
    try:
        return _Row.model_validate(fields)
    except ValidationError as error:
        # Another tool's file may use these names for something else, and a verdict needs none of them.
        foreign = {problem["loc"][0] for problem in error.errors()}
        return _Row.model_validate({key: value for key, value in fields.items() if key not in foreign})
