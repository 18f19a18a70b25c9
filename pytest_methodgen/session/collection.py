"""Collecting an experiment file as parametrized items, and sending their results to the controller."""

import importlib
import json
from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import cast

import pytest

from pytest_methodgen.config.settings import CONTEXTS, STRATEGIES
from pytest_methodgen.experiment.evaluation import Evaluator
from pytest_methodgen.experiment.parts import Parts
from pytest_methodgen.experiment.plan import Outcome, Plan

RESULT = "methodgen_result"
"""The attribute of a test report that carries the sample, as one ASCII string, which xdist can always send."""
REUSED = "methodgen_reused"
"""The attribute that marks the report of an item whose stored sample still held."""

_result = pytest.StashKey[str]()


def item_ids(plan: Plan) -> Iterator[tuple[str, int, str]]:
    """A method's modes are neighbours, so that a server can reuse what it has read."""
    for index, chosen in enumerate(plan.chosen):
        for mode in plan.settings.experiment.modes:
            yield f"{chosen.method.short_name}-{mode}", index, mode


@dataclass(frozen=True)
class Case:
    index: int
    mode: str
    file: Path
    evaluator: Evaluator = field(repr=False)
    test_counts: Sequence[tuple[str, int]] = field(repr=False)

    def evaluate(self, item: pytest.Item) -> Outcome:
        evaluation = self.evaluator.evaluate(self.index, self.mode)
        sample = evaluation.sample and evaluation.sample.model_dump(mode="json")
        item.stash[_result] = json.dumps(
            {"file": str(self.file), "index": self.index, "mode": self.mode, "sample": sample}
        )
        item.user_properties.extend([*evaluation.outcome.properties, *self.test_counts])
        if self.evaluator.fatal:
            item.session.shouldstop = "methodgen: no further item can be measured"
        return evaluation.outcome


class ExperimentModule(pytest.Module):
    def collect(self) -> Iterable[pytest.Item | pytest.Collector]:
        self.obj = importlib.import_module("pytest_methodgen.session.items")
        for item in super().collect():
            # Otherwise pytest would show our own module as every item's location.
            item.location = (item.nodeid.partition("::")[0], None, item.name)  # type: ignore[union-attr]
            yield item


class Collector:
    """The plugin that runs items: on each xdist worker, or beside the controller when there is none."""

    def __init__(self, config: pytest.Config, experiments: Sequence[tuple[Plan, Parts]]) -> None:
        self._plans = {parts.file.resolve(): plan for plan, parts in experiments}
        self._evaluators = {plan.file: Evaluator(plan, parts) for plan, parts in experiments}
        for evaluator in self._evaluators.values():
            config.add_cleanup(evaluator.close)
        for mode in dict.fromkeys(
            [*CONTEXTS, *STRATEGIES, *(m for plan, _ in experiments for m in plan.settings.experiment.modes)]
        ):
            config.addinivalue_line("markers", f"{mode}: items of this methodgen mode")

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
        return ExperimentModule.from_parent(parent, path=file_path) if file_path.resolve() in self._plans else None

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        if module := metafunc.definition.getparent(ExperimentModule):
            plan = self._plans[module.path.resolve()]
            tests = plan.baseline.used_tests if plan.baseline else None
            counts = [("green_tests", tests.green), ("tests_left_out", len(tests.left_out))] if tests else []
            cases = [
                pytest.param(
                    Case(index, mode, plan.file, self._evaluators[plan.file], counts),
                    id=name,
                    marks=getattr(pytest.mark, mode),
                )
                for name, index, mode in item_ids(plan)
            ]
            metafunc.parametrize("case", cases)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        for item in session.items:
            if isinstance(item, pytest.Function) and item.getparent(ExperimentModule):
                case = cast(Case, item.callspec.params["case"])
                case.evaluator.waiting.add((case.index, case.mode))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if _result in item.stash:
            setattr(report, RESULT, item.stash[_result])
            del item.stash[_result]
        return report
