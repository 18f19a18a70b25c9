"""An xdist worker: it runs items from the controller's plans, and stores nothing."""

from collections.abc import Sequence

import pytest

from pytest_methodgen.experiment.extensions import Extensions
from pytest_methodgen.experiment.parts import Parts
from pytest_methodgen.experiment.plan import Plan
from pytest_methodgen.experiment.posting import Posting
from pytest_methodgen.progress import Progress
from pytest_methodgen.retrieval.benchmark import SearchBenchmark, SearchPlan
from pytest_methodgen.session.collection import Collector
from pytest_methodgen.session.search import SearchCollector


def start_worker(
    config: pytest.Config,
    arguments: list[str],
    plans: Sequence[str] = (),
    postings: Sequence[str] = (),
    searches: Sequence[str] = (),
) -> None:
    """A worker beside the controller gets `plans`, and one on another host `postings`."""
    config.args, extensions = arguments, Extensions.from_hooks(config.hook)
    experiments = [Posting.model_validate_json(posting).adopt(extensions) for posting in postings]
    for plan in map(Plan.model_validate_json, plans):
        experiments.append((plan, Parts(plan.file, plan.settings, extensions, Progress(), not_before=plan.not_before)))
    for _, parts in experiments:
        config.add_cleanup(parts.close)
    config.pluginmanager.register(Collector(config, experiments), "methodgen-collector")
    benchmarks = [
        (search, SearchBenchmark(search.file, extensions.retrievers, Progress()))
        for search in map(SearchPlan.model_validate_json, searches)
    ]
    config.pluginmanager.register(SearchCollector(config, benchmarks))
