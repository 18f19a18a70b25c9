"""Reading a project's folder: which files are its content, their digest, and a copy of them."""

import os
import re
import shutil
import stat
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from pytest_methodgen.config.sniffing import YAML_SUFFIXES, is_experiment
from pytest_methodgen.errors import ProjectError
from pytest_methodgen.store.files import file_digest, fingerprint, remove

GRADLE_FILES = ("settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts")
_REPLAY_ROW = rb'"method_id":\s*"[\w.$]+#[\w$<>]+\('
_SIGNS = {".xml": rb'<testsuites? name="pytest', ".jsonl": _REPLAY_ROW, ".json": rb'^\{"projectName": .*"meta"'}
_TOOL_FOLDERS = {".git", ".gradle", ".idea", ".pytest_cache", "__pycache__", ".DS_Store"}


def content_of(root: Path, *, leave_out: Collection[Path] = ()) -> list[str]:
    """List the project's files and empty folders, without build output.

    Links are followed, so that no copy points back at the original.
    """
    try:
        return list(_walk(root, "", {path.resolve() for path in leave_out}, (root.resolve(),)))
    except OSError as error:
        raise ProjectError(f"Cannot read {error.filename}: {error.strerror}. Check its permissions.") from error


def content_among(root: Path, names: Collection[str], leave_out: Collection[Path]) -> list[str]:
    """Keep those of the named files that `content_of` would not leave out."""
    paths = {name: root / name for name in names}
    kept = (name for name, path in paths.items() if not any(map(path.is_relative_to, leave_out)))
    return [name for name in kept if not _is_about_an_experiment(paths[name])]


def _walk(folder: Path, prefix: str, leave_out: set[Path], ancestors: tuple[Path, ...]) -> Iterator[str]:
    entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    names = {entry.name for entry in entries}
    if prefix and not names:
        yield prefix
    if prefix and "pyvenv.cfg" in names:
        return
    for entry in entries:
        path = Path(entry.path)
        real = path.resolve() if entry.is_symlink() else ancestors[-1] / entry.name
        if entry.name in _TOOL_FOLDERS or real in leave_out:
            continue
        if entry.is_file():
            if "src" in prefix.split("/") or not _is_about_an_experiment(path):
                yield prefix + entry.name
        elif entry.is_dir() and not _is_output(path, names) and not any(a.is_relative_to(real) for a in ancestors):
            yield from _walk(path, f"{prefix}{entry.name}/", leave_out, (*ancestors, real))


def _is_about_an_experiment(path: Path) -> bool:
    """Tell whether a file is an experiment's input or output.

    A user who runs pytest inside the project leaves such files there, and they must not make it another project.
    """
    if path.suffix in YAML_SUFFIXES:
        return is_experiment(path, named=False)
    if path.suffix not in _SIGNS:
        return False
    with path.open("rb") as stream:
        return bool(re.search(_SIGNS[path.suffix], stream.read(1024)))


def _is_output(folder: Path, siblings: set[str]) -> bool:
    """Tell whether a folder holds build output.

    The name `target` or `build` is not enough, since a module may have it too. The folder needs a build file beside it,
    or Gradle's classes in it.
    """
    if folder.name not in ("target", "build") or any((folder / name).exists() for name in ("pom.xml", *GRADLE_FILES)):
        return False
    if folder.name == "target":
        return "pom.xml" in siblings
    return not siblings.isdisjoint(GRADLE_FILES) or (folder / "classes/java").is_dir()


def digest_of(root: Path, content: Collection[str]) -> str:
    try:
        return fingerprint([(name, None if name.endswith("/") else file_digest(root / name)) for name in content])
    except OSError as error:
        raise ProjectError(f"Cannot read {error.filename}: {error.strerror}. Check its permissions.") from error


def copy_content(root: Path, content: Collection[str], target: Path) -> None:
    for name in content:
        if name.endswith("/"):
            (target / name).mkdir(parents=True, exist_ok=True)
            continue
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(root / name, target / name)
        original = (root / name).stat()
        (target / name).chmod(original.st_mode & 0o777 | stat.S_IWUSR)
        os.utime(target / name, ns=(original.st_atime_ns, original.st_mtime_ns))


def links_among(root: Path, content: Collection[str]) -> dict[str, str]:
    """Return the relative links in the folders of `content`, dangling ones too, each with the path that it holds."""
    folders = {folder for name in content for folder in Path(name).parents}
    entries = (folder / entry.name for folder in folders for entry in os.scandir(root / folder) if entry.is_symlink())
    links = {name.as_posix(): (root / name).readlink() for name in sorted(entries)}
    return {name: str(path) for name, path in links.items() if not path.is_absolute()}


def restore_links(original: Path, copy: Path, links: Mapping[str, str]) -> None:
    """Make links of those copied entries that were links, unless one would lead out of the copy."""
    for name, path in links.items():
        link, target = copy / name, Path(os.path.normpath((copy / name).parent / path))
        is_inside = target.is_relative_to(copy) and link.parent.resolve() == copy.resolve() / Path(name).parent
        if is_inside and target.exists() == (original / name).exists():
            remove(link)
            link.symlink_to(path)


def executables_among(root: Path, content: Collection[str]) -> list[str]:
    return [name for name in content if not name.endswith("/") and (root / name).stat().st_mode & stat.S_IXUSR]
