"""The built working copy of a project, cached by the project's content."""

import functools
import shutil
from collections.abc import Collection, Sequence
from pathlib import Path

from pytest_methodgen.config.settings import ProjectSettings
from pytest_methodgen.errors import ProjectError
from pytest_methodgen.java.jdk import OLDEST, Jdk, find_jdk, jdk_at
from pytest_methodgen.progress import Progress
from pytest_methodgen.project.gradle import Gradle
from pytest_methodgen.project.inert import inert_files
from pytest_methodgen.project.maven import Maven
from pytest_methodgen.project.model import BuildModel, Compilation
from pytest_methodgen.project.origin import source_folder
from pytest_methodgen.project.repository import (
    commit_of,
    copy_git_folder,
    copy_history_without_files,
    enclosing_repository,
    tracked_files,
)
from pytest_methodgen.project.tool import BuildTool
from pytest_methodgen.project.tree import (
    GRADLE_FILES,
    content_among,
    content_of,
    copy_content,
    digest_of,
    executables_among,
    links_among,
    restore_links,
)
from pytest_methodgen.records import Provenance
from pytest_methodgen.store.cache import cache_dir, load, lock_for, mark_used
from pytest_methodgen.store.checksums import is_intact, is_sound_jar, stored_checksums, write_checksums
from pytest_methodgen.store.files import code_digest, file_digest, fingerprint, write_text


def tool_for(source: Path, settings: ProjectSettings) -> type[BuildTool]:
    found = {"maven": (source / "pom.xml").is_file(), "gradle": any((source / n).is_file() for n in GRADLE_FILES)}
    system: str | None = settings.build_system
    system = system or next((name for name, present in found.items() if present), None)
    if system is None:
        below = sorted(path.parent for name in ("pom.xml", *GRADLE_FILES) for path in source.glob(f"*/{name}"))
        hint = f", such as {below[0]}" if below else ""
        raise ProjectError(
            f"{source} has no pom.xml or Gradle build file. Name the build's root folder{hint}, "
            "or give it as project.subfolder."
        )
    if not found[system]:
        raise ProjectError(f"project.build_system is `{system}`, but {source} has no such build. Remove that key.")
    return Maven if system == "maven" else Gradle


class Project:
    """A project is a user's Maven or Gradle build, together with our built copy of it in the cache.

    Creating one fetches and reads the source. The build runs when `model` is first needed, unless it is cached.
    """

    def __init__(
        self,
        settings: ProjectSettings,
        progress: Progress,
        *,
        test_task: str = "test",
        leave_out: Collection[Path] = (),
        origin: Path | None = None,
    ) -> None:
        """With an `origin`, the project is another version of the build in that folder."""
        self._origin = origin
        self.progress = progress
        self.jdk = find_jdk(settings.java_home)
        self.top = source_folder(settings, self.jdk, progress)
        """This is the root of all that is copied. The build's own folder, `source`, may lie below it."""
        self.source = self.top / (settings.subfolder or "")
        if not self.source.is_dir():
            raise ProjectError(f"{self.top} has no folder {settings.subfolder}. Correct project.subfolder.")
        self.tool = tool_for(self.source, settings)(settings, self.jdk, test_task)
        leave_out = [*leave_out, cache_dir()]
        self.content = content_of(self.source, leave_out=leave_out)
        self._surroundings = content_of(self.top, leave_out=[*leave_out, self.source]) if self.depth else []
        if not self.depth and (top := enclosing_repository(self.source, self.content)):
            self.top, self._surroundings = top, content_among(top, tracked_files(top), [*leave_out, self.source])
        below = self.source.relative_to(self.top)
        self.copied = [*self._surroundings, *(f"{below}/{name}" if self.depth else name for name in self.content)]
        """These files and empty folders, by their paths under `top`, make a copy of the project."""
        try:
            inert = inert_files(self.top, self.copied)
        except OSError as error:
            raise ProjectError(f"Cannot read {error.filename}: {error.strerror}. Check its permissions.") from error
        self.digest = self.digest_without(inert)
        """The digest covers every file that can affect the build."""
        self._inert = inert
        self._settings = settings
        self.name = settings.name or self.source.name
        self._recipe = (self.digest, self.tool.command, settings.build_args, test_task, self.jdk.major)
        self._links = links_among(self.top, self.copied)
        local = (self.top.name, settings.use_wrapper, code_digest("project", "java"))
        kinds = (self._links, executables_among(self.top, [name for name in self.copied if name not in inert]))
        self.cache = mark_used(cache_dir("projects", fingerprint(self._recipe, local, kinds)))
        self._model: BuildModel | None = None
        self._fetched: set[str] = set()

    def digest_without(self, without: Collection[str]) -> str:
        below = self.source.relative_to(self.top)
        own = digest_of(self.source, [name for name in self.content if str(below / name) not in without])
        around = [name for name in self._surroundings if name not in without]
        return fingerprint(own, below, digest_of(self.top, around)) if self.depth else own

    @functools.cached_property
    def provenance(self) -> Provenance:
        commit, is_modified = (None, False) if self._settings.artifact else commit_of(self.source)
        in_git = commit and f"commit {commit[:10]}{' with changes' if is_modified else ''}"
        revision = self._settings.artifact or in_git or f"content {self.digest[:10]}"
        return Provenance(name=self.name, revision=revision, commit=commit)

    @property
    def depth(self) -> int:
        """Return how many folders below `top` the build lies."""
        return len(self.source.relative_to(self.top).parts)

    def _stored_model(self) -> BuildModel | None:
        if self._model is None and (model := load(self.cache / "model.json", BuildModel)):
            jars = [library for library in model.libraries if library.suffix == ".jar"]
            # A cache that was moved or copied still points into its old place.
            at_home = model.root.is_relative_to(self.cache)
            if at_home and all(path.exists() for path in (model.tool.home, *jars)) and is_intact(self.built_top):
                self._model = model
        return self._model

    @property
    def built_top(self) -> Path:
        return self.cache / "built" / self.top.name

    @property
    def git_folder(self) -> Path:
        """Return the copy of the project's git folder, which every working copy links to."""
        return self.built_top.with_name(".git")

    @property
    def git_folder_without_files(self) -> Path:
        return self.built_top.with_name(".without-files") / ".git"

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

    def forget_build(self) -> None:
        (self.cache / "model.json").unlink(missing_ok=True)

    def build_errors(self) -> str:
        """Return the errors of the broken modules, with paths into the user's own files."""
        output = self.log.read_text(encoding="utf-8", errors="replace") if self.log.exists() else ""
        return self.tool.error_of(output.replace(str(self.built_top), str(self.top)))

    def _build(self) -> BuildModel:
        top = self.built_top
        root = top / self.source.relative_to(self.top)
        with self.progress.step(f"Building a copy of {self.source.name} with {self.tool.command}"):
            self.forget_build()
            shutil.rmtree(top.parent, ignore_errors=True)
            copy_content(self.top, self.copied, top)
            restore_links(self.top, top, self._links)
            if copy_git_folder(self.top, self.git_folder):
                (top / ".git").symlink_to(self.git_folder)
                copy_history_without_files(self.git_folder, self.git_folder_without_files)
            try:
                model = self.tool.build(root, self.cache / "exchange", self.log)
            except ProjectError as error:
                raise ProjectError(str(error).replace(str(top), str(self.top))) from error
        write_checksums(top, [*filter(Path.is_file, (top / name for name in self.copied)), *model.products])
        write_text(self.cache / "model.json", model.model_dump_json())
        return model

    @functools.cached_property
    def fingerprint(self) -> str:
        """Return a hash of the content, the build's settings, the JDK and the dependencies, without local paths."""
        return fingerprint(self._recipe, self._libraries)

    @property
    def lineage(self) -> str:
        """Return a hash that stays the same when only the content of the project's files changes."""
        return fingerprint(self._origin or self.source, self._recipe[1:], self._libraries, self._links, self.model.tool)

    @functools.cached_property
    def built_files(self) -> dict[str, int | None]:
        """Return a checksum for each file that can affect the build, or that javac wrote, by its path under the top."""
        return {name: value for name, value in stored_checksums(self.built_top).items() if name not in self._inert}

    @functools.cached_property
    def _libraries(self) -> list[tuple[str, object]]:
        libraries = [
            # A release never changes, and reading every jar would take seconds.
            (jar.name, file_digest(jar) if "SNAPSHOT" in jar.name else jar.stat().st_size)
            for jar in self.model.libraries
            if jar.is_file()
        ]
        return sorted(libraries)

    def jdk_of(self, step: Compilation) -> Jdk:
        """Return the JDK of `step`, or the project's if that is unknown or too old for our helpers."""
        own = self.jdk_at(step.java_home) if step.java_home else None
        return own if own and own.major >= OLDEST else self.jdk

    def jdk_at(self, home: Path) -> Jdk | None:
        """Find a JDK that the build has used. The project's own may have been replaced by a patch release since."""
        found = jdk_at(home)
        return self.jdk if self.model.jdk_home in (home, found and found.home) else found

    def fetch(self, artifacts: Sequence[str]) -> list[Path]:
        """Download jars that we need through the user's build tool, so that their mirror, proxy and offline mode apply.

        All projects share the jars, which saves each further one two builds and compiling our helpers again.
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
