"""Compiling a submission with all that depends on it, and finding what that changes in the project's classes."""

import functools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, field
from pathlib import Path

from pytest_methodgen.java.blocks import without_bodies
from pytest_methodgen.java.lexing import lex, translate_escapes
from pytest_methodgen.java.source import SourceFile
from pytest_methodgen.judge.fast.compiler import Classes, Compiler, Diagnostic
from pytest_methodgen.judge.fast.runner import Switch
from pytest_methodgen.judge.obstacles import NeedsBuildError, Obstacles, has_processors, holds
from pytest_methodgen.judge.submission import Submission
from pytest_methodgen.project.build import Project
from pytest_methodgen.project.methods import Method
from pytest_methodgen.project.model import Compilation
from pytest_methodgen.records import Record

_ANNOTATION = re.compile(r"@\s*(?!Override\b|SuppressWarnings\b)[\w.]+\s*(?:\((?:[^()]|\([^()]*\))*+\))?[^{;=(@]*")
"""This matches an annotation, up to the end of the name that it stands on."""
_TYPE = re.compile(r"(?<![\w$.])(?:class|interface|enum|record)\s+([\w$]+)")


class Difference(Record):
    """This is what the helper `Changes` has found between the old and the new classes of one compilation."""

    digest: str
    """Equal bytecode gives an equal digest, debug tables aside. It is empty if nothing differs."""
    methods: tuple[tuple[str, str, tuple[str, ...]], ...]
    """These are the class, name and parameter types of each method that has other code, or is gone."""
    redeclared: tuple[str, ...]
    """These classes differ in more than their methods' code and new private helpers, so loading one can show it."""
    with_helpers: tuple[str, ...]
    changes_api: bool
    private_names: tuple[str, ...]
    """These new fields, and private types that are new or gone, decide which inherited names other files see."""
    switched: tuple[str, str] | None


@dataclass(frozen=True)
class Recompiled:
    """These are the class files of one compilation's recompiled sources, before and after."""

    step: Compilation
    old: Set[str]
    new: Mapping[str, bytes]
    difference: Difference

    @property
    def classes(self) -> Classes:
        return {**dict.fromkeys(self.old), **self.new}


@dataclass(frozen=True)
class Changes:
    steps: list[Recompiled] = field(default_factory=list)
    errors: tuple[Diagnostic, ...] = ()

    @property
    def digest(self) -> str:
        return "".join(one.difference.digest for one in self.steps)

    @property
    def files(self) -> dict[Path, bytes | None]:
        """Return the class files that differ from the build's, by their paths in the built project."""
        files = ((one.step.output / name, data) for one in self.steps for name, data in one.classes.items())
        return {path: data for path, data in files if not path.is_file() or data != path.read_bytes()}

    @property
    def switch(self) -> Switch | None:
        differing = [one.difference for one in self.steps if one.difference.digest]
        return Switch(*differing[0].switched) if len(differing) == 1 and differing[0].switched else None

    @property
    def adds_or_removes_a_type(self) -> bool:
        """Code may find a top-level class by its name or in its folder, without having loaded anything that changed."""
        return any("$" not in name for one in self.steps for name in one.old ^ one.new.keys())


class Recompiler:
    """A recompiler stands in for the build's compile steps, or raises NeedsBuildError."""

    def __init__(self, project: Project, compiler: Compiler) -> None:
        self._project = project
        self._compiler = compiler
        self.obstacles = Obstacles(project, compiler)
        self._last: tuple[object, Changes] | None = None

    def changes_of(self, submission: Submission) -> Changes:
        if self._last is None or self._last[0] != submission.key:
            self._last = submission.key, self._compile(submission)
        return self._last[1]

    def obstacle_of(self, methods: Iterable[Method]) -> str | None:
        """Say why only the build can judge any answer for these methods. Raise ToolError on a transient error."""
        try:
            for method in methods:
                self.obstacles.classes_of(self.obstacles.step_of(method.file_path), [method.file_path])
        except NeedsBuildError as error:
            return str(error)
        return None

    def _compile(self, submission: Submission) -> Changes:
        own = defaultdict[int, dict[str, bytes | None]](dict)
        for path, data in submission.files.items():
            own[self.obstacles.step_of(path)][path] = data
        done, affected = list[Recompiled](), set[str]()
        for at, step in enumerate(self._project.model.compilations):
            files, result = own[at], None
            while submission.tested or not step.is_test:
                dependents = affected.intersection(step.sources) - files.keys()
                if not (dependents or (files and result is None)):
                    break
                files = files | {path: (self._project.model.root / path).read_bytes() for path in sorted(dependents)}
                result = self._compile_step(at, files, own[at], done, submission)
                if isinstance(result, Recompiled):
                    affected |= self._affected_by(result)
                    continue
                affected |= self._maybe_stale(at, own[at])
                if affected.intersection(step.sources) <= files.keys():
                    return Changes(errors=result)
            done += [result] if isinstance(result, Recompiled) else []
        return Changes(done)

    def _compile_step(
        self, at: int, files: Classes, own: Classes, earlier: Iterable[Recompiled], submission: Submission
    ) -> Recompiled | tuple[Diagnostic, ...]:
        step, obstacles = self._project.model.compilations[at], self.obstacles
        visible = [one for one in earlier if one.difference.redeclared and _sees(step, one.step)]
        if files.keys() != own.keys() or (any(one.difference.changes_api for one in visible)):
            obstacles.check_new_api(step)
            old = {name for name, source in obstacles.classes_of(at, step.sources).items() if source in files}
        else:
            old = {name for path in files if path in step.source_set for name in obstacles.classes_of(at, [path])}
        if has_processors(step) and any(self._changes_annotations(step, *file) for file in own.items()):
            raise NeedsBuildError(f"the answer changes annotations, and {step.module} has annotation processors")
        replaced = {name: data for one in visible for name, data in one.classes.items()} | dict.fromkeys(old)
        new: dict[str, bytes] = {}
        if sources := {path: data for path, data in files.items() if data is not None}:
            if (result := self._compiler.compile(step, sources, replaced)).errors:
                return result.errors
            new = result.classes
        if clash := next((name for name in new.keys() - old if (step.output / name).exists()), None):
            raise NeedsBuildError(f"the answer declares {clash.removesuffix('.class')}, as another file does")
        pinned = [method.binary_class for method in submission.methods]
        reply = self._compiler.ask_helper("Changes", step, [step.output / name for name in old], new, pinned)
        if (difference := Difference.model_validate(reply)).changes_api:
            obstacles.check_new_api(step)
        # For a subclass, the JVM finds a private helper before an interface's default method of that name.
        shown = [name for name in difference.with_helpers if re.split("[/$]", name)[-1] in self._extended]
        return Recompiled(
            step, old, new, difference.model_copy(update={"redeclared": (*difference.redeclared, *shown)})
        )

    def _maybe_stale(self, at: int, own: Classes) -> set[str]:
        """Return the sources whose old classes may be the cause of an error, as a declaration that they use is gone."""
        step, names = self._project.model.compilations[at], list[str]()
        for path, data in own.items():
            old, new = (re.findall(r"\w+", " ".join(without_bodies(text))) for text in self._versions(step, path, data))
            rest = iter(new)
            if not all(word in rest for word in old):
                self.obstacles.check_new_api(step)
                names += self._index[1][path]
        return self._naming(names)

    def _versions(self, step: Compilation, path: str, data: bytes | None) -> tuple[str, str]:
        old = (self._project.model.root / path).read_bytes() if path in step.source_set else b""
        return SourceFile.decode(old, step.encoding).text, SourceFile.decode(data or b"", step.encoding).text

    def _changes_annotations(self, step: Compilation, path: str, data: bytes | None) -> bool:
        versions = self._versions(step, path, data)
        old, new = ([text[slice(*found.span())] for found in _ANNOTATION.finditer(lex(text).code)] for text in versions)
        return old != new

    def _affected_by(self, result: Recompiled) -> set[str]:
        """Return the sources whose meaning may have changed."""
        hiding = {path for name in result.difference.private_names for path in self._index[0].get(name, ())}
        names = [name for file in result.classes for name in re.findall(r"[^\W\d]\w*", Path(file).stem)]
        return hiding | self._naming(names if result.difference.changes_api else [])

    def _naming(self, types: list[str]) -> set[str]:
        """Return the sources that name one of these types, or a type of such a source.

        A file that uses a type without naming it gets there through types of which each names the next.
        """
        waiting, reached = list(types), set[str]()
        while waiting:
            for path in self._index[0].get(waiting.pop(), set()) - reached:
                reached.add(path)
                waiting += self._index[1][path]
        return reached

    def _codes(self) -> Iterator[tuple[str, str]]:
        model = self._project.model
        for step in model.compilations:
            for path in step.sources:
                yield path, lex(translate_escapes(SourceFile.read(model.root / path, step.encoding).text)[0]).code

    @functools.cached_property
    def _extended(self) -> set[str]:
        """Return the words in the project's `extends` clauses, which include the name of each superclass."""
        clauses = (clause for _, code in self._codes() for clause in re.findall(r"\bextends\b[^{;<>]*", code))
        return set(re.findall(r"\w+", " ".join(clauses)))

    @functools.cached_property
    def _index(self) -> tuple[dict[str, set[str]], dict[str, list[str]]]:
        """Return the sources in which each word stands, and the types that each source declares."""
        users, types = defaultdict[str, set[str]](set), dict[str, list[str]]()
        for path, code in self._codes():
            types[path] = [part for name in _TYPE.findall(code) for part in name.split("$")]
            for word in set(re.findall(r"\w+", code)):
                users[word].add(path)
        return dict(users), types


def _sees(step: Compilation, earlier: Compilation) -> bool:
    """Tell whether a compilation has another's classes on its class path, in their folder or packed."""
    if str(earlier.output) in step.class_path or step.output == earlier.output:
        return True
    names = (path.relative_to(earlier.output).as_posix() for path in earlier.output.rglob("*.class"))
    name = next((name for name in names if not name.endswith("-info.class")), "")
    return any(holds(Path(entry), name) for entry in step.class_path)
