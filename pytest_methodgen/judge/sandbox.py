"""A private copy of the project, and what the processes that run in it can see and do."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from pytest_methodgen.judge.missing import advice, missed_in
from pytest_methodgen.judge.view import view_of
from pytest_methodgen.judge.workspace import Workspace
from pytest_methodgen.process.containment import Containment, private_folders
from pytest_methodgen.process.mounts import TMP, Mounts
from pytest_methodgen.project.build import Project


class Sandbox:
    """A sandbox is a workspace together with the limits on whatever runs in it.

    It holds the workspace until `close`. Under bubblewrap, processes see the copy in the original's place, and the
    workspace's temporary and home folders in the places of the user's. Under Landlock, variables lead to those two.
    """

    def __init__(self, project: Project, containment: Containment, overlay: Path | None = None) -> None:
        self.project = project
        self.containment = containment
        self.view = view_of(project, containment)
        self.workspace = self._workspace(overlay)

    @property
    def readable_releases(self) -> tuple[Path, ...]:
        return self.view.readable_releases

    def advice_on(self, error: str) -> str:
        """Return a sentence on the paths in a build's error that the sandbox lacks, or nothing if there are none."""
        return advice(missed_in(error, self.view))

    def _workspace(self, overlay: Path | None, *, is_whole: bool = False) -> Workspace:
        project, git = self.project, self.project.built_top / ".git"
        hides_history = git.is_symlink() and not (is_whole or self.view.shows_history)
        left_out = set() if is_whole else self.view.left_out | ({git} if hides_history else set())
        workspace = Workspace(project.model.root, project.cache / "workspaces", overlay, project.depth, left_out)
        if hides_history:
            workspace.link(workspace.top / ".git", project.git_folder_without_files)
        if self.containment.can_mount:
            workspace.seen_top = project.top.resolve()
        return workspace

    def environment(self) -> dict[str, str]:
        return self.project.tool.environment(self._with_private_folders(self.containment.environment()))

    def _with_private_folders(self, env: dict[str, str]) -> dict[str, str]:
        if self.containment.kind == "landlock":
            return private_folders(env, self.workspace.tmp, self.workspace.home)
        return env if self.containment.sandboxed else env | {"TMPDIR": str(self.workspace.tmp)}

    def contained(
        self, argv: Sequence[str | Path], folder: Path, needed: Iterable[Path], writable: Iterable[Path] = ()
    ) -> list[str | Path]:
        """Return the command that runs `argv` in `folder` of the built project, and lets it read what is `needed`."""
        mounts, workspace = Mounts(), self.workspace
        if self.containment.sandboxed:
            mounts = self._readable(needed)
            mounts.writable(TMP, workspace.tmp)
            self._place_the_home(mounts)
            for own in (workspace.top, workspace.tmp, workspace.home, *writable):
                mounts.writable(own, own)
            self._place_the_copy(mounts)
        if self.containment.can_mount:
            workspace.mount_points |= {path for point in mounts.mount_points() for path in (point, *point.parents)}
        return self.containment.command(argv, mounts, Path(workspace.as_seen(folder)))

    def _readable(self, needed: Iterable[Path]) -> Mounts:
        return self.view.mounts(needed)

    def _place_the_home(self, mounts: Mounts) -> None:
        """Give the process an empty home, in which only what it may read of the user's appears."""
        workspace, top = self.workspace, self.project.top.resolve()
        for home in (home for home in self.view.homes if home.parent != home and not home.is_relative_to(top)):
            if not self.containment.can_mount:
                for place in home.glob("*") if mounts.shows(home) else mounts.shown_in(home):
                    workspace.link(workspace.home / place.relative_to(home), place)
            elif home != TMP and self._replaces(home, mounts):
                mounts.writable(home, workspace.home)

    def _replaces(self, home: Path, mounts: Mounts) -> bool:
        return not mounts.shows(home)

    def _place_the_copy(self, mounts: Mounts) -> None:
        project, workspace = self.project, self.workspace
        # What the first build wrote, such as a filtered resource, may hold the path of the built project.
        for place in (workspace.seen_top, workspace.built_top):
            mounts.writable(place, workspace.top)
        mounts.show([project.git_folder if self.view.shows_history else project.git_folder_without_files])

    def close(self) -> None:
        self.workspace.close()
