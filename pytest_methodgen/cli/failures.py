"""methodgen failures"""

import json
from pathlib import Path
from typing import get_args

import click

from pytest_methodgen.cli.arguments import FILE_TO_WRITE, FOLDER, progress
from pytest_methodgen.config.names import suggestion
from pytest_methodgen.errors import ConfigError
from pytest_methodgen.reports.failures import Dedupe, FailureSet
from pytest_methodgen.reports.reading import StoredRun
from pytest_methodgen.store.files import write_json, write_text

_RUN_FILES = ("run.json", "dataset.json", "summary.json", "extracted_methods.json")


class _SeveralModes(click.Command):
    """This command accepts `--mode a b`, as the original pipeline does, besides `--mode a --mode b`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spelled: list[str] = []
        for word in args:
            is_further = spelled[-2:-1] == ["--mode"] and not word.startswith("-") and not Path(word).is_dir()
            spelled += ["--mode", word] if is_further else [word]
        return super().parse_args(ctx, spelled)


@click.command(cls=_SeveralModes)
@click.argument("results_dir", type=FOLDER)
@click.option("-o", "--output", type=FILE_TO_WRITE, help="[default: failure_dataset.jsonl in RESULTS_DIR]")
@click.option("--summary-output", type=FILE_TO_WRITE, help="[default: the output's name and .summary.json]")
@click.option("--format", "form", type=click.Choice(["json", "jsonl"]), help="[default: by the output's ending]")
@click.option("--mode", "modes", multiple=True, help="Only these modes.")
@click.option("--require-related-failure", is_flag=True, help="Only where a failing test is known to run the method.")
@click.option("--dedupe", type=click.Choice(get_args(Dedupe)), default="none", show_default=True)
@click.option("--include-prompts", is_flag=True)
def failures(
    results_dir: Path,
    output: Path | None,
    summary_output: Path | None,
    form: str | None,
    modes: tuple[str, ...],
    require_related_failure: bool,
    dedupe: Dedupe,
    include_prompts: bool,
) -> None:
    """Write the generations that compile, differ from the true body and break tests."""
    run, output = StoredRun(results_dir, progress()), output or results_dir / "failure_dataset.jsonl"
    if unknown := [mode for mode in modes if mode not in run.modes]:
        raise ConfigError(f"{results_dir} has no samples of {unknown[0]!r}. {suggestion(unknown[0], run.modes)}")
    summary_output = summary_output or output.with_name(f"{output.name}.summary.json")
    if not form and output.suffix.lower() not in (".json", ".jsonl"):
        raise ConfigError(f"Cannot tell the format of {output}. End its name in .jsonl or .json, or give --format.")
    taken = {path.resolve() for path in (*run.paths, *(results_dir / name for name in _RUN_FILES))}
    if len({output.resolve(), summary_output.resolve()} - taken) < 2:
        raise ConfigError(f"{output} and {summary_output} must be two files, and none of the run's own. Name others.")
    found = FailureSet(modes, require_related_failure, dedupe, include_prompts)
    found.collect(run)
    if (form or output.suffix.lower().lstrip(".")) == "json":
        write_json(output, found.rows)
    else:
        write_text(output, "".join(json.dumps(row) + "\n" for row in found.rows))
    summary = found.summary()
    write_json(summary_output, summary)
    click.echo(
        f"Wrote {len(found.rows)} of {summary['total_samples_seen']} generations to {output}, and {summary_output}."
    )
    for reason, count in summary["rejected"].items():
        click.echo(f"  {count} left out: {reason}")
