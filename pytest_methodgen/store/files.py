"""Atomic writes and fingerprints."""

import functools
import hashlib
import json
import os
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from pydantic import BaseModel

from pytest_methodgen.errors import DamagedFileError


@contextmanager
def whole(path: Path) -> Iterator[Path]:
    """Yield a temporary path to write to, so that the file appears under `path` complete or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex}.partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def open_whole(path: Path) -> Iterator[TextIO]:
    # A lone surrogate becomes its \u escape, which JSON reads back.
    with whole(path) as partial, partial.open("w", encoding="utf-8", errors="backslashreplace", newline="") as stream:
        yield stream


def write_text(path: Path, text: str) -> None:
    with open_whole(path) as stream:
        stream.write(text)


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False, default=_plain) + "\n")


def remove(path: Path) -> None:
    """Delete whatever is there, also where a test took its permissions away."""
    if path.is_dir() and not path.is_symlink():
        path.chmod(stat.S_IRWXU)
        for child in path.iterdir():
            remove(child)
        path.rmdir()
    else:
        path.unlink(missing_ok=True)


def read_json(path: Path) -> dict[str, Any]:
    """Return the JSON object in a file, or an empty one if there is no such file."""
    try:
        value = json.loads(path.read_bytes())
    except FileNotFoundError:
        return {}
    except (ValueError, RecursionError) as error:
        raise DamagedFileError(f"{path} is damaged: {error}. Restore it, or run the experiment again.") from error
    if not isinstance(value, dict):
        raise DamagedFileError(f"{path} holds no JSON object. Restore it, or run the experiment again.")
    return value


def fingerprint(*parts: Any) -> str:
    """Return a stable hash of JSON values, records and paths."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=_plain).encode()).hexdigest()[:24]


@functools.cache
def code_digest(*packages: str) -> str:
    """Give a digest of our own code in these subpackages. With it in a key, nothing that other code made is reused."""
    root = Path(__file__).parents[1]
    files = (path for name in (*packages, "records") for path in (*root.glob(f"{name}/**/*"), root / f"{name}.py"))
    sources = sorted(path for path in files if path.suffix in (".py", ".java", ".gradle") and path.is_file())
    return fingerprint(list(map(file_digest, sources)))


def file_digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()[:24]


def _plain(value: Any) -> Any:
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json")
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    raise TypeError(f"{type(value).__name__} is not JSON")
