"""What keeps a method from the fast route."""

from collections.abc import Callable

from pytest_methodgen.errors import ToolError
from pytest_methodgen.judge.fast.compiler import Compiler
from pytest_methodgen.project.build import Project
from pytest_methodgen.project.methods import Method
from pytest_methodgen.project.model import ERROR_PRONE
from pytest_methodgen.project.processors import modules_run_by_javac
from pytest_methodgen.records import Record
from pytest_methodgen.store.cache import cached
from pytest_methodgen.store.files import code_digest, fingerprint


class _FileCheck(Record):
    obstacle: str | None
    """This says why the fast judge cannot stand in for the build on this source file."""


class Obstacles:
    """This class says why a method must go to the build tool. What it learns of a file is cached."""

    def __init__(self, project: Project, compiler: Callable[[], Compiler]) -> None:
        self._project = project
        self._compiler = compiler
        self._run_by_javac = modules_run_by_javac(project.model, set(project.content))
        self._by_file: dict[str, str | None] = {}

    def is_run_by_the_build(self, method: Method) -> bool:
        return method.module in self._run_by_javac or method.module in self._project.model.run_by_steps

    def of_method(self, method: Method) -> str | None:
        """Return why the method's file must go to the build tool, or None if our compile gives the same classes."""
        try:
            return self.lasting(method)
        except ToolError as error:
            return f"javac broke on {method.file_path} alone: {' '.join(str(error).split())[:300]}"

    def lasting(self, method: Method) -> str | None:
        """Answer as `of_method` does, but raise ToolError on a transient error."""
        if method.module in self._run_by_javac:
            return f"the module {method.module} runs inside javac, so a body there can change other modules' classes"
        if step := self._project.model.run_by_steps.get(method.module):
            return f"the build's step {step} may run the code of the module {method.module} outside its tests"
        if (compiler := self._project.model.compilations[method.compilation].compiler) not in ("javac", ERROR_PRONE):
            return f"the module {method.module} is compiled by {compiler}, and not by javac"
        if method.file_path not in self._by_file:
            key = fingerprint(self._project.fingerprint, method.file_path, code_digest("judge", "java"))
            path = self._project.cache / "verdicts" / f"file-{key}.json"
            self._by_file[method.file_path] = cached(path, _FileCheck, lambda: self._check_file(method)).obstacle
        return self._by_file[method.file_path]

    def _check_file(self, method: Method) -> _FileCheck:
        compiled = self._compiler().compile(method, (self._project.model.root / method.file_path).read_bytes())
        if compiled.errors:
            first = compiled.errors[0].splitlines()[0]
            return _FileCheck(obstacle=f"the untouched file does not compile alone: {first}")
        if differing := compiled.differences():
            return _FileCheck(obstacle=f"the build's {differing[0]} is not what javac makes of {method.file_path}")
        return _FileCheck(obstacle=None)
