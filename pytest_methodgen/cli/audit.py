"""methodgen audit"""

import json
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

import click

from pytest_methodgen.audit import verdicts
from pytest_methodgen.cli.arguments import set_option
from pytest_methodgen.cli.common import open_file_or_results
from pytest_methodgen.progress import printable
from pytest_methodgen.run.experiment import ProjectExperiment, on_each_project


@click.command()
@click.argument("path", metavar="EXPERIMENT_OR_RESULTS", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--n",
    "count",
    type=click.IntRange(min=1),
    default=20,
    show_default=True,
    help="How many bodies of each project; each costs a build.",
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@set_option
def audit(path: Path, count: int, as_json: bool, overrides: tuple[str, ...]) -> None:
    """Judge stored bodies again with the real build tool and the whole suite. Exits with 1 on a disagreement."""
    with open_file_or_results(path, overrides) as experiments:
        audited, failed = on_each_project(experiments, lambda experiment: list(_checks(experiment, count)))
    checks = [check for _, own in audited for check in own]
    disagreements = [check for check in checks if not check.agrees]
    stored_ms, build_ms = fmean(check.stored_ms for check in checks), fmean(check.build_ms for check in checks)
    if as_json:
        summary = {
            "audited": len(checks),
            "agreed": len(checks) - len(disagreements),
            "stored_ms": stored_ms,
            "build_ms": build_ms,
        }
        click.echo(json.dumps(summary | {"checks": [check.model_dump(mode="json") for check in checks]}, indent=2))
    else:
        for check in disagreements:
            place = f"{check.sample}, generation {check.generation + 1}"
            click.echo(f"DISAGREEMENT on {check.name} ({place}): stored {check.stored}, build {check.build}")
            for line in check.details[:3]:
                click.echo(f"  {printable(line)}")
        click.echo(f"Agreement: {len(checks) - len(disagreements)} of {len(checks)}")
        click.echo(
            f"Mean time per body: {stored_ms / 1000:.2f} s as stored, {build_ms / 1000:.2f} s with the build tool"
        )
    if disagreements or failed:
        raise SystemExit(1)


def _checks(experiment: ProjectExperiment, count: int) -> Iterator[verdicts.Check]:
    for number, check in enumerate(verdicts.audit(experiment, count), 1):
        answer = f"{check.name} in {check.mode}, generation {check.generation + 1}"
        experiment.progress.say(f"{number}. {answer}: stored {check.stored}, build {check.build}")
        yield check
