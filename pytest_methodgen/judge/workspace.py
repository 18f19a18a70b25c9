"""A private copy of the built project, which is put back as it was after every candidate."""

import functools
import itertools
import os
import re
import shutil
import stat
from collections.abc import Set
from pathlib import Path

from filelock import FileLock, Timeout

from pytest_methodgen.judge.watcher import Watcher
from pytest_methodgen.store.cache import lock_for, require_space
from pytest_methodgen.store.files import remove

_ANY_TMP, _ANY_HOME = "/methodgen-private-tmp", "/methodgen-private-home"
"""In what is recorded in one workspace and used in another, these stand for the workspace's own folders."""

Stamp = tuple[int, int, int] | None


def _stamp(path: str) -> Stamp:
    try:
        status = os.lstat(path)
    except OSError:
        return None
    return status.st_ctime_ns, status.st_size, status.st_ino


def _is_folder(path: str | Path) -> bool:
    try:
        return stat.S_ISDIR(os.lstat(path).st_mode)
    except OSError:
        return False


def _entries(folder: str) -> list[str]:
    return [entry.path for entry in os.scandir(folder)]


class Workspace:
    """A workspace holds the first free copy of the built project under `pool`, until it is closed.

    Files under `overlay` replace the built ones. With a `depth`, the copy starts that many folders above `built`, so
    that the build finds what lies around it. It lacks the built project's files that are `left_out`.
    """

    def __init__(
        self, built: Path, pool: Path, overlay: Path | None = None, depth: int = 0, left_out: Set[Path] = frozenset()
    ) -> None:
        self._left_out: dict[Path, set[str]] = {}
        for path in left_out:
            self._left_out.setdefault(path.parent, set()).add(path.name)
        self._links: dict[Path, Path] = {}
        self._around_links: set[Path] = set()
        self.built_top = built.parents[depth - 1] if depth else built
        self._overlay = overlay
        pool.mkdir(exist_ok=True)
        self._lock, self.folder = first_free(pool.resolve())
        self.top = self.folder / "copy" / self.built_top.name
        self.root = self.top / built.relative_to(self.built_top)
        self.seen_top = self.top
        """Processes in the copy see it at this path. Under bubblewrap, that can be the original's place."""
        self.tmp, self.home = self.folder / "tmp", self.folder / "home"
        self.mount_points: set[Path] = set()
        """A live JVM works in these folders, or has mounts on or below them, so they are never removed."""
        self._stamps: dict[str, Stamp] = {}
        self._written: set[str] = set()
        self._watcher = Watcher()
        self._touched: set[str] | None = set()
        """These paths have changed since the last `restore`. It is None if that is unknown."""
        for folder in (self.tmp, self.home):
            remove(folder)
            folder.mkdir(parents=True)
            self._watcher.watch(str(folder))
        self.top.parent.mkdir(exist_ok=True)
        self._mirror(str(self.top), deep=True)
        self._watcher.touched()

    @property
    def _kept(self) -> set[Path]:
        return self.mount_points | self._around_links

    def link(self, path: Path, target: Path) -> None:
        """Keep a link in the copy or the home folder from now on, unless it would lie at, in or around another."""
        if path not in self._kept and self._links.keys().isdisjoint(path.parents):
            self._links[path] = target
            self._around_links |= {path, *path.parents}
            self._make_link(path)

    def _make_link(self, path: Path) -> None:
        """A process may have put anything on the way there, so no link is followed."""
        for folder in reversed([folder for folder in path.parents if self.folder in folder.parents]):
            if not _is_folder(folder):
                remove(folder)
                folder.mkdir()
        if not path.is_symlink() or path.readlink() != self._links[path]:
            remove(path)
            path.symlink_to(self._links[path])

    def relocate(self, text: str | Path) -> str:
        """Return `text` with its paths into the built project changed to point into this copy."""
        return str(text).replace(str(self.built_top), str(self.top))

    def as_seen(self, text: str | Path) -> str:
        """Return `text` with its paths into the built project spelt as the processes in this copy see them."""
        seen = str(text).replace(str(self.built_top), str(self.seen_top))
        return seen.replace(_ANY_TMP, str(self.tmp)).replace(_ANY_HOME, str(self.home))

    def as_built(self, text: str) -> str:
        """Reverse `as_seen`. Paths to what the original's folder holds beside the project stay as they are."""
        text = text.replace(str(self.tmp), _ANY_TMP).replace(str(self.home), _ANY_HOME)
        others = {point.name for point in self.mount_points if point.parent == self.top}
        others = {re.escape(name) for name in others if not (self.built_top / name).exists()}
        ending = r"(?![\w.-])" + "".join(rf"(?!/{name}(?![\w.-]))" for name in others)
        return re.sub(rf"(?<![\w.-]){re.escape(str(self.seen_top))}{ending}", lambda _: str(self.built_top), text)

    def neutral(self, text: str) -> str:
        """Return `text` without this copy's location, so that results are the same from every worker."""
        text = self.relocate(self.as_built(text)).replace(f"{self.root}{os.sep}", "").replace(str(self.root), ".")
        text = text.replace(str(self.top), os.path.relpath(self.top, self.root))
        return text.replace(_ANY_TMP, "/tmp").replace(_ANY_HOME, "~")

    def write(self, path: Path, data: bytes | None) -> None:
        """Replace a file until the next `restore`. With None for `data`, remove it."""
        path = path.resolve() if path.resolve().is_relative_to(self.top) else path  # through a link, as an editor would
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)  # ext4 waits for the disk when a file is overwritten
        if data is not None:
            path.write_bytes(data)
        self._written.add(str(path))

    def take_change(self) -> bool:
        """Tell whether any file may have changed since the last call, or since the last `restore`."""
        return self._take_events() or bool(self._unwatched_entries())

    def _take_events(self) -> bool:
        touched = self._watcher.touched()
        self._touched = None if touched is None or self._touched is None else self._touched | touched
        return touched is None or bool(touched)

    def differences(self) -> dict[str, Stamp]:
        """Return the paths that are now new, changed or gone, apart from those that were given to `write`."""
        self._take_events()
        is_known = self._touched is not None
        paths = {*(self._stamps if self._touched is None else self._touched)} - self._written
        paths |= {*_entries(str(self.tmp)), *_entries(str(self.home)), *self._unwatched_entries()}
        now = {path: _stamp(path) for path in paths.difference(map(str, (self.tmp, self.home, *self._kept)))}
        # A folder's stamp changes with a file that has come and gone, and its entries are watched in any case.
        folders = {path for path in now if is_known and path in self._stamps and Path(path).is_dir()}
        return {path: stamp for path, stamp in now.items() if stamp != self._stamps.get(path) and path not in folders}

    def _unwatched_entries(self) -> set[str]:
        """Return what is new in the kept folders. This runs around every launch, for which `Path` is too slow."""
        return {entry for folder in self._made_folders() for entry in _entries(folder)}.difference(map(str, self._kept))

    def _made_folders(self) -> list[str]:
        """Return the kept folders of the copy that the built project lacks. Nothing watches them.

        Leave out those that a process has replaced by links, which may lead anywhere.
        """
        own, inside = str(self.folder), tuple(f"{folder}{os.sep}" for folder in (self.top, self.tmp, self.home))

        @functools.cache
        def is_real(path: str) -> bool:
            parent, _, name = path.rpartition(os.sep)
            return path == own or (name != ".." and is_real(parent) and _is_folder(path))

        made = (path for path in map(str, self._kept) if path.startswith(inside) and path not in self._stamps)
        return list(filter(is_real, made))

    def restore(self) -> None:
        """Undo every change. Raise OSError if the disk is full, because what just ran then proves nothing."""
        try:
            require_space(self.folder)
        finally:
            self._undo()

    def _undo(self) -> None:
        """Put back every path that changed. A new or deleted file shows as a change to its folder."""
        # Stamps are only as fine as the kernel's tick, which our own writes can beat.
        for path in self._written:
            remove(Path(path))
        self._written.clear()
        self._take_events()
        touched, self._touched = self._touched, set()
        for path in sorted(self._stamps if touched is None else touched & self._stamps.keys()):
            before, now = self._stamps[path], _stamp(path)
            if now != before or touched is not None:
                if not Path(path).is_dir():
                    remove(Path(path))
                # Another inode means another folder, whatever it holds.
                self._mirror(path, deep=not (before and now and before[2] == now[2]))
        for folder in [self.tmp, self.home, *map(Path, self._made_folders())]:
            self._clear_inside(folder)
        for link in self._links:
            self._make_link(link)
        self._watcher.touched()

    def _clear(self, path: Path) -> None:
        if path not in self._kept:
            remove(path)
        elif _is_folder(path):
            self._clear_inside(path)

    def _clear_inside(self, folder: Path) -> None:
        for entry in folder.iterdir():
            self._clear(entry)

    def _mirror(self, path: str, *, deep: bool) -> None:
        target, source = Path(path), Path(f"{self.built_top}{path.removeprefix(str(self.top))}")
        if self._overlay and path.startswith(f"{self.root}{os.sep}"):
            replacement = self._overlay / path[len(str(self.root)) + 1 :]
            source = replacement if replacement.is_file() else source
        wanted = source.lstat()
        if stat.S_ISDIR(wanted.st_mode):
            if not _is_folder(path):
                remove(target)
                target.mkdir()
            target.chmod(stat.S_IMODE(wanted.st_mode))
            self._watcher.watch(path)
            names, present = set(os.listdir(source)), set(os.listdir(target))  # noqa: PTH208
            names -= self._left_out.get(source, set())
            for name in present - names:
                self._clear(target / name)
            for name in names if deep else names - present:
                self._mirror(f"{path}{os.sep}{name}", deep=True)
        elif not _is_copy(target, wanted):
            remove(target)
            shutil.copy2(source, target, follow_symlinks=False)
        self._stamps[path] = _stamp(path)

    def close(self) -> None:
        self._watcher.close()
        self._lock.release()


def _is_copy(path: Path, original: os.stat_result) -> bool:
    try:
        found = path.lstat()
    except OSError:
        return False
    return (found.st_mode, found.st_size, found.st_mtime_ns) == (
        original.st_mode,
        original.st_size,
        original.st_mtime_ns,
    )


def first_free(pool: Path) -> tuple[FileLock, Path]:
    """Lock the first numbered folder of a pool that no process holds."""
    for number in itertools.count():
        lock = lock_for(pool / str(number))
        try:
            lock.acquire(blocking=False)
        except Timeout:
            continue
        return lock, pool / str(number)
    raise AssertionError("count() does not end")
