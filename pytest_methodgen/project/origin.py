"""Where a project comes from: a folder, a git repository, or Maven coordinates."""

import os
import shutil
import zipfile
from collections.abc import Callable
from pathlib import Path, PurePosixPath

from lxml import etree

from pytest_methodgen.config.credentials import without_credentials
from pytest_methodgen.config.settings import ProjectSettings
from pytest_methodgen.config.sniffing import BUILD_FILES
from pytest_methodgen.errors import ConfigError, ProjectError, ToolError
from pytest_methodgen.java.jdk import Jdk
from pytest_methodgen.process.child import run
from pytest_methodgen.progress import Progress
from pytest_methodgen.project.maven import Maven
from pytest_methodgen.store.cache import cache_dir, mark_used
from pytest_methodgen.store.checksums import cached_folder
from pytest_methodgen.store.files import fingerprint

_EMPTY_POM = (
    "<project><modelVersion>4.0.0</modelVersion><groupId>methodgen</groupId><artifactId>download</artifactId>"
    "<version>1</version><packaging>pom</packaging></project>"
)


def project_at(path: Path) -> ProjectSettings:
    """Return the settings of the project that a command line names, by its folder or by its build file."""
    if path.is_dir():
        return ProjectSettings(path=path.resolve())
    if path.name not in BUILD_FILES:
        raise ConfigError(f"{path} is not a folder or a build file. Name the folder that holds the build file.")
    return ProjectSettings(path=path.parent.resolve(), build_system=BUILD_FILES[path.name])


def source_folder(settings: ProjectSettings, jdk: Jdk, progress: Progress) -> Path:
    """Return the folder that holds the project, downloading it if need be. The folder is only ever read."""
    if settings.path:
        return settings.path
    if repo := settings.repo:
        name = repo.rstrip("/").rpartition("/")[2].removesuffix(".git")
        return _downloaded(name, (repo, settings.tag), lambda folder: _clone(repo, settings.tag, folder), progress)
    parts = (settings.artifact or "").split(":")
    if len(parts) != 3 or not all(parts):
        raise ConfigError(f"project.artifact is `{settings.artifact}`. Write it as group:name:version.")
    return _downloaded(parts[1], parts, lambda folder: _unpack(Maven(settings, jdk, "test"), parts, folder), progress)


def _downloaded(name: str, origin: object, download: Callable[[Path], None], progress: Progress) -> Path:
    def fill(folder: Path) -> None:
        with progress.step(f"Downloading {name}"):
            download(folder)

    return cached_folder(mark_used(cache_dir("downloads", fingerprint(origin))) / name, fill)


def _clone(repo: str, ref: str | None, folder: Path) -> None:
    if not shutil.which("git"):
        raise ToolError("project.repo needs git. Install it: `sudo apt-get install git` or `brew install git`.")
    env = {**os.environ, "GIT_TERMINAL_PROMPT": "0"}
    steps = [["clone", "--quiet", "--", repo, "."]]
    steps += [["checkout", "--quiet", ref, "--"]] if ref else []
    for step in [*steps, ["submodule", "update", "--quiet", "--init", "--recursive"]]:
        git = run(["git", *step], cwd=folder, env=env)
        if git.code != 0:
            key = "project.tag" if step[0] == "checkout" else "project.repo"
            raise ProjectError(
                f"`git {step[0]}` failed. Check {key}.\n{without_credentials(git.output.strip())[-1000:]}"
            )


def _unpack(maven: Maven, coordinates: list[str], folder: Path) -> None:
    """Lay a published POM and its source jars out as a project."""
    group, name, version = coordinates
    (folder / "pom.xml").write_text(_EMPTY_POM)
    wanted = [f"{group}:{name}:{kind}:{version}" for kind in ("pom", "jar:sources", "jar:test-sources")]
    pom, sources, tests = maven.fetch(maven.locate(folder), folder, folder.parent / "exchange", wanted)
    shutil.copyfile(pom, folder / "pom.xml")
    declared = etree.parse(pom, etree.XMLParser(resolve_entities=False, no_network=True, recover=True))
    for jar, source_set, key in ((sources, "main", "sourceDirectory"), (tests, "test", "testSourceDirectory")):
        own = (declared.findtext(f"{{*}}build/{{*}}{key}") or "").rpartition("basedir}/")[2].strip()
        java = own if own and _stays_inside(own) and "$" not in own else f"src/{source_set}/java"
        with zipfile.ZipFile(jar) as archive:
            for entry in archive.infolist():
                packaging = entry.filename.startswith("META-INF/") and not entry.filename.startswith(
                    "META-INF/services/"
                )
                if not entry.is_dir() and not packaging:
                    place = java if entry.filename.endswith(".java") else f"src/{source_set}/resources"
                    archive.extract(entry, folder / place)


def _stays_inside(path: str) -> bool:
    return not PurePosixPath(path).is_absolute() and ".." not in PurePosixPath(path).parts
