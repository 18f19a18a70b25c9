"""methodgen extract"""

from pathlib import Path

import click

from pytest_methodgen.cli.arguments import FILE_TO_WRITE, progress, project_argument
from pytest_methodgen.project import extraction
from pytest_methodgen.project.build import Project
from pytest_methodgen.project.export import write_methods
from pytest_methodgen.project.methods import is_unresolved
from pytest_methodgen.project.origin import project_at


@click.command()
@project_argument
@click.option("-o", "--output", type=FILE_TO_WRITE, required=True, help="The JSON file to write.")
@click.option(
    "--min-statements", type=click.IntRange(min=0), default=3, show_default=True, help="Leave out shorter bodies."
)
@click.option("--all-methods", is_flag=True, help="Keep getters, setters, delegators and generated methods.")
@click.option("--include-tests", is_flag=True, help="Also read the test sources.")
def extract(project_dir: Path, output: Path, min_statements: int, all_methods: bool, include_tests: bool) -> None:
    """Write a project's methods and their resolved calls as JSON."""
    project = Project(project_at(project_dir), progress(), leave_out=[output])
    found = extraction.extract(project, include_tests=include_tests)
    wanted = ("NORMAL", "TEST") if include_tests else ("NORMAL",)
    methods = [
        m for m in found.methods if m.statement_count >= min_statements and (all_methods or m.category in wanted)
    ]
    write_methods(output, project, found, methods)
    calls = [call for method in found.methods for call in method.calls]
    resolved = len(calls) - sum(map(is_unresolved, calls))
    click.echo(
        f"Wrote {len(methods)} of {len(found.methods)} methods to {output}. "
        f"{resolved} of {len(calls)} calls are resolved."
    )
