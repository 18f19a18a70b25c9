"""A private copy of the project, and what the processes that run in it can see and do."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from pytest_methodgen.java.helpers import SOURCES
from pytest_methodgen.judge.workspace import Workspace
from pytest_methodgen.process.containment import JVM_OPTIONS, Containment
from pytest_methodgen.process.mounts import SYSTEM_FOLDERS, TMP, Mounts
from pytest_methodgen.project.build import Project
from pytest_methodgen.project.repository import git_folders
from pytest_methodgen.project.tool import java_user_home
from pytest_methodgen.store.cache import cache_dir

_ABSOLUTE_PATH = re.compile(r"(?:^|(?<=[=:,;@]))/[^=:,;]+")
_OTHER_HISTORIES = (".svn/pristine", ".hg/store")


class Sandbox:
    """A sandbox is a workspace together with the limits on whatever runs in it.

    It holds the workspace until `close`. Under bubblewrap, processes see the workspace in the original's place.
    """

    def __init__(self, project: Project, containment: Containment, overlay: Path | None = None) -> None:
        self.project = project
        self.containment = containment
        self.workspace = self._workspace(overlay)

    def _workspace(self, overlay: Path | None) -> Workspace:
        workspace = Workspace(self.project.model.root, self.project.cache / "workspaces", overlay, self.project.depth)
        if self.containment.sandboxed:
            workspace.seen_top = self.project.top.resolve()
        return workspace

    def environment(self) -> dict[str, str]:
        tmp = {} if self.containment.sandboxed else {"TMPDIR": str(self.workspace.tmp)}
        return self.project.tool.environment(self.containment.environment()) | tmp

    def contained(self, argv: Sequence[str | Path], folder: Path, needed: Iterable[Path]) -> list[str | Path]:
        """Return the command that runs `argv` in `folder` of the built project, and lets it read what is `needed`."""
        mounts = self._mounts(needed) if self.containment.sandboxed else Mounts()
        self.workspace.mount_points |= {path for point in mounts.mount_points() for path in (point, *point.parents)}
        return self.containment.command(argv, mounts, Path(self.workspace.as_seen(folder)))

    def _mounts(self, needed: Iterable[Path]) -> Mounts:
        mounts, workspace = Mounts(), self.workspace
        mounts.show(SYSTEM_FOLDERS)
        if self.containment.allow_network:
            mounts.show([Path("/run"), Path("/var/run")])
        else:
            mounts.hide([Path("/run")])  # It holds the sockets of local services.
        mounts.show(path for path in (*self._tools(), *needed, *self.containment.readable) if self._is_outside(path))
        mounts.hide([Path("/usr/src"), cache_dir(), *self.containment.secret, *self._other_copies()])
        mounts.writable(TMP, workspace.tmp)
        mounts.writable(workspace.folder, workspace.folder)
        self._place_the_copy(mounts)
        return mounts

    def _place_the_copy(self, mounts: Mounts) -> None:
        project, workspace = self.project, self.workspace
        # What the first build wrote, such as a filtered resource, may hold the path of the built project.
        for place in (workspace.seen_top, workspace.built_top):
            mounts.writable(place, workspace.top)
        if workspace.seen_top / ".git" in self.containment.readable:
            mounts.show([project.git_folder])
            return
        if project.git_folder_without_files.is_dir():
            mounts.stand_in(project.git_folder, project.git_folder_without_files)
        for name in (name for name in _OTHER_HISTORIES if (workspace.top / name).is_dir()):
            for place in (workspace.seen_top, workspace.built_top, workspace.top):
                mounts.scratch(place / name)

    def _tools(self) -> Iterator[Path]:
        model = self.project.model
        jdks = [self.project.jdk.home, model.tool.java_home, *(step.java_home for step in model.compilations)]
        for home in filter(None, dict.fromkeys(jdks)):
            # A JDK from conda takes some of its libraries from the environment around it.
            yield next((folder for folder in home.parents if (folder / "conda-meta").is_dir()), home)
        yield from (SOURCES, cache_dir("helpers"), cache_dir("jars"))
        yield from paths_in(word for name in JVM_OPTIONS for word in os.environ.get(name, "").split())

    def _is_outside(self, path: Path) -> bool:
        """Tell whether `path` needs a mount of its own. The copy stands in for all that it holds of the original."""
        workspace = self.workspace
        if path.is_relative_to(workspace.built_top):
            return False
        in_the_copy = path.is_relative_to(top := workspace.seen_top) and workspace.built_top / path.relative_to(top)
        return not (in_the_copy and in_the_copy.exists())

    def _other_copies(self) -> Iterator[Path]:
        """Return the places outside the project's folder where its sources are known to lie."""
        top, model = self.project.top, self.project.model
        histories = (folder for work_tree in (top, *top.parents) for folder in git_folders(work_tree))
        yield from (folder for folder in histories if not folder.is_relative_to(top))
        for group, name in model.published:
            repositories = (model.tool.repository, java_user_home() / ".m2/repository")
            folders = [repository.joinpath(*group.split("."), name) for repository in repositories]
            for folder in (*folders, model.tool.repository / "caches/modules-2/files-2.1" / group / name):
                yield from (file for file in folder.rglob("*") if re.search(r"-(sources|src|javadoc)\.", file.name))

    def close(self) -> None:
        self.workspace.close()


def paths_in(arguments: Iterable[str]) -> list[Path]:
    """Find the absolute paths that a program's options name."""
    return [Path(path) for argument in arguments for path in _ABSOLUTE_PATH.findall(argument)]
