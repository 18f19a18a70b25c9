"""The commits of a project's history, and a checkout of each in the cache."""

import datetime
import os
import re
from dataclasses import dataclass
from pathlib import Path

from pytest_methodgen.errors import ConfigError, ProjectError
from pytest_methodgen.process.child import run
from pytest_methodgen.project.build import Project
from pytest_methodgen.project.repository import git_output
from pytest_methodgen.store.cache import cache_dir, mark_used
from pytest_methodgen.store.checksums import cached_folder
from pytest_methodgen.store.files import fingerprint


@dataclass(frozen=True)
class Commit:
    hash: str
    parents: tuple[str, ...]
    """The first commit has none, and neither has one at which a shallow clone ends."""
    day: str
    message: str


def git_top(project: Project) -> Path:
    """Return the root of the work tree that holds a project. Raise if it has no history."""
    found = project.provenance.commit and git_output(project.source, "rev-parse", "--show-toplevel")
    if not found:
        raise ProjectError(
            f"dataset.kind is `commit`, but {project.name} has no git history. Name a git checkout with project.path "
            "or project.repo, or set dataset.kind to `feature`."
        )
    return Path(os.fsdecode(found.rstrip(b"\n")))


def commits_in(project: Project, revisions: str, key: str) -> list[Commit]:
    """List the commits of a range, newest first. `key` is the setting to blame if git does not know it."""
    words, log = revisions.split(), ("log", "-z", "--no-show-signature", "--encoding=UTF-8", "--format=%H %at %P%n%B")
    output = None if any(word.startswith("-") for word in words) else git_output(git_top(project), *log, *words, "--")
    if output is None:
        raise ConfigError(
            f"{key}: git does not know {revisions!r} in {project.source}. Write a range such as v2.0..HEAD, and "
            "fetch the whole history (`git fetch --unshallow`)."
        )
    commits = []
    for entry in filter(None, output.decode(errors="replace").split("\0")):
        head, _, message = entry.partition("\n")
        own, time, *parents = head.split()
        day = datetime.datetime.fromtimestamp(int(time), datetime.UTC).date().isoformat()
        commits.append(Commit(own, tuple(parents), day, message))
    return commits


def changed_lines(folder: Path, commit: str) -> dict[str, int | None]:
    """Count the lines that a commit changes in each file below a folder. A binary file has None."""
    options = ("diff-tree", "-r", "-z", "--numstat", "--no-renames", "--relative", "--no-commit-id")
    if (output := git_output(folder, *options, commit)) is None:
        raise ProjectError(f"git cannot read the files of {commit[:12]}. Fetch the whole history.")
    rows = re.findall(r"(\d+|-)\t(\d+|-)\t([^\0]*)\0", os.fsdecode(output))
    return {path: None if added == "-" else int(added) + int(removed) for added, removed, path in rows}


def checkout(top: Path, commit: str) -> Path:
    """Return a work tree at a commit. Its history has that commit and its parent, and no tag."""

    def fill(folder: Path) -> None:
        serve = "--upload-pack=git -c uploadpack.allowAnySHA1InWant=true upload-pack"
        own = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        for step in (
            ["init", "--template=", f"--object-format={'sha1' if len(commit) == 40 else 'sha256'}"],
            ["fetch", "--depth=2", "--no-tags", "--update-shallow", serve, top.as_uri(), commit],
            ["checkout", "--detach", commit],
        ):
            command = ["git", "-c", "core.hooksPath=/dev/null", "-c", "gc.auto=0", "-c", "protocol.file.allow=always"]
            git = run([*command, step[0], "--quiet", *step[1:]], cwd=folder, env=own | {"GIT_NO_LAZY_FETCH": "1"})
            git.require_finished("git", folder)
            if git.code:
                raise ProjectError(f"`git {step[0]}` failed: {git.output.strip()[-300:]}")

    return cached_folder(mark_used(cache_dir("downloads", fingerprint(commit))) / top.name, fill)


def parents_files(folder: Path) -> dict[str, bytes | None]:
    """Return each file below a folder of a `checkout` that its commit has changed, as the parent has it."""
    names = (name for name in changed_lines(folder, "HEAD") if not (folder / name).is_dir())
    return {name: git_output(folder, "cat-file", "--filters", f"HEAD^:./{name}") for name in names}
