"""What the processes that run a project's tests may read of the user's machine."""

import functools
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from pytest_methodgen.java.helpers import SOURCES
from pytest_methodgen.process.containment import JVM_OPTIONS, Containment
from pytest_methodgen.process.mounts import PRIVATE_FILES, SYSTEM_FOLDERS, TMP, Mounts
from pytest_methodgen.project.build import Project
from pytest_methodgen.project.releases import ReleaseFinder, Releases, jdk_folders
from pytest_methodgen.project.repository import git_folders
from pytest_methodgen.project.strays import Strays
from pytest_methodgen.project.tool import java_user_home
from pytest_methodgen.store.cache import cache_dir

_ABSOLUTE_PATH = re.compile(r"(?:^|(?<=[=:,;@]))/[^=:,;]+")
_NO_FILES_OF_THE_USERS = (Path("/dev"), Path("/proc"))


class View:
    """A view follows from the project and the settings alone. Nothing that a test does or lacks widens it."""

    def __init__(self, project: Project, containment: Containment) -> None:
        self.project, self._containment = project, containment
        self._top = project.top.resolve()
        self.homes = list(dict.fromkeys((java_user_home().resolve(), Path.home().resolve())))
        self.strays = Strays.of(project)
        self.left_out = self.strays.left_out(self._top, containment.readable)
        """The copy lacks these files of the built project."""
        self.shows_history = self._top / ".git" in map(Path.resolve, containment.readable)

    @functools.cached_property
    def left_out_originals(self) -> set[Path]:
        return {self._top / origin for one in self.strays.files if one.path in self.left_out for origin in one.origins}

    @functools.cached_property
    def for_builds(self) -> list[Path]:
        """Return what the build tool reads beyond what every process may."""
        tool, model = self.project.tool, self.project.model
        return [model.tool.home, *tool.offline_files(model.tool), *model.libraries, *paths_in(tool.settings.build_args)]

    @functools.cached_property
    def _tools(self) -> list[Path]:
        options = (word for name in JVM_OPTIONS for word in os.environ.get(name, "").split())
        return [*jdk_folders(self.project), SOURCES, cache_dir("helpers"), cache_dir("jars"), *paths_in(options)]

    def _secrets(self) -> list[Path]:
        histories = (folder for work_tree in (self._top, *self._top.parents) for folder in git_folders(work_tree))
        outside = (folder for folder in histories if not folder.is_relative_to(self._top))
        return [*PRIVATE_FILES, cache_dir(), *self._containment.secret, *outside]

    @functools.cached_property
    def _releases(self) -> Releases:
        shown = filter(self._is_outside, (*SYSTEM_FOLDERS, *self._tools, *self.for_builds))
        finder = ReleaseFinder(self.project, [self._top, *self._secrets()], with_tests=False)
        return finder.among(shown) if self._containment.sandboxed else Releases()

    @property
    def readable_releases(self) -> tuple[Path, ...]:
        """Return the copies of the project's classes that the build itself loads, and that so cannot be hidden."""
        return (*self._releases.needed, *sorted(self.strays.needed))

    def mounts(self, needed: Iterable[Path]) -> Mounts:
        """Return all that is readable for a process that has these further needs, apart from its own folders."""
        mounts, containment, needed = Mounts(), self._containment, list(needed)
        mounts.show(SYSTEM_FOLDERS)
        if containment.allow_network:
            mounts.show([Path("/run"), Path("/var/run")])
        mounts.show(filter(self._is_outside, (*self._tools, *needed, *containment.readable)))
        kept = {path.resolve() for path in (*needed, *containment.readable)}
        jdks = [folder.resolve() for folder in jdk_folders(self.project)]
        unused = (path for path in self._releases.needed if not any(map(path.is_relative_to, jdks)))
        releases = (path for path in (*self._releases.hidden, *unused) if path not in kept)
        # /run holds the sockets of local services. Hiding a place that is not there would show its path.
        hidden = (*self._secrets(), self._top, *releases, *[Path("/run")] * (not containment.allow_network))
        mounts.hide([cache_dir(), *filter(mounts.shows, hidden)])
        return mounts

    @functools.cached_property
    def _of_builds(self) -> Mounts:
        return self.mounts([*self.for_builds, *self.readable_releases])

    def as_in_builds(self, paths: Iterable[Path]) -> Iterator[Path]:
        """Keep the paths that the build tool may read. Our own JVMs get no more than its tests had."""
        return (path for path in paths if path.is_absolute() and self._of_builds.allows(path))

    def lacks(self, path: Path) -> bool:
        """Tell whether a build does not get this file of the user's, and would if test_evaluation.readable had it."""
        real = path.resolve()
        if real in self.left_out_originals:
            return True
        is_private = real in (TMP, *self.homes) or any(map(real.is_relative_to, (*_NO_FILES_OF_THE_USERS, cache_dir())))
        is_above = len(real.parts) < 3 or real in self._top.parents
        if not self._containment.sandboxed or is_private or is_above or self._in_the_copy(real):
            return False
        return not self._of_builds.allows(real)

    def _in_the_copy(self, path: Path) -> bool:
        return path.is_relative_to(self._top) and (self.project.built_top / path.relative_to(self._top)).exists()

    def _is_outside(self, path: Path) -> bool:
        """Tell whether a path is to be shown where it is. The copy stands in for all that it holds of the original."""
        if path.is_relative_to(self.project.built_top):
            return False
        if not self._in_the_copy(real := path.resolve()):
            return True
        # Where the copy cannot take the original's place, the original is read, unless that would show the code.
        model = self.project.model
        sources = (self.project.source.resolve() / name for step in model.compilations for name in step.sources)
        code = (*sources, *self.left_out_originals, self._top / ".git")
        return not self._containment.can_mount and not any(file.is_relative_to(real) for file in code)


@functools.lru_cache(maxsize=4)
def view_of(project: Project, containment: Containment) -> View:
    """Return the view that all sandboxes of a project share in this process, so that the search is made once."""
    return View(project, containment)


def paths_in(arguments: Iterable[str]) -> list[Path]:
    """Find the absolute paths that a program's options name."""
    return [Path(path) for argument in arguments for path in _ABSOLUTE_PATH.findall(argument)]
