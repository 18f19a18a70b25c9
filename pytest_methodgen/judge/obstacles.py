"""What keeps a method or a body from the fast route, or from a kept class loader."""

import re
from collections.abc import Callable, Iterable

from pytest_methodgen.errors import ToolError
from pytest_methodgen.judge.baseline import Launch
from pytest_methodgen.judge.fast.compiler import Compiler
from pytest_methodgen.project.build import Project
from pytest_methodgen.project.extraction import source_of
from pytest_methodgen.project.methods import Method
from pytest_methodgen.project.model import ERROR_PRONE
from pytest_methodgen.project.processors import modules_run_by_javac
from pytest_methodgen.records import Record
from pytest_methodgen.store.cache import cached
from pytest_methodgen.store.files import code_digest, fingerprint

# With these a body can tell our JVM from the build's, and with the second lot our class path from its module path.
_SEES_THE_JVM = {"getSystemClassLoader", "getModule", "ModuleLayer", "getInputArguments"}
_SEES_MODULES = {"setAccessible", "ServiceLoader", "ResourceBundle", "getResource", "getResourceAsStream", "forName"}
# With these it can leave a thread among those of a kept context, and with the second lot tell that it was switched in.
_STARTS_THREADS = {"Thread", "Executors", "Timer", "ThreadPoolExecutor", "ScheduledThreadPoolExecutor"}
_SEES_ITS_CLASS = {"StackWalker", "getStackTrace", "getDeclaredMethods", "getClassLoader", "forName"}


class _FileCheck(Record):
    obstacle: str | None
    """This says why the fast judge cannot stand in for the build on this source file."""


class Obstacles:
    """This class says why a method or a body must take a slower route. What it learns of a file is cached."""

    def __init__(self, project: Project, launches: Iterable[Launch], compiler: Callable[[], Compiler]) -> None:
        self._project = project
        self._compiler = compiler
        self._telling = _SEES_THE_JVM | (_SEES_MODULES if any(launch.is_modular for launch in launches) else set())
        self._run_by_javac = modules_run_by_javac(project.model, set(project.content))
        self._by_file: dict[str, str | None] = {}

    def is_run_by_the_build(self, method: Method) -> bool:
        return method.module in self._run_by_javac or method.module in self._project.model.run_by_steps

    def of_method(self, method: Method) -> str | None:
        """Return why the method's file must go to the build tool, or None if our compile gives the same classes."""
        if method.module in self._run_by_javac:
            return f"the module {method.module} runs inside javac, so a body there can change other modules' classes"
        if step := self._project.model.run_by_steps.get(method.module):
            return f"the build's step {step} may run the code of the module {method.module} outside its tests"
        if (compiler := self._project.model.compilations[method.compilation].compiler) not in ("javac", ERROR_PRONE):
            return f"the module {method.module} is compiled by {compiler}, and not by javac"
        if method.file_path not in self._by_file:
            key = fingerprint(self._project.fingerprint, method.file_path, code_digest("judge", "java"))
            path = self._project.cache / "verdicts" / f"file-{key}.json"
            try:
                obstacle = cached(path, _FileCheck, lambda: self._check_file(method)).obstacle
            except ToolError as error:  # this may pass, so it is not cached
                obstacle = f"javac broke on {method.file_path} alone: {' '.join(str(error).split())[:300]}"
            self._by_file[method.file_path] = obstacle
        return self._by_file[method.file_path]

    def of_body(self, method: Method, body: str) -> str | None:
        """Return how `body` could tell our JVM from the build's, or None if it shows no sign of that.

        The survey has shown our JVM to be as good as the build's only for what the true body does.
        """
        new = self._new_words(method, body, self._telling)
        return f"a body uses {min(new)}, by which it can tell our JVM from the build's" if new else None

    def needs_a_new_loader(self, method: Method, body: str) -> bool:
        return bool(self._new_words(method, body, _STARTS_THREADS | _SEES_ITS_CLASS))

    def _new_words(self, method: Method, body: str, words: set[str]) -> set[str]:
        """Return those of the `words` that `body` has and the true body lacks."""
        own = words.intersection(re.findall(r"\w+", body))
        return own and own - set(re.findall(r"\w+", method.body(source_of(self._project, method))))

    def _check_file(self, method: Method) -> _FileCheck:
        compiled = self._compiler().compile(method, (self._project.model.root / method.file_path).read_bytes())
        if compiled.errors:
            first = compiled.errors[0].splitlines()[0]
            return _FileCheck(obstacle=f"the untouched file does not compile alone: {first}")
        if differing := compiled.differences():
            return _FileCheck(obstacle=f"the build's {differing[0]} is not what javac makes of {method.file_path}")
        return _FileCheck(obstacle=None)
