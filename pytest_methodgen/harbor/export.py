"""Writing each task as a folder: a sealed copy for the agent, and our judge for a container of its own."""

import functools
import importlib.metadata
import json
import re
import shlex
import shutil
from pathlib import Path
from typing import Any

import jinja2
import yaml

from pytest_methodgen.coding.build_tool import redirect_wrapper
from pytest_methodgen.coding.instruction import instruction_for
from pytest_methodgen.coding.sealing import Sealer
from pytest_methodgen.errors import ProjectError
from pytest_methodgen.project.releases import ReleaseFinder, require_accepted
from pytest_methodgen.project.tree import copy_content
from pytest_methodgen.records import HIDDEN_LITERAL
from pytest_methodgen.run.experiment import ProjectExperiment
from pytest_methodgen.store.files import remove, write_text
from pytest_methodgen.tasks.sampled import Sampled

_PACKAGE = Path(__file__).parents[1]
_TEMPLATES = {
    "task.toml": "task.toml",
    "environment/Dockerfile": "agent.Dockerfile",
    "environment/launcher": "launcher",
    "solution/solve.sh": "solve.sh",
    "tests/Dockerfile": "verifier.Dockerfile",
    "tests/test.sh": "test.sh",
}


@functools.cache
def _templates() -> jinja2.Environment:
    loader = jinja2.FileSystemLoader(Path(__file__).with_name("templates"))
    options = {"trim_blocks": True, "keep_trailing_newline": True}
    environment = jinja2.Environment(loader=loader, undefined=jinja2.StrictUndefined, **options)  # type: ignore[arg-type]
    environment.filters |= {"quote": shlex.quote, "toml": functools.partial(json.dumps, ensure_ascii=False)}
    return environment


def export_tasks(experiment: ProjectExperiment, folder: Path, *, shows_tests: bool) -> int:
    """Write a project's tasks into `folder`, and return their number. One that cannot be used is named and left out."""
    count, sealer_of = 0, functools.lru_cache(maxsize=1)(functools.partial(_sealer, shows_tests=shows_tests))
    for sampled in experiment.preparation.task_set.tasks:
        own = folder / re.sub(r"[^A-Za-z0-9_-]+", "-", sampled.task_id).strip("-_").lower()
        sealer, labels = sealer_of(experiment.built if sampled.why_unjudgeable else experiment.of(sampled))
        try:
            if sampled.why_unjudgeable or not sampled.tested:
                raise ProjectError(sampled.why_unjudgeable or "No test judges it.")
            unfair = [HIDDEN_LITERAL] * (sampled.kind == "method" and bool(sampled.literals))
            _write_task(experiment.of(sampled), sampled, sealer, [*labels, *unfair], own)
            count += 1
        except ProjectError as error:
            remove(own)
            experiment.progress.say(f"warning: {sampled.method_id} is left out. {error}")
    return count


def _sealer(experiment: ProjectExperiment, *, shows_tests: bool) -> tuple[Sealer, list[str]]:
    """Return a project's sealer, and the labels of the copies that it makes."""
    project, settings = experiment.project, experiment.settings
    if project.model.tool.java_home:
        raise ProjectError(f"{project.name} needs one JDK for Gradle and another for its code. An image has only one.")
    sealer = Sealer(project, shows_tests=shows_tests, threshold=settings.retrieval.near_duplicate_threshold)
    needed = [*ReleaseFinder(project).needed(), *sealer.needed_releases()]
    require_accepted(project, needed, settings.test_evaluation.readable, "test_evaluation.readable")
    return sealer, [*["tests visible"] * shows_tests, *["release visible"] * bool(needed)]


def _write_task(
    experiment: ProjectExperiment, sampled: Sampled, sealer: Sealer, labels: list[str], folder: Path
) -> None:
    project, copy = experiment.project, folder / "environment/project"
    tree, below = sampled.tree(project), sealer.name_of("")
    sealer.seal(sampled, copy)
    redirect_wrapper(project, copy / below)
    instruction = instruction_for(tree.task, project.tool.command, shows_tests="tests visible" in labels)
    write_text(folder / "instruction.md", f"The build is in {Path('/app', below)}.\n\n{instruction}\n")
    true_files = {sealer.name_of(path): data for path, data in tree.files_of(tree.true_patch).items()}
    values = {
        **{"name": f"methodgen/{folder.name}", "task": tree.task, "below": below, "labels": labels},
        **{"project": project.provenance, "java": project.jdk.major, "tool": project.model.tool},
        **{"command": project.tool.command, "test_task": project.tool.test_task},
        "build_args": shlex.join(project.tool.settings.build_args),
        "removed": [name for name, data in true_files.items() if data is None],
    }
    for name, template in _TEMPLATES.items():
        write_text(folder / name, text := _templates().get_template(f"{template}.jinja").render(values))
        (folder / name).chmod(0o755 if text.startswith("#!") else 0o644)
    (folder / "solution/files").mkdir()
    copy_content(
        project.built_top, [name for name, data in true_files.items() if data is not None], folder / "solution/files"
    )
    _write_verifier(experiment, sampled, copy, folder / "tests")


def _write_verifier(experiment: ProjectExperiment, sampled: Sampled, sealed: Path, folder: Path) -> None:
    project = experiment.project
    copy_content(project.top, project.copied, folder / "project")
    shutil.copytree(_PACKAGE, folder / _PACKAGE.name, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copytree(sealed, folder / "sealed")
    write_text(folder / "experiment.yaml", yaml.safe_dump(_experiment_keys(experiment)))
    write_text(folder / "task.json", sampled.model_dump_json())
    required = (line for line in importlib.metadata.requires("pytest-methodgen") or () if "extra ==" not in line)
    write_text(folder / "requirements.txt", "".join(f"{line}\n" for line in required))


def _experiment_keys(experiment: ProjectExperiment) -> dict[str, Any]:
    """Return the keys with which the verifier judges, without any path of this machine."""
    settings, project = experiment.settings, experiment.project
    build = settings.project.model_dump(mode="json", include={"build_system", "build_args"}, exclude_none=True)
    below = {"subfolder": str(project.source.relative_to(project.top))} if project.depth else {}
    tests = settings.test_evaluation.model_dump(mode="json", include={"judge", "timeout_seconds", "task"})
    return {
        "project": {"path": "project", "use_wrapper": False, **build, **below},
        "test_evaluation": tests | {"differential": False},
    }
