"""The warm JVM that runs tests, contained as the build's own would be."""

import os
import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import cast

from pytest_methodgen.errors import ToolError
from pytest_methodgen.java.helpers import helper_jar
from pytest_methodgen.java.jvm import Jvm, JvmExitedError, JvmTimeoutError, again_if_it_exits
from pytest_methodgen.judge.baseline import Launch
from pytest_methodgen.judge.fast.messages import RunReport, empty_report
from pytest_methodgen.judge.sandbox import Sandbox, paths_in
from pytest_methodgen.records import Verdict

_START_SECONDS = 120
_COLD_SECONDS = 3
"""The first launch in a JVM gets this much extra time, because it loads the test framework."""
_RELEASE_SECONDS = 10
_MOST_LOADERS = 1000
"""After this many class loaders the JVM is replaced, to drop what it has gathered unseen, such as shutdown hooks."""

_LONG_SECONDS = 10
"""A launch this long gets an optimising JVM of its own. Most classes live too briefly for optimising to pay."""

_SMALL_HEAP = re.compile(r"-Xmx(\d{1,2}|1[0-2]\d)[mM]|-Xmx\d+[kK]?|-XX:Max(HeapSize|RAM).*")

# javac's output needs no verifying, again and again.
_TUNING = (
    "-XX:+IgnoreUnrecognizedVMOptions",
    "-XX:+UnlockDiagnosticVMOptions",
    "-XX:-BytecodeVerificationRemote",
    "-XX:-UsePerfData",
    "-XX:-OmitStackTraceInFastThrow",
)


@dataclass(frozen=True)
class Launched:
    """This is the result of one launch of tests."""

    seconds: float
    cold: bool
    """This is true if the launch was the first in its JVM."""
    reply: RunReport = field(default_factory=empty_report)
    breakdown: Verdict | None = None
    """This is `timed_out` or `crashed` if the launch did not come to its end."""
    message: str = ""


class Runner:
    """A runner runs tests in one warm JVM at a time, which it starts for the suite last asked for.

    Launches share a class loader until `release`, and `close` ends the JVM.
    """

    def __init__(self, sandbox: Sandbox, launches: Mapping[str, Launch]) -> None:
        self._sandbox = sandbox
        self.launches = launches
        self._jvm: Jvm | None = None
        self._suite: str | None = None
        self._optimises = False
        self._loaders = 0
        self._loaded = False

    def run(
        self,
        suite: str,
        *,
        classes: Sequence[str] = (),
        units: Sequence[str] = (),
        ignore: Sequence[str] = (),
        may_abort: Sequence[str] = (),
        expected: float,
        limit: float,
        survey: bool = False,
        probes: int = 0,
    ) -> Launched:
        long = expected >= _LONG_SECONDS
        cold = self._jvm is None or suite != self._suite or long or self._optimises
        if self._jvm is None or cold:
            self.close()
            self._jvm = again_if_it_exits(lambda: self._start(self.launches[suite], optimise=long))
            self._suite, self._optimises, self._loaders = suite, long, 0
            limit += _COLD_SECONDS
        jvm = self._jvm
        started, self._loaded = time.monotonic(), True
        try:
            jvm.send(
                op="run", classes=classes, units=units, ignore=ignore, may_abort=may_abort, survey=survey, probes=probes
            )
            reply = jvm.receive(limit)
        except JvmTimeoutError:
            breakdown, message = Verdict.TIMED_OUT, "did not finish in time"
        except JvmExitedError as error:
            breakdown, message = Verdict.CRASHED, f"the JVM exited with code {error.code}"
        except ToolError as error:  # generated code can break the runner itself, by interrupting its thread for one
            breakdown, message = Verdict.CRASHED, str(error)
        else:
            if not reply["broke"]:
                return Launched(reply["seconds"], cold, cast(RunReport, reply))
            breakdown, message = Verdict.CRASHED, reply["broke"]
        self.close()
        return Launched(time.monotonic() - started, cold, breakdown=breakdown, message=message)

    def release(self) -> None:
        """Drop the class loader, and the whole JVM if the tests left anything in it."""
        if self._jvm is None or not self._loaded:
            return
        if self._optimises:  # long tests may have filled the heap, and beside them a restart costs nothing
            self.close()
            return
        self._loaded = False
        self._loaders += 1
        try:
            self._jvm.send(op="release")
            clean = self._jvm.receive(_RELEASE_SECONDS)["clean"]
        except ToolError:
            clean = False
        if not clean or self._loaders >= _MOST_LOADERS:
            self.close()

    def _start(self, launch: Launch, *, optimise: bool) -> Jvm:
        sandbox, workspace = self._sandbox, self._sandbox.workspace
        here = workspace.as_seen
        jdk = sandbox.project.jdk_at(launch.java_home)
        if jdk is None:
            raise ToolError(
                f"The JDK that the tests ran on, {launch.java_home}, is gone. Delete {sandbox.project.cache}."
            )
        sandbox.project.fetch(launch.fetched)  # again, if the cache has lost one
        jar = helper_jar("runner", jdk, launch.framework)
        class_path = [here(entry) for entry in launch.class_path]
        arguments = [here(argument) for argument in launch.arguments]
        if not optimise:
            arguments[:0] = ["-XX:TieredStopAtLevel=1"]
            if not any(argument.startswith("-XX:+Use") and argument.endswith("GC") for argument in arguments):
                has_room = not any(map(_SMALL_HEAP.fullmatch, arguments))
                arguments[:0] = ["-XX:+UseSerialGC", *(["-Xms128m"] if has_room else [])]
        # A temporary folder of the build's is made anew for each run, and is not there now.
        tmp = [a.partition("=")[2] for a in launch.arguments if a.startswith("-Djava.io.tmpdir=")]
        own_tmp = launch.folder / tmp[-1] if tmp else Path()
        if not own_tmp.is_relative_to(workspace.built_top) or not own_tmp.is_dir():
            arguments.append(f"-Djava.io.tmpdir={'/tmp' if sandbox.containment.sandboxed else workspace.tmp}")
        command: list[str | Path] = [
            jdk.tool("java"),
            *_TUNING,
            *arguments,
            "-Djava.system.class.loader=methodgen.SystemLoader",
        ]
        command += ["-cp", os.pathsep.join(map(str, (jar, *launch.framework))), "methodgen.Runner"]
        env = sandbox.environment() | {name: here(value) for name, value in launch.environment.items()}
        env = {name: value for name, value in env.items() if name not in launch.unset}
        folder = Path(workspace.relocate(launch.folder))
        folder.mkdir(parents=True, exist_ok=True)
        workspace.mount_points |= {folder, *folder.parents}
        needed = [jdk.home, *launch.framework, *launch.class_path, *paths_in(launch.arguments)]
        jvm = Jvm(sandbox.contained(command, launch.folder, needed), cwd=folder, env=env)
        properties = {name: here(value) for name, value in launch.properties.items()}
        properties["java.class.path"] = os.pathsep.join([*class_path, *map(str, launch.framework)])
        try:
            settings = launch.model_dump(include={"include_tags", "exclude_tags", "configuration"})
            jvm.send(op="setup", class_path=class_path, properties=properties, **settings)
            jvm.receive(_START_SECONDS)
        except BaseException:
            jvm.close()
            raise
        return jvm

    def close(self) -> None:
        if self._jvm:
            self._jvm.close()
        self._jvm, self._loaded = None, False
