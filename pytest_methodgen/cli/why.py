"""methodgen why"""

import re
from collections.abc import Iterator
from pathlib import Path

import click

from pytest_methodgen.cli.arguments import experiment_argument, set_option
from pytest_methodgen.cli.common import open_file
from pytest_methodgen.config.names import nearest
from pytest_methodgen.errors import ConfigError, ProjectError
from pytest_methodgen.project.extraction import source_of
from pytest_methodgen.project.methods import Method
from pytest_methodgen.project.task_ids import names_task, parse_id
from pytest_methodgen.run.experiment import ProjectExperiment, on_each_project
from pytest_methodgen.tasks.filters import id_pattern
from pytest_methodgen.tasks.task_set import class_of

_MOST_METHODS = 30


@click.command()
@experiment_argument
@click.argument("method")
@set_option
def why(file: Path, method: str, overrides: tuple[str, ...]) -> None:
    """Say why a METHOD is a task or is not.

    It is the id of a task or of a pytest item, or any part of a method's id, such as Cart#add, with * as a wildcard.
    """
    typed, name = parse_id(method), re.sub(r"^[\w.-]+/", "", method.strip())
    pattern = id_pattern([f"*{name.replace('#', '.')}*"])

    def matches(method_id: str) -> bool:
        return bool(pattern.fullmatch(method_id.replace("#", ".")))

    with open_file(file, overrides, needs_model=False) as experiments:
        lines, known = [], list[str]()
        for experiment, extraction in on_each_project(experiments, lambda one: one.preparation.extraction)[0]:
            prefix = f"{experiment.name}: " if experiment.settings.projects else ""
            methods = [one for one in extraction.methods if matches(one.method_id)]
            if typed and (not prefix or (typed.project or experiment.name).casefold() == experiment.name.casefold()):
                methods = _with_id(experiment, typed.id)
            if len(methods) > _MOST_METHODS:
                experiment.progress.say(f"{len(methods)} methods match, and the first {_MOST_METHODS} are explained.")
            lines += [prefix + line for line in _explain(experiment, methods[:_MOST_METHODS])]
            bodiless = (one.method_id for one in extraction.declarations if matches(one.method_id))
            lines += [f"{prefix}{method_id} is not a task: it has no body in the source." for method_id in bodiless]
            known += [f"{class_of(one)[1]}#{one.name}" for one in extraction.methods]
    if not lines:
        raise ConfigError(f"No method matches {method!r}. {nearest(method, known)}Methods of tests are never tasks.")
    click.echo("\n".join(lines))


def _with_id(experiment: ProjectExperiment, typed: str) -> list[Method]:
    """Return the method with this id. If an edit to its file has changed the id, return all that have its name."""
    name = typed.rpartition("-")[0]
    methods = [one for one in experiment.preparation.extraction.methods if one.short_name.rpartition("-")[0] == name]
    exact = (
        one for one in methods if names_task(typed, one.task_id(source_of(experiment.project, one)), one.method_id)
    )
    return list(exact) or methods


def _explain(experiment: ProjectExperiment, methods: list[Method]) -> Iterator[str]:
    preparation, dataset = experiment.preparation, experiment.settings.dataset
    try:
        tasks = {one.method.method_id: one for one in preparation.task_set.methods} if methods else {}
    except ProjectError:  # No method at all is left, which is when this question matters most.
        tasks = {}
    for method in methods:
        if task := tasks.get(method.method_id):
            yield f"{method.method_id} is the task {task.task_id}."
            continue
        if dataset.frozen:
            reason = f"it is not in {dataset.frozen.name}"
        elif keys := [one.key for one in preparation.filters if not one.keeps(method)]:
            facts = f"it is {method.category}, with {method.statement_count} statements and {len(method.calls)} calls"
            reason = f"it is dropped by {', '.join(keys)} ({facts})"
        else:
            with preparation.admitting() as decide:
                (decision,) = decide([method])
            siblings = sum(class_of(one.method) == class_of(method) for one in tasks.values())
            limit = "max_per_class" if siblings == dataset.max_per_class else "sample_count"
            unsampled = f"it would be admitted, but dataset.{limit} was reached before its turn"
            reason = f"{decision.reason} ({decision.filter})" if decision.filter else unsampled
        yield f"{method.method_id} is not a task: {reason}."
