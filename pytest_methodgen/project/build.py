"""The built working copy of a project, cached by the project's content."""

import functools
import shutil
from collections.abc import Collection, Sequence
from pathlib import Path

from pytest_methodgen.config.settings import ProjectSettings
from pytest_methodgen.errors import ProjectError
from pytest_methodgen.java.helpers import source_digest
from pytest_methodgen.java.jdk import OLDEST, Jdk, find_jdk, jdk_at
from pytest_methodgen.progress import Progress
from pytest_methodgen.project.gradle import Gradle
from pytest_methodgen.project.maven import Maven
from pytest_methodgen.project.model import BuildModel, Compilation
from pytest_methodgen.project.origin import source_folder
from pytest_methodgen.project.tool import BuildTool
from pytest_methodgen.project.tree import GRADLE_FILES, content_of, copy_content, digest_of
from pytest_methodgen.store.cache import cache_dir, load, lock_for, mark_used
from pytest_methodgen.store.files import file_digest, fingerprint, write_text
from pytest_methodgen.store.seals import is_intact, is_sound_jar, seal

_VERSION = 1


def tool_for(source: Path, settings: ProjectSettings) -> type[BuildTool]:
    found = {"maven": (source / "pom.xml").is_file(), "gradle": any((source / n).is_file() for n in GRADLE_FILES)}
    system: str | None = settings.build_system
    system = system or next((name for name, present in found.items() if present), None)
    if system is None:
        below = sorted(path.parent for name in ("pom.xml", *GRADLE_FILES) for path in source.glob(f"*/{name}"))
        hint = f", such as {below[0]}" if below else ""
        raise ProjectError(f"{source} has no pom.xml or Gradle build file. Name the build's root folder{hint}.")
    if not found[system]:
        raise ProjectError(f"project.build_system is `{system}`, but {source} has no such build. Remove that key.")
    return Maven if system == "maven" else Gradle


class Project:
    """Creating one only reads the source. The build runs when `model` is first needed."""

    def __init__(
        self,
        settings: ProjectSettings,
        progress: Progress,
        *,
        test_task: str = "test",
        leave_out: Collection[Path] = (),
    ) -> None:
        self.progress = progress
        self.jdk = find_jdk(settings.java_home)
        self.source = source_folder(settings, self.jdk, progress)
        self.tool = tool_for(self.source, settings)(settings, self.jdk, test_task)
        self.content = content_of(self.source, leave_out=[*leave_out, cache_dir()])
        self.digest = digest_of(self.source, self.content)
        self._recipe = (self.digest, self.tool.command, settings.build_args, test_task, self.jdk.version)
        local = (self.source.name, settings.use_wrapper, self.jdk.home, source_digest("maven", "gradle"), _VERSION)
        self.cache = mark_used(cache_dir("projects", fingerprint(self._recipe, local)))
        self._model: BuildModel | None = None
        self._fetched: set[str] = set()

    def _stored_model(self) -> BuildModel | None:
        if self._model is None and (model := load(self.cache / "model.json", BuildModel)):
            jars = [library for library in model.libraries if library.suffix == ".jar"]
            # A cache that was moved or copied still points into its old place.
            at_home = model.root.is_relative_to(self.cache)
            if at_home and all(path.exists() for path in (model.tool.home, *jars)) and is_intact(model.root):
                self._model = model
        return self._model

    @property
    def is_built(self) -> bool:
        return self._stored_model() is not None

    @functools.cached_property
    def model(self) -> BuildModel:
        with lock_for(self.cache / "model.json"):
            model = self._stored_model() or self._build()
        for note in model.notes:
            self.progress.say(note)
        if model.broken:
            names = ", ".join(self.source.name if name == "." else name for name in model.broken)
            self.progress.say(
                f"These modules do not build fully, so their tests are not used: {names} (log: {self.log})"
            )
        return model

    @property
    def log(self) -> Path:
        return self.cache / "build.log"

    def build_errors(self) -> str:
        """Why the broken modules are so, with paths into the user's own files."""
        output = self.log.read_text(encoding="utf-8", errors="replace") if self.log.exists() else ""
        return self.tool.error_of(output.replace(str(self.model.root), str(self.source)))

    def _build(self) -> BuildModel:
        root = self.cache / "built" / self.source.name
        with self.progress.step(f"Building a copy of {self.source.name} with {self.tool.command}"):
            (self.cache / "model.json").unlink(missing_ok=True)
            shutil.rmtree(root.parent, ignore_errors=True)
            copy_content(self.source, self.content, root)
            if (self.source / ".git").is_dir():  # some builds take their version from git
                shutil.copytree(self.source / ".git", root.parent / ".git", ignore=_not_plain)
                (root / ".git").symlink_to(root.parent / ".git")
            try:
                model = self.tool.build(root, self.cache / "exchange", self.log)
            except ProjectError as error:
                raise ProjectError(str(error).replace(str(root), str(self.source))) from error
        seal(root, [*(root / name for name in self.content if not name.endswith("/")), *model.products])
        write_text(self.cache / "model.json", model.model_dump_json())
        return model

    @functools.cached_property
    def fingerprint(self) -> str:
        """Covers the content, the build's settings, the JDK and the dependencies, and no path of this host."""
        libraries = [
            # A release never changes, and reading every jar would take seconds.
            (jar.name, file_digest(jar) if "SNAPSHOT" in jar.name else jar.stat().st_size)
            for jar in self.model.libraries
            if jar.is_file()
        ]
        return fingerprint(self._recipe, sorted(libraries))

    def jdk_of(self, step: Compilation) -> Jdk:
        """The JDK that the build compiles with, unless that is too old for our helpers."""
        own = jdk_at(step.java_home) if step.java_home else None
        return own if own and own.major >= OLDEST else self.jdk

    def fetch(self, artifacts: Sequence[str]) -> list[Path]:
        """Jars of our own, through the user's build tool, so that their mirror, proxy and offline mode apply.

        All projects share them, which saves each further one two builds and compiling our helpers again.
        """
        jars = [cache_dir("jars") / f"{'-'.join(artifact.split(':')[1:])}.jar" for artifact in artifacts]
        if self._fetched.issuperset(artifacts):
            return jars
        with lock_for(cache_dir("jars")):
            if missing := {name: jar for name, jar in zip(artifacts, jars, strict=True) if not is_sound_jar(jar)}:
                paths = self.tool.fetch(self.model.tool, self.model.root, self.cache / "exchange", list(missing))
                for path, jar in zip(paths, missing.values(), strict=True):
                    shutil.copyfile(path, jar.with_suffix(".partial")).replace(jar)
        self._fetched.update(artifacts)
        return jars


def _not_plain(folder: str, names: list[str]) -> list[str]:
    return [name for name in names if not (Path(folder, name).is_file() or Path(folder, name).is_dir())]
