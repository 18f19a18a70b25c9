"""Collecting experiment files and search benchmarks as pytest items."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import pytest

from pytest_methodgen.config.settings import CONTEXTS, STRATEGIES
from pytest_methodgen.retrieval.benchmark import SearchBenchmark, SearchPlan
from pytest_methodgen.run.experiment import ProjectExperiment
from pytest_methodgen.run.plan import Plan
from pytest_methodgen.session import items, transport
from pytest_methodgen.session.cases import FailedProject, ProjectCases, TaskCase, item_ids, short_item_ids
from pytest_methodgen.session.search import SearchModule, markers_of

FailedProjects = Mapping[str, Mapping[str, str]]
"""The mapping holds the error of each project that could not be prepared, by experiment file and then by name."""
_short_names = pytest.StashKey[dict[str, str]]()


class ExperimentModule(pytest.Module):
    """This node collects an experiment file as if it were the module `items`."""

    def collect(self) -> Iterable[pytest.Item | pytest.Collector]:
        self.obj = items
        short_names = self.config.stash[_short_names]
        for item in super().collect():
            if short := short_names.get(item.name):
                item.extra_keyword_matches.add(short)
            # Otherwise pytest would show our own module as every item's location.
            item.location = (item.nodeid.partition("::")[0], None, item.name)  # type: ignore[union-attr]
            yield item


def _accept_short_ids(config: pytest.Config, plans: Sequence[Plan]) -> None:
    """Let a node id or `--deselect` on the command line name an item by its task's short id."""
    config.stash[_short_names] = {}
    for plan in plans:
        names = {f"test_method[{short}]": f"test_method[{name}]" for name, short in short_item_ids(plan)}
        config.stash[_short_names] |= {name: short for short, name in names.items()}
        for node_ids in (config.args, config.option.deselect or []):
            for at, (file, _, name) in enumerate(node_id.rpartition("::") for node_id in node_ids):
                if name in names and Path(file).name == plan.file.name:
                    node_ids[at] = f"{file}::{names[name]}"


class Collector:
    """This plugin makes the items: on each xdist worker, or beside the controller when there is none."""

    def __init__(
        self,
        config: pytest.Config,
        experiments: Sequence[tuple[Plan, ProjectExperiment]],
        failed: FailedProjects,
        searches: Sequence[tuple[SearchPlan, SearchBenchmark]],
    ) -> None:
        self._failed = failed
        self._projects: dict[Path, list[ProjectCases]] = {}
        self._searches = {plan.file.path.resolve(): (plan, benchmark) for plan, benchmark in searches}
        for plan, experiment in experiments:
            self._projects.setdefault(experiment.file.resolve(), []).append(project := ProjectCases(plan, experiment))
            config.add_cleanup(project.evaluator.close)
            if len(experiments) > 1:
                experiment.end_jvms()  # A process keeps the JVMs of one project at a time.
            elif not hasattr(config, "workerinput"):
                project.evaluator.serve_workers()
        _accept_short_ids(config, [plan for plan, _ in experiments])
        modes = (mode for plan, _ in experiments for mode in plan.settings.experiment.modes)
        for mode in dict.fromkeys([*CONTEXTS, *STRATEGIES, *modes]):
            config.addinivalue_line("markers", f"{mode}: items of this methodgen mode")
        for marker in (marker for search, _ in searches for marker in markers_of(search)):
            config.addinivalue_line("markers", f"{marker}: items of a methodgen search benchmark")
        config.pluginmanager.register(transport, "methodgen-transport")

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
        if search := self._searches.get(file_path.resolve()):
            return SearchModule.from_parent(parent, path=file_path, plan=search[0], benchmark=search[1])
        return ExperimentModule.from_parent(parent, path=file_path) if file_path.resolve() in self._projects else None

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        if module := metafunc.definition.getparent(ExperimentModule):
            projects = self._projects[module.path.resolve()]
            cases = [
                pytest.param(TaskCase(index, mode, project), id=name, marks=getattr(pytest.mark, mode))
                for project in projects
                for name, index, mode in item_ids(project.plan)
            ]
            marks = [getattr(pytest.mark, mode) for mode in projects[0].plan.settings.experiment.modes]
            failed = self._failed.get(str(projects[0].plan.file), {}).items()
            cases += [pytest.param(FailedProject(name, error), id=f"{name}/all", marks=marks) for name, error in failed]
            metafunc.parametrize("case", cases)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        for item in session.items:
            is_ours = isinstance(item, pytest.Function) and item.getparent(ExperimentModule)
            if is_ours and isinstance(case := item.callspec.params["case"], TaskCase):  # type: ignore[attr-defined]
                case.project.evaluator.upcoming_items.add((case.index, case.mode))
