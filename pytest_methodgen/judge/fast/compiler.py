"""Compiling one changed file in a warm JVM, with the build's own options."""

import base64
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pytest_methodgen.errors import ToolError
from pytest_methodgen.java.classfile import constants_in
from pytest_methodgen.java.jdk import Jdk
from pytest_methodgen.java.jvm import Jvm, again_if_it_exits, with_kept_release
from pytest_methodgen.java.source import SourceFile
from pytest_methodgen.judge.baseline import Launch
from pytest_methodgen.judge.build_judge import MOST_MESSAGES
from pytest_methodgen.judge.fast.bytecode import bytecode_jars
from pytest_methodgen.judge.fast.runner import Switch
from pytest_methodgen.project.build import Project
from pytest_methodgen.project.methods import Method
from pytest_methodgen.project.model import CLASS_PATH_OPTIONS, Compilation, path_entries, without_options

_SECONDS = 180
_LARGEST_BYTES = 400 << 20


@dataclass(frozen=True)
class JavacResult:
    classes: dict[str, bytes]
    """The keys are file names under the output folder."""
    errors: list[tuple[int, str]]
    """Each error is a line number and a text."""
    digest: str | None = None
    switched: str | None = None
    twin: dict[str, Any] | None = None
    codes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Compiled:
    classes: dict[Path, bytes] = field(default_factory=dict)
    """These are the class files that differ from the build's, keyed by their path in the built project."""
    errors: tuple[str, ...] = ()
    gone: tuple[Path, ...] = ()
    """Only the true file has these local and anonymous classes."""
    digest: str | None = None
    """Bodies with equal bytecode share this, debug tables aside. It is empty for the true one, and None if unknown."""
    switch: Switch | None = None
    codes: tuple[str, ...] = ()
    """These are the diagnostic codes of the errors."""

    def differences(self) -> list[str]:
        """List the class files whose constants differ from those that the build made of the same source."""
        return [path.name for path, data in self.classes.items() if constants_in(_built(path)) != constants_in(data)]


def _built(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""


class Compiler:
    """The compiler runs javac in a warm JVM, which starts on first use and lasts until `close`.

    The JVM is replaced when it breaks, grows too large, or another JDK is needed.
    """

    def __init__(self, project: Project) -> None:
        self._project = project
        self._jvm: Jvm | None = None
        self._jdk: Jdk | None = None

    def compile(self, method: Method, source: bytes, *, compare: bool = False) -> Compiled:
        """Compile `source` in place of the method's file. With `compare`, work out its digest and its switch too."""
        output = self._project.model.compilations[method.compilation].output
        result = self.compile_file(method, source, self._target(method) if compare else None)
        files = ((output / name, data) for name, data in result.classes.items())
        errors = (f"{method.file_path}:{line}: {text}" for line, text in result.errors[:MOST_MESSAGES])
        outermost = output / method.binary_class.partition("$")[0].replace(".", "/")
        local = (path for path in outermost.parent.glob(f"{outermost.name}$*.class") if re.search(r"\$\d", path.name))
        gone = tuple(path for path in local if path.relative_to(output).as_posix() not in result.classes)
        changed = {path: data for path, data in files if data != _built(path)}
        switch = Switch(method.binary_class, result.switched) if result.switched and not gone else None
        # A body that lacks one of the true body's classes differs in its own, so the digest is not empty.
        return Compiled(changed, tuple(errors), gone, result.digest, switch, result.codes[:MOST_MESSAGES])

    def twin(self, method: Method, source: bytes) -> JavacResult:
        """Compile `source`, and make classes that hold both its body of the method and the true one."""
        return self.compile_file(method, source, self._target(method) | {"parameters": method.erased_parameter_types})

    def _target(self, method: Method) -> dict[str, object]:
        step = self._project.model.compilations[method.compilation]
        jars = bytecode_jars(self._project, self._project.jdk_of(step))
        return {"folder": step.output, "owner": method.binary_class, "method": method.name, "bytecode_jars": jars}

    def compile_file(self, method: Method, source: bytes, target: object = None) -> JavacResult:
        step = self._project.model.compilations[method.compilation]
        text = SourceFile.decode(source, step.encoding).text
        path = self._project.model.root / method.file_path
        return self.javac(self._project.jdk_of(step), path, text, _options(step), target)

    def compile_test(self, launch: Launch, path: Path, text: str, *, preview: bool = False) -> JavacResult:
        """Compile a test class that is no part of the project, against all that the tests of `launch` can see."""
        jdk = self._project.jdk_at(launch.java_home) or self._project.jdk
        class_path = os.pathsep.join(map(str, (*launch.class_path, *launch.framework)))
        options = ["-classpath", class_path, "-sourcepath", "", "-proc:none", "-nowarn", "-d", str(path.parent)]
        options += ["--enable-preview", "--release", str(jdk.major)] if preview else []
        return self.javac(jdk, path, text, options)

    def javac(self, jdk: Jdk, path: Path, text: str, options: Sequence[str], target: object = None) -> JavacResult:
        options = with_kept_release(jdk, options)
        reply = again_if_it_exits(lambda: self._ask(jdk, path=path, text=text, options=options, target=target))
        if (classes := reply["classes"]) is not None:
            files = {f"{name.replace('.', '/')}.class": base64.b64decode(data) for name, data in classes.items()}
            return JavacResult(files, [], twin=reply["twin"], **reply["compared"] or {})
        shown = [message for message in reply["messages"] if message["is_error"] or "-Werror" in options]
        errors = [(max(one["line"], 1), one["text"]) for one in shown] or [(1, "javac failed")]
        return JavacResult({}, errors, codes=tuple(one["code"] or "" for one in shown))

    def _ask(self, jdk: Jdk, **request: object) -> dict[str, Any]:
        jvm = self._jvm_for(jdk)
        try:
            jvm.send(**request)
            reply = jvm.receive(_SECONDS)
        except ToolError:
            self.close()
            raise
        if jvm.memory > _LARGEST_BYTES:
            self.close()
        return reply

    def _jvm_for(self, jdk: Jdk) -> Jvm:
        if self._jvm is None or jdk != self._jdk:
            self.close()
            model = self._project.model
            jars = (jar for step in model.compilations for jar in step.compiler_jars)
            own_javac = next((jar for jar in jars if jar.name.startswith("javac-9")), None)
            self._jvm, self._jdk = Jvm.for_javac(jdk, "Compiler", cwd=model.root, own_javac=own_javac), jdk
        return self._jvm

    def close(self) -> None:
        if self._jvm:
            self._jvm.close()
            self._jvm = None


def _options(step: Compilation) -> list[str]:
    """Return javac's options for compiling one file against the classes that the build made of its neighbours."""
    class_path = os.pathsep.join([str(step.output), *path_entries(step.options, *CLASS_PATH_OPTIONS)])
    kept = list(without_options(step.options, *CLASS_PATH_OPTIONS))
    if step.compiler_jars:  # Error Prone does the same checks as a plugin of javac.
        plugin = " ".join(["-Xplugin:ErrorProne", *(option for option in kept if option.startswith("-Xep"))])
        jars = os.pathsep.join([*map(str, step.compiler_jars), class_path])
        kept = [option for option in kept if not option.startswith("-Xep")]
        kept += [plugin, "-XDcompilePolicy=simple", "-processorpath", jars]
    return [*kept, "-classpath", class_path, "-d", str(step.output), "-implicit:none"]
