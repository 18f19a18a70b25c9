"""methodgen callgraph"""

from pathlib import Path

import click

from pytest_methodgen.callgraph.graph import load_call_graph, read_graph
from pytest_methodgen.callgraph.page import write_graph_page
from pytest_methodgen.callgraph.sources import graph_of_file, graph_of_project
from pytest_methodgen.callgraph.summary import detail_lines, summary_lines
from pytest_methodgen.cli.arguments import FILE_TO_WRITE, FOLDER, progress
from pytest_methodgen.config.sniffing import BUILD_FILES
from pytest_methodgen.project.build import Project
from pytest_methodgen.project.extraction import extract
from pytest_methodgen.project.origin import project_at


@click.group()
def callgraph() -> None:
    """Build, check and explore the graph of which method calls which."""


@callgraph.command()
@click.argument("source", type=click.Path(exists=True, path_type=Path))
@click.option(
    "-o",
    "--output",
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    required=True,
    help="The folder to write.",
)
def build(source: Path, output: Path) -> None:
    """Build the graph of SOURCE: a project's folder, or an extracted_methods.json."""
    if source.is_dir() or source.name in BUILD_FILES:
        project = Project(project_at(source), progress(), leave_out=[output.resolve()])
        graph = graph_of_project(project, extract(project))
    else:
        graph = graph_of_file(source)
    written = graph.save(output)
    click.echo("\n".join([*summary_lines(graph), f"Wrote {', '.join(written)} to {output}"]))


@callgraph.command()
@click.argument("folder", type=FOLDER)
@click.option("--seed", type=int, default=42, show_default=True, help="Chooses the samples.")
def check(folder: Path, seed: int) -> None:
    """Check the graph in FOLDER and describe it. Exits with 1 if a check fails."""
    stored = read_graph(folder)
    checks = stored.checks()
    lines = [f"{'ok    ' if holds else 'FAILED'}  {name}" for name, holds in checks.items()]
    if not all(checks.values()):
        click.echo("\n".join([*lines, "\nBuild the graph again with `methodgen callgraph build`."]))
        raise SystemExit(1)
    graph = stored.graph()
    click.echo("\n".join([*summary_lines(graph), "", *lines, *detail_lines(graph, seed)]))


@callgraph.command()
@click.argument("folder", type=FOLDER)
@click.option("-o", "--output", type=FILE_TO_WRITE, help="The page to write.  [default: callgraph.html in FOLDER]")
def view(folder: Path, output: Path | None) -> None:
    """Write a page for exploring the graph in FOLDER."""
    page = output or folder / "callgraph.html"
    write_graph_page(page, load_call_graph(folder), folder.resolve().name)
    click.echo(f"Wrote {page}")
