"""The replies that an agent's unfinished run has paid for, with which its next attempt starts."""

import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from pytest_methodgen.records import Record, Step
from pytest_methodgen.store.files import fingerprint


class Entry(Record):
    key: str
    step: Step
    sent: list[Any]
    """These are the events of a stream, or the one body of a whole reply."""
    is_stream: bool


def key_of(api: str, body: dict[str, Any]) -> str:
    """Name a request by its place in a conversation. Its text has times and random names, and so never repeats."""
    turns = body.get("messages") or body.get("input") or body.get("contents")
    return fingerprint(api, isinstance(turns, list) and len(turns), bool(body.get("tools")), bool(body.get("stream")))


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
