"""The replies that an agent's unfinished run has paid for, with which its next attempt starts."""

import json
import re
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from pytest_methodgen.records import Record, Step
from pytest_methodgen.store.files import fingerprint

_UNSTEADY = ("id", "call_id", "functionResponse", "cache_control", "internal_chat_message_metadata_passthrough")


class Entry(Record):
    key: str
    step: Step
    sent: list[Any]
    """These are the events of a stream, or the one body of a whole reply."""
    is_stream: bool


def key_of(api: str, body: dict[str, Any]) -> str:
    """Name a request by what was said in it. Tools' output, numbers and ids differ from one run to the next."""
    said = json.dumps(_without_output(body.get("messages") or body.get("input") or body.get("contents")))
    return fingerprint(api, re.sub(r"[\da-f]*\d[\da-f]*", "", said), bool(body.get("stream")))


def _without_output(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_without_output, value))
    if not isinstance(value, dict):
        return value
    if value.get("role") == "tool" or str(value.get("type")).endswith(("_output", "_result")):
        return None
    return {key: _without_output(own) for key, own in value.items() if key not in _UNSTEADY}


class Journal:
    """Each reply is appended to a file as it comes. Without a file, nothing is kept."""

    def __init__(self, file: Path | None = None, not_before: float = 0.0) -> None:
        self._file, self._lock, self._waiting = file, threading.Lock(), list[Entry]()
        if file and file.exists() and file.stat().st_mtime < not_before:
            file.unlink()
        for line in file.read_bytes().splitlines() if file and file.exists() else ():
            with suppress(ValueError):  # A kill may have cut it short.
                self._waiting.append(Entry.model_validate_json(line))

    def take(self, key: str) -> Entry | None:
        with self._lock:
            at = next((at for at, entry in enumerate(self._waiting) if entry.key == key), None)
            return None if at is None else self._waiting.pop(at)

    def add(self, entry: Entry) -> None:
        if self._file:
            with self._lock, self._file.open("ab") as stream:
                stream.write(b"\n" + entry.model_dump_json().encode())
