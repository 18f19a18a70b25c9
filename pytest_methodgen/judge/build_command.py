"""Running the real build tool on a private copy, offline and contained."""

import functools
import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pytest_methodgen.java.blocks import without_bodies
from pytest_methodgen.java.classfile import constants_in
from pytest_methodgen.java.helpers import helper_jar
from pytest_methodgen.judge.junit_xml import ClassResult, read_reports
from pytest_methodgen.judge.sandbox import Sandbox
from pytest_methodgen.judge.workspace import Workspace
from pytest_methodgen.process.child import Finished, run
from pytest_methodgen.project.classes import simple_name
from pytest_methodgen.project.model import BuildModel
from pytest_methodgen.project.tool import FailedStep, Goal

_HEAP_LIMIT = "2g"
_SUITE_TYPES = (b"()Ljunit/framework/Test;", b"()Ljunit/framework/TestSuite;")
_SET_BY_A_LAUNCHER = re.compile(r"METHODGEN_|MAVEN_CMD|_$|SHLVL|OLDPWD")

Edits = Mapping[Path, bytes | None]
"""Edits map paths in the built project to their new contents. None removes a file."""


@dataclass(frozen=True)
class BuildRun:
    process: Finished
    classes: list[ClassResult]
    failures: list[FailedStep]
    crashed: bool
    """This is true if something other than the build ended a test JVM."""
    suites: list[dict[str, Any]]
    """Each entry describes a test step that ran, and how its JVMs were set up."""


def run_build(
    sandbox: Sandbox,
    edits: Edits,
    *,
    goal: Goal = "test",
    only: Mapping[str, Sequence[str]] | None = None,
    timeout: float | None = None,
    as_the_user: bool = False,
    guard: Mapping[str, object] | None = None,
) -> BuildRun:
    """Build with `edits`. `only` names the test classes to run in each suite; the default is all.

    With `as_the_user`, the test JVMs get neither a heap limit nor a fork that the build does not ask for.
    `guard` is passed on to our agent in the test JVMs.
    """
    project, workspace = sandbox.project, sandbox.workspace
    tool, installation = project.tool, project.model.tool
    # For a test JVM whose build does not set these itself.
    defaults = {} if as_the_user else {"-Xmx": _HEAP_LIMIT}
    defaults |= {} if sandbox.containment.sandboxed else {"-Djava.io.tmpdir=": str(workspace.tmp)}
    agent = helper_jar("agent", project.jdk)
    exchange = tool.exchange(
        workspace.folder / "methodgen-exchange",
        agent=agent,
        defaults=defaults,
        only=only,
        as_the_user=as_the_user,
        guard=guard,
    )
    env = tool.environment(sandbox.environment(), installation.java_home)
    tool_home = workspace.folder / "tool-home"
    if sandbox.containment.sandboxed:
        env |= tool.read_only_environment(installation, tool_home)
    else:
        env |= tool.writable_environment(installation)
    needed = [*sandbox.view.for_builds, *sandbox.readable_releases]
    writable = [folder for folder in (exchange.folder, tool_home) if folder.exists()]
    try:
        for path, data in {**edits, **dict.fromkeys(_to_be_made_again(sandbox, edits))}.items():
            workspace.write(Path(workspace.relocate(path)), data)
        argv = tool.offline_command(installation, goal, exchange)
        command = sandbox.contained(argv, project.model.root, needed, writable)
        process = run(command, cwd=workspace.root, env=env, timeout=timeout)
    finally:
        workspace.restore()
    suites = exchange.events("suite")
    crashed = any(exchange.folder.glob("*/*.running"))
    read = functools.partial(
        read_reports,
        may_be_cut_short=crashed or process.code is None,
        makes_its_tests=functools.partial(_is_junit3_suite, project.model),
    )
    return BuildRun(
        process=process,
        classes=[result for suite in suites for result in read(suite["suite"], Path(suite["folder"]))],
        failures=tool.failures(exchange, process.output),
        crashed=crashed,
        suites=[_described(suite, workspace, env) for suite in suites],
    )


def _to_be_made_again(sandbox: Sandbox, edits: Edits) -> Iterator[Path]:
    """Yield what the first build made of the true code. A build may put that aside, or replace it only after the tests.

    Archives go for the true body too, so that the survey notices if the build does not make one again.
    """
    model = sandbox.project.model
    yield from (stray.path for stray in sandbox.view.strays.made)
    # A build's own idea of what is stale may miss a changed constant, or a file that is gone.
    is_clean = not all(_changes_only_bodies(path, data) for path, data in edits.items() if path.suffix == ".java")
    for step in model.compilations if edits else ():
        others = (path for path in edits if path.suffix != ".java" and not step.is_test)
        copied = (step.output.joinpath(*path.parts[at:]) for path in others for at in range(1, len(path.parts)))
        yield from filter(Path.is_file, copied)
        names = {os.fsencode(Path(name).name) for name in step.sources if is_clean or model.root / name in edits}
        for path in step.output.rglob("*.class") if names else ():
            own = os.fsencode(f"{simple_name(path.name)}.java")
            sources = {name for name in constants_in(path.read_bytes()) if name.endswith(b".java")} or {own}
            yield from [path] * bool(names & sources)


def _changes_only_bodies(path: Path, data: bytes | None) -> bool:
    if data is None or not path.is_file():
        return False
    return without_bodies(path.read_bytes().decode("latin-1")) == without_bodies(data.decode("latin-1"))


def _is_junit3_suite(model: BuildModel, name: str) -> bool:
    constants = constants_in(model.class_file(name))
    return b"suite" in constants and not constants.isdisjoint(_SUITE_TYPES)


def _described(suite: dict[str, Any], workspace: Workspace, given: Mapping[str, str]) -> dict[str, Any]:
    files = [Path(workspace.as_built(name)) for name in suite["suite_files"]]
    return suite | {"suite_files": files, "launch": _launch(Path(suite["folder"]), workspace, given)}


def _launch(folder: Path, workspace: Workspace, given: Mapping[str, str]) -> dict[str, Any] | None:
    """Return how the agent saw the test JVM start, or None if it left no readable record.

    Paths point into the built project, and only the variables that the build itself changed are kept.
    """
    for path in sorted(folder.glob("*.launch")):
        try:
            seen = json.loads(path.read_bytes())
        except ValueError:
            continue
        changed = {name: value for name, value in seen["environment"].items() if given.get(name) != value}
        return {
            "java_home": seen["java_home"],
            "folder": workspace.as_built(seen["folder"]),
            "class_path": workspace.as_built(seen["class_path"]),
            "arguments": list(map(workspace.as_built, seen["arguments"])),
            "properties": {name: workspace.as_built(value) for name, value in seen["properties"].items()},
            "environment": {n: workspace.as_built(v) for n, v in changed.items() if not _SET_BY_A_LAUNCHER.match(n)},
            "unset": sorted(given.keys() - seen["environment"].keys()),
        }
    return None
