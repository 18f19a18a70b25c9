"""Recognising the project's classes among other files, also where they were renamed or relocated."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from pytest_methodgen.java.classfile import name_of
from pytest_methodgen.project.archives import CLASS_MAGIC, Part

_CLASS_OR_SOURCE = re.compile(r"(?:(.*)/)?([^/$.]+)[^/]*\.(?:class|java|html)")
_PACKAGE = re.compile(rb"(?m)^\W*package\s+([\w.$]+)\s*;")
_TYPE = re.compile(rb"\b(?:class|interface|enum|record)\s+([\w$]+)")
_LARGEST_CLASS = 1 << 24


def true_names(part: Part) -> list[str]:
    """Return the paths that a class file or a source would have by its content, whatever it is called."""
    data = part.stream.read(_LARGEST_CLASS)
    part.stream.seek(0)
    if data.startswith(CLASS_MAGIC):
        return [f"{name}.class"] if (name := name_of(data)) else []
    if package := b"package" in data and _PACKAGE.search(data):
        return [f"{package[1].decode().replace('.', '/')}/{name.decode()}.java" for name in _TYPE.findall(data)]
    return [part.name.rpartition("/")[2]] if part.depth and part.name.endswith(".java") else []


def simple_name(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0].partition("$")[0]


class Classes:
    """This object knows some classes, by their binary names, and finds them among the paths of files."""

    def __init__(self, names: Iterable[str]) -> None:
        self._packages = _by_folder(f"{name.replace('.', '/')}.class" for name in names)
        self.simple_names = {name for names in self._packages.values() for name in names}

    def has_the_name(self, path: str) -> bool:
        return simple_name(path) in self.simple_names

    def are_among(self, paths: Iterable[str]) -> bool:
        return bool(self.folders_among(list(paths)))

    def folders_among(self, paths: Sequence[str]) -> set[str]:
        """Return the folders in which these files are the project's classes."""
        folders = _by_folder(paths) if any(map(self.has_the_name, paths)) else {}
        return {folder for folder, names in folders.items() if self._is_ours(folder, names)}

    def _is_ours(self, folder: str, names: set[str]) -> bool:
        for package, own in self._packages.items():
            shared = len(own & names)
            if shared and (folder == package or (package and folder.endswith(f"/{package}"))):
                return True
            # Relocation keeps the names of the classes, and mostly the package's last word.
            fewest, share = (3, 0.5) if folder.rpartition("/")[2] == package.rpartition("/")[2] else (5, 0.8)
            if shared >= max(fewest, share * len(names)):
                return True
        return False


def _by_folder(paths: Iterable[str]) -> dict[str, set[str]]:
    folders = defaultdict(set)
    for path in paths:
        is_plain_page = path.endswith(".html") and not re.search(r"src-html/|xref|jacoco", path)
        if not is_plain_page and (found := _CLASS_OR_SOURCE.fullmatch(path)) and not found[2].endswith("-info"):
            folders[found[1] or ""].add(found[2])
    return folders
