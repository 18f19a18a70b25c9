"""The repository around a build: the files outside the build's folder, and git's own."""

import os
import re
import shutil
import subprocess
from collections.abc import Collection
from pathlib import Path

_CODE_SUFFIXES = (".java", ".kt", ".kts", ".groovy", ".gradle", ".xml", ".properties", ".config")
_LOOKS_ABOVE = re.compile(rb"""\.\./|["']\.\.["']|getParent(File)?\(\)|\.parentFile|git-commit-id|grgit""")


def git_output(folder: Path, *arguments: str) -> bytes | None:
    """Return git's output, or None if it fails. It may not fetch, since that would write to the user's repository."""
    settings = ("-c", "protocol.allow=never", "-c", "core.quotePath=false")
    command = ["git", "--no-optional-locks", "--literal-pathspecs", *settings, *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True) if shutil.which("git") else None
    return done.stdout if done and done.returncode == 0 else None


def enclosing_repository(source: Path, content: Collection[str]) -> Path | None:
    """Return the git work tree above a build, if the build or its tests show signs of reading from there.

    Without such signs it is left out, since a large repository would be read, and copied for every worker, in vain.
    """
    top = next((folder for folder in (source, *source.parents) if (folder / ".git").exists()), source)
    if top == source or not tracked_files(source):
        return None
    files = (name for name in content if name.endswith(_CODE_SUFFIXES) and "src/main/" not in name)
    has_parent_pom = (source.parent / "pom.xml").is_file()
    return top if has_parent_pom or any(_LOOKS_ABOVE.search((source / name).read_bytes()) for name in files) else None


def tracked_files(folder: Path) -> list[str]:
    """List the files below a folder that git knows, and that are still there."""
    if not shutil.which("git"):
        return []
    listed = subprocess.run(["git", "ls-files", "-z", "--recurse-submodules"], cwd=folder, capture_output=True)
    return [name for name in map(os.fsdecode, listed.stdout.split(b"\0")) if (folder / name).is_file()]


def commit_of(folder: Path) -> tuple[str | None, bool]:
    """Return the commit that a folder is checked out at, if any, and whether its tracked files differ from it."""
    if not tracked_files(folder):
        return None, False

    def git(*arguments: str) -> bytes:
        return subprocess.run(["git", "--no-optional-locks", *arguments], cwd=folder, capture_output=True).stdout

    commit = git("rev-parse", "--verify", "--quiet", "HEAD").decode().strip()
    return commit or None, bool(git("status", "--porcelain", "--untracked-files=no", "."))


def git_folders(work_tree: Path) -> tuple[Path, Path]:
    """Give a work tree's own git folder, and the one that holds its history. Neither need exist."""
    own = work_tree / ".git"
    if own.is_file():  # In a linked work tree or a submodule, it only says where the folder is.
        own = work_tree / os.fsdecode(own.read_bytes()).removeprefix("gitdir:").strip()
    is_linked = (own / "commondir").is_file()
    return own, own / os.fsdecode((own / "commondir").read_bytes()).strip() if is_linked else own


def copy_git_folder(work_tree: Path, target: Path) -> bool:
    """Make `target` a git folder that stands alone, for builds that take their version from git.

    Return False if the work tree has no git folder.
    """
    own, shared = git_folders(work_tree)
    if not own.is_dir():
        return False
    shutil.copytree(shared, target, ignore=_not_plain)
    for name in ("HEAD", "index") if own != shared else ():
        if (own / name).is_file():
            shutil.copyfile(own / name, target / name)
    if (config := target / "config").is_file():
        # These would send git back to the user's own files, or deny that there are any.
        config.write_bytes(re.sub(rb"(?im)^[ \t]*(worktree|bare)[ \t]*=.*\n", b"", config.read_bytes()))
    return True


def copy_history_without_files(git_folder: Path, target: Path) -> None:
    """Make `target` a git folder with the commits, tags and names of files, but with no file's content."""
    (target / "objects/pack").mkdir(parents=True)
    for name in ("HEAD", "index", "config", "packed-refs", "shallow", "refs", "reftable", "info"):
        if (git_folder / name).exists():
            copy = shutil.copytree if (git_folder / name).is_dir() else shutil.copyfile
            copy(git_folder / name, target / name)
    if shutil.which("git"):
        options = ["pack-objects", "--all", "--filter=blob:none", "--stdout"]
        pack = subprocess.run(["git", f"--git-dir={git_folder}", *options], input=b"", capture_output=True).stdout
        subprocess.run(["git", f"--git-dir={target}", "index-pack", "--stdin"], input=pack, capture_output=True)


def _not_plain(folder: str, names: list[str]) -> list[str]:
    return [name for name in names if not (Path(folder, name).is_file() or Path(folder, name).is_dir())]
