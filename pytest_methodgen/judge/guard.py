"""Keeping an answer from changing its own verdict. `java/helper/guard` has the rules that hold while tests run."""

import functools
import re
import zipfile
from collections.abc import Iterator
from pathlib import PurePosixPath

from pytest_methodgen.java.classfile import constants_in
from pytest_methodgen.java.helpers import helper_jar
from pytest_methodgen.java.outline import top_level_types
from pytest_methodgen.java.source import SourceFile
from pytest_methodgen.judge.fast.bytecode import bytecode_jars
from pytest_methodgen.judge.sandbox import Sandbox
from pytest_methodgen.judge.submission import Submission
from pytest_methodgen.project.build import Project

Guard = dict[str, object]
"""This is the request that `GuardSetup.arm` takes, in our JVMs and in the build's."""

_NAME = re.compile(r"(?:(?<=[(;)\[<])L|^L(?=.*;))?([\w$]+(?:[./][\w$]+)+)|^(define\w+|loadLibrary)$")
_PROCESSES = "java.lang.ProcessBuilder"
_CODE = (".java", ".kt", ".groovy", ".scala")
_OF_THE_TOOLS = re.compile(
    r"(methodgen|junit|worker|org\.(junit|testng|gradle|apache\.maven)|javax?|jdk|sun|com\.sun)\."
)


def guard_for(sandbox: Sandbox, submission: Submission) -> Guard:
    """Return the guard against the classes of a submission, each of which may have what the true class names."""
    project, classes = sandbox.project, dict[str, str]()
    # A child JVM could run a release of the project that the build needs, and that the sandbox cannot hide.
    may_start_processes = _starts_processes(project) and not sandbox.readable_releases
    for name in _declared(project, submission):
        stems = (step.output / name.replace(".", "/") for step in project.model.compilations if not step.is_test)
        files = (file for stem in stems for file in stem.parent.glob(f"{stem.name}[.$]*class"))
        constants = {
            constant.decode(errors="replace") for file in files for constant in constants_in(file.read_bytes())
        }
        names = {(match[1] or match[2]).replace("/", ".") for text in constants for match in _NAME.finditer(text)}
        names |= {_PROCESSES} if "exec" in constants or may_start_processes else set()
        classes[name] = f" {' '.join(sorted(names))} "
    return {
        "jar": str(helper_jar("guard", project.jdk)),
        "bytecode_jars": [str(jar) for jar in bytecode_jars(project, project.jdk)],
        "classes": classes,
    }


def impostor(project: Project, submission: Submission) -> str | None:
    """Return a new class that would pass for part of a library or of the tests, and so could replace one of theirs."""
    model = project.model
    for name in (name for name in _declared(project, submission) if name not in model.main_class_names):
        package = name.rpartition(".")[0]
        is_own = any(own.rpartition(".")[0] == package for own in model.main_class_names)
        foreign = _library_classes(project)
        is_foreign = _OF_THE_TOOLS.match(name) or any(other.rpartition(".")[0] == package for other in foreign)
        if name in foreign or name in model.class_names or (is_foreign and not is_own):
            return name
    return None


def _declared(project: Project, submission: Submission) -> Iterator[str]:
    for path, data in submission.files.items():
        if data is not None and path.endswith(_CODE):
            package, types = top_level_types(SourceFile.decode(data, project.model.encoding_of(path)).text)
            implied = [] if path.endswith(".java") else [PurePosixPath(path).stem + end for end in ("", "Kt")]
            yield from (f"{package}.{name}".lstrip(".") for name in (*types, *implied))


@functools.lru_cache(maxsize=2)
def _library_classes(project: Project) -> set[str]:
    names = set[str]()
    for library in project.model.libraries:
        if zipfile.is_zipfile(library):
            with zipfile.ZipFile(library) as jar:
                names.update(name for name in jar.namelist() if name.endswith(".class") and "-" not in name)
    return {name.removesuffix(".class").replace("/", ".") for name in names}


@functools.lru_cache(maxsize=8)
def _starts_processes(project: Project) -> bool:
    files = (file for step in project.model.compilations if not step.is_test for file in step.output.rglob("*.class"))
    return any(not constants_in(file.read_bytes()).isdisjoint((b"java/lang/ProcessBuilder", b"exec")) for file in files)
