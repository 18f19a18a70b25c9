"""methodgen schema"""

from importlib.resources import files

import click


@click.command()
def schema() -> None:
    """Print the experiment file's JSON Schema, for an editor's completion and checks."""
    click.echo((files("pytest_methodgen") / "experiment.schema.json").read_text(encoding="utf-8"), nl=False)
