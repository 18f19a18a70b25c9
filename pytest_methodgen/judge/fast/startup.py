"""Starting a helper JVM that runs tests as the build's own JVM did, and contained as that would be."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from pytest_methodgen.errors import ToolError
from pytest_methodgen.java.helpers import helper_jar
from pytest_methodgen.java.jvm import Jvm
from pytest_methodgen.judge.baseline import Launch
from pytest_methodgen.judge.fast.bytecode import bytecode_jars
from pytest_methodgen.judge.sandbox import Sandbox
from pytest_methodgen.judge.view import paths_in

START_SECONDS = 120

_SMALL_HEAP = re.compile(r"-Xmx(\d{1,2}|1[0-2]\d)[mM]|-Xmx\d+[kK]?|-XX:Max(HeapSize|RAM).*")

# javac's output needs no verifying, again and again.
_TUNING = (
    "-XX:+IgnoreUnrecognizedVMOptions",
    "-XX:+UnlockDiagnosticVMOptions",
    "-XX:-BytecodeVerificationRemote",
    "-XX:-UsePerfData",
    "-XX:-OmitStackTraceInFastThrow",
    "-XX:+AllowRedefinitionToAddDeleteMethods",  # for a candidate's lambdas
)


def start_test_jvm(
    sandbox: Sandbox,
    launch: Launch,
    *,
    optimise: bool = False,
    can_watch: bool = False,
    options: Sequence[str] = (),
    program: tuple[str, str] = ("runner", "Runner"),
) -> Jvm:
    """Start `program`, a folder of `java/helper` with its main class. The build's options overrule `options`."""
    workspace = sandbox.workspace
    here = workspace.as_seen
    jdk = sandbox.project.jdk_at(launch.java_home)
    if jdk is None:
        raise ToolError(f"The JDK that the tests ran on, {launch.java_home}, is gone. Delete {sandbox.project.cache}.")
    sandbox.project.fetch(launch.fetched)  # again, if the cache has lost one
    jar = helper_jar("runner", jdk, launch.framework)
    jars = (jar, *([helper_jar(program[0], jdk, (jar, *launch.framework))] if program[0] != "runner" else []))
    rewriters = bytecode_jars(sandbox.project, jdk) if can_watch else ()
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
        arguments.append(f"-Djava.io.tmpdir={'/tmp' if sandbox.containment.can_mount else workspace.tmp}")
    command: list[str | Path] = [
        jdk.tool("java"),
        *_TUNING,
        *options,
        *arguments,
        "-Djava.system.class.loader=methodgen.SystemLoader",
        *([f"-javaagent:{jar}"] if can_watch else []),
    ]
    command += ["-cp", os.pathsep.join(map(str, (*jars, *launch.framework))), f"methodgen.{program[1]}"]
    env = sandbox.environment() | {name: here(value) for name, value in launch.environment.items()}
    env = {name: value for name, value in env.items() if name not in launch.unset}
    folder = Path(workspace.relocate(launch.folder))
    folder.mkdir(parents=True, exist_ok=True)
    workspace.mount_points |= {folder, *folder.parents}
    needed = sandbox.view.as_in_builds([jdk.home, *launch.framework, *launch.class_path, *paths_in(launch.arguments)])
    jvm = Jvm(sandbox.contained(command, launch.folder, needed), cwd=folder, env=env)
    properties = {name: here(value) for name, value in launch.properties.items()}
    properties["java.class.path"] = os.pathsep.join([*class_path, *map(str, launch.framework)])
    try:
        settings = launch.model_dump(include={"include_tags", "exclude_tags", "configuration"})
        jvm.send(op="setup", class_path=class_path, bytecode_jars=rewriters, properties=properties, **settings)
        jvm.receive(START_SECONDS)
    except BaseException:
        jvm.close()
        raise
    return jvm
