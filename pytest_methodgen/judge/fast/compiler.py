"""javac in a warm JVM, with the build's own options."""

import base64
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from pytest_methodgen.errors import ToolError
from pytest_methodgen.java.jdk import Jdk
from pytest_methodgen.java.jvm import Jvm, again_if_it_exits, with_kept_release
from pytest_methodgen.java.source import SourceFile
from pytest_methodgen.judge.baseline import Launch
from pytest_methodgen.judge.fast.bytecode import bytecode_jars
from pytest_methodgen.project.build import Project
from pytest_methodgen.project.model import CLASS_PATH_OPTIONS, Compilation, path_entries, without_options

_SECONDS = 180
_LARGEST_BYTES = 400 << 20

Classes = Mapping[str, bytes | None]
"""The keys are file names under an output folder. None stands for a class that is gone."""


class Diagnostic(NamedTuple):
    path: str
    line: int
    text: str
    code: str = ""


@dataclass(frozen=True)
class JavacResult:
    classes: dict[str, bytes] = field(default_factory=dict)
    """The keys are file names under the output folder."""
    origins: dict[str, str] = field(default_factory=dict)
    """This maps each of them to its source, or to nothing if a processor wrote that."""
    errors: tuple[Diagnostic, ...] = ()


class Compiler:
    """The compiler's JVM starts on first use and lasts until `close`.

    It is replaced when it breaks, grows too large, or another JDK is needed.
    """

    def __init__(self, project: Project) -> None:
        self._project = project
        self._jvm: Jvm | None = None
        self._jdk: Jdk | None = None

    def compile(self, step: Compilation, sources: Mapping[str, bytes], replaced: Classes | None = None) -> JavacResult:
        """Compile these sources against the classes that the build made, apart from the `replaced` ones."""
        root = self._project.model.root
        texts = {root / path: SourceFile.decode(data, step.encoding).text for path, data in sources.items()}
        return self._javac(self._project.jdk_of(step), texts, _options(step), replaced or {})

    def compile_test(self, launch: Launch, path: Path, text: str, *, preview: bool = False) -> JavacResult:
        """Compile a test class that is no part of the project, against all that the tests of `launch` can see."""
        jdk = self._project.jdk_at(launch.java_home) or self._project.jdk
        class_path = os.pathsep.join(map(str, (*launch.class_path, *launch.framework)))
        options = ["-classpath", class_path, "-sourcepath", "", "-proc:none", "-nowarn", "-d", str(path.parent)]
        options += ["--enable-preview", "--release", str(jdk.major)] if preview else []
        return self._javac(jdk, {path: text}, options, {})

    def ask_helper(
        self, helper: str, step: Compilation, old: Sequence[Path], new: Mapping[str, bytes], pinned: Sequence[str]
    ) -> dict[str, Any]:
        """Hand the classes before and after a patch to a helper in `helper/bytecode`."""
        jdk, outputs = self._project.jdk_of(step), [one.output for one in self._project.model.compilations]
        folders = (max(filter(path.is_relative_to, outputs), key=lambda one: len(one.parts)) for path in old)
        return self._ask(
            jdk,
            helper=helper,
            bytecode_jars=bytecode_jars(self._project, jdk),
            old={
                path.relative_to(one).as_posix().removesuffix(".class"): path
                for path, one in zip(old, folders, strict=True)
            },
            new={name.removesuffix(".class"): base64.b64encode(data).decode() for name, data in new.items()},
            pinned=[name.replace(".", "/") for name in pinned],
        )

    def _javac(self, jdk: Jdk, texts: Mapping[Path, str], options: Sequence[str], replaced: Classes) -> JavacResult:
        reply = self._ask(
            jdk,
            sources={str(path): text for path, text in texts.items()},
            options=with_kept_release(jdk, options),
            replaced={
                name.removesuffix(".class").replace("/", "."): data and base64.b64encode(data).decode()
                for name, data in replaced.items()
            },
        )
        names = {str(path): os.path.relpath(path, self._project.model.root) for path in texts}
        if (classes := reply["classes"]) is not None:
            files = {name: f"{name.replace('.', '/')}.class" for name in classes}
            origins = {file: names.get(reply["origins"][name], "") for name, file in files.items()}
            return JavacResult({file: base64.b64decode(classes[name]) for name, file in files.items()}, origins)
        first = next(iter(names.values()))
        errors = tuple(
            Diagnostic(names.get(one["path"], first), max(one["line"], 1), one["text"], one["code"] or "")
            for one in reply["messages"]
            if one["is_error"] or "-Werror" in options
        )
        return JavacResult(errors=errors or (Diagnostic(first, 1, "javac failed"),))

    def _ask(self, jdk: Jdk, **request: object) -> dict[str, Any]:
        def ask() -> dict[str, Any]:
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

        return again_if_it_exits(ask)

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
    """Return javac's options for compiling some files against the classes that the build made of their neighbours."""
    class_path = os.pathsep.join([str(step.output), *path_entries(step.options, *CLASS_PATH_OPTIONS)])
    kept = list(without_options(step.options, *CLASS_PATH_OPTIONS))
    if step.compiler_jars:  # Error Prone does the same checks as a plugin of javac.
        plugin = " ".join(["-Xplugin:ErrorProne", *(option for option in kept if option.startswith("-Xep"))])
        jars = os.pathsep.join([*map(str, step.compiler_jars), class_path])
        kept = [option for option in kept if not option.startswith("-Xep")]
        kept += [plugin, "-XDcompilePolicy=simple", "-processorpath", jars]
    return [*kept, "-classpath", class_path, "-d", str(step.output), "-implicit:none"]
