"""Finding the project's code among all that an agent may read outside its copy: caches, tools and system folders."""

import functools
import os
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from pytest_methodgen.coding.jdk_image import entries_of, write_without
from pytest_methodgen.coding.leaks import UNREADABLE, Classes
from pytest_methodgen.project.build import Project
from pytest_methodgen.project.tree import GRADLE_FILES
from pytest_methodgen.records import Record
from pytest_methodgen.store.cache import load
from pytest_methodgen.store.files import code_digest, fingerprint, write_text

_ARCHIVES = (".jar", ".zip", ".jmod", ".war", ".ear", ".aar")
_HISTORIES = {".git", ".hg", ".svn"}
_OUR_OUTPUT = ({"run.json", "dataset.json"}, {"task.toml", "instruction.md"})
"""A folder with these files holds results, or a task for Harbor with its solution."""


class Releases(Record):
    """This record sorts the files and folders that hold the project's code."""

    hidden: tuple[Path, ...] = ()
    needed: tuple[Path, ...] = ()
    """The JDK or the build cannot work without these, so the agent can read their bytecode."""
    stand_ins: dict[Path, Path] = {}
    """Each of these files maps to a copy without the project's classes, which the agent gets in its place."""


class _Known(Record):
    archives: dict[str, bool] = {}
    """Each archive, named with its size and time, maps to whether it holds the project's classes."""


def jdk_homes(project: Project) -> list[Path]:
    model = project.model
    homes = [project.jdk.home, model.tool.java_home, *(step.java_home for step in model.compilations)]
    return list(filter(None, dict.fromkeys(homes)))


def _loaded(project: Project) -> Iterator[Path]:
    model = project.model
    yield from (*model.libraries, *model.tool_libraries)
    yield from (jar for folder in ("lib", "boot") for jar in (model.tool.home / folder).rglob("*.jar"))
    for home in jdk_homes(project):
        yield from (home / "lib/modules", home / "lib/tools.jar", *home.glob("jre/lib/**/*.jar"))


class ReleaseFinder:
    """A finder searches each folder once, and remembers in the project's cache what each archive holds.

    It does not enter the folders that are hidden anyway, and so can be `passed_over`.
    """

    def __init__(self, project: Project, passed_over: Iterable[Path] = ()) -> None:
        self._project, self._classes = project, Classes(project.model)
        self._passed_over = set(map(os.path.realpath, passed_over))
        self._file = project.cache / f"archives-{code_digest('coding')}.json"
        self._known = dict((load(self._file, _Known) or _Known()).archives)
        self._below = functools.cache(lambda root: set(self._search(root)))

    def among(self, readable: Iterable[Path]) -> Releases:
        roots = {path.resolve() for path in readable}
        found = {path for root in roots if roots.isdisjoint(root.parents) for path in self._below(root)}
        write_text(self._file, _Known(archives=self._known).model_dump_json())
        needed = found & {path.resolve() for path in _loaded(self._project)}
        hidden = (path for path in found - needed if found.isdisjoint(path.parents))
        stand_ins = {path: copy for path in needed if path.name == "modules" and (copy := self._stand_in(path))}
        return Releases(hidden=tuple(sorted(hidden)), needed=tuple(sorted(needed - {*stand_ins})), stand_ins=stand_ins)

    def _stand_in(self, image: Path) -> Path | None:
        copy = self._project.cache / f"jdk-{fingerprint(image, image.stat().st_mtime_ns, code_digest('coding'))}"
        return copy if copy.exists() or write_without(image, self._project.jdk, self._classes, copy) else None

    def needed(self) -> tuple[Path, ...]:
        """Search only what the build cannot do without."""
        top = self._project.built_top
        found = self.among(path for path in _loaded(self._project) if path.is_file() and not path.is_relative_to(top))
        return (*found.needed, *found.stand_ins)

    def _search(self, root: Path) -> Iterator[Path]:
        for folder, folders, files in [(str(root.parent), [], [root.name])] if root.is_file() else os.walk(root):
            yield from (Path(folder, name) for name in _HISTORIES.intersection(folders))
            folders[:] = [n for n in folders if n not in _HISTORIES and f"{folder}/{n}" not in self._passed_over]
            if any(signs.issubset(files) for signs in _OUR_OUTPUT):
                folders.clear()
                yield Path(folder)
                continue
            own = [name for name in files if self._classes.has_the_name(name)]
            if own and self._classes.are_among(f"{folder}/{name}" for name in files):
                yield from _checkout_around(Path(folder), root) or (Path(folder, name) for name in own)
            for name in files:
                is_packed = name.endswith(_ARCHIVES) or (name == "modules" and "jrt-fs.jar" in files)
                if self._classes.is_a_release(name) or (is_packed and self._holds_classes(Path(folder, name))):
                    yield Path(folder, name).resolve()

    def _holds_classes(self, archive: Path) -> bool:
        with suppress(*UNREADABLE):
            status = archive.stat()
            key = f"{archive} {status.st_size} {status.st_mtime_ns}"
            if key not in self._known:
                self._known[key] = self._classes.are_among(self._names_in(archive))
            return self._known[key]
        return False

    def _names_in(self, archive: Path) -> list[str]:
        if archive.name == "modules":
            return [entry.name for entry in entries_of(archive, self._project.jdk)]
        with zipfile.ZipFile(archive) as packed:
            return packed.namelist()


def _checkout_around(folder: Path, root: Path) -> list[Path]:
    """Return the outermost build in `root` that holds a folder, if any. All of it may quote the project."""
    above = (one for one in (folder, *folder.parents) if one.is_relative_to(root))
    return [one for one in above if any((one / name).is_file() for name in ("pom.xml", *GRADLE_FILES))][-1:]
