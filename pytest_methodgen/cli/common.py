"""What the verbs share: their arguments, and opening an experiment as pytest would."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import click

from pytest_methodgen.config.sniffing import is_search_benchmark
from pytest_methodgen.errors import ConfigError
from pytest_methodgen.experiment.extensions import extensions_in
from pytest_methodgen.experiment.parts import Parts
from pytest_methodgen.progress import Progress, StatusLine
from pytest_methodgen.reports.comparisons import Comparison
from pytest_methodgen.reports.latex import latex_tables
from pytest_methodgen.reports.plots import difference_plot
from pytest_methodgen.reports.table import Rows
from pytest_methodgen.store.files import write_text

FILE_TO_WRITE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
experiment_argument = click.argument("experiment", type=click.Path(exists=True, dir_okay=False, path_type=Path))
project_argument = click.argument("project_dir", type=FOLDER)
set_option = click.option("--set", "overrides", multiple=True, metavar="KEY=VALUE", help="Override an experiment key.")


def is_markdown(output: Path | None) -> bool:
    """Else it is HTML."""
    if output and output.suffix.lower() not in (".md", ".html", ".htm"):
        raise ConfigError(f"{output} would hold a report. Give it a name that ends in .html or .md.")
    return bool(output and output.suffix.lower() == ".md")


def paper_options(command: Callable[..., None]) -> Callable[..., None]:
    latex = click.option("--latex", type=FILE_TO_WRITE, help="Write the tables here, as LaTeX.")
    return latex(click.option("--svg", type=FILE_TO_WRITE, help="Write the plot of the differences here.")(command))


def write_for_paper(
    tables: Sequence[Rows], comparisons: Sequence[Comparison], latex: Path | None, svg: Path | None, note: str = ""
) -> None:
    if svg and not comparisons:
        raise ConfigError(f"There is nothing to plot in {svg}. That takes two modes with a method in common.")
    for path, text in ((latex, latex_tables(tables, note)), (svg, difference_plot(comparisons))):
        if path:
            write_text(path, text)
            click.echo(f"Wrote {path}", err=True)


def progress() -> Progress:
    """On standard error, which keeps JSON output clean."""
    return Progress(lambda line: click.echo(line, err=True), StatusLine.on(sys.stderr))


@contextmanager
def open_experiment(path: Path, overrides: Sequence[str]) -> Iterator[Parts]:
    if is_search_benchmark(path):
        raise ConfigError(f"{path} is a search benchmark, not an experiment. Run it with pytest.")
    extensions = extensions_in(path.resolve().parent)
    file = extensions.load(path, overrides=overrides)
    with closing(Parts(file.path, file.settings, extensions, progress())) as parts:
        for note in file.notes:
            parts.progress.say(note)
        yield parts
