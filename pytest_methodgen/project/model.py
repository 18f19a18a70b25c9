"""What a build does, in the same terms for Maven and Gradle."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from pytest_methodgen.config.settings import BuildSystem
from pytest_methodgen.records import Record

ERROR_PRONE = "javac-with-errorprone"
CLASS_PATH_OPTIONS = ("-classpath", "-cp", "--class-path")
MODULE_PATH_OPTIONS = ("--module-path", "-p")
PROCESSOR_PATH_OPTIONS = ("-processorpath", "--processor-path", "--processor-module-path")


def option_values(options: Sequence[str], *names: str) -> list[str]:
    """The values of the options `names`, written as `name value` or `name=value`."""
    values = [value for name, value in pairwise(options) if name in names]
    return values + [option.partition("=")[2] for option in options if "=" in option and option.split("=")[0] in names]


def without_options(options: Iterable[str], *names: str) -> Iterator[str]:
    """`options` without those of `names` and their values."""
    remaining = iter(options)
    for option in remaining:
        if option in names:
            next(remaining, None)
        elif option.split("=")[0] not in names:
            yield option


def path_entries(options: Sequence[str], *names: str) -> list[str]:
    return [entry for value in option_values(options, *names) for entry in value.split(os.pathsep) if entry]


class Compilation(Record):
    """One run of javac."""

    module: str
    name: str
    is_test: bool
    options: tuple[str, ...]
    """As the build gave them, apart from those that say where sources are and where files go."""
    output: Path
    sources: tuple[str, ...]
    """Relative to the project's root."""
    java_home: Path | None = None
    compiler: str = "javac"
    """Maven's name for it."""
    compiler_jars: tuple[Path, ...] = ()
    """Those of Error Prone, where the build uses it in javac's place."""

    @property
    def encoding(self) -> str | None:
        return next(iter(option_values(self.options, "-encoding")), None)

    @property
    def language_level(self) -> int | None:
        """It is None where the build leaves that to the JDK."""
        levels = option_values(self.options, "--release", "-source", "--source")
        return int(number) if levels and (number := levels[0].removeprefix("1.")).isdecimal() else None

    @property
    def class_path(self) -> list[str]:
        return path_entries(self.options, *CLASS_PATH_OPTIONS, *MODULE_PATH_OPTIONS)


class Installation(Record):
    """The build tool itself. A wrapper is needed only to find it."""

    system: BuildSystem
    home: Path
    version: str
    repository: Path
    """Maven's local repository, or Gradle's user home."""
    java_home: Path | None = None
    """The JDK that the tool runs on, where it cannot run on the project's."""


class BuildModel(Record):
    root: Path
    """The built copy, which every absolute path here points into."""
    tool: Installation
    jdk_home: Path
    compilations: tuple[Compilation, ...]
    broken: dict[str, str]
    """The modules that do not build, with the first line of the reason."""
    notes: tuple[str, ...] = ()
    run_by_steps: dict[str, str] = {}
    """The modules whose code a step of the build may run outside the tests, each with the name of such a step."""
    published: tuple[tuple[str, str], ...] = ()
    """The group and name of each module, by which a repository may hold a copy of it."""

    @property
    def _read_by_javac(self) -> set[Path]:
        names = (*CLASS_PATH_OPTIONS, *MODULE_PATH_OPTIONS, *PROCESSOR_PATH_OPTIONS)
        return {Path(entry) for step in self.compilations for entry in path_entries(step.options, *names)}

    @property
    def libraries(self) -> list[Path]:
        """What compiling reads from outside the project."""
        return sorted(entry for entry in self._read_by_javac if not entry.is_relative_to(self.root))

    @property
    def products(self) -> set[Path]:
        """What compiling reads and writes inside the project."""
        paths = self._read_by_javac | {step.output for step in self.compilations}
        paths |= {self.root / source for step in self.compilations for source in step.sources}
        return {
            path for path in paths if self.root in path.parents and ".gradle" not in path.relative_to(self.root).parts
        }
