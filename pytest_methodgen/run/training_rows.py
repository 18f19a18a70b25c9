"""The prompts to train on, and their split."""

from collections.abc import Mapping, Set
from dataclasses import replace
from typing import Any

from pytest_methodgen.errors import ConfigError
from pytest_methodgen.run.experiment import ProjectExperiment
from pytest_methodgen.store.files import fingerprint
from pytest_methodgen.tasks.sampled import Sampled

_HELD_OUT, _LEAST_TO_TRAIN_ON = 0.2, 0.5


def row_of(experiment: ProjectExperiment, sampled: Sampled, *, chat: bool) -> dict[str, Any]:
    """Every row has the same keys and types, as a table needs. No context is added, since that shows other files."""
    mode = experiment.settings.mode("no_augmentation")
    mode = replace(
        mode, llm=mode.llm.overridden({"api": "chat" if chat or sampled.kind != "method" else "completions"})
    )
    question = experiment.prompter.first_question(sampled, mode, experiment.models.get(mode.llm).context_window())
    if (prompt := question.built.prompt).suffix:
        raise ConfigError("A row's prompt is one text. Set llm.prompt_format to another format than `suffix`.")
    messages = [message.model_dump() for message in prompt.messages or ()]
    text = prompt.text or "".join(f"{message['content']}\n\n" for message in messages)
    return {"prompt": messages if chat else text, "task_id": sampled.task_id, "kind": sampled.kind}


def split_by_file(files: Mapping[str, Set[object]]) -> dict[str, set[str]]:
    """Split tasks by file, since a prompt shows its neighbours' true code. A task across both is in neither."""
    held: set[object] = set()
    parts = {"train": set(files), "held_out": set[str]()}
    for own in sorted(files.values(), key=lambda own: fingerprint(sorted(map(str, own)))):
        if len(parts["held_out"]) >= _HELD_OUT * len(files):
            break
        train = {name for name in parts["train"] if own.isdisjoint(files[name])}
        if len(train) >= _LEAST_TO_TRAIN_ON * len(files):
            held |= own
            parts = {"train": train, "held_out": {name for name in files if files[name] <= held}}
    if not parts["held_out"]:
        raise ConfigError("The tasks share too many files to be split. Raise dataset.sample_count, or add a project.")
    return parts
