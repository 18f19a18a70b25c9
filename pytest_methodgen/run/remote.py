"""A plan on its way to another host, which has its own folders and its own cache."""

import os
import time
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Self

from pytest_methodgen.errors import ConfigError, ModelError, ProjectError
from pytest_methodgen.java.jdk import Jdk
from pytest_methodgen.judge.coverage import Coverage
from pytest_methodgen.judge.earlier_survey import Survey, relocated
from pytest_methodgen.judge.other_host import on_this_host
from pytest_methodgen.progress import Progress
from pytest_methodgen.records import Record
from pytest_methodgen.run.coding_agents import check_agent
from pytest_methodgen.run.experiment import ProjectExperiment
from pytest_methodgen.run.extensions import Extensions
from pytest_methodgen.run.models import Models
from pytest_methodgen.run.plan import Plan


def own_version() -> str | None:
    try:
        return version("pytest-methodgen")
    except PackageNotFoundError:  # a checkout that was not installed
        return None


class RemotePlan(Record):
    """A remote plan adds to a plan what another host needs to check that it has the same project and tools."""

    plan: Plan
    file: Path
    """The path is relative to the folder that pytest runs in, on both hosts."""
    overrides: tuple[str, ...]
    project_digest: str
    java: str
    sandboxed: bool
    root: Path
    coverage: str | None
    """This is the survey's coverage as JSON, whose paths lie below `root`."""
    sent: float
    """The plan was sent at this time, by the controller's clock."""

    @classmethod
    def of(cls, plan: Plan, experiment: ProjectExperiment, overrides: list[str]) -> Self:
        return cls(
            plan=plan,
            file=Path(os.path.relpath(plan.file)),
            overrides=tuple(overrides),
            project_digest=experiment.project.digest,
            java=experiment.project.jdk.version,
            sandboxed=plan.settings.compilability.enabled and experiment.containment.sandboxed,
            root=experiment.built.project.model.root,
            coverage=survey.coverage.model_dump_json() if (survey := experiment.preparation.survey) else None,
            sent=time.time(),
        )

    def adopt(self, extensions: Extensions, models: Models) -> tuple[Plan, ProjectExperiment]:
        """Return the plan and its experiment for this host. Raise if it would not measure what the controller does."""
        plan, name = self.plan, self.plan.provenance.name
        file = extensions.load(self.file.absolute(), overrides=self.overrides)
        by_name = {settings.project.name: settings for settings in file.settings.by_project()}
        if (own := by_name.get(name) if file.settings.projects else file.settings) is None:
            raise ConfigError(f"Its {self.file} has no project {name}. Copy that file there again.")
        # The name is in some prompts, and by default it is the folder's.
        same = {"project": own.project.model_copy(update={"name": name}), "experiment": plan.settings.experiment}
        settings = own.model_copy(update=same)
        experiment = ProjectExperiment(
            file.path, settings, extensions, Progress(), models=models, not_before=self.not_before
        )
        self._check_project(experiment)
        for mode in experiment.modes.values():
            if mode.agent:
                check_agent(mode, settings)
            for llm in (llm for llm in mode.llms if llm.backend == "http"):
                # This host's cache must learn which server it is. If it is down, the items will say so.
                with suppress(ModelError):
                    models.get(llm).check()
            if experiment.fingerprint_of(mode, plan.baseline) != plan.fingerprints[mode.name]:
                raise ConfigError(
                    f"Its settings or its model differ in {mode.name}. "
                    f"Copy {self.file} there again, with any replay file."
                )
        baseline = plan.baseline and on_this_host(plan.baseline, experiment.project, experiment.containment)
        if baseline and self.coverage:
            coverage = Coverage.model_validate_json(relocated(self.coverage, self.root, experiment.project.model.root))
            experiment.preparation.survey = Survey(baseline=baseline, coverage=coverage)
        here = {"settings": settings, "baseline": baseline, "not_before": experiment.not_before}
        if (sealing := experiment.sealing())["labels"] != plan.labels:
            raise ProjectError(
                "Its JDK or build tool shows a coding agent more or less than the controller's. Use the same."
            )
        return plan.model_copy(update=here | sealing), experiment

    @property
    def not_before(self) -> float:
        """Return the plan's `not_before` time by this host's clock."""
        return self.plan.not_before and self.plan.not_before + time.time() - self.sent

    def _check_project(self, experiment: ProjectExperiment) -> None:
        project = experiment.project
        if project.digest != self.project_digest:
            raise ProjectError(f"Its project, {project.source}, differs from the controller's. Copy it there again.")
        if project.jdk.major != Jdk(Path(), self.java).major:
            raise ProjectError(
                f"It has JDK {project.jdk.version}, and the controller {self.java}. Give both the same, with JAVA_HOME."
            )
        if self.sandboxed and not experiment.containment.sandboxed:
            raise ConfigError(f"Its sandbox is off, unlike the controller's. Copy {self.file} there again.")
        if experiment.project_fingerprint != self.plan.project_fingerprint:
            raise ProjectError(
                "Its build has other arguments or dependencies than the controller's. Check project.build_args, and "
                "any SNAPSHOT version."
            )
