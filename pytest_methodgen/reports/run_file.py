"""The parts of a results folder's run.json that reports rely on, in every release's spelling."""

from pathlib import Path
from typing import Any

from pytest_methodgen.metrics.choice import MARGIN
from pytest_methodgen.metrics.inference import ProjectsAre
from pytest_methodgen.records import LeftOut, Provenance, Record, UsedTests


class _Tests(Record):
    green: int
    red: tuple[str, ...] = ()
    flaky: tuple[str, ...] = ()
    sandbox_opened_for: tuple[str, ...] = ()
    left_out: tuple[LeftOut, ...] | None = None
    """The list is None in files of the first release, which store only names, in `red` and `flaky`."""

    def used(self) -> UsedTests:
        named = [LeftOut(test=name, kind="red", cause="not stored") for name in self.red]
        named += [LeftOut(test=name, kind="flaky", cause="not stored") for name in self.flaky]
        left_out = tuple(named) if self.left_out is None else self.left_out
        return UsedTests(green=self.green, left_out=left_out, sandbox_opened_for=self.sandbox_opened_for)


class _Experiment(Record):
    modes: tuple[str, ...] = ()
    baseline: str | None = None
    projects_are: ProjectsAre = "all"
    margin: float = MARGIN


class _Named(Record):
    name: str | None = None
    model_name: str | None = None


class _Mode(Record):
    llm: _Named = _Named()


class _Settings(Record):
    experiment: _Experiment = _Experiment()
    project: _Named = _Named()
    llm: _Named = _Named()
    modes: dict[str, _Mode] = {}
    metrics: dict[str, Any] = {}


class RunFile(Record):
    """A run file holds what reports read from run.json. Every field has a default, so that any may be missing."""

    settings: _Settings = _Settings()
    project: Provenance | None = None
    project_digest: str | None = None
    prices: str | None = None
    tests: _Tests | None = None
    projects: tuple[str, ...] = ()
    """An experiment with several projects names those whose folders are pooled."""
    failed_projects: dict[str, str] = {}

    def provenance(self) -> Provenance:
        revision = self.project_digest and f"content {self.project_digest[:10]}"
        project = self.project or Provenance(name=self.settings.project.name or "", revision=revision)
        return project.model_copy(update={"tests": self.tests.used() if self.tests else None})

    def model_of(self, mode: str) -> str:
        """Name the model of a sample that does not name its own."""
        name = self.settings.modes.get(mode, _Mode()).llm.model_name or self.settings.llm.model_name or ""
        return Path(name).name if name.startswith("/") else name
