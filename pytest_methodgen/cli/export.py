"""methodgen export"""

import json
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import click

from pytest_methodgen.answers.diffs import diff_of
from pytest_methodgen.cli.arguments import experiment_argument, set_option
from pytest_methodgen.cli.common import open_file, refuse_inside_a_project
from pytest_methodgen.errors import ConfigError, ContextOverflowError, ProjectError
from pytest_methodgen.harbor.export import export_tasks
from pytest_methodgen.reports.comparisons import plural
from pytest_methodgen.reports.reading import StoredRun
from pytest_methodgen.run.experiment import ProjectExperiment, on_each_project
from pytest_methodgen.store.files import open_whole, remove, write_text
from pytest_methodgen.tasks.sampled import Sampled, SampledChange, SampledMethod
from pytest_methodgen.tasks.starting_tree import StartingTree

_SHORTEST_LINE = 20
_ANSWER = re.compile(rb'"(completion|patch)" *:')


@click.command()
@experiment_argument
@click.option(
    "-o", "--output", type=click.Path(path_type=Path), required=True, help="The file to write, or Harbor's folder."
)
@click.option(
    "--format",
    "kind",
    type=click.Choice(["jsonl", "harbor"], case_sensitive=False),
    default="jsonl",
    help="JSON Lines, or a sealed Harbor task for each of ours.  [default: jsonl]",
)
@click.option("--replies", is_flag=True, help="Write the last run's replies instead, as a replay file.")
@click.option("--solutions", is_flag=True, help="Write each task's true patch instead, as a replay file.")
@click.option("--visible-tests", is_flag=True, help="Leave the project's tests in each Harbor task's copy.")
@set_option
def export(
    file: Path, output: Path, kind: str, replies: bool, solutions: bool, visible_tests: bool, overrides: tuple[str, ...]
) -> None:
    """Write each task's prompts, or its task for Harbor, for generating elsewhere. Calls no model."""
    if (replies or solutions) if kind == "harbor" else (visible_tests or (replies and solutions)):
        raise click.UsageError("--format jsonl takes --replies or --solutions, and --format harbor --visible-tests.")
    if kind == "harbor":
        _export_harbor(file, output.resolve(), overrides, shows_tests=visible_tests)
        return
    if output.is_dir():
        raise click.BadParameter(f"{output} is a folder. Name a file, or add --format harbor.", param_hint="-o")
    if output.is_file() and _ANSWER.search(output.read_bytes().replace(b"\0", b"")):
        raise ConfigError(
            f"{output} holds completions or patches, which would be lost. Name another file with -o, or remove it."
        )
    with open_file(file, overrides, needs_model=not solutions) as experiments:
        if replies:
            _export_replies(experiments[0], output)
            return
        prepared, _ = on_each_project(experiments, lambda experiment: experiment.preparation.task_set)
        count, rows_of = 0, _solution_rows if solutions else _prompt_rows
        with open_whole(output) as stream:
            for row in chain.from_iterable(rows_of(experiment) for experiment, _ in prepared):
                stream.write(json.dumps(row) + "\n")
                count += 1
    if solutions:
        click.echo(f"Wrote {plural(count, 'solution')} to {output}. Keep that file from the models that you evaluate.")
    else:
        click.echo(
            f"Wrote {count} prompts to {output}. Add a `completion` to each row, and name that file in llm.replay_file."
        )


def _export_harbor(file: Path, output: Path, overrides: tuple[str, ...], *, shows_tests: bool) -> None:
    if output.exists() and (output.is_file() or any(output.iterdir())):
        raise ConfigError(f"{output} is not an empty folder. Name a new one with -o, or remove it.")
    with open_file(file, overrides, needs_model=False) as experiments:
        refuse_inside_a_project(output, experiments)
        if not experiments[0].settings.runs_tests:
            raise ConfigError(f"A Harbor task is judged by tests, but they are off in {file}. Turn them on.")
        try:
            done, _ = on_each_project(experiments, lambda one: export_tasks(one, output, shows_tests=shows_tests))
        except BaseException:
            remove(output)
            raise
    if not (count := sum(count for _, count in done)):
        raise ProjectError("No task could be written. The warnings above say why.")
    click.echo(f"Wrote {plural(count, 'task')} to {output}. Run them with `harbor run --path {output}`.")


def _solution_rows(experiment: ProjectExperiment) -> Iterator[dict[str, object]]:
    for sampled in experiment.preparation.task_set.tasks:
        patch = sampled.true_patch if isinstance(sampled, SampledChange) else _true_diff(experiment.tree(sampled))
        yield {**sampled.task(experiment.project).names, "patch": patch}


def _true_diff(tree: StartingTree) -> str:
    return diff_of(tree.true_patch, tree.read)


def _prompt_rows(experiment: ProjectExperiment) -> Iterator[dict[str, object]]:
    say, methods, shown = experiment.progress.say, experiment.preparation.task_set.tasks, set[str]()
    windows = experiment.models.windows(list(experiment.modes.values()))
    for mode in (mode for mode in experiment.modes.values() if mode.solver != "single"):
        hint = " --format harbor writes tasks for coding agents." * bool(mode.agent)
        say(f"{mode.name} is left out, because its later prompts depend on the replies.{hint}")
        del windows[mode.name]
    for sampled in methods:
        for name, window in windows.items():
            try:
                prompt = experiment.prompter.first_question(sampled, experiment.modes[name], window).built.prompt
            except ContextOverflowError as error:
                say(f"warning: left out: {error}")
                continue
            names = sampled.task(experiment.project).names
            extras = prompt.model_dump(exclude={"text"}, exclude_defaults=True)
            yield {**names, "mode": name, "prompt": prompt.text or prompt.display, **extras}
            text, others = prompt.display, (one for one in methods if one.task_id not in shown and one is not sampled)
            shown |= {one.task_id for one in others if _is_shown(one, text)}
    if shown:
        say(
            f"warning: {len(shown)} of the true bodies stand in the prompts of other tasks. "
            "Give a model one row at a time, with no memory of the others, and do not train on this file."
        )


def _is_shown(sampled: Sampled, prompt: str) -> bool:
    if isinstance(sampled, SampledMethod):
        return f"{{{sampled.body}}}" in prompt
    lines = [line.strip() for line in sampled.body.splitlines() if len(line.strip()) > _SHORTEST_LINE]
    return bool(lines) and 2 * sum(line in prompt for line in lines) > len(lines)


def _export_replies(experiment: ProjectExperiment, output: Path) -> None:
    folder, rows = experiment.settings.pooled_dir, []
    for result in chain.from_iterable(StoredRun(folder, experiment.progress).tasks()):
        task = result.task
        ids = {key: value for key, value in (("task_id", task.task_id), ("project", task.project)) if value}
        # A null keeps the place of a generation that was not measured, and the replay does not measure it either.
        rows += [
            {
                "method_id": task.method_id,
                "mode": result.mode,
                "patch" if one.reply_is_patch else "completion": one.reply,
                **ids,
            }
            | ({} if one.reasoning is None else {"reasoning": one.reasoning})
            | {"finish_reason": one.finish_reason, "usage": one.reported_usage, "latency_ms": one.latency_ms}
            for one in result.generations
            if not (one.agent or one.coding_agent)
        ]
    if all(row.get("completion", row.get("patch")) is None for row in rows):
        raise ConfigError(
            f"{folder} holds no reply to a single request. Run `pytest {experiment.file.name}` first, with "
            "output.save_responses on."
        )
    write_text(output, "".join(json.dumps(row) + "\n" for row in rows))
    click.echo(f"Wrote {len(rows)} replies to {output}. Name that file in llm.replay_file to judge them again.")
