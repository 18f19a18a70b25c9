"""methodgen estimate"""

from collections.abc import Iterator
from pathlib import Path

import click

from pytest_methodgen.cli.arguments import experiment_argument, set_option
from pytest_methodgen.cli.common import open_file
from pytest_methodgen.process.cores import core_count
from pytest_methodgen.reports.comparisons import plural
from pytest_methodgen.reports.screen import aligned, wrapped
from pytest_methodgen.reports.usage import money
from pytest_methodgen.run import estimate as estimating
from pytest_methodgen.run.experiment import ProjectExperiment, on_each_project


def _workers(text: str) -> int | None:
    """Return the number of workers, or None if it depends on the experiment."""
    if text not in ("auto", "logical") and not text.isdecimal():
        raise ValueError(f"{text!r} is neither a number nor `auto`.")
    return max(int(text), 1) if text.isdecimal() else None


@click.command()
@experiment_argument
@click.option("-n", "--workers", type=_workers, default="1", metavar="N", help="pytest's workers: a number, or auto.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@set_option
def estimate(file: Path, workers: int | None, as_json: bool, overrides: tuple[str, ...]) -> None:
    """Say what a run would take in tokens, money and time, and what it could show. Calls no model."""
    with open_file(file, overrides) as experiments:
        workers = workers or max(core_count(), experiments[0].settings.most_concurrent_requests)
        prepared, _ = on_each_project(experiments, ProjectExperiment.draft_plan)
        with experiments[0].progress.step("Making the prompts"):
            found = estimating.estimate(prepared, workers)
        limit = experiments[0].settings.experiment.max_cost
    if as_json:
        click.echo(found.model_dump_json(indent=2))
        return
    header = ["Mode", "Items", "Tokens in", "Tokens out", "Cost", "At most", "Time"]
    rows = [*(_row(name, one) for name, one in found.modes.items()), _row("All", found)]
    notes = (line for note in _notes(found, workers, limit) for line in wrapped(note))
    click.echo("\n".join([*aligned([header, *rows]), "", *notes]))


def _row(name: str, one: estimating.Estimate | estimating.ModeEstimate) -> list[str]:
    counts = (f"{count:,}" for count in (one.items, one.prompt_tokens, one.completion_tokens))
    minutes = one.seconds / 60
    time = (
        f"{one.seconds:.0f} s" if minutes < 1.5 else f"{minutes:.0f} min" if minutes < 90 else f"{minutes / 60:.1f} h"
    )
    return [name, *counts, money(one.cost) or "-", money(one.max_cost) or "-", time]


def _advice(found: estimating.Estimate) -> str:
    if found.limited_by == "projects":
        return (
            "The projects are taken for a sample, so where they differ, more tasks cannot help. "
            "Add projects, or set experiment.projects_are to `all`."
        )
    if found.has_every_task:
        return "No other task is admitted. Loosen the filters, or add projects."
    spread = ", and set dataset.max_per_class to reach more classes" * (found.limited_by == "classes")
    return f"Raise dataset.sample_count{spread}."


def _notes(found: estimating.Estimate, workers: int, limit: float | None) -> Iterator[str]:
    sample = f"{plural(found.tasks, 'task')} in {found.classes} class{'es' * (found.classes != 1)}"
    if found.detectable_difference:
        alike = (found.detectable_difference_if_alike or found.detectable_difference) * 100
        yield (
            f"{sample} would show a difference of {found.detectable_difference * 100:.0f} points in pass@1 four times "
            f"in five, or of {alike:.0f} points between modes that agree on 80% of the tasks."
        )
    else:
        yield f"{sample} are too few to show a difference with any certainty."
    if not found.detectable_difference or found.limited_by == "projects":
        yield _advice(found)
    yield (
        f"If you use --methodgen-baseline, it fails a mode that loses {found.gate_losses} tasks and gains none. So "
        "the baseline must pass that many in each mode and project."
    )
    if found.too_small_for_gate:
        yield f"There are too few for {', '.join(found.too_small_for_gate)}, so that option would fail every run."
    yield f"The time is for {plural(workers, 'worker')}, now that the project is prepared."
    if cached := sum(one.cached for one in found.modes.values()):
        yield f"Cost and time leave out the replies that are cached: {cached}."
    if found.cost is None:
        yield "For the cost, give each model an llm.price, such as {input: 3, output: 15} per million tokens."
    elif limit is not None and found.cost > limit:
        yield f"The run would stop at experiment.max_cost ({limit:g}), and could be resumed."
    if guessed := [name for name, one in found.modes.items() if one.basis == "guess"]:
        yield f"The figures of {', '.join(guessed)} are a guess, since the number of requests is the solver's choice."
    if any(one.basis != "results" for one in found.modes.values()):
        yield "Run a few tasks first, and the model's speed and the length of its replies are taken from those."
