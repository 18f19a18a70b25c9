"""What a build does, in the same terms for Maven and Gradle."""

import functools
import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path, PurePosixPath

from pytest_methodgen.config.settings import BuildSystem
from pytest_methodgen.records import Record

ERROR_PRONE = "javac-with-errorprone"
CLASS_PATH_OPTIONS = ("-classpath", "-cp", "--class-path")
MODULE_PATH_OPTIONS = ("--module-path", "-p")
PROCESSOR_PATH_OPTIONS = ("-processorpath", "--processor-path", "--processor-module-path")


def option_values(options: Sequence[str], *names: str) -> list[str]:
    """Return the values of the options `names`, written as `name value` or `name=value`."""
    values = [value for name, value in pairwise(options) if name in names]
    return values + [option.partition("=")[2] for option in options if "=" in option and option.split("=")[0] in names]


def without_options(options: Iterable[str], *names: str) -> Iterator[str]:
    """Yield `options`, leaving out those in `names` and their values."""
    remaining = iter(options)
    for option in remaining:
        if option in names:
            next(remaining, None)
        elif option.split("=")[0] not in names:
            yield option


def path_entries(options: Sequence[str], *names: str) -> list[str]:
    return [entry for value in option_values(options, *names) for entry in value.split(os.pathsep) if entry]


class Compilation(Record):
    """A compilation describes one run of javac."""

    module: str
    name: str
    is_test: bool
    options: tuple[str, ...]
    """These are the build's own options, apart from those that say where sources are and where files go."""
    output: Path
    sources: tuple[str, ...]
    """These paths are relative to the project's root."""
    java_home: Path | None = None
    compiler: str = "javac"
    """This is Maven's name for the compiler."""
    compiler_jars: tuple[Path, ...] = ()
    """These are Error Prone's jars, if the build uses it in javac's place."""

    @functools.cached_property
    def source_set(self) -> frozenset[str]:
        return frozenset(self.sources)

    @property
    def encoding(self) -> str | None:
        return next(iter(option_values(self.options, "-encoding")), None)

    @property
    def language_level(self) -> int | None:
        """Return the Java version of the sources, or None if the build leaves that to the JDK."""
        levels = option_values(self.options, "--release", "-source", "--source")
        return int(number) if levels and (number := levels[0].removeprefix("1.")).isdecimal() else None

    @property
    def class_path(self) -> list[str]:
        return path_entries(self.options, *CLASS_PATH_OPTIONS, *MODULE_PATH_OPTIONS)


def _class_names(steps: Iterable[Compilation]) -> set[str]:
    files = (path.relative_to(step.output) for step in steps for path in step.output.rglob("*.class"))
    return {".".join(file.with_suffix("").parts) for file in files}


class Installation(Record):
    """An installation locates the build tool itself. A wrapper is needed only to find it."""

    system: BuildSystem
    home: Path
    version: str
    repository: Path
    """This is Maven's local repository, or Gradle's user home."""
    java_home: Path | None = None
    """The tool runs on this JDK if it cannot run on the project's."""


class BuildModel(Record):
    """The model records what the project's first build did. It is cached beside the built copy."""

    root: Path
    """This is the built copy. Every absolute path to a file of the project points into it."""
    tool: Installation
    jdk_home: Path
    compilations: tuple[Compilation, ...]
    broken: dict[str, str]
    """This maps each module that does not build to the first line of the reason."""
    notes: tuple[str, ...] = ()
    run_by_steps: dict[str, str] = {}
    """This maps each module whose code a build step may run outside the tests to the name of such a step."""
    tool_libraries: tuple[Path, ...] = ()
    """The build's plugins, and the tests when they run, load these jars."""
    main_folders: tuple[str, ...] = ()
    test_folders: tuple[str, ...] = ()
    """The build takes sources and resources from these two kinds of folder, which are named from the root."""

    def encoding_of(self, path: str) -> str | None:
        """Return the encoding in which the build reads a Java source, or would read a new one in the same module."""
        steps = [step for step in self.compilations[::-1] if path.endswith(".java") and step.sources]
        folders = list(map(str, PurePosixPath(path).parents))

        def nearness(step: Compilation) -> tuple[bool, int]:
            return path in step.source_set, sum(step.sources[0].startswith(f"{folder}/") for folder in folders)

        nearest = max(steps, key=nearness, default=None)
        return nearest.encoding if nearest else None

    @functools.cached_property
    def class_names(self) -> set[str]:
        """Return the binary names of all classes that the build made, those of the tests included."""
        return _class_names(self.compilations)

    @functools.cached_property
    def main_class_names(self) -> set[str]:
        return _class_names(step for step in self.compilations if not step.is_test)

    def class_file(self, name: str) -> bytes:
        """Return the bytecode of a class of the project or of its tests, or nothing if there is no such class."""
        files = (step.output / f"{name.replace('.', '/')}.class" for step in self.compilations[::-1])
        return next((file.read_bytes() for file in files if file.is_file()), b"")

    @property
    def _read_by_javac(self) -> set[Path]:
        names = (*CLASS_PATH_OPTIONS, *MODULE_PATH_OPTIONS, *PROCESSOR_PATH_OPTIONS)
        return {Path(entry) for step in self.compilations for entry in path_entries(step.options, *names)}

    @property
    def libraries(self) -> list[Path]:
        """Return the paths outside the project that compiling reads."""
        return sorted(entry for entry in self._read_by_javac if not entry.is_relative_to(self.root))

    @property
    def products(self) -> set[Path]:
        """Return the paths inside the project that compiling reads or writes."""
        paths = self._read_by_javac | {step.output for step in self.compilations}
        paths |= {self.root / source for step in self.compilations for source in step.sources}
        return {
            path for path in paths if self.root in path.parents and ".gradle" not in path.relative_to(self.root).parts
        }
