"""The cache folder: computed records, and locks that all processes of this host share."""

import errno
import fcntl
import functools
import os
import secrets
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import platformdirs
from filelock import FileLock, Timeout
from pydantic import BaseModel

from pytest_methodgen.errors import ConfigError
from pytest_methodgen.store.files import file_digest, fingerprint, write_text

R = TypeVar("R", bound=BaseModel)

IN_USE = "in-use.lock"
"""Every process that uses the cache shares this lock until it ends, and pruning needs it alone."""
_LEAST_FREE_BYTES = 16 << 20

abandoned_threads: set[threading.Thread] = set()
"""The owner of these threads was interrupted and is closing what they use, so their further results may be wrong."""


def is_abandoned() -> bool:
    """Tell whether this thread's results may be wrong, because its owner or its whole process is ending."""
    return threading.current_thread() in abandoned_threads or not threading.main_thread().is_alive()


def cache_root() -> Path:
    chosen = os.environ.get("METHODGEN_CACHE_DIR") or platformdirs.user_cache_dir("pytest-methodgen")
    return Path(chosen).expanduser().resolve()


def cache_dir(*parts: str) -> Path:
    """Return a folder of the cache, creating it if need be."""
    root = cache_root()
    folder = root.joinpath(*parts)
    try:
        _use(root)
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ConfigError(
            f"Cannot create the cache folder {folder}: {error.strerror}. Set METHODGEN_CACHE_DIR to a writable folder."
        ) from error
    return folder


@functools.cache
def _use(root: Path) -> None:
    root.mkdir(parents=True, exist_ok=True)
    fcntl.flock(os.open(root / IN_USE, os.O_RDWR | os.O_CREAT, 0o666), fcntl.LOCK_SH)


def mark_used(entry: Path) -> Path:
    """Mark an entry as used now, and return it. Pruning goes by when an entry was last used."""
    entry.touch()
    return entry


def require_space(folder: Path) -> None:
    """Raise OSError if the disk is nearly full.

    Call this after a build or tests, because on a full disk they fail in ways that look like their own fault.
    """
    if shutil.disk_usage(folder).free < _LEAST_FREE_BYTES:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(folder))


def lock_for(path: Path) -> FileLock:
    return FileLock(path.with_name(f"{path.name}.lock"), thread_local=False)


def load(path: Path, kind: type[R], *, not_before: float = 0.0) -> R | None:
    """Return the record at `path`, or None if it is absent, damaged or older than `not_before`."""
    try:
        return kind.model_validate_json(path.read_bytes()) if path.stat().st_mtime >= not_before else None
    except (OSError, ValueError):
        return None


def cached(path: Path, kind: type[R], compute: Callable[[], R], *, not_before: float = 0.0) -> R:
    """Return the record at `path`. If it is not there, only one process computes and stores it."""
    if (record := load(path, kind, not_before=not_before)) is not None:
        return record
    with lock_for(path):
        if (record := load(path, kind, not_before=not_before)) is None:
            record = compute()
            if is_abandoned():
                raise SystemExit
            write_text(path, record.model_dump_json())
    return record


def trim(folder: Path, prefixes: tuple[str, ...], most: int) -> None:
    """Remove all but the `most` newest files that have one of these prefixes. Other processes may do so too."""
    files = [path for path in folder.iterdir() if path.name.startswith(prefixes)]
    with suppress(FileNotFoundError):
        for path in sorted(files, key=lambda path: path.stat().st_mtime)[:-most] if len(files) > most else ():
            path.unlink()


class _Secret(BaseModel):
    value: str


def cache_secret() -> str:
    """Return a secret that only those know who can read the cache, as its owner alone can."""
    (folder := cache_dir("secret")).chmod(0o700)
    return cached(folder / "secret.json", _Secret, lambda: _Secret(value=secrets.token_hex())).value


class _Digest(BaseModel):
    value: str


def large_file_digest(file: Path) -> str | None:
    """Return a file's digest, or None if it is missing.

    The digest is cached until the file changes, since the file may be gigabytes long.
    """
    if not file.is_file():
        return None
    stat = file.stat()
    key = fingerprint(file.resolve(), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
    return cached(cache_dir("digests") / f"{key}.json", _Digest, lambda: _Digest(value=file_digest(file))).value


@contextmanager
def one_of(folder: Path, count: int) -> Iterator[int]:
    """Hold one of `count` places, waiting until one is free. A process that dies gives its place back."""
    while True:
        for place in range(count):
            lock = lock_for(folder / str(place))
            try:
                lock.acquire(blocking=False)
            except Timeout:
                continue
            try:
                yield place
            finally:
                lock.release()
            return
        time.sleep(0.01)
