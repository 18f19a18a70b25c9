"""An index of the archives and Java files under a folder, which all projects share. Walking /usr takes seconds."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from pytest_methodgen.errors import DamagedFileError
from pytest_methodgen.project.archives import ARCHIVE_SUFFIXES, UnreadError
from pytest_methodgen.project.classes import simple_name
from pytest_methodgen.store.cache import cache_dir
from pytest_methodgen.store.files import code_digest, fingerprint, read_json, write_text

_LISTED = (
    *ARCHIVE_SUFFIXES,
    ".class",
    ".java",
    ".html",
    "modules",
    "run.json",
    "dataset.json",
    ".toml",
    "instruction.md",
)


class FolderIndex:
    """The index reads a folder or an archive again only when its time has changed. `close` stores it."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._file = cache_dir("digests") / f"{fingerprint(root, code_digest('project'))}.json"
        self._old, self._new = dict[str, Any](), dict[str, Any]()
        with suppress(DamagedFileError):  # It is only a cache.
            self._old = read_json(self._file)

    def _entry(self, path: str, read: Callable[[], Any]) -> Any:
        status = os.stat(path)  # noqa: PTH116
        stamp = [status.st_size, status.st_mtime_ns, status.st_ino]
        old = self._old.get(path)
        self._new[path] = old if old and old[0] == stamp else [stamp, read()]
        return self._new[path][1]

    def walk(self) -> Iterator[tuple[str, list[str], list[str]]]:
        """Yield as `os.walk` does, but no links, and only the files whose names may matter."""
        if self._root.is_file():
            yield str(self._root.parent), [], [self._root.name]
            return
        pending = [str(self._root)]
        while pending:
            with suppress(OSError):
                folders, files = self._entry(folder := pending.pop(), lambda: _listing(folder))
                yield folder, (entered := list(folders)), files
                pending += (f"{folder.rstrip('/')}/{name}" for name in entered)

    def simple_names(self, archive: str, names_in: Callable[[Path], list[str]]) -> list[str] | None:
        """Return the names of the classes in an archive, without packages, or None if it cannot be read."""

        def read() -> str | None:
            with suppress(UnreadError):
                names = (name for name in names_in(Path(archive)) if name.endswith((".class", ".java", ".html")))
                return "/".join(set(map(simple_name, names)))
            return None

        try:
            names = self._entry(archive, read)
        except FileNotFoundError:
            return []
        return None if names is None else str(names).split("/")

    def close(self) -> None:
        if self._new != self._old:
            write_text(self._file, json.dumps(self._new))


def _listing(folder: str) -> list[list[str]]:
    entries = list(os.scandir(folder))
    files = [entry.name for entry in entries if entry.name.endswith(_LISTED) and entry.is_file(follow_symlinks=False)]
    return [[entry.name for entry in entries if entry.is_dir(follow_symlinks=False)], files]
