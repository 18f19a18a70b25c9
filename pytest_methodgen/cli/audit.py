"""methodgen audit"""

import json
from pathlib import Path
from statistics import fmean

import click

from pytest_methodgen.cli.common import experiment_argument, open_experiment, set_option
from pytest_methodgen.experiment import audit as auditing
from pytest_methodgen.progress import printable


@click.command()
@experiment_argument
@click.option(
    "--n",
    "count",
    type=click.IntRange(min=1),
    default=20,
    show_default=True,
    help="How many bodies; each costs a build.",
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@set_option
def audit(experiment: Path, count: int, as_json: bool, overrides: tuple[str, ...]) -> None:
    """Judge stored bodies again with the real build tool and the whole suite. Exits with 1 on a disagreement."""
    checks = []
    with open_experiment(experiment, overrides) as parts:
        for check in auditing.audit(parts, count):
            checks.append(check)
            parts.progress.say(
                f"{len(checks)}. {check.method_id} in {check.mode}: stored {check.stored}, build {check.build}"
            )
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
            click.echo(
                f"DISAGREEMENT on {check.method_id} ({check.sample}): stored {check.stored}, build {check.build}"
            )
            for line in check.details[:3]:
                click.echo(f"  {printable(line)}")
        click.echo(f"Agreement: {len(checks) - len(disagreements)} of {len(checks)}")
        click.echo(
            f"Mean time per body: {stored_ms / 1000:.2f} s as stored, {build_ms / 1000:.2f} s with the build tool"
        )
    if disagreements:
        raise SystemExit(1)
