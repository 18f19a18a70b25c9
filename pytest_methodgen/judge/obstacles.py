"""What keeps a changed file from the fast route."""

import functools
import re
import zipfile
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from pytest_methodgen.errors import ToolError
from pytest_methodgen.java.classfile import constants_in
from pytest_methodgen.judge.fast.compiler import Compiler
from pytest_methodgen.project.build import Project
from pytest_methodgen.project.model import (
    ERROR_PRONE,
    MODULE_PATH_OPTIONS,
    PROCESSOR_PATH_OPTIONS,
    Compilation,
    option_values,
)
from pytest_methodgen.project.processors import modules_run_by_javac
from pytest_methodgen.records import Record
from pytest_methodgen.store.cache import cached
from pytest_methodgen.store.files import code_digest, fingerprint

_PROCESSORS = "META-INF/services/javax.annotation.processing.Processor"
_OTHER_LANGUAGE = re.compile(r"(^|/)src/.*\.(kt|groovy|scala|clj|aj)$")


class NeedsBuildError(ToolError):
    """Only the build tool can judge this change."""


class _Reproduction(Record):
    obstacle: str | None = None
    """This says why our javac cannot stand in for the build on some source files."""
    origins: dict[str, str] = {}
    """This maps each of their class files to its source."""


class Obstacles:
    """Each check raises NeedsBuildError unless our compile is known to give the build's classes."""

    def __init__(self, project: Project, compiler: Compiler) -> None:
        self._project = project
        self._compiler = compiler
        self._run_by_javac = modules_run_by_javac(project.model, set(project.content))
        self._reproduction = functools.cache(self._reproduce)

    def is_run_by_the_build(self, module: str) -> bool:
        return module in self._run_by_javac or module in self._project.model.run_by_steps

    def step_of(self, path: str) -> int:
        """Return the compilation of a source, or for a new one that of the sources in the nearest folder above it."""
        steps, file = self._project.model.compilations, PurePosixPath(path)
        if file.suffix != ".java" or file.stem.endswith("-info"):
            raise NeedsBuildError(f"only the build knows what it makes of {path}")
        known = [at for at, step in enumerate(steps) if path in step.source_set]
        for folder in () if known or (self._project.model.root / path).exists() else file.parents:
            known = [
                at for at, step in enumerate(steps) if any(PurePosixPath(one).parent == folder for one in step.sources)
            ]
            if known:
                break
        if not known or (len(known) > 1 and path not in steps[known[-1]].source_set):
            raise NeedsBuildError(f"only the build knows how it compiles {path}")
        self.check_step(steps[known[-1]])
        return known[-1]

    def check_step(self, step: Compilation) -> None:
        module = step.module
        if module in self._run_by_javac:
            raise NeedsBuildError(f"the module {module} runs inside javac, so it can change other modules' classes")
        if name := self._project.model.run_by_steps.get(module):
            raise NeedsBuildError(f"the build's step {name} may run the code of the module {module} outside its tests")
        if step.compiler not in ("javac", ERROR_PRONE):
            raise NeedsBuildError(f"the module {module} is compiled by {step.compiler}, and not by javac")

    def check_new_api(self, step: Compilation) -> None:
        """Check that compiling its sources in memory shows all that a changed declaration does to a compilation."""
        self.check_step(step)
        if option_values(step.options, *MODULE_PATH_OPTIONS, "--patch-module") or any(
            name.endswith("module-info.java") for name in step.sources
        ):
            raise NeedsBuildError(f"the answer changes declarations, and {step.module} is a Java module")
        if has_processors(step):
            raise NeedsBuildError(f"the answer changes declarations, and {step.module} has annotation processors")
        if other := next(filter(_OTHER_LANGUAGE.search, self._project.content), None):
            raise NeedsBuildError(f"the answer changes declarations that {other} may use")

    def classes_of(self, step: int, sources: Sequence[str]) -> dict[str, str]:
        """Map each class file that the build made of these sources to its source."""
        found = self._reproduction(step, tuple(sources))
        if found.obstacle:
            raise NeedsBuildError(found.obstacle)
        return found.origins

    def _reproduce(self, at: int, sources: tuple[str, ...]) -> _Reproduction:
        model, step = self._project.model, self._project.model.compilations[at]
        what = sources[0] if len(sources) == 1 else f"the module {step.module}"

        def check() -> _Reproduction:
            result = self._compiler.compile(step, {path: (model.root / path).read_bytes() for path in sources})
            if result.errors:
                return _Reproduction(obstacle=f"{what} does not compile alone: {result.errors[0].text.splitlines()[0]}")
            for name, data in result.classes.items():
                if not (built := step.output / name).is_file() or constants_in(built.read_bytes()) != constants_in(
                    data
                ):
                    return _Reproduction(obstacle=f"the build's {built.name} is not what javac makes of {what}")
            return _Reproduction(origins=result.origins)

        key = fingerprint(self._project.fingerprint, at, sources, code_digest("judge", "java"))
        return cached(self._project.cache / "verdicts" / f"file-{key}.json", _Reproduction, check)


def has_processors(step: Compilation) -> bool:
    if "-proc:none" in step.options:
        return False
    is_named = option_values(step.options, "-processor", *PROCESSOR_PATH_OPTIONS)
    return bool(is_named) or any(holds(Path(entry), _PROCESSORS) for entry in step.class_path)


@functools.lru_cache(maxsize=4096)
def holds(entry: Path, name: str) -> bool:
    """Tell whether a folder or a jar of a class path has this file."""
    return zipfile.Path(entry, name).exists() if zipfile.is_zipfile(entry) else (entry / name).is_file()
