"""Running the real build tool on a private copy, offline and contained."""

import functools
import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pytest_methodgen.java.helpers import SOURCES, helper_jar
from pytest_methodgen.judge.junit_xml import ClassResult, read_reports
from pytest_methodgen.judge.workspace import Workspace
from pytest_methodgen.process.child import Finished, run
from pytest_methodgen.process.containment import TMP, Containment
from pytest_methodgen.project.build import Project
from pytest_methodgen.project.tool import Failure, Goal
from pytest_methodgen.store.cache import cache_dir

_HEAP_LIMIT = "2g"


@dataclass(frozen=True)
class BuildRun:
    process: Finished
    classes: list[ClassResult]
    failures: list[Failure]
    crashed: bool
    """Whether a test JVM was ended by something other than the build."""
    suites: list[dict[str, Any]]
    """Each test step that ran, with how its JVMs were set up."""


class Bench:
    """A workspace, and the containment of whatever runs in it."""

    def __init__(self, project: Project, containment: Containment, overlay: Path | None = None) -> None:
        self.project = project
        self.containment = containment
        self.workspace = self._workspace(overlay)

    def _workspace(self, overlay: Path | None) -> Workspace:
        return Workspace(self.project.model.root, self.project.cache / "workspaces", overlay, self.project.depth)

    def environment(self) -> dict[str, str]:
        tmp = {} if self.containment.sandboxed else {"TMPDIR": str(self.workspace.tmp)}
        return self.project.tool.environment(self.containment.environment()) | tmp

    def contained(self, argv: Sequence[str | Path], *needed: Path) -> list[str | Path]:
        model = self.project.model
        named = [Path(word.rpartition("=")[2]) for word in self.project.tool.settings.build_args]
        jdks = [step.java_home for step in model.compilations if step.java_home]
        readable = [cache_dir(), SOURCES, self.project.jdk.home, model.tool.home, model.tool.repository, *jdks, *named]
        readable += [path for path in needed if not any(map(path.is_relative_to, readable))]
        return self._command(argv, readable)

    def _command(
        self, argv: Sequence[str | Path], readable: list[Path], hidden: Sequence[Path] = ()
    ) -> list[str | Path]:
        if self.containment.sandboxed:
            self.workspace.mount_points |= {path.relative_to(TMP).parts[0] for path in readable if TMP in path.parents}
        scratch, tmp = self.workspace.folder, self.workspace.tmp
        return self.containment.command(argv, scratch=scratch, tmp=tmp, readable=readable, hidden=hidden)

    def close(self) -> None:
        self.workspace.close()


def run_build(
    bench: Bench,
    edits: Mapping[str, bytes],
    *,
    goal: Goal = "test",
    only: Mapping[str, Sequence[str]] | None = None,
    timeout: float | None = None,
) -> BuildRun:
    """Build with `edits` to source files. `only` names the test classes to run in each suite; the default is all."""
    project, workspace = bench.project, bench.workspace
    tool, installation = project.tool, project.model.tool
    # For a test JVM whose build does not set these itself.
    defaults = {"-Xmx": _HEAP_LIMIT} | (
        {} if bench.containment.sandboxed else {"-Djava.io.tmpdir=": str(workspace.tmp)}
    )
    exchange = tool.exchange(
        workspace.folder / "exchange", agent=helper_jar("agent", project.jdk), defaults=defaults, only=only
    )
    env = bench.environment()
    if bench.containment.sandboxed:
        env |= tool.read_only_environment(installation, workspace.folder / "home")
    else:
        env |= tool.writable_environment(installation)
    try:
        for path, data in edits.items():
            workspace.write(workspace.root / path, data)
        command = bench.contained(tool.offline_command(installation, goal, exchange))
        process = run(command, cwd=workspace.root, env=env, timeout=timeout)
    finally:
        workspace.restore()
    suites = exchange.events("suite")
    crashed = any(exchange.folder.glob("*/*.running"))
    read = functools.partial(read_reports, may_be_cut_short=crashed or process.code is None)
    return BuildRun(
        process=process,
        classes=[result for suite in suites for result in read(suite["suite"], Path(suite["folder"]))],
        failures=tool.failures(exchange, process.output),
        crashed=crashed,
        suites=[_described(suite, workspace, env) for suite in suites],
    )


def _described(suite: dict[str, Any], workspace: Workspace, given: Mapping[str, str]) -> dict[str, Any]:
    files = [Path(name.replace(str(workspace.top), str(workspace.built_top))) for name in suite["suite_files"]]
    return suite | {"suite_files": files, "launch": _launch(Path(suite["folder"]), workspace, given)}


def _launch(folder: Path, workspace: Workspace, given: Mapping[str, str]) -> dict[str, Any] | None:
    """What the agent saw, with paths into the built project, and only the variables that the build itself set."""
    for path in sorted(folder.glob("*.launch")):
        try:
            launch = json.loads(path.read_bytes())
        except ValueError:
            continue
        launch["environment"] = {
            name: value
            for name, value in launch["environment"].items()
            if given.get(name) != value and not re.match(r"METHODGEN_|MAVEN_CMD|_$|SHLVL|OLDPWD", name)
        }
        ours, built = (json.dumps(os.fspath(root))[1:-1] for root in (workspace.top, workspace.built_top))
        result: dict[str, Any] = json.loads(json.dumps(launch).replace(ours, built))
        return result
    return None
