"""What Maven and Gradle have in common: a request goes into an exchange folder, and events come back."""

import json
import os
import pwd
import re
import shutil
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Literal

from pytest_methodgen.config.settings import ProjectSettings
from pytest_methodgen.errors import ProjectError, ToolError
from pytest_methodgen.java.jdk import Jdk
from pytest_methodgen.process.child import Finished, run
from pytest_methodgen.project.model import BuildModel, Compilation, Installation, without_options
from pytest_methodgen.store.files import write_json, write_text

Goal = Literal["compile", "test"]
_WRAPPER_SECONDS = 600


@dataclass(frozen=True)
class FailedStep:
    module: str
    step: str
    """The step is `compile`, `test` or `other`."""
    message: str


_DEBUG = re.compile(r"(?m)^\[DEBUG].*\n?(?:(?!\[(?:DEBUG|INFO|WARN|ERROR)).*\n)*")
"""Maven's debug messages list the user's variables, with any keys among them. So no log keeps them."""


class Exchange:
    """An exchange is a folder that holds one build's request, events and test reports. Creating one empties it."""

    def __init__(self, folder: Path, **request: Any) -> None:
        self.folder = folder
        shutil.rmtree(folder, ignore_errors=True)
        write_json(folder / "request.json", {"artifacts": [], **request})

    def events(self, kind: str) -> list[dict[str, Any]]:
        path = self.folder / "events.jsonl"
        lines = path.read_text(encoding="utf-8").split("\n")[:-1] if path.exists() else []
        return [event for event in map(json.loads, lines) if event["event"] == kind]


class BuildTool(ABC):
    """A build tool drives Maven or Gradle for one project.

    `build` runs first and gives the build model. Later builds run offline, through `offline_command`.
    """

    command: ClassVar[str]
    wrapper: ClassVar[str]
    how_to_install: ClassVar[str]
    linters: ClassVar[str]
    """This pattern matches the licence, format and style steps, which must not decide a verdict."""

    def __init__(self, settings: ProjectSettings, jdk: Jdk, test_task: str) -> None:
        self.settings = settings
        self.jdk = jdk
        self.test_task = test_task
        self.notes: list[str] = []

    @abstractmethod
    def build(self, root: Path, scratch: Path, log: Path) -> BuildModel:
        """Compile `root` and download all that its tests need, running none of them."""

    @abstractmethod
    def fetch(self, tool: Installation, root: Path, scratch: Path, artifacts: Sequence[str]) -> list[Path]:
        """Download `group:name:version` artifacts as the project itself would."""

    @abstractmethod
    def offline_command(self, tool: Installation, goal: Goal, exchange: Exchange) -> list[str | Path]: ...

    @abstractmethod
    def offline_files(self, tool: Installation) -> list[Path]:
        """List the files and folders outside the project that the tool reads in an offline build."""

    @abstractmethod
    def steps_that_may_run_code(self, exchange: Exchange) -> dict[str, str]:
        """Return each module whose code a step may have run outside the tests, with that step's name."""

    @abstractmethod
    def failures(self, exchange: Exchange, output: str) -> list[FailedStep]: ...

    @abstractmethod
    def error_of(self, output: str) -> str:
        """Return the part of a failed build's output that says why it failed."""

    @abstractmethod
    def libraries_loaded(self, tool: Installation, exchange: Exchange, output: str) -> list[Path]:
        """List the jars that the first build's plugins loaded, and those that its tests would."""

    @abstractmethod
    def plain_arguments(self, tool: Installation, exchange: Path, extension: Path) -> list[str]:
        """Return the arguments for an offline build that we do not steer, but that leaves the linters out.

        The linters were never downloaded. The two paths lead to a request with `plain` set, and to `extension`.
        """

    @abstractmethod
    def extension(self, tool: Installation) -> Path:
        """Return the file of ours that the tool loads to report on a build and to steer it."""

    def read_only_environment(self, tool: Installation, home: Path) -> dict[str, str]:
        """Return the variables that let the tool run when it can write to `home` but not to its own folders."""
        return {}

    def writable_environment(self, tool: Installation) -> dict[str, str]:
        """Return the variables that lead the tool to its own folders."""
        return {}

    def require_finished(self, build: Finished, folder: Path) -> None:
        """Raise OSError if the machine cut short a build in `folder`.

        Such a build looks like one with fewer modules or tests, so it must not be cached.
        """
        build.require_finished(self.command, folder)
        if "Gradle build daemon disappeared" in build.output:
            raise ChildProcessError("Gradle's daemon was killed, perhaps for lack of memory")

    def exchange(self, folder: Path, **request: Any) -> Exchange:
        return Exchange(folder, linters=self.linters, **request)

    def environment(self, base: Mapping[str, str] = os.environ, java_home: Path | None = None) -> dict[str, str]:
        return {**base, "JAVA_HOME": str(java_home or self.jdk.home)}

    def launcher(self, root: Path) -> list[str | Path]:
        """Return the command for the project's wrapper if that is wanted and starts, or else for the installed tool."""
        if self.settings.use_wrapper and (root / self.wrapper).is_file():
            wrapper: list[str | Path] = ["/bin/sh", root / self.wrapper]
            if run([*wrapper, "--version"], cwd=root, env=self.environment(), timeout=_WRAPPER_SECONDS).code == 0:
                return wrapper
            self.notes.append(f"The project's {self.wrapper} does not start, so the installed {self.command} is used.")
        if installed := shutil.which(self.command):
            return [installed]
        raise ToolError(f"`{self.command}` is not on the PATH. Install it: {self.how_to_install}")

    def model(
        self, root: Path, tool: Installation, steps: list[Compilation], exchange: Exchange, build: Finished, log: Path
    ) -> BuildModel:
        if not any(step.sources for step in steps if not step.is_test):
            raise self.cannot_build(build, log)
        failures = [failure for failure in self.failures(exchange, build.output) if failure.step != "test"]
        write_text(log, _DEBUG.sub("", build.output))
        broken = {failure.module: failure.message.partition("\n")[0] for failure in failures}
        return BuildModel(
            root=root,
            tool=tool,
            jdk_home=self.jdk.home,
            compilations=tuple(steps),
            broken=broken,
            notes=tuple(dict.fromkeys(self.notes)),
            main_folders=_folders(root, exchange, "main"),
            test_folders=_folders(root, exchange, "test"),
            run_by_steps=self.steps_that_may_run_code(exchange),
            tool_libraries=tuple(sorted(set(self.libraries_loaded(tool, exchange, build.output)))),
        )

    def cannot_build(self, build: Finished, log: Path) -> ProjectError:
        write_text(log, _DEBUG.sub("", build.output))
        if error := self.error_of(build.output):
            return ProjectError(
                f"The project does not build:\n{error}\nThe whole log is {log}. Check that `{self.command} test` works "
                "in the project; project.java_home chooses the JDK, and project.build_args adds arguments."
            )
        return ProjectError(
            f"The build compiled no Java source outside its tests (log: {log}). Name a Java project's root."
        )

    def fetched(self, exchange: Exchange, artifacts: Sequence[str], build: Finished) -> list[Path]:
        self.require_finished(build, exchange.folder)
        paths = {event["coordinates"]: Path(event["path"]) for event in exchange.events("artifact")}
        if missing := [artifact for artifact in artifacts if artifact not in paths]:
            raise ProjectError(
                f"`{self.command}` cannot download {missing[0]}. Check the name, and that your repositories serve it.\n"
                + self.error_of(build.output)
            )
        return [paths[artifact] for artifact in artifacts]


def _folders(root: Path, exchange: Exchange, kind: str) -> tuple[str, ...]:
    return relative_sources(root, [Path(folder) for event in exchange.events("folders") for folder in event[kind]])


def java_user_home() -> Path:
    """Return the home folder as Java finds it: from the user's account, or from HOME if there is no account."""
    try:
        return Path(pwd.getpwuid(os.getuid()).pw_dir)
    except KeyError:
        return Path.home()


def portable_options(options: Sequence[str]) -> tuple[str, ...]:
    """Return javac's options without the files to compile and the folders to write to."""
    kept = without_options(options, "-d", "-s", "-h", "-sourcepath", "--source-path")
    return tuple(option for option in kept if not option.endswith(".java") and not option.startswith("-J"))


def relative_sources(root: Path, paths: Sequence[Path]) -> tuple[str, ...]:
    return tuple(sorted({path.relative_to(root).as_posix() for path in paths if path.is_relative_to(root)}))
