"""Running the untouched project's tests as nearly as we can as its user does, to learn whose fault a red test is."""

import os
import shutil
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path

from pytest_methodgen.java.helpers import SOURCES
from pytest_methodgen.judge.build_command import BuildRun, run_build
from pytest_methodgen.judge.sandbox import Sandbox
from pytest_methodgen.judge.workspace import Workspace
from pytest_methodgen.process.containment import Containment
from pytest_methodgen.process.mounts import TMP, Mounts
from pytest_methodgen.project.build import Project
from pytest_methodgen.project.releases import jdk_folders
from pytest_methodgen.store.cache import cache_dir

_MOST_ENTRIES = 500
"""At most this many entries of the home folder, and of /tmp, are shown. bubblewrap limits the number of mounts."""


def run_as_the_user(
    project: Project, containment: Containment, only: Mapping[str, Sequence[str]] | None, timeout: float
) -> BuildRun:
    """Run the untouched project's tests with the user's variables and files.

    No generated code runs here, but the tests still get no more network than the containment allows.
    """
    with closing(_UsersSandbox(project, containment)) as sandbox:
        _add_what_was_left_out(project.source, sandbox.workspace.root)
        return run_build(sandbox, {}, only=only, timeout=timeout, as_the_user=True)


class _UsersSandbox(Sandbox):
    def _workspace(self, overlay: Path | None, *, is_whole: bool = True) -> Workspace:
        return super()._workspace(overlay, is_whole=is_whole)

    def environment(self) -> dict[str, str]:
        return self.project.tool.environment(self._with_private_folders(dict(os.environ)))

    def _readable(self, needed: Iterable[Path]) -> Mounts:
        mounts = Mounts()
        outside = (path for path in needed if not path.is_relative_to(self.project.source))
        mounts.show([Path("/"), cache_dir(), *jdk_folders(self.project), SOURCES, *outside])
        mounts.hide([] if self.containment.allow_network else [Path("/run")])
        # These are replaced by private folders, in which new entries can be made.
        for folder in filter(Path.is_dir, {TMP, *self.view.homes} - {Path("/")}):
            entries = (path for path in sorted(folder.iterdir()) if path.is_dir() or path.is_file())
            mounts.show([path for path in entries if not path.name.startswith("hsperfdata")][:_MOST_ENTRIES])
        return mounts

    def _replaces(self, home: Path, mounts: Mounts) -> bool:
        return home.is_dir()

    def _place_the_copy(self, mounts: Mounts) -> None:
        """Mount the copy over the build's own folder only. All around it is the user's, tracked by git or not."""
        mounts.show([self.project.top, self.project.git_folder])
        mounts.writable(Path(self.workspace.as_seen(self.project.model.root)), self.workspace.root)


def _add_what_was_left_out(original: Path, copy: Path) -> None:
    """Add the files that our copy lacks, such as the IDE's folder and what the user put among the build's output."""

    def unwanted(folder: str, names: list[str]) -> list[str]:
        paths, target = [Path(folder, name) for name in names], copy / Path(folder).relative_to(original)
        return [
            path.name
            for path in paths
            if path.name in (".git", ".gradle")
            or path.suffix == ".class"
            or path.is_symlink()
            or path.resolve() == cache_dir()
            or os.path.exists(path / "pyvenv.cfg")  # noqa: PTH110
            or (target / path.name).is_file()
        ]

    with suppress(shutil.Error):  # It lists the sockets and the unreadable files, once all others are copied.
        shutil.copytree(original, copy, ignore=unwanted, dirs_exist_ok=True)
