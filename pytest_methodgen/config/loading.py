"""From an experiment file and its overrides to settings."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from pytest_methodgen.config.agent_checks import check_agents_models, check_coding_agents
from pytest_methodgen.config.checks import Checker
from pytest_methodgen.config.document import ConfigNode, Origin, read_document, read_override
from pytest_methodgen.config.kinds import check_kind, read_kind
from pytest_methodgen.config.original_keys import take_original_keys
from pytest_methodgen.config.settings import Settings
from pytest_methodgen.config.validation import given_keys


@dataclass(frozen=True)
class ExperimentFile:
    """This record holds an experiment file's path and its checked settings."""

    path: Path
    settings: Settings
    notes: tuple[str, ...]
    """These lines are to be shown to the user."""


def read_with_options(path: Path, overrides: Sequence[str], output_dir: Path | None) -> ConfigNode:
    root = read_document(path)
    for assignment in overrides:
        root = root.merged(read_override(assignment))
    if output_dir is not None:
        option = Origin("--methodgen-output-dir", Path.cwd())
        root = root.merged(
            ConfigNode({"output": ConfigNode({"dir": ConfigNode(str(output_dir), option)}, option)}, option)
        )
    return root


def load_experiment(
    path: Path,
    *,
    overrides: Sequence[str] = (),
    output_dir: Path | None = None,
    extra_modes: Collection[str] = (),
    extra_backends: Collection[str] = (),
    extra_retrievers: Collection[str] = (),
    extra_solvers: Collection[str] = (),
    needs_model: bool = True,
) -> ExperimentFile:
    """Read and check an experiment file, and fill in `project.name`, `experiment.baseline` and `output.dir`."""
    root = read_with_options(path, overrides, output_dir)
    ignored = take_original_keys(root)
    keys = given_keys(root, Settings)
    checker = Checker(root, extra_modes, extra_backends, extra_retrievers, extra_solvers)
    checker.projects(keys)
    read_kind(keys, root)
    checker.prompts(keys)
    checker.retrievers(keys)
    check_coding_agents(keys, root)
    checker.modes(keys)
    if needs_model or keys.get("llm"):
        checker.models(keys)
    else:
        keys["llm"] = {"backend": "replay"}
    checker.passed_variables(keys)
    checker.readable_folders(keys)
    checker.outputs(keys, path.stem)

    settings = Settings.model_validate(keys)
    check_kind(settings, root)
    if needs_model:
        checker.strategies(settings)
        checker.prices(settings)
        check_agents_models(settings, root)

    notes = (f"{path.name}: not needed here, and ignored: {', '.join(ignored)}",) if ignored else ()
    return ExperimentFile(root.origin.folder / path.name, settings, notes)
