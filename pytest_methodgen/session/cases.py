"""The parameters of the one test function: a task in a mode, or a project that could not be prepared."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field

import pytest

from pytest_methodgen.progress import printable
from pytest_methodgen.project.task_ids import ids_of
from pytest_methodgen.records import Verdict
from pytest_methodgen.results.layout import to_json
from pytest_methodgen.run.evaluation import Evaluator
from pytest_methodgen.run.experiment import ProjectExperiment
from pytest_methodgen.run.plan import ItemStatus, Plan
from pytest_methodgen.session.transport import send

RESULT = "result"
_last_evaluator = pytest.StashKey[Evaluator]()


def item_ids(plan: Plan) -> Iterator[tuple[str, int, str]]:
    """Yield each item's name, index and mode. A task's modes are neighbours, so a server can reuse what it has read."""
    prefix = f"{plan.provenance.name}/" if plan.settings.projects else ""
    for index, sampled in enumerate(plan.tasks):
        for mode in plan.settings.experiment.modes:
            yield f"{prefix}{sampled.task_id.rpartition('/')[2]}-{mode}", index, mode


def short_item_ids(plan: Plan) -> Iterator[tuple[str, str]]:
    """Yield each item's name, and that name with the task's short id, which selects the item too."""
    for name, index, _ in item_ids(plan):
        sampled = plan.tasks[index]
        yield name, name.replace(*ids_of(sampled.task_id, sampled.method_id))


class ProjectCases:
    """The cases of one project share this plan, evaluator and set of JUnit properties."""

    def __init__(self, plan: Plan, experiment: ProjectExperiment) -> None:
        self.plan, self.evaluator = plan, Evaluator(plan, experiment)
        self.properties: list[tuple[str, object]] = [("revision", plan.provenance.revision)]
        if plan.baseline:
            tests = plan.baseline.used_tests
            self.properties += [("green_tests", tests.green), ("tests_left_out", len(tests.left_out))]


@dataclass(frozen=True, slots=True)
class TaskCase:
    """A case is the parameter of one item.

    It evaluates its task in its mode, and sends the result to the controller.
    """

    index: int
    mode: str
    project: ProjectCases = field(repr=False)

    def evaluate(self, item: pytest.Item) -> ItemStatus:
        evaluator, stash = self.project.evaluator, item.config.stash
        if stash.get(_last_evaluator, evaluator) is not evaluator:
            stash[_last_evaluator].close()  # A process keeps the JVMs of one project at a time.
        stash[_last_evaluator] = evaluator
        evaluation = evaluator.evaluate(self.index, self.mode)
        result = evaluation.result and to_json(evaluation.result)
        message = {"plan": self.project.plan.key, "index": self.index, "mode": self.mode, "result": result}
        message |= {"fatal": evaluator.fatal, "is_misused": evaluator.is_misused}
        send(item, RESULT, json.dumps(message))
        item.user_properties.extend([*evaluation.status.properties, *self.project.properties])
        if evaluator.fatal:
            item.session.shouldstop = "methodgen: no further item can be measured"
        return evaluation.status


@dataclass(frozen=True)
class FailedProject:
    """One failing case stands for all items of a project that could not be prepared, so the run looks incomplete."""

    name: str
    error: str

    def evaluate(self, item: pytest.Item) -> ItemStatus:
        item.user_properties.extend([("project", self.name), ("verdict", Verdict.NOT_MEASURED.value)])
        message = printable(f"not_measured: the project {self.name} cannot be used. {self.error}")
        return ItemStatus(verdict=Verdict.NOT_MEASURED, message=message, properties=(), prompt_fingerprint="")
