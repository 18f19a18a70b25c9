"""methodgen export"""

import json
from itertools import chain
from pathlib import Path

import click

from pytest_methodgen.cli.common import FILE_TO_WRITE, experiment_argument, open_experiment, set_option
from pytest_methodgen.errors import ConfigError, ContextOverflowError
from pytest_methodgen.experiment.parts import Parts
from pytest_methodgen.experiment.preparation import Preparation
from pytest_methodgen.experiment.prompting import ask
from pytest_methodgen.reports.reading import StoredRun
from pytest_methodgen.store.files import open_whole, write_text


@click.command()
@experiment_argument
@click.option("-o", "--output", type=FILE_TO_WRITE, required=True, help="The JSON Lines file to write.")
@click.option("--replies", is_flag=True, help="Write the last run's replies instead, as a replay file.")
@set_option
def export(experiment: Path, output: Path, replies: bool, overrides: tuple[str, ...]) -> None:
    """Write each method's prompts, for generating elsewhere. Calls no model."""
    if output.is_file() and b'"completion":' in output.read_bytes().replace(b"\0", b"").replace(b" ", b""):
        raise ConfigError(f"{output} holds completions, which would be lost. Name another file with -o, or remove it.")
    count, shown = 0, set[str]()
    with open_experiment(experiment, overrides) as parts:
        if replies:
            _export_replies(parts, output)
            return
        preparation = Preparation(parts)
        windows = preparation.windows()
        for mode in [mode for mode in windows if parts.settings.strategy_of(mode) != "single"]:
            parts.progress.say(f"{mode} is left out, because its later prompts depend on the replies.")
            del windows[mode]
        with open_whole(output) as stream:
            for chosen in preparation.dataset.chosen:
                for mode, window in windows.items():
                    try:
                        prompt = ask(parts, chosen.method, mode, window).built.prompt
                    except ContextOverflowError as error:
                        parts.progress.say(f"warning: left out: {error}")
                        continue
                    row = {"method_id": chosen.method.method_id, "mode": mode, "prompt": prompt.text or prompt.display}
                    extras = prompt.model_dump(exclude={"text"}, exclude_defaults=True)
                    stream.write(json.dumps(row | extras) + "\n")
                    count += 1
                    text = prompt.display
                    others = (one for one in preparation.dataset.chosen if one.method.method_id not in shown)
                    shown |= {one.method.method_id for one in others if one is not chosen and f"{{{one.body}}}" in text}
    if shown:
        parts.progress.say(
            f"warning: {len(shown)} of the true bodies stand in the prompts of other methods. "
            "Give a model one row at a time, with no memory of the others, and do not train on this file."
        )
    click.echo(
        f"Wrote {count} prompts to {output}. Add a `completion` to each row, and name that file in llm.replay_file."
    )


def _export_replies(parts: Parts, output: Path) -> None:
    folder, rows = parts.settings.output.dir, []
    for sample in chain.from_iterable(StoredRun(folder, parts.progress).methods()):
        # A null keeps the place of a generation that was not measured, and the replay does not measure it either.
        rows += [
            {"method_id": sample.method_id, "mode": sample.mode, "completion": generation.reply}
            | generation.model_dump(include={"reasoning"}, exclude_none=True)
            | generation.llm_response.model_dump()
            for generation in sample.generations
            if generation.agent is None
        ]
    if all(row["completion"] is None for row in rows):
        raise ConfigError(
            f"{folder} holds no reply to a single request. Run `pytest {parts.file.name}` first, with "
            "output.save_responses on."
        )
    write_text(output, "".join(json.dumps(row) + "\n" for row in rows))
    click.echo(f"Wrote {len(rows)} replies to {output}. Name that file in llm.replay_file to judge them again.")
