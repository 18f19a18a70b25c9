"""methodgen why"""

import re
from collections.abc import Iterator
from pathlib import Path

import click

from pytest_methodgen.cli.arguments import experiment_argument, set_option
from pytest_methodgen.cli.common import open_file
from pytest_methodgen.config.names import nearest
from pytest_methodgen.errors import ConfigError, ProjectError
from pytest_methodgen.project.commits import commits_in
from pytest_methodgen.project.extraction import source_of
from pytest_methodgen.project.methods import Method
from pytest_methodgen.project.task_ids import names_task, parse_id
from pytest_methodgen.run.experiment import ProjectExperiment, on_each_project
from pytest_methodgen.tasks.filters import id_pattern
from pytest_methodgen.tasks.sampled import SampledChange, class_of

_MOST_METHODS = 30


@click.command()
@experiment_argument
@click.argument("method")
@set_option
def why(file: Path, method: str, overrides: tuple[str, ...]) -> None:
    """Say why a METHOD is a task or is not.

    It is the id of a task or of a pytest item, or any part of a method's id, such as Cart#add, with * as a wildcard.
    With `dataset.kind: commit`, it is a commit.
    """
    typed, name = parse_id(method), re.sub(r"^[\w.-]+/", "", method.strip())
    pattern = id_pattern([f"*{name.replace('#', '.')}*"])

    def matches(method_id: str) -> bool:
        return bool(pattern.fullmatch(method_id.replace("#", ".")))

    with open_file(file, overrides, needs_model=False) as experiments:
        if experiments[0].is_of_commits:
            done, _ = on_each_project(experiments, lambda one: _explain_commit(one, typed.id if typed else name))
            if not (lines := [line for _, line in done if line]):
                raise ConfigError(f"git knows no commit {method!r}. Give a hash, a tag or a task's id.")
            click.echo("\n".join(lines))
            return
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
            known += [f"{class_of(one.method_id).rpartition('.')[2]}#{one.name}" for one in extraction.methods]
    if not lines:
        raise ConfigError(f"No method matches {method!r}. {nearest(method, known)}Methods of tests are never tasks.")
    click.echo("\n".join(lines))


def _explain_commit(experiment: ProjectExperiment, typed: str) -> str | None:
    sampler, dataset = experiment.preparation.commits, experiment.settings.dataset
    chosen = sampler.commits()[0]
    try:
        (commit,) = commits_in(experiment.project, f"{typed.removeprefix('commit-')}^!", "")
    except (ConfigError, ValueError):
        return None
    name = f"{commit.hash[:12]} ({commit.message.partition(chr(10))[0]})"
    if commit not in chosen and not dataset.frozen:
        return f"{name} is not a task: it is not among the commits that dataset.commits and .changed_since choose."
    if not isinstance(found := sampler.decide(commit), SampledChange):
        return f"{name} is not a task: {found.reason} ({found.filter})."
    if any(task.commit == commit.hash for task in experiment.preparation.task_set.tasks):
        return f"{name} is the task {found.task_id}."
    limit = "frozen leaves it out" if dataset.frozen else "sample_count or .max_per_class was reached before its turn"
    return f"{name} is not a task: it would be admitted, but dataset.{limit}."


def _with_id(experiment: ProjectExperiment, typed: str) -> list[Method]:
    """Return the method with this id. If an edit to its file has changed the id, return all that have its name."""
    name = typed.rpartition("-")[0].removeprefix("feature.")
    if typed.startswith("feature."):
        own = (one for one in experiment.preparation.task_set.tasks if names_task(typed, one.task_id, one.method_id))
        if feature := next(own, None):
            return list(feature.methods)
    methods = [one for one in experiment.preparation.extraction.methods if one.short_name.rpartition("-")[0] == name]
    exact = (
        one for one in methods if names_task(typed, one.task_id(source_of(experiment.project, one)), one.method_id)
    )
    return list(exact) or methods


def _explain(experiment: ProjectExperiment, methods: list[Method]) -> Iterator[str]:
    preparation, dataset = experiment.preparation, experiment.settings.dataset
    try:
        tasks = {own.method_id: one for one in preparation.task_set.tasks for own in one.methods} if methods else {}
        rejected = preparation.task_set.rejected if methods and dataset.kind == "feature" else {}
    except ProjectError:  # No method at all is left, which is when this question matters most.
        tasks, rejected = {}, {}
    for method in methods:
        if task := tasks.get(method.method_id):
            yield f"{method.method_id} is {'the' if task.kind == 'method' else 'part of the'} task {task.task_id}."
            continue
        if dataset.frozen:
            reason = f"it is not in {dataset.frozen.name}"
        elif keys := [one.key for one in preparation.filters if not one.keeps(method)]:
            facts = f"it is {method.category}, with {method.statement_count} statements and {len(method.calls)} calls"
            reason = f"it is dropped by {', '.join(keys)} ({facts})"
        elif tried := rejected.get(method.method_id):
            reason = f"{tried.reason} ({tried.filter})"
        else:
            with preparation.admitting() as decide:
                (decision,) = decide([method])
            siblings = sum(class_of(one) == class_of(method.method_id) for one in {t.method_id for t in tasks.values()})
            limit = "max_per_class" if siblings == dataset.max_per_class else "sample_count"
            unsampled = f"it would be admitted, but dataset.{limit} was reached before its turn"
            if dataset.kind == "feature":
                unsampled = f"dataset.{limit} was reached before its turn" if tasks else "too few methods work with it"
            reason = f"{decision.reason} ({decision.filter})" if decision.filter else unsampled
        yield f"{method.method_id} is not a task: {reason}."
