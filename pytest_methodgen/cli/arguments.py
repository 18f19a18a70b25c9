"""The arguments that several verbs take, and their way to report progress. Importing this is quick."""

import sys
from pathlib import Path

import click

from pytest_methodgen.progress import Progress, StatusLine

FILE_TO_WRITE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
experiment_argument = click.argument(
    "file", metavar="EXPERIMENT", type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
project_argument = click.argument("project_dir", type=click.Path(exists=True, path_type=Path))
set_option = click.option("--set", "overrides", multiple=True, metavar="KEY=VALUE", help="Override an experiment key.")


def progress() -> Progress:
    """Return a `Progress` that writes to standard error, which keeps JSON output clean."""
    return Progress(lambda line: click.echo(line, err=True), StatusLine.on(sys.stderr))
