"""methodgen witness"""

import json
import textwrap
from pathlib import Path

import click

from pytest_methodgen.cli.arguments import set_option
from pytest_methodgen.cli.common import open_file_or_results
from pytest_methodgen.errors import ConfigError
from pytest_methodgen.experiment.witnesses import reruns
from pytest_methodgen.progress import printable


@click.command()
@click.argument("path", metavar="EXPERIMENT_OR_RESULTS", type=click.Path(exists=True, path_type=Path))
@click.argument("task", default="")
@click.option("--mode", help="Rerun only this mode's witnesses.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@set_option
def witness(path: Path, task: str, mode: str | None, as_json: bool, overrides: tuple[str, ...]) -> None:
    """Rerun the calls on which passing bodies differ from the true ones. Exits with 1 if one does not repeat.

    TASK is any part of a task id or a method id. Without it, every witness is rerun.
    """
    done = []
    with open_file_or_results(path, overrides) as experiments:
        for one in (one for experiment in experiments for one in reruns(experiment, task, mode)):
            done.append(one)
            if not as_json:
                outcome = "repeats" if one.repeats else "DOES NOT REPEAT"
                click.echo(f"{one.method_id} in {one.mode}, generation {one.generation + 1}: {outcome}")
                test = f"\n\nA test that the project lacks:\n\n{one.witness.test_source}" * bool(
                    one.witness.test_source
                )
                click.echo(printable(textwrap.indent(one.witness.text + test, "    ")).rstrip() + "\n")
        folder = experiments[0].settings.pooled_dir
    if not folder.is_dir():
        raise ConfigError(f"There are no results in {folder}. Run the experiment first.")
    if not done and (task or mode):
        raise ConfigError(f"{folder} has no witness for that task and mode. Leave them out to see all that it has.")
    repeated = sum(one.repeats for one in done)
    if as_json:
        click.echo(json.dumps([one.model_dump(mode="json", exclude={"witness": {"replay"}}) for one in done], indent=2))
    else:
        click.echo(f"Repeated in a new JVM: {repeated} of {len(done)}" if done else f"{folder} has no witness.")
    if repeated < len(done):
        raise SystemExit(1)
