"""The `replay` back end: generations that were made elsewhere."""

import json
from functools import cached_property
from typing import Any

from pytest_methodgen.config.settings import LlmSettings
from pytest_methodgen.config.text import read_user_text
from pytest_methodgen.errors import ConfigError, ModelError
from pytest_methodgen.llm.text import well_formed
from pytest_methodgen.records import Reply, Request
from pytest_methodgen.store.files import fingerprint

MAX_BYTES = 1_000_000_000
_ROW = 'Each line must be like {"method_id": "...", "completion": "..."}, with an optional "mode".'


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
        return Reply(text=rows[request.repeat])

    def close(self) -> None:
        pass

    @cached_property
    def _in_any_case(self) -> dict[tuple[str, str], list[str]]:
        """An experiment file takes a mode in any letter case, and no id holds white space."""
        rows: dict[tuple[str, str], list[str]] = {}
        for (method_id, mode), completions in self._rows.items():
            rows.setdefault(("".join(method_id.split()), mode.strip().casefold()), []).extend(completions)
        return rows

    @cached_property
    def _digest(self) -> str:
        return fingerprint(sorted(self._rows.items()))

    @cached_property
    def _rows(self) -> dict[tuple[str, str], list[str]]:
        """The completions of each method and mode; the empty mode stands for any."""
        rows: dict[tuple[str, str], list[str]] = {}
        # Not splitlines(): JSON strings may hold U+2028 unescaped.
        for number, line in enumerate(read_user_text(self._path, max_bytes=MAX_BYTES).split("\n"), start=1):
            # Concatenating files leaves their byte order marks inside.
            if line := line.strip().removeprefix("\ufeff"):
                row = _read_row(line, f"{self._path}:{number}")
                rows.setdefault((row["method_id"], row.get("mode") or ""), []).append(well_formed(row["completion"]))
        if not rows:
            raise ConfigError(f"{self._path} has no rows. {_ROW}")
        return rows


def _read_row(line: str, place: str) -> dict[str, Any]:
    try:
        row = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{place}: not JSON ({getattr(error, 'msg', error)}). {_ROW}") from error
    if not isinstance(row, dict):
        raise ConfigError(f"{place}: not a JSON object. {_ROW}")
    for key in ("method_id", "completion"):
        if not isinstance(row.get(key), str):
            raise ConfigError(f"{place}: `{key}` is {'not a string' if key in row else 'missing'}. {_ROW}")
    if not isinstance(row.get("mode"), str | None):
        raise ConfigError(f"{place}: `mode` is not a string. {_ROW}")
    return row
