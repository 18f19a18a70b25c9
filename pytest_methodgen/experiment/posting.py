"""A plan on its way to another host, which has its own folders and its own cache."""

import os
import time
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Self

from pytest_methodgen.errors import ConfigError, ModelError, ProjectError
from pytest_methodgen.experiment.extensions import Extensions
from pytest_methodgen.experiment.identity import mode_fingerprint
from pytest_methodgen.experiment.parts import Parts
from pytest_methodgen.experiment.plan import Plan
from pytest_methodgen.judge.relaunch import on_this_host
from pytest_methodgen.progress import Progress
from pytest_methodgen.records import Record


def own_version() -> str | None:
    try:
        return version("pytest-methodgen")
    except PackageNotFoundError:  # a checkout that was not installed
        return None


class Posting(Record):
    plan: Plan
    file: Path
    """Relative to the folder that pytest runs in, there as here."""
    overrides: tuple[str, ...]
    project_digest: str
    java: str
    sandboxed: bool
    sent: float
    """By the controller's clock."""

    @classmethod
    def of(cls, plan: Plan, parts: Parts, overrides: list[str]) -> Self:
        return cls(
            plan=plan,
            file=Path(os.path.relpath(plan.file)),
            overrides=tuple(overrides),
            project_digest=parts.project.digest,
            java=parts.project.jdk.version,
            sandboxed=plan.settings.compilability.enabled and parts.containment.sandboxed,
            sent=time.time(),
        )

    def adopt(self, extensions: Extensions) -> tuple[Plan, Parts]:
        """The plan in this host's terms. Raises where the host would measure something else than the controller."""
        plan = self.plan
        file = extensions.load(self.file.absolute(), overrides=self.overrides)
        not_before = plan.not_before and plan.not_before + time.time() - self.sent
        parts = Parts(file.path, file.settings, extensions, Progress(), not_before=not_before)
        self._check_project(parts)
        # The name is in some prompts, and by default it is the folder's.
        project = parts.settings.project.model_copy(update={"name": plan.settings.project.name})
        parts.settings = parts.settings.model_copy(update={"project": project, "experiment": plan.settings.experiment})
        for mode, wanted in plan.fingerprints.items():
            for llm in parts.settings.llms_of(mode):
                if llm.backend == "http":
                    # This host's cache must learn which server it is. If it is down, the items will say so.
                    with suppress(ModelError):
                        parts.model_for(llm).check()
            if mode_fingerprint(parts, plan.baseline, mode) != wanted:
                raise ConfigError(
                    f"Its settings or its model differ in {mode}. Copy {self.file} there again, with any replay file."
                )
        baseline = plan.baseline and on_this_host(plan.baseline, parts.project, parts.containment)
        return plan.model_copy(
            update={"settings": parts.settings, "baseline": baseline, "not_before": not_before}
        ), parts

    def _check_project(self, parts: Parts) -> None:
        project = parts.project
        if project.digest != self.project_digest:
            raise ProjectError(f"Its project, {project.source}, differs from the controller's. Copy it there again.")
        if project.jdk.version != self.java:
            raise ProjectError(
                f"It has JDK {project.jdk.version}, and the controller {self.java}. Give both the same, with JAVA_HOME."
            )
        if self.sandboxed and not parts.containment.sandboxed:
            raise ConfigError("bubblewrap does not work there. Install it, or set test_evaluation.sandbox to `off`.")
        if project.fingerprint != self.plan.project_fingerprint:
            raise ProjectError(
                "Its build has other arguments or dependencies than the controller's. Check project.build_args, and "
                "any SNAPSHOT version."
            )
