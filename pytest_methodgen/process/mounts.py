"""The file system that a process sees under bubblewrap."""

import functools
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

from pytest_methodgen.process.child import run

TMP = Path("/tmp")
SYSTEM_FOLDERS = (
    *map(Path, ("/usr", "/etc", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/sys", "/nix", "/snap")),
    Path("/var/cache/fontconfig"),
)
_ROOT = Path("/")
_ISOLATION = ("--dev", "/dev", "--proc", "/proc", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL")

_Kind = Literal["readable", "stand-in", "writable", "empty", "scratch"]


@functools.cache
def bubblewrap_works() -> bool:
    trial = ["bwrap", "--ro-bind", "/", "/", *_ISOLATION, "--unshare-net", "true"]
    return bool(shutil.which("bwrap")) and run(trial, timeout=60).code == 0


class Mounts:
    """This class collects the mounts for one bubblewrap command, starting with no folder at all.

    A deeper place lies over a higher one, and a later call for a place replaces the earlier one.
    """

    def __init__(self) -> None:
        self._places: dict[Path, tuple[_Kind, Path]] = {_ROOT: ("empty", _ROOT)}

    def show(self, paths: Iterable[Path]) -> None:
        """Make these files and folders readable where they are. Those that do not exist are passed over."""
        for path in paths:
            if path.is_absolute() and path.exists():
                self._places |= dict.fromkeys((path, path.resolve()), ("readable", path.resolve()))

    def shows(self, path: Path) -> bool:
        """Tell whether a path is, or lies in, a place that was made readable."""
        real = path.resolve()
        return any(self._places.get(place, ("",))[0] == "readable" for place in (real, *real.parents))

    def hide(self, paths: Iterable[Path]) -> None:
        """Make these folders look empty, and these files unreadable."""
        for path in map(Path.resolve, paths):
            if path.exists():
                self._places[path] = ("empty", path) if path.is_dir() else ("stand-in", Path("/dev/null"))

    def stand_in(self, place: Path, source: Path) -> None:
        self._places[place] = ("stand-in", source)

    def writable(self, place: Path, source: Path) -> None:
        self._places[place] = ("writable", source)

    def scratch(self, place: Path) -> None:
        """Give `place` an empty folder in memory, which can be written and ends with the process."""
        self._places[place] = ("scratch", place)

    def mount_points(self) -> Iterator[Path]:
        """Return the entries that bubblewrap needs in writable folders. Removing one would cut a live process off."""
        for place in self._places.keys() - {_ROOT}:
            above = self._above(place)
            if self._places[above][0] == "writable":
                yield self._places[above][1] / place.relative_to(above)

    def _above(self, place: Path) -> Path:
        return next(parent for parent in place.parents if parent in self._places)

    def command(self) -> list[str | Path]:
        options: list[str | Path] = ["bwrap"]
        for place in sorted(self._places, key=lambda place: len(place.parts)):
            options += self._options(place)
            options += _ISOLATION if place == _ROOT else ()
        read_only = (place for place, (kind, _) in self._places.items() if kind == "empty")
        return [*options, *(word for place in read_only for word in ("--remount-ro", place))]

    def _options(self, place: Path) -> tuple[str | Path, ...]:
        kind, source = self._places[place]
        if place == _ROOT:
            return ("--ro-bind", _ROOT, _ROOT) if kind == "readable" else ()
        if kind in ("empty", "scratch"):
            return "--tmpfs", place
        if kind != "readable":
            return "--bind" if kind == "writable" else "--ro-bind", source, place
        above = self._places[self._above(place)][0]
        if above == "readable":
            return ()
        # A link stays a link, so that what is hidden behind it is hidden by this name too.
        return "--symlink" if source != place and above != "writable" else "--ro-bind-try", source, place
