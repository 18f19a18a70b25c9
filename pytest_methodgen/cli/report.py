"""methodgen report"""

from contextlib import closing, nullcontext
from pathlib import Path

import click

from pytest_methodgen.cli.arguments import FILE_TO_WRITE, FOLDER, progress
from pytest_methodgen.cli.common import is_markdown, paper_options, refuse_to_overwrite, write_for_paper
from pytest_methodgen.reports.account import account_line
from pytest_methodgen.reports.files import write_reports
from pytest_methodgen.reports.latex import summary_tables
from pytest_methodgen.reports.markdown import markdown_report
from pytest_methodgen.reports.overview import subject_lines
from pytest_methodgen.reports.pages.results import write_results_page
from pytest_methodgen.reports.plots import rate_plot
from pytest_methodgen.reports.reading import StoredRun
from pytest_methodgen.reports.screen import wide_lines
from pytest_methodgen.results.folder import ResultsFolder, write_result
from pytest_methodgen.store.files import write_text


@click.command()
@click.argument("results_dir", type=FOLDER)
@click.option("-o", "--output", type=FILE_TO_WRITE, help="An .html or .md file.  [default: report.html in RESULTS_DIR]")
@click.option("--no-prompts", is_flag=True, help="Leave the prompts out of the page.")
@click.option("--no-code", is_flag=True, help="Write report-no-code.html, with no code, prompt or error in it.")
@click.option("--rescore", is_flag=True, help="Work out the text metrics again first. Calls no model.")
@paper_options
@click.option("--rates-svg", type=FILE_TO_WRITE, help="Write a plot of pass@1, or of pass@k, here.")
def report(
    results_dir: Path,
    output: Path | None,
    no_prompts: bool,
    no_code: bool,
    rescore: bool,
    latex: Path | None,
    svg: Path | None,
    rates_svg: Path | None,
) -> None:
    """Print the findings of a results folder, ours or the original pipeline's, and write its page."""
    status, as_markdown = progress(), is_markdown(output)
    run = StoredRun(results_dir, status, rescore=rescore)
    page = output or results_dir / ("report-no-code.html" if no_code else "report.html")
    rewrites = bool(run.run) and (rescore or not (output or no_code))
    with closing(ResultsFolder(results_dir, status)) if rewrites else nullcontext():
        summary, results = run.summary(), list(run.results.values())
        if rescore and (
            unsaved := sum(one.generations[0].body is None and one.is_measured for task in run.tasks() for one in task)
        ):
            status.say(f"{unsaved} samples keep their scores, because their text was not saved.")
        if rescore and not rewrites:
            status.say(f"The new scores are shown but not stored, because {results_dir} has no run.json of ours.")
        if rewrites:
            for path in run.results if rescore else ():
                if result := run.read(path):
                    write_result(path, result)
            write_reports(results_dir, summary, results)
        if as_markdown:
            write_text(page, markdown_report(summary, results))
        else:
            write_results_page(page, run, summary, prompts=not no_prompts, code=not no_code)
    click.echo("\n".join([*wide_lines(summary), f"Wrote {page}"]))
    subject = " ".join([*subject_lines(summary), *([account_line(summary.tests)] if summary.tests else [])])
    write_for_paper(list(summary_tables(summary)), summary.comparisons[summary.metric], latex, svg, subject)
    if rates_svg:
        refuse_to_overwrite(rates_svg)
        write_text(rates_svg, rate_plot(summary, subject))
        click.echo(f"Wrote {rates_svg}", err=True)
