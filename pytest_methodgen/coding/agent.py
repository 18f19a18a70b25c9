"""A coding agent as a solver: one run in a sealed copy for each generation."""

import functools
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from pytest_methodgen.coding.build_tool import dependency_caches, install_build_tool, redirect_wrapper
from pytest_methodgen.coding.edits import AgentsCopy
from pytest_methodgen.coding.installation import Installation
from pytest_methodgen.coding.instruction import instruction_for
from pytest_methodgen.coding.launch import Launch, run_agent
from pytest_methodgen.coding.outcome import Outcome, outcome_of
from pytest_methodgen.coding.sealing import Sealer
from pytest_methodgen.config.presets import PRESETS
from pytest_methodgen.config.settings import Mode
from pytest_methodgen.judge.workspace import first_free
from pytest_methodgen.llm.model import Model
from pytest_methodgen.llm.proxy.relay import Relay
from pytest_methodgen.process.containment import Containment, private_folders
from pytest_methodgen.process.mounts import PRIVATE_FILES, SYSTEM_FOLDERS, TMP, Mounts, python_files
from pytest_methodgen.project.build import Project
from pytest_methodgen.project.releases import ReleaseFinder, Releases, jdk_folders, require_accepted
from pytest_methodgen.project.repository import git_folders
from pytest_methodgen.project.tool import java_user_home
from pytest_methodgen.records import Task
from pytest_methodgen.store.cache import cache_dir, require_space
from pytest_methodgen.store.files import remove, write_text
from pytest_methodgen.tasks.sampled import Sampled

_INSIDE = Path("/sealed")


def never_readable(project: Project, containment: Containment) -> list[Path]:
    histories = [folder for work_tree in (project.top, *project.top.parents) for folder in git_folders(work_tree)]
    return [*PRIVATE_FILES, project.top, *histories, cache_dir(), *containment.secret]


class CodingAgent:
    """This object runs one mode's agent on the tasks of one project. Each run has folders of its own."""

    def __init__(self, mode: Mode, project: Project, containment: Containment, threshold: float) -> None:
        assert mode.agent
        settings, self._api = mode.agent, mode.llm.agents_api
        self._mode, self._settings, self._project = mode.name, settings, project
        self._shows_tests = settings.tests == "visible"
        readable = (*settings.readable, *(containment.readable if self._shows_tests else ()))
        self._containment = replace(containment, allow_network=False, readable=readable)
        self._sealer = Sealer(project, shows_tests=self._shows_tests, threshold=threshold)

    @functools.cached_property
    def _installation(self) -> Installation:
        return Installation.of(self._settings, self._mode, self._api)

    @functools.cached_property
    def _readable(self) -> list[Path]:
        project, top = self._project, self._project.built_top
        libraries = [path for path in project.model.libraries if not path.is_relative_to(top)]
        build = [*jdk_folders(project), project.model.tool.home, *dependency_caches(project), *libraries]
        agent = [*python_files(), *self._installation.folders, *self._containment.readable]
        return [*SYSTEM_FOLDERS, *build, *agent]

    def releases(self, finder: ReleaseFinder) -> Releases:
        """Search all that the agent could read for the project's code. Raise for any that cannot be hidden."""
        if not self._containment.sandboxed:
            return Releases()
        found = finder.among(self._readable)
        found = finder.with_stand_ins(found) if self._containment.can_mount else found
        needed = (*found.needed, *self._sealer.needed_releases())
        require_accepted(self._project, needed, self._settings.readable, f"modes.{self._mode}.agent.readable")
        return found.model_copy(update={"needed": needed})

    def labels(self, releases: Releases) -> tuple[str, ...]:
        holds = {
            "tests visible": self._shows_tests,
            "release visible": releases.needed,
            "unsealed": not self._containment.sandboxed,
        }
        return tuple(label for label, value in holds.items() if value)

    def run(self, sampled: Sampled, relay: Relay, releases: Releases) -> Outcome:
        project, model, tree = self._project, relay.model, sampled.tree(self._project)
        with self._empty_folder() as folder:
            sealed, room = folder / "as-sealed", folder / "room"
            self._sealer.seal(sampled, sealed)
            redirect_wrapper(project, sealed / self._sealer.name_of(""))
            for path in self._settings.files.values():
                self._sealer.check_added(sampled, path)
            self._add_files(sealed / self._sealer.name_of(""), room / "home")
            left = Path(shutil.copytree(sealed, room / "project", copy_function=shutil.copy))
            ended = run_agent(self._launch(room, tree.task, model, releases), relay, self._settings.timeout_seconds)
            require_space(folder)
            copy = AgentsCopy(sealed, left, self._sealer.name_of(""), tree)
            return outcome_of(ended, relay, self._settings.timeout_seconds, copy)

    def _add_files(self, build: Path, home: Path) -> None:
        """Add the preset's own files, and then the user's. They are part of the copy as sealed, and so no edits."""
        for name, text in PRESETS[self._settings.preset].home_files.items() if self._settings.preset else ():
            write_text(home / name, text)
        for name, source in self._settings.files.items():
            target = home / name[2:] if name.startswith("~/") else build / name
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copytree(source, target, dirs_exist_ok=True) if source.is_dir() else shutil.copy(source, target)

    @contextmanager
    def _empty_folder(self) -> Iterator[Path]:
        """Yield a folder that holds nothing of an earlier run, whose copy had this task's true body."""
        lock, folder = first_free(cache_dir("projects", self._project.cache.name, "workspaces", "agents"))
        try:
            remove(folder)
            yield folder
        finally:
            remove(folder)
            lock.release()

    def _launch(self, room: Path, task: Task, model: Model, releases: Releases) -> Launch:
        project, containment, installation = self._project, self._containment, self._installation
        seen, below = _INSIDE if containment.can_mount else room, Path("project", self._sealer.name_of(""))
        for name in ("home", "tmp", "tools"):
            (room / name).mkdir(exist_ok=True)
        # To find the place is part of a commit's task. An agent that must be given files has them by `{file}`.
        files = [] if task.commit else list(task.starting_files)
        instruction = instruction_for(task, project.tool.command, shows_tests=self._shows_tests)
        env = containment.environment() | install_build_tool(project, room / "tools", seen / "tools")
        programs = (seen / "tools/bin", project.jdk.home / "bin", Path(installation.command[0]).parent)
        env |= {
            "PATH": os.pathsep.join([*map(str, programs[:2]), env.get("PATH", os.defpath), str(programs[2])]),
            "HOME": str(seen / "home"),
            "TMPDIR": str(TMP if containment.can_mount else room / "tmp"),
            "METHODGEN_INSTRUCTION": instruction,
            "METHODGEN_METHOD_ID": task.method_id.partition("#")[2] if task.commit else task.method_id,
            "METHODGEN_TASK_ID": task.task_id,
            "METHODGEN_FILE": files[0] if files else "",
        }
        if containment.kind == "landlock":
            env = private_folders(env, room / "tmp", room / "home")
            _link_the_repository(room / "home")
        mounts = self._mounts(room, releases) if containment.sandboxed else Mounts()
        return Launch(
            command=[
                own for word in installation.argv for own in (task.starting_files if word == "{file}" else [word])
            ],
            placeholders={"instruction": instruction, "file": task.file_path, "model": model.settings.model_name or ""},
            env=env,
            own_env=installation.env,
            folder=room / below,
            contain=lambda argv: containment.command(argv, mounts, seen / below),
            sandbox=containment.kind,
        )

    def _mounts(self, room: Path, releases: Releases) -> Mounts:
        mounts = Mounts()
        mounts.show(self._readable)
        # Hiding a place that is not there would show its path.
        mounts.hide(filter(mounts.shows, (*never_readable(self._project, self._containment), *releases.hidden)))
        for place, source in releases.stand_ins.items():
            mounts.stand_in(place, source)
        mounts.writable(TMP, room / "tmp")
        mounts.writable(_INSIDE, room)
        if self._containment.can_mount and not mounts.shows(home := java_user_home().resolve()) and home.parent != home:
            mounts.writable(home, room / "home")
        return mounts


def _link_the_repository(home: Path) -> None:
    """Let Gradle's `mavenLocal()` find Maven's repository from a private home."""
    if (repository := java_user_home() / ".m2/repository").is_dir():
        (home / ".m2").mkdir()
        (home / ".m2/repository").symlink_to(repository)
