"""methodgen compare"""

import json
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import click

from pytest_methodgen.cli.arguments import FILE_TO_WRITE, FOLDER, progress
from pytest_methodgen.cli.common import is_markdown, paper_options, write_for_paper
from pytest_methodgen.errors import ConfigError
from pytest_methodgen.reports.comparisons import sentence
from pytest_methodgen.reports.latex import difference_table
from pytest_methodgen.reports.markdown import markdown_comparison
from pytest_methodgen.reports.pages.results import write_comparison_page
from pytest_methodgen.reports.reading import StoredRun
from pytest_methodgen.reports.runs import RunComparison, compare_runs
from pytest_methodgen.reports.table import difference_rows, grid
from pytest_methodgen.store.files import write_text

_MOST_FLIPS = 10


@click.command()
@click.argument("first", type=FOLDER)
@click.argument("others", nargs=-1, type=FOLDER)
@click.option("-o", "--output", type=FILE_TO_WRITE, help="Write a report: HTML, or Markdown for .md.")
@click.option("--code", is_flag=True, help="Put the answers to each task that flipped into the HTML, side by side.")
@click.option("--label", "labels", multiple=True, help="A name for each folder's model, in their order.")
@click.option(
    "--pair", "pairs", nargs=2, multiple=True, metavar="CELL AGAINST", help="Compare two cells, each as MODEL:MODE."
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@paper_options
def compare(
    first: Path,
    others: tuple[Path, ...],
    output: Path | None,
    code: bool,
    labels: tuple[str, ...],
    pairs: tuple[tuple[str, str], ...],
    as_json: bool,
    latex: Path | None,
    svg: Path | None,
) -> None:
    """Compare each of the OTHERS with the FIRST results folder, paired by method and mode."""
    as_markdown = is_markdown(output)
    if not (others or pairs):
        raise ConfigError("One folder has nothing to be compared with. Name another, or two of its modes with --pair.")
    if code and (as_markdown or not output):
        raise ConfigError("--code is for the page. Add -o with a name that ends in .html.")
    found = compare_runs([StoredRun(folder, progress()) for folder in (first, *others)], labels, pairs)
    click.echo(json.dumps(_as_json(found), indent=2) if as_json else "\n".join(_lines(found)))
    if found.flips and not (code or as_json):
        click.echo("`-o FILE.html --code` shows their answers side by side.")
    if output and as_markdown:
        write_text(output, markdown_comparison(found))
    elif output:
        write_comparison_page(output, found, code=code)
    if output:
        click.echo(f"Wrote {output}", err=True)
    tables = [("Models by modes, with 95% intervals.", found.models), difference_table(found.main)]
    write_for_paper(tables, found.main, latex, svg, " ".join(found.subjects))


def _as_json(found: RunComparison) -> dict[str, object]:
    return {
        "comparisons": [one.model_dump(mode="json") for family in found.comparisons.values() for one in family],
        "notes": found.notes,
        "subjects": found.subjects,
        "models": found.models,
        "flips": [{"pair": flip.pair, "task": flip.name, "gained": flip.is_gain} for flip in found.flips],
    }


def _lines(found: RunComparison) -> Iterator[str]:
    for rows in (rows for rows in (found.models, difference_rows(found.main)) if len(rows) > 1):
        yield from (*grid(rows, rule_each_row=False), "")
    yield from (*map(sentence, found.main), *found.subjects, *found.notes)
    for pair, group in groupby(found.flips, key=lambda flip: flip.pair):
        flips = list(group)
        yield f"\nTasks that flipped, {pair}:"
        yield from (f"  {'gained' if flip.is_gain else 'lost  '} {flip.name}" for flip in flips[:_MOST_FLIPS])
        yield from [f"  and {len(flips) - _MOST_FLIPS} more"] if flips[_MOST_FLIPS:] else []
