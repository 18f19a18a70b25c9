"""Arming the guard that keeps a body from changing its own verdict. `java/helper/guard` has the rules."""

import functools
import re

from pytest_methodgen.java.classfile import constants_in
from pytest_methodgen.java.helpers import helper_jar
from pytest_methodgen.judge.fast.bytecode import bytecode_jars
from pytest_methodgen.judge.sandbox import Sandbox
from pytest_methodgen.project.build import Project
from pytest_methodgen.project.methods import Method

Guard = dict[str, object]
"""This is the request that `GuardSetup.arm` takes, in our JVMs and in the build's."""

_NAME = re.compile(r"(?:(?<=[(;)\[<])L|^L(?=.*;))?([\w$]+(?:[./][\w$]+)+)|^(define\w+|loadLibrary)$")
_PROCESSES = "java.lang.ProcessBuilder"


def guard_for(sandbox: Sandbox, method: Method) -> Guard:
    """Return the guard against a body of `method`, which may have whatever the true class names."""
    project, outermost = sandbox.project, method.binary_class.partition("$")[0]
    stem = project.model.compilations[method.compilation].output / outermost.replace(".", "/")
    files = stem.parent.glob(f"{stem.name}[.$]*class")
    constants = {constant.decode(errors="replace") for file in files for constant in constants_in(file.read_bytes())}
    names = {(match[1] or match[2]).replace("/", ".") for text in constants for match in _NAME.finditer(text)}
    # A child JVM could run a release of the project that the build needs, and that the sandbox cannot hide.
    if "exec" in constants or (_starts_processes(project) and not sandbox.readable_releases):
        names.add(_PROCESSES)
    return {
        "jar": str(helper_jar("guard", project.jdk)),
        "bytecode_jars": [str(jar) for jar in bytecode_jars(project, project.jdk)],
        "class": outermost,
        "names": sorted(names),
    }


@functools.lru_cache(maxsize=8)
def _starts_processes(project: Project) -> bool:
    files = (file for step in project.model.compilations if not step.is_test for file in step.output.rglob("*.class"))
    return any(not constants_in(file.read_bytes()).isdisjoint((b"java/lang/ProcessBuilder", b"exec")) for file in files)
