"""The file system that a sandboxed process sees, and the commands that make bubblewrap or Landlock enforce it."""

import os
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

SandboxKind = Literal["bubblewrap", "landlock"]

PYTHON = Path(getattr(sys, "_base_executable", sys.executable)).resolve()
TMP = Path("/tmp")
SYSTEM_FOLDERS = (
    *map(Path, ("/usr", "/etc", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/sys", "/nix", "/snap")),
    Path("/var/cache/fontconfig"),
)
PRIVATE_FILES = tuple(map(Path, ("/usr/src", "/etc/shadow", "/etc/gshadow", "/etc/ssh", "/etc/ssl/private")))
"""These lie in the system's folders, but no build needs them."""
_ROOT = Path("/")
_ISOLATION = ("--dev", "/dev", "--proc", "/proc", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL")
_LANDLOCK = (
    f"import sys; sys.path.append({str(Path(__file__).parents[2])!r}); "
    "from pytest_methodgen.process.landlock.launcher import main; main()"
)

_Kind = Literal["readable", "stand-in", "writable", "empty"]


def python_files() -> list[Path]:
    """List what `PYTHON -I -S` needs in a sandbox."""
    library = Path(sysconfig.get_path("stdlib"))
    return [PYTHON, library, *library.parent.glob("lib*.so*")] if not library.is_relative_to("/usr") else [PYTHON]


class Mounts:
    """This class collects the mounts for one command, starting with no folder at all.

    A deeper place lies over a higher one, and a later call for a place replaces the earlier one. Landlock cannot move
    a folder: a place that stands for another is closed there, and what it stands for is open at its own path.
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

    def shown_in(self, folder: Path) -> list[Path]:
        """Return the outermost readable places below a folder."""
        shown = {place for place, (kind, _) in self._places.items() if kind == "readable" and folder in place.parents}
        return [place for place in shown if shown.isdisjoint(place.parents)]

    def allows(self, path: Path) -> bool:
        """Tell whether the user's own file at this path can be read."""
        real = path.resolve()
        return self._places[real if real in self._places else self._above(real)][0] == "readable"

    def hide(self, paths: Iterable[Path]) -> None:
        """Make these folders look empty, and these files unreadable."""
        for path in map(Path.resolve, paths):
            if path.exists():
                self._places[path] = ("empty", path) if path.is_dir() else ("stand-in", Path("/dev/null"))

    def stand_in(self, place: Path, source: Path) -> None:
        self._places[place] = ("stand-in", source)

    def writable(self, place: Path, source: Path) -> None:
        self._places[place] = ("writable", source)

    def mount_points(self) -> Iterator[Path]:
        """Return the entries that bubblewrap needs in writable folders. Removing one would cut a live process off."""
        for place in self._places.keys() - {_ROOT}:
            above = self._above(place)
            if self._places[above][0] == "writable":
                yield self._places[above][1] / place.relative_to(above)

    def _above(self, place: Path) -> Path:
        return next(parent for parent in place.parents if parent in self._places)

    def command(self, kind: SandboxKind, folder: Path, *, allow_network: bool) -> list[str | Path]:
        """Return the words that start the command after them in the sandbox, in `folder`."""
        if kind == "landlock":
            options = [*self._for_landlock(), f"chdir={folder}", *["network=on"] * allow_network]
            return [PYTHON, "-I", "-S", "-c", _LANDLOCK, *options, "--"]
        return [*self._for_bubblewrap(), *["--unshare-net"] * (not allow_network), "--chdir", folder, "--"]

    def _for_landlock(self) -> Iterator[str]:
        closed = {place.resolve() for place, (kind, _) in self._places.items() if kind != "readable"}
        above_closed = {folder for place in closed for folder in place.parents}

        def readable(path: Path) -> Iterator[str]:
            """Landlock has no rule that denies, so a folder with something closed in it is opened entry by entry."""
            if path not in above_closed:
                yield f"read={path}"
                return
            yield f"list={path}"
            with suppress(OSError), os.scandir(path) as entries:
                for entry in (Path(entry) for entry in entries if not entry.is_symlink()):
                    yield from () if entry in closed else readable(entry)

        for place, (kind, source) in self._places.items():
            if kind == "readable" and place == source:
                yield from readable(place)
            elif kind == "writable":
                yield f"write={source.resolve()}"
        yield f"tmp={self._places[TMP][1].resolve()}"

    def _for_bubblewrap(self) -> list[str | Path]:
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
        if kind == "empty":
            return "--tmpfs", place
        if kind != "readable":
            return "--bind" if kind == "writable" else "--ro-bind", source, place
        above = self._places[self._above(place)][0]
        if above == "readable":
            return ()
        # A link stays a link, so that what is hidden behind it is hidden by this name too.
        return "--symlink" if source != place and above != "writable" else "--ro-bind-try", source, place
