"""What the verbs share: opening an experiment as pytest would, and writing for a paper."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import click

from pytest_methodgen.cli.arguments import FILE_TO_WRITE, progress
from pytest_methodgen.config.names import suggestion
from pytest_methodgen.config.sniffing import is_search_benchmark
from pytest_methodgen.errors import ConfigError
from pytest_methodgen.migration import stored_settings
from pytest_methodgen.reports.comparisons import Comparison
from pytest_methodgen.reports.latex import Table, latex_tables
from pytest_methodgen.reports.plots import difference_plot
from pytest_methodgen.run.experiment import ProjectExperiment, open_experiments
from pytest_methodgen.run.extensions import Extensions, extensions_in
from pytest_methodgen.store.files import read_json, write_text


def is_markdown(output: Path | None) -> bool:
    """Return whether the output is Markdown rather than HTML. Raise if its name fits neither."""
    if output and output.suffix.lower() not in (".md", ".html", ".htm"):
        raise ConfigError(f"{output} would hold a report. Give it a name that ends in .html or .md.")
    return bool(output and output.suffix.lower() == ".md")


def paper_options(command: Callable[..., None]) -> Callable[..., None]:
    latex = click.option("--latex", type=FILE_TO_WRITE, help="Write the tables here, as LaTeX.")
    return latex(click.option("--svg", type=FILE_TO_WRITE, help="Write the plot of the differences here.")(command))


def write_for_paper(
    tables: Sequence[Table], comparisons: Sequence[Comparison], latex: Path | None, svg: Path | None, subject: str
) -> None:
    if svg and not comparisons:
        raise ConfigError(f"There is nothing to plot in {svg}. That takes two modes with a method in common.")
    for path in (latex, svg):
        refuse_to_overwrite(path)
    for path, text in ((latex, latex_tables(tables, subject)), (svg, difference_plot(comparisons, subject=subject))):
        if path:
            write_text(path, text)
            click.echo(f"Wrote {path}", err=True)


def refuse_to_overwrite(path: Path | None) -> None:
    """Raise if a table or a plot would replace a file of another kind, such as an experiment."""
    if path and path.exists() and path.suffix.lower() in (".yaml", ".yml", ".json", ".jsonl", ".csv", ".py", ".java"):
        raise ConfigError(f"{path} is neither a table nor a plot, and would be lost. Name another file.")


def refuse_inside_a_project(output: Path, experiments: Sequence[ProjectExperiment]) -> None:
    paths = filter(None, (experiment.settings.project.path for experiment in experiments))
    if any(map(output.resolve().is_relative_to, paths)):
        raise ConfigError(f"{output} is inside the project, which is only ever read. Choose a path outside it.")


@contextmanager
def open_file(
    path: Path, overrides: Sequence[str], *, needs_model: bool = True, checked: bool = True
) -> Iterator[list[ProjectExperiment]]:
    """Yield an experiment for each project of a file."""
    if is_search_benchmark(path):
        raise ConfigError(f"{path} is a search benchmark, not an experiment. Run it with pytest.")
    extensions, status = extensions_in(path.resolve().parent), progress()
    file = extensions.load(path, overrides=overrides, needs_model=needs_model)
    for note in file.notes:
        status.say(note)
    with open_experiments(file.path, file.settings, extensions, status) as experiments:
        for experiment in experiments if needs_model and checked else ():
            experiment.check_settings()
        yield experiments


@contextmanager
def open_results(folder: Path) -> Iterator[list[ProjectExperiment]]:
    """Yield the experiments that wrote a results folder, from the settings it keeps. Their models are not used."""
    run = read_json(folder / "run.json")
    try:
        settings = stored_settings(run.get("settings"))
    except ValueError as error:
        raise ConfigError(f"{folder} has no run.json with settings of ours. Name the experiment file.") from error
    here = {"output": settings.output.model_copy(update={"dir": folder.resolve()})} | (
        {} if "projects" in run else {"projects": ()}
    )
    with open_experiments(
        folder / "run.json", settings.model_copy(update=here), Extensions(), progress()
    ) as experiments:
        yield experiments


def open_file_or_results(path: Path, overrides: Sequence[str]) -> AbstractContextManager[list[ProjectExperiment]]:
    if path.is_dir() and overrides:
        raise ConfigError("A results folder is read with its own settings. Name the experiment file to use --set.")
    return open_results(path) if path.is_dir() else open_file(path, overrides, needs_model=False)


def one_project(experiments: Sequence[ProjectExperiment], name: str | None) -> ProjectExperiment:
    by_name = {experiment.name: experiment for experiment in experiments}
    if name and name not in by_name:
        raise ConfigError(f"There is no project {name!r}. {suggestion(name, by_name)}")
    if not name and len(experiments) > 1:
        experiments[0].progress.say(f"This is {experiments[0].name}. --project chooses among {', '.join(by_name)}.")
    return by_name[name] if name else experiments[0]
