"""methodgen check"""

from pathlib import Path

import click

from pytest_methodgen.cli.arguments import experiment_argument, set_option
from pytest_methodgen.cli.common import open_file
from pytest_methodgen.progress import printable
from pytest_methodgen.reports.screen import wrapped
from pytest_methodgen.run.checking import check_all


@click.command()
@experiment_argument
@set_option
def check(file: Path, overrides: tuple[str, ...]) -> None:
    """Send each model one small request, and say what works and what to change. Exits with 1 if something is wrong."""
    is_sound = True
    with open_file(file, overrides, checked=False) as experiments:
        for found in check_all(experiments[0]):
            is_sound &= found.works
            click.echo(printable(f"{'ok   ' if found.works else 'WRONG'} {found.subject}"))
            click.echo(printable("\n".join(f"      {line}" for note in found.notes for line in wrapped(note))))
    if not is_sound:
        raise SystemExit(1)
