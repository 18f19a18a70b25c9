"""methodgen witness"""

import json
import textwrap
from pathlib import Path

import click

from pytest_methodgen.audit.witnesses import Found, Rerun, Selection, accept, reruns
from pytest_methodgen.cli.arguments import set_option
from pytest_methodgen.cli.common import open_file_or_results
from pytest_methodgen.errors import ConfigError
from pytest_methodgen.progress import printable
from pytest_methodgen.run.accepted import accepted_file


@click.command()
@click.argument("path", metavar="EXPERIMENT_OR_RESULTS", type=click.Path(exists=True, path_type=Path))
@click.argument("task", default="")
@click.option("--mode", help="Take only this mode's witnesses.")
@click.option("--generation", type=click.IntRange(min=1), help="Take only this generation's, counted from 1.")
@click.option("--accept", "accepts", is_flag=True, help="Record that the task's differences are no error.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@set_option
def witness(
    path: Path,
    task: str,
    *,
    mode: str | None,
    generation: int | None,
    accepts: bool,
    as_json: bool,
    overrides: tuple[str, ...],
) -> None:
    """Rerun the calls on which passing bodies differ from the true ones. Exits with 1 if one does not repeat.

    TASK is the id of a task or of its pytest item, or any part of a method id. Without it, every witness is rerun.
    A difference does not say which body is right.
    """
    if accepts and path.is_dir():
        raise ConfigError("--accept writes a file beside the experiment. Name the experiment file, not its results.")
    if accepts and not task.strip():
        raise ConfigError(f"--accept needs a task. `methodgen witness {path}` lists those with a difference.")
    selection, done = Selection(task, mode, generation and generation - 1), list[Found]()
    with open_file_or_results(path, overrides) as experiments:
        if not (folder := experiments[0].settings.pooled_dir).is_dir():
            raise ConfigError(f"There are no results in {folder}. Run the experiment first.")
        each = (one for experiment in experiments for one in reruns(experiment, selection))
        for one in accept(experiments, selection) if accepts else each:
            done.append(one)
            if not as_json:
                click.echo(_shown(one))
    if not done and selection != Selection():
        raise ConfigError(f"{folder} has no witness for that task and mode. Leave them out to see all that it has.")
    failed = sum(isinstance(one, Rerun) and not one.repeats for one in done)
    if as_json:
        click.echo(json.dumps([one.model_dump(mode="json", exclude={"witness": {"replay"}}) for one in done], indent=2))
    elif accepts:
        click.echo(f"Accepted as no error: {len(done)}. That is kept in {accepted_file(path)}.")
    elif done:
        click.echo("A difference does not say which body is right. --accept records that one is no error.")
        click.echo(f"Repeated in a new JVM: {len(done) - failed} of {len(done)}")
    else:
        click.echo(f"{folder} has no witness.")
    if failed:
        raise SystemExit(1)


def _shown(one: Found) -> str:
    states = ["repeats" if one.repeats else "DOES NOT REPEAT"] if isinstance(one, Rerun) else []
    title = f"{one.method_id} in {one.mode}, generation {one.generation + 1}"
    lines = [one.witness.text]
    if one.agreement is not None:
        lines.append(f"They agree on {min(one.agreement, 0.999):.1%} of the calls compared.")
    if one.witness.test_source and not one.accepted:
        lines.append(f"\nA test that pins today's behaviour:\n\n{one.witness.test_source}")
    details = printable(textwrap.indent("\n".join(lines), "    ")).rstrip()
    return f"{title}: {', '.join(states + ['accepted'] * one.accepted)}\n{details}\n"
