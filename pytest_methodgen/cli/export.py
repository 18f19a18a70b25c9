"""methodgen export"""

import json
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import click

from pytest_methodgen.cli.common import FILE_TO_WRITE, experiment_argument, open_file, set_option
from pytest_methodgen.errors import ConfigError, ContextOverflowError
from pytest_methodgen.experiment.experiment import ProjectExperiment, on_each_project
from pytest_methodgen.reports.reading import StoredRun
from pytest_methodgen.store.files import open_whole, write_text


@click.command()
@experiment_argument
@click.option("-o", "--output", type=FILE_TO_WRITE, required=True, help="The JSON Lines file to write.")
@click.option("--replies", is_flag=True, help="Write the last run's replies instead, as a replay file.")
@set_option
def export(file: Path, output: Path, replies: bool, overrides: tuple[str, ...]) -> None:
    """Write each method's prompts, for generating elsewhere. Calls no model."""
    if output.is_file() and b'"completion":' in output.read_bytes().replace(b"\0", b"").replace(b" ", b""):
        raise ConfigError(f"{output} holds completions, which would be lost. Name another file with -o, or remove it.")
    with open_file(file, overrides) as experiments:
        if replies:
            _export_replies(experiments[0], output)
            return
        prepared, _ = on_each_project(experiments, lambda experiment: experiment.preparation.task_set)
        count = 0
        with open_whole(output) as stream:
            for row in chain.from_iterable(_prompt_rows(experiment) for experiment, _ in prepared):
                stream.write(json.dumps(row) + "\n")
                count += 1
    click.echo(
        f"Wrote {count} prompts to {output}. Add a `completion` to each row, and name that file in llm.replay_file."
    )


def _prompt_rows(experiment: ProjectExperiment) -> Iterator[dict[str, object]]:
    say, methods, shown = experiment.progress.say, experiment.preparation.task_set.methods, set[str]()
    windows = experiment.models.windows(list(experiment.modes.values()))
    for mode in (mode for mode in experiment.modes.values() if mode.solver != "single"):
        say(f"{mode.name} is left out, because its later prompts depend on the replies.")
        del windows[mode.name]
    for sampled in methods:
        for name, window in windows.items():
            try:
                prompt = experiment.prompter.first_question(sampled, experiment.modes[name], window).built.prompt
            except ContextOverflowError as error:
                say(f"warning: left out: {error}")
                continue
            names = {"method_id": sampled.method.method_id, "task_id": sampled.task_id, "project": experiment.name}
            extras = prompt.model_dump(exclude={"text"}, exclude_defaults=True)
            yield {**names, "mode": name, "prompt": prompt.text or prompt.display, **extras}
            text, others = prompt.display, (one for one in methods if one.task_id not in shown and one is not sampled)
            shown |= {one.task_id for one in others if f"{{{one.body}}}" in text}
    if shown:
        say(
            f"warning: {len(shown)} of the true bodies stand in the prompts of other methods. "
            "Give a model one row at a time, with no memory of the others, and do not train on this file."
        )


def _export_replies(experiment: ProjectExperiment, output: Path) -> None:
    folder, rows = experiment.settings.pooled_dir, []
    for sample in chain.from_iterable(StoredRun(folder, experiment.progress).tasks()):
        # A null keeps the place of a generation that was not measured, and the replay does not measure it either.
        rows += [
            {"method_id": sample.method_id, "mode": sample.mode, "completion": generation.reply}
            | sample.model_dump(include={"task_id", "project"}, exclude_defaults=True)
            | generation.model_dump(include={"reasoning"}, exclude_none=True)
            | generation.llm_response.model_dump()
            for generation in sample.generations
            if generation.agent is None
        ]
    if all(row["completion"] is None for row in rows):
        raise ConfigError(
            f"{folder} holds no reply to a single request. Run `pytest {experiment.file.name}` first, with "
            "output.save_responses on."
        )
    write_text(output, "".join(json.dumps(row) + "\n" for row in rows))
    click.echo(f"Wrote {len(rows)} replies to {output}. Name that file in llm.replay_file to judge them again.")
