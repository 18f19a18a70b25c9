"""The JVM in which two bodies are compared. It has a copy of the project to itself, so no verdict can feel it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pytest_methodgen.errors import ToolError
from pytest_methodgen.java.jvm import Jvm, again_if_it_exits
from pytest_methodgen.judge.baseline import Launch
from pytest_methodgen.judge.build_command import Edits
from pytest_methodgen.judge.fast.startup import start_test_jvm
from pytest_methodgen.judge.sandbox import Sandbox

_MOST_REQUESTS = 300
_HEAP = "-Xmx512m"
"""A neighbour may ask for a huge array, and is then refused at once."""
_STEADY_JVM = (
    *("-XX:+UnlockExperimentalVMOptions", "-XX:hashCode=2", "-XX:CompileCommand=quiet"),
    *(f"-XX:CompileCommand=exclude,java/util/ImmutableCollections${name}*.*" for name in ("Set12", "SetN$", "MapN$")),
)
"""Every identity hash is 1, so no hash table's order depends on what ran before.

The helper fixes the order of `Set.of`, which code that is already compiled would not notice.
"""
_STEADY_JUPITER = {
    "junit.jupiter.execution.timeout.mode": "disabled",
    "junit.jupiter.execution.parallel.enabled": "false",
    "junit.jupiter.execution.order.random.seed": "1",
}
"""With these, neither the load nor chance decides which calls the tests make, or in which order."""
_PLAIN_PACKAGES = (
    *("java.lang", "java.io", "java.nio", "java.nio.charset", "java.text", "sun.nio.cs", "sun.util.calendar"),
    *("java.util", "java.util.concurrent", "java.util.concurrent.atomic", "java.util.function", "java.util.regex"),
    "java.util.stream",
)
"""The helper saves and restores the fields of these packages' objects, and refuses a call that holds any other's."""


class Lab:
    """A lab sends requests to the helper `Comparer`. Its JVM starts on first use, and lasts until `close`."""

    def __init__(self, sandbox: Sandbox, launches: Mapping[str, Launch]) -> None:
        self._sandbox = sandbox
        self._launches = launches
        self._jvm: Jvm | None = None
        self._suite = ""
        self._requests = 0

    def ask(self, suite: str, files: Edits, limit: float, **request: object) -> dict[str, Any]:
        """Put `files` in the project for one request. Raise ToolError if the JVM hangs or ends."""
        workspace, model = self._sandbox.workspace, self._sandbox.project.model
        if self._jvm is None or suite != self._suite or self._requests >= _MOST_REQUESTS:
            self.close()
            self._jvm, self._suite, self._requests = again_if_it_exits(lambda: self._start(suite)), suite, 0
        self._requests += 1
        folders = [workspace.as_seen(step.output) for step in model.compilations if not step.is_test]
        try:
            for path, data in files.items():
                workspace.write(Path(workspace.relocate(path)), data)
            self._jvm.send(**request, main_folders=folders)
            reply = self._jvm.receive(limit)
            if not reply["clean"]:
                self.close()
        except ToolError:
            self.close()
            raise
        finally:
            workspace.restore()
        return reply

    def _start(self, suite: str) -> Jvm:
        launch = self._launches[suite]
        jdk = self._sandbox.project.jdk_at(launch.java_home)
        opens = [f"--add-opens=java.base/{name}=ALL-UNNAMED" for name in _PLAIN_PACKAGES if jdk and jdk.major > 8]
        steady = launch.model_copy(update={"configuration": launch.configuration | _STEADY_JUPITER})
        options, program = [_HEAP, *_STEADY_JVM, *opens], ("behaviour", "Comparer")
        return start_test_jvm(self._sandbox, steady, can_watch=True, options=options, program=program)

    def close(self) -> None:
        if self._jvm:
            self._jvm.close()
        self._jvm = None
