"""An xdist worker: it runs items from the controller's plans, and stores nothing."""

import functools
from collections.abc import Sequence

import pytest

from pytest_methodgen.progress import Progress
from pytest_methodgen.retrieval.benchmark import SearchBenchmark, SearchPlan
from pytest_methodgen.run.experiment import ProjectExperiment
from pytest_methodgen.run.extensions import Extensions
from pytest_methodgen.run.models import Models
from pytest_methodgen.run.plan import Plan
from pytest_methodgen.run.remote import RemotePlan
from pytest_methodgen.session.collection import Collector, FailedProjects


def start_worker(
    config: pytest.Config,
    arguments: list[str],
    failed: FailedProjects,
    plans: Sequence[str] = (),
    remote_plans: Sequence[str] = (),
    searches: Sequence[str] = (),
) -> None:
    """Set up a worker from `plans` if it is beside the controller, or from `remote_plans` if it is on another host."""
    config.args, extensions = arguments, Extensions.from_hooks(config.hook)
    local, remote = list(map(Plan.model_validate_json, plans)), list(map(RemotePlan.model_validate_json, remote_plans))
    not_before = max([0.0, *(plan.not_before for plan in local), *(plan.not_before for plan in remote)])
    models = Models(extensions.backend, Progress(), not_before)
    config.add_cleanup(models.close)
    new = functools.partial(
        ProjectExperiment, extensions=extensions, progress=Progress(), models=models, not_before=not_before
    )
    experiments = [(plan, new(plan.file, plan.settings)) for plan in local]
    experiments += [plan.adopt(extensions, models) for plan in remote]
    benchmarks = [
        (search, SearchBenchmark(search.file, extensions.retrievers, Progress()))
        for search in map(SearchPlan.model_validate_json, searches)
    ]
    config.pluginmanager.register(Collector(config, experiments, failed, benchmarks), "methodgen-collector")
