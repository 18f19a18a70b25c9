"""A task set in a file, with what it was made from, so that others can evaluate exactly those tasks."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

from pytest_methodgen.config.settings import Settings
from pytest_methodgen.config.text import read_user_text
from pytest_methodgen.errors import ConfigError
from pytest_methodgen.java.tokens import normal_form
from pytest_methodgen.judge.baseline import Baseline
from pytest_methodgen.project.build import Project
from pytest_methodgen.records import FORMAT_VERSION, Kind, Provenance, Record
from pytest_methodgen.store.files import fingerprint
from pytest_methodgen.tasks.sampled import Sampled

_LARGEST_BYTES = 200_000_000


class FrozenTask(Record):
    task_id: str
    method_id: str
    file_path: str
    body_digest: str
    tested: bool
    method_ids: tuple[str, ...] = ()
    commit: str | None = None

    @classmethod
    def of(cls, sampled: Sampled, project: Project) -> Self:
        names = sampled.task(project).model_dump(include={"task_id", "method_id", "file_path", "method_ids", "commit"})
        return cls(**names, body_digest=body_digest(sampled.body), tested=sampled.tested)


class Environment(Provenance):
    """An environment records everything around a project's tasks that can change a verdict."""

    digest: str
    dependencies: tuple[str, ...]
    jdk: str
    build_tool: str
    build_args: tuple[str, ...]
    green_tests: dict[str, int]
    """The green tests are counted by class."""

    @classmethod
    def of(cls, project: Project, baseline: Baseline | None) -> Self:
        tool, classes = project.model.tool, baseline.classes if baseline else ()
        return cls(
            **dict(project.provenance) | {"tests": baseline.used_tests if baseline else None},
            digest=project.digest,
            dependencies=tuple(sorted({jar.name for jar in project.model.libraries})),
            jdk=project.jdk.version,
            build_tool=f"{tool.system} {tool.version}",
            build_args=project.tool.settings.build_args,
            green_tests={f"{green.suite} {green.name}".removeprefix(". "): green.count for green in classes},
        )

    def differences(self, here: "Environment") -> Iterator[str]:
        if self.digest != here.digest:
            yield f"the project's files differ (frozen at {self.revision}, and here at {here.revision})"
        for what, frozen, own in (
            ("the JDK", self.jdk, here.jdk),
            ("the build tool", self.build_tool, here.build_tool),
            ("project.build_args", " ".join(self.build_args) or "empty", " ".join(here.build_args) or "empty"),
        ):
            if frozen != own:
                yield f"{what} was {frozen}, and is {own} here"
        if jars := sorted(set(self.dependencies) ^ set(here.dependencies)):
            yield f"only one side has these dependencies: {', '.join(jars[:5])}"
        if here.tests and not self.tests:
            yield "it was frozen with tests off, so nothing has checked that tests can judge its tasks"
        elif here.tests and (
            classes := sorted({name for name, _ in self.green_tests.items() ^ here.green_tests.items()})
        ):
            counts = f"{sum(self.green_tests.values())} tests were green, and {sum(here.green_tests.values())} are here"
            yield f"{counts}; the classes that differ include {', '.join(classes[:5])}"


class FrozenProject(Record):
    environment: Environment
    filters: dict[str, Any]
    """These settings chose the tasks."""
    tasks: tuple[FrozenTask, ...]


class FrozenSet(Record):
    """A frozen set is the file that `methodgen freeze` writes and `dataset.frozen` names."""

    format_version: int = FORMAT_VERSION
    kind: Kind = "method"
    made_by: str
    projects: tuple[FrozenProject, ...]


def body_digest(body: str) -> str:
    return fingerprint(normal_form(body))


def frozen_project(path: Path, settings: Settings) -> FrozenProject:
    """Read the part of a frozen set that is about the project of these settings."""
    try:
        fields = json.loads(read_user_text(path, max_bytes=_LARGEST_BYTES))
        if fields["format_version"] > FORMAT_VERSION:
            raise ConfigError(f"{path} was written by a later pytest-methodgen. Upgrade to read it.")
        projects = FrozenSet.model_validate(fields).projects
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise ConfigError(f"{path} is not a frozen task set. Write one with `methodgen freeze`.") from error
    for project in projects:
        counts = Counter(task.method_id for task in project.tasks)
        if twice := [method_id for method_id, count in counts.items() if count > 1]:
            raise ConfigError(f"{path} lists {twice[0]} twice. Remove one, or freeze the set again.")
        if not counts:
            raise ConfigError(f"{path} lists no task of {project.environment.name}. Freeze the set again.")
    by_name = {project.environment.name: project for project in projects}
    listed = [project.name for project in settings.projects or [settings.project]]
    if len(projects) == len(listed) == 1:  # The name of a lone project is often just that of its folder.
        return projects[0]
    if by_name.keys() != set(listed):
        raise ConfigError(
            f"{path} has the projects {', '.join(by_name)}, but the experiment has {', '.join(map(str, listed))}. "
            "List the same ones, under the same names. -k then selects among them."
        )
    return by_name[str(settings.project.name)]
