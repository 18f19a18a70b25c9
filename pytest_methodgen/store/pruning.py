"""What the cache holds, and removing what is no longer used."""

import fcntl
import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pytest_methodgen.errors import ConfigError
from pytest_methodgen.store.cache import IN_USE
from pytest_methodgen.store.files import remove

# METHODGEN_CACHE_DIR may name a folder that holds other things too, so only names of ours count.
_FINGERPRINT = r"[0-9a-f]{24}"
_NAMES = {
    "projects": _FINGERPRINT,
    "downloads": _FINGERPRINT,
    "models": rf"{_FINGERPRINT}(\.partial)?",
    "helpers": rf"[a-z]+-{_FINGERPRINT}\.jar",
    "jars": r"[\w.+-]+-[\w.+-]+\.jar",
    "digests": rf"{_FINGERPRINT}\.json",
    "endpoints": rf"{_FINGERPRINT}\.json",
    "replies": r"(v2-)?[0-9a-f]{2}",
}
KINDS = tuple(_NAMES)


@dataclass(frozen=True)
class Entry:
    kind: str
    path: Path
    bytes: int
    idle_days: float

    @property
    def name(self) -> str:
        """Return the name of the entry's project if it has one, or else the entry's file name."""
        inside = (*self.path.glob("built/[!.]*/"), *self.path.glob("*.seal"))
        return inside[0].name.removesuffix(".seal") if inside else self.path.name


def _size(path: Path) -> int:
    """Return the bytes that `path` takes on disk, allowing for a run that deletes files meanwhile."""
    total = 0
    for folder, folders, files in [(str(path.parent), [], [path.name]), *os.walk(path)]:
        for name in (*folders, *files):
            with suppress(OSError):
                total += os.lstat(f"{folder}{os.sep}{name}").st_blocks * 512
    return total


def entries(root: Path) -> Iterator[Entry]:
    for kind, pattern in _NAMES.items():
        for path in sorted(root.glob(f"{kind}/*")):
            if re.fullmatch(pattern, path.name):
                yield Entry(kind, path, _size(path), (time.time() - path.lstat().st_mtime) / 86400)


def prune(root: Path, *, days: float, replies: bool) -> int:
    """Remove the entries unused for `days`, and return the bytes freed.

    Replies go only if `replies` is set. The workers' private copies always go, since they take only a moment to make
    again.
    """
    if not (root / IN_USE).exists():
        return 0
    with (root / IN_USE).open() as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise ConfigError(f"A run is using {root}. Prune it when that has ended.") from error
        freed = 0
        for entry in list(entries(root)):
            times = entry.path.lstat()
            if entry.kind == "replies":
                doomed = [
                    p for p in entry.path.glob("*.json*") if replies and p.stat().st_mtime <= time.time() - days * 86400
                ]
                doomed += entry.path.glob("*.json.lock")
            elif entry.idle_days >= days:
                doomed = [entry.path]
            else:
                doomed = [*entry.path.glob("workspaces"), *entry.path.glob("stage-*")]
            for path in doomed:
                freed += _size(path)
                remove(path)
            with suppress(FileNotFoundError):  # pruning is no use of the entry
                os.utime(entry.path, (times.st_atime, times.st_mtime))
        return freed
