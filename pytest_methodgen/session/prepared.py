"""An experiment file after preparation on the controller, with the plan of each project."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pytest_methodgen.config.settings import Settings
from pytest_methodgen.results.record import Result
from pytest_methodgen.run.experiment import ProjectExperiment, on_each_project, with_ambiguous_ids
from pytest_methodgen.run.plan import Plan
from pytest_methodgen.run.project_run import ProjectRun, write_pool_file


@dataclass
class PreparedFile:
    """This object holds one experiment file on the controller. `prepare` fills in its plans and its failed projects."""

    path: Path
    settings: Settings
    experiments: Sequence[ProjectExperiment]
    """Each project has one experiment."""
    runs: dict[str, ProjectRun] = field(default_factory=dict)
    """The runs hold the results folders, by project. There are none if pytest only collects."""
    plans: list[tuple[Plan, ProjectExperiment]] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)

    @property
    def results_by_file(self) -> dict[Path, Result]:
        runs = (self.runs[experiment.name] for _, experiment in self.plans)
        return {path: result for run in runs for path, result in run.results_by_file.items()}

    def prepare(self, host_count: int) -> None:
        done, self.failed = on_each_project(
            self.experiments, lambda one: self.runs[one.name].start() if self.runs else one.plan()
        )
        run = {"run_id": secrets.token_hex(), "host_count": host_count}
        plans = with_ambiguous_ids([plan.model_copy(update=run) for _, plan in done])
        self.plans = [(plan, experiment) for plan, (experiment, _) in zip(plans, done, strict=True)]
        if self.runs and self.settings.projects:
            write_pool_file(self.settings, [experiment.name for experiment, _ in done], self.failed)
