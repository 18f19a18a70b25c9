"""Talking to a helper JVM: one JSON object per line, over pipes of its own, which printing cannot disturb."""

import json
import os
import select
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self, TypeVar

from pytest_methodgen.errors import ToolError
from pytest_methodgen.java.helpers import helper_jar
from pytest_methodgen.java.jdk import Jdk
from pytest_methodgen.process.child import Child

T = TypeVar("T")

PROTOCOL = 1

# Annotation processors and compiler plugins such as Lombok and Error Prone reach into these.
_JAVAC_INTERNALS = ("api", "code", "comp", "file", "jvm", "main", "model", "parser", "processing", "tree", "util")
_KEEPS_RELEASES = range(11, 26)
"""`KeptReleases` uses an internal interface of javac, which is the same in these JDKs."""


def with_kept_release(jdk: Jdk, options: Sequence[str]) -> list[str]:
    """Return javac's options for a JVM from `Jvm.for_javac`, which can keep a release's classes open."""
    pairs = zip(["", *options], options, strict=False)
    return [f"kept-{one}" if before == "--release" and jdk.major in _KEEPS_RELEASES else one for before, one in pairs]


class JvmExitedError(ToolError):
    """The JVM ended while an answer was due."""

    def __init__(self, code: int | None, output: str) -> None:
        super().__init__(f"A helper JVM exited with code {code}. {output[-1000:]}".strip())
        self.code = code


class JvmTimeoutError(ToolError):
    """The JVM gave no answer in time."""


def again_if_it_exits(work: Callable[[], T]) -> T:
    """Run `work`, and run it once more if its JVM exits, since one exit may have an outside cause.

    `work` must start its own JVM when it has none.
    """
    try:
        return work()
    except JvmExitedError:
        return work()


class Jvm:
    """This class is a running helper JVM.

    Creating it starts the process, `send` and `receive` exchange messages with it, and `close` kills it.
    """

    def __init__(
        self, argv: Sequence[str | Path], *, cwd: Path | None = None, env: Mapping[str, str] | None = None
    ) -> None:
        their_in, self._requests = os.pipe()
        self._replies, their_out = os.pipe()
        self._buffer = bytearray()
        try:
            ends = [f"/dev/fd/{their_in}", f"/dev/fd/{their_out}", str(PROTOCOL)]
            self._child = Child([*argv, *ends], cwd=cwd, env=env, pass_fds=(their_in, their_out), keep=1 << 14)
        finally:
            os.close(their_in)
            os.close(their_out)

    @classmethod
    def for_javac(cls, jdk: Jdk, main: str, *, cwd: Path | None = None, own_javac: Path | None = None) -> Self:
        """Start a JVM for a helper that uses the compiler API. On JDK 8, the jar `own_javac` can replace its javac."""
        opens = [f"--add-opens=jdk.compiler/com.sun.tools.javac.{name}=ALL-UNNAMED" for name in _JAVAC_INTERNALS]
        opens.append("--add-exports=jdk.compiler/com.sun.tools.javac.platform=ALL-UNNAMED")
        tuning = ["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Xms64m", "-Xss16m"]
        parts = ["javac", *(["release"] if main == "Compiler" and jdk.major in _KEEPS_RELEASES else [])]
        class_path = os.pathsep.join(map(str, (*(helper_jar(part, jdk) for part in parts), *jdk.compiler_jars)))
        options = [*tuning, *(() if jdk.compiler_jars else opens), "-cp", class_path]
        options += [f"-Xbootclasspath/p:{own_javac}"] if own_javac and jdk.compiler_jars else []
        return cls([jdk.tool("java"), *options, f"methodgen.{main}"], cwd=cwd)

    def send(self, **request: Any) -> None:
        data = memoryview(json.dumps(request, default=os.fspath).encode() + b"\n")
        try:
            while data:
                data = data[os.write(self._requests, data) :]
        except BrokenPipeError as error:
            raise self._exited() from error

    def receive(self, timeout: float | None = None) -> dict[str, Any]:
        deadline = None if timeout is None else time.monotonic() + timeout
        searched = 0
        while (end := self._buffer.find(b"\n", searched)) < 0:
            searched = len(self._buffer)
            left = None if deadline is None else max(0.0, deadline - time.monotonic())
            if not select.select([self._replies], [], [], left)[0]:
                raise JvmTimeoutError(
                    f"A helper JVM gave no answer in {timeout:.0f} s. Run again on a quieter machine."
                )
            if not (chunk := os.read(self._replies, 1 << 20)):
                raise self._exited()
            self._buffer += chunk
        reply: dict[str, Any] = json.loads(self._buffer[:end])
        del self._buffer[: end + 1]
        if "fault" in reply:
            raise ToolError(f"A helper JVM failed. Please report this, with the project if you can:\n{reply['fault']}")
        return reply

    def _exited(self) -> JvmExitedError:
        code = self._child.wait(5)
        self._child.kill()
        return JvmExitedError(code, self._child.output)

    @property
    def memory(self) -> int:
        return self._child.memory

    def close(self) -> None:
        self._child.kill()
        os.close(self._requests)
        os.close(self._replies)
