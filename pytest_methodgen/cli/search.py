"""methodgen search"""

import textwrap
from collections.abc import Mapping
from itertools import islice
from pathlib import Path

import click

from pytest_methodgen.cli.arguments import progress, project_argument
from pytest_methodgen.config.settings import RETRIEVER_NAMES, RETRIEVERS, RetrievalSettings
from pytest_methodgen.errors import ConfigError
from pytest_methodgen.project.build import Project
from pytest_methodgen.project.origin import project_at
from pytest_methodgen.retrieval.custom import Function
from pytest_methodgen.retrieval.index import index_of
from pytest_methodgen.retrieval.library import Library
from pytest_methodgen.retrieval.protocol import Query
from pytest_methodgen.retrieval.view import IndexView


@click.command()
@project_argument
@click.argument("query", nargs=-1, required=True)
@click.option(
    "--retriever", default="hybrid", show_default=True, help=f"{', '.join(RETRIEVERS)}, a plugin's, or module:function."
)
@click.option("--n", "count", type=click.IntRange(min=1), default=10, show_default=True, help="How many hits.")
@click.option("--explain", is_flag=True, help="Show how each score comes about.")
def search(project_dir: Path, query: tuple[str, ...], retriever: str, count: int, explain: bool) -> None:
    """Search a project's methods, tests included. Prints a hit a line, best first."""
    if not (text := " ".join(query)).strip():
        raise ConfigError("The query is empty. Give some words to search for.")
    name = retriever.lower() if retriever.lower() in RETRIEVER_NAMES else retriever
    settings, status = RetrievalSettings(retriever_type=name), progress()
    project = Project(project_at(project_dir), status)
    plugged_in = {} if name in RETRIEVER_NAMES else _plugins_retrievers()
    library = Library(lambda: index_of(project, with_tests=True), plugged_in, Path.cwd(), status)
    library.check(settings)
    ranking = library.search(settings, Query(text=text), IndexView(library.index))
    hits = list(islice(ranking.hits, count))
    for position, score in hits:
        found = library.index.documents[position]
        click.echo(f"{found.method_id}  {found.file_path}:{found.line}" + ("" if score is None else f"  {score:.4g}"))
        if explain and (explanation := ranking.explain(position)):
            click.echo(textwrap.indent(explanation, "    "))
    if not hits:
        status.say(f"{name} finds no method for {text!r}.")


def _plugins_retrievers() -> Mapping[str, Function]:
    from pytest_methodgen.run.extensions import extensions_in  # This takes longer than a search does.

    return extensions_in(Path.cwd()).retrievers
