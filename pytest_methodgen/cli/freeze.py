"""methodgen freeze"""

from pathlib import Path

import click

from pytest_methodgen.cli.arguments import FILE_TO_WRITE, experiment_argument, set_option
from pytest_methodgen.cli.common import open_file, refuse_inside_a_project
from pytest_methodgen.errors import ConfigError, DamagedFileError, ProjectError
from pytest_methodgen.run.experiment import ProjectExperiment, on_each_project
from pytest_methodgen.run.remote import own_version
from pytest_methodgen.store.files import read_json, write_json
from pytest_methodgen.tasks.frozen import Environment, FrozenProject, FrozenSet, FrozenTask


@click.command()
@experiment_argument
@click.option("-o", "--output", type=FILE_TO_WRITE, required=True, help="The JSON file to write.")
@set_option
def freeze(file: Path, output: Path, overrides: tuple[str, ...]) -> None:
    """Write the task set with its provenance, for `dataset.frozen`. Calls no model."""
    if output.exists() and output.stat().st_size and not _is_frozen_set(output):
        raise ConfigError(f"{output} is not a frozen task set, and would be lost. Name another file with -o.")
    with open_file(file, overrides, needs_model=False) as experiments:
        refuse_inside_a_project(output, experiments)
        done, failed = on_each_project(experiments, _frozen)
    if failed:
        raise ProjectError(
            f"Nothing was written, since {', '.join(failed)} cannot be used. Mend that, or leave it out."
        )
    projects = tuple(project for _, project in done)
    write_json(
        output,
        FrozenSet(
            kind=experiments[0].settings.dataset.kind, made_by=f"pytest-methodgen {own_version()}", projects=projects
        ),
    )
    click.echo(f"Wrote {sum(len(one.tasks) for one in projects)} tasks to {output}. Name that file in dataset.frozen.")


def _is_frozen_set(path: Path) -> bool:
    try:
        return "made_by" in read_json(path)
    except DamagedFileError:
        return False


def _frozen(experiment: ProjectExperiment) -> FrozenProject:
    preparation, paths = experiment.preparation, {"output", "frozen"}
    sections = {"extraction": experiment.settings.extraction, "dataset": experiment.settings.dataset}
    built = experiment.built
    return FrozenProject(
        tasks=tuple(FrozenTask.of(one, experiment.project) for one in preparation.task_set.tasks),
        environment=Environment.of(built.project, built.preparation.baseline),
        filters={name: keys.model_dump(mode="json", exclude=paths) for name, keys in sections.items()},
    )
