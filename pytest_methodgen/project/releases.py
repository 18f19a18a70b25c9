"""Finding the project's code among all that a sandbox shows beside the copy: caches, tools and system folders."""

import functools
import os
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from pytest_methodgen.errors import DamagedFileError, ProjectError
from pytest_methodgen.project.archives import ARCHIVE_SUFFIXES, UnreadError, names_in
from pytest_methodgen.project.build import Project
from pytest_methodgen.project.classes import Classes
from pytest_methodgen.project.folders import FolderIndex
from pytest_methodgen.project.jdk_image import entries_of, write_without
from pytest_methodgen.project.tree import GRADLE_FILES
from pytest_methodgen.records import Record
from pytest_methodgen.store.cache import cache_dir
from pytest_methodgen.store.files import code_digest, fingerprint, read_json, write_json

_HISTORIES = {".git", ".hg", ".svn"}
_OUR_OUTPUT = ({"run.json", "dataset.json"}, {"task.toml", "instruction.md"})
"""A folder with these files holds results, or a task for Harbor with its solution."""


class Releases(Record):
    """This record sorts the files and folders that hold the project's code."""

    hidden: tuple[Path, ...] = ()
    needed: tuple[Path, ...] = ()
    """The JDK or the build cannot work without these, so their bytecode can be read."""
    stand_ins: dict[Path, Path] = {}
    """Each of these files maps to a copy without the project's classes, which the agent gets in its place."""


def jdk_homes(project: Project) -> list[Path]:
    model = project.model
    homes = [project.jdk.home, model.tool.java_home, *(step.java_home for step in model.compilations)]
    return list(filter(None, dict.fromkeys(homes)))


def jdk_folders(project: Project) -> list[Path]:
    """Return the folders that the JDKs need. One from conda takes some libraries from the environment around it."""
    return [next((up for up in home.parents if (up / "conda-meta").is_dir()), home) for home in jdk_homes(project)]


def _loaded(project: Project) -> Iterator[Path]:
    model = project.model
    yield from (*model.libraries, *model.tool_libraries)
    yield from (jar for folder in ("lib", "boot") for jar in (model.tool.home / folder).rglob("*.jar"))
    for home in jdk_homes(project):
        yield from (home / "lib/modules", home / "lib/tools.jar", *home.glob("jre/lib/**/*.jar"))


class ReleaseFinder:
    """A finder searches each folder once, and caches which archives hold classes of these names.

    It does not enter the folders that are hidden anyway, and so can be `passed_over`.
    """

    def __init__(self, project: Project, passed_over: Iterable[Path] = (), *, with_tests: bool = True) -> None:
        self._project = project
        names = project.model.class_names if with_tests else project.model.main_class_names
        self._classes = Classes(names)
        self._passed_over = set(map(os.path.realpath, passed_over))
        key = fingerprint(sorted({name.partition("$")[0] for name in names}), code_digest("project"))
        self._file = cache_dir("digests") / f"{key}.json"
        self._known: dict[str, Any] = {}
        with suppress(DamagedFileError):  # It is only a cache.
            self._known = read_json(self._file)
        self._unread: set[Path] = set()
        self._below = functools.cache(lambda root: set(self._search(root)))

    def among(self, readable: Iterable[Path]) -> Releases:
        """Search these places. An archive that cannot be read to its end is hidden too, unless the build loads it."""
        roots, known = {path.resolve() for path in readable if path.exists()} - {Path("/sys")}, len(self._known)
        found = {path for root in roots if roots.isdisjoint(root.parents) for path in self._below(root)}
        if len(self._known) > known:
            write_json(self._file, self._known)
        loaded = {path.resolve() for path in _loaded(self._project)} if found else set()
        hidden = (path for path in found - loaded if found.isdisjoint(path.parents))
        return Releases(hidden=tuple(sorted(hidden)), needed=tuple(sorted((found & loaded) - self._unread)))

    def with_stand_ins(self, found: Releases) -> Releases:
        """Replace each needed image of a JDK by one without the project's classes, where a build can do with that."""
        stand_ins = {path: copy for path in found.needed if path.name == "modules" and (copy := self._stand_in(path))}
        needed = tuple(path for path in found.needed if path not in stand_ins)
        return Releases(hidden=found.hidden, needed=needed, stand_ins=stand_ins)

    def _stand_in(self, image: Path) -> Path | None:
        copy = self._project.cache / f"jdk-{fingerprint(image, image.stat().st_mtime_ns)}"
        return copy if copy.exists() or write_without(image, self._project.jdk, self._classes, copy) else None

    def needed(self) -> tuple[Path, ...]:
        """Search only what the build cannot do without."""
        files = (path for path in _loaded(self._project) if not path.is_relative_to(self._project.built_top))
        return self.among(filter(Path.is_file, files)).needed

    def _search(self, root: Path) -> Iterator[Path]:
        with closing(FolderIndex(root)) as index:
            for folder, folders, files in index.walk():
                yield from (Path(folder, name) for name in _HISTORIES.intersection(folders))
                folders[:] = [n for n in folders if n not in _HISTORIES and f"{folder}/{n}" not in self._passed_over]
                if files and any(signs.issubset(files) for signs in _OUR_OUTPUT):
                    folders.clear()
                    yield Path(folder)
                    continue
                own = [name for name in files if self._classes.has_the_name(name)]
                if own and self._classes.are_among(f"{folder}/{name}" for name in files):
                    yield from _checkout_around(Path(folder), root) or (Path(folder, name) for name in own)
                for name in files:
                    is_image = name == "modules" and Path(folder, "jrt-fs.jar").exists()
                    if (is_image or name.endswith(ARCHIVE_SUFFIXES)) and self._may_hold(f"{folder}/{name}", index):
                        yield Path(folder, name)

    def _may_hold(self, name: str, index: FolderIndex) -> bool:
        names = index.simple_names(name, self._names_in)
        if names is not None and self._classes.simple_names.isdisjoint(names):
            return False
        with suppress(UnreadError, OSError):
            status = (archive := Path(name)).stat()
            key = f"{archive} {status.st_size} {status.st_mtime_ns}"
            if names is not None and key not in self._known:
                self._known[key] = self._classes.are_among(self._names_in(archive))
            if key in self._known:
                return bool(self._known[key])
        self._unread.add(Path(name))
        return True

    def _names_in(self, archive: Path) -> list[str]:
        if archive.name == "modules":
            return [entry.name for entry in entries_of(archive, self._project.jdk)]
        return names_in(archive)


def require_accepted(project: Project, needed: Iterable[Path], listed: Iterable[Path], key: str) -> None:
    """Raise unless the user has `listed` under `key` each release that cannot be kept from an agent."""
    accepted = set(map(Path.resolve, listed))
    if others := [str(path) for path in needed if path.resolve() not in accepted]:
        raise ProjectError(
            f"The build tool or the JDK itself needs a release of {project.name}, so an agent could read its bytecode. "
            f"Choose another project, or accept the label `release visible` by adding to {key}: [{', '.join(others)}]"
        )


def _checkout_around(folder: Path, root: Path) -> list[Path]:
    """Return the outermost build in `root` that holds a folder, if any. All of it may quote the project."""
    above = (one for one in (folder, *folder.parents) if one.is_relative_to(root))
    return [one for one in above if any((one / name).is_file() for name in ("pom.xml", *GRADLE_FILES))][-1:]
