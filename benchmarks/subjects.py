"""A project under measurement: preparing it, replaying candidates through pytest, and timing plain Maven on it."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import candidates
import yaml

from pytest_methodgen.config.settings import ProjectSettings
from pytest_methodgen.judge.coverage import Covering
from pytest_methodgen.judge.submission import Submission
from pytest_methodgen.progress import Progress
from pytest_methodgen.project.build import Project
from pytest_methodgen.run.experiment import ProjectExperiment
from pytest_methodgen.run.extensions import Extensions
from pytest_methodgen.tasks.sampled import SampledMethod

Bodies = Mapping[tuple[str, str], str]
"""By method id and mode."""


class Subject:
    def __init__(self, name: str, project: dict[str, str], methods: int | str, folder: Path, **sections: Any) -> None:
        self.name, self.folder = name, folder / name
        self.folder.mkdir(parents=True, exist_ok=True)
        self._keys = {"project": project, "llm": {"replay_file": "replies.jsonl"}, "dataset": {"sample_count": methods}}
        self._keys |= sections
        file = Extensions().load(self._write("prepare", ["no_augmentation"]))
        self.experiment = ProjectExperiment(
            file.path, file.settings, Extensions(), Progress(lambda line: print(line, flush=True))
        )
        self.experiment.project  # noqa: B018 - downloads, which are not timed
        started = time.monotonic()
        self.preparation = self.experiment.preparation
        self.chosen = {chosen.method.method_id: chosen for chosen in self.preparation.task_set.tasks}
        self.preparation_seconds = time.monotonic() - started
        self.experiment.end_jvms()

    def _write(self, name: str, modes: Sequence[str], **more: Any) -> Path:
        own = {mode: {"context": "no_augmentation"} for mode in modes if mode != "no_augmentation"}
        keys = self._keys | {"modes": own, "experiment": {"modes": list(modes)}} | more
        (self.folder / f"{name}.yaml").write_text(yaml.safe_dump(keys))
        return self.folder / f"{name}.yaml"

    def submission(self, chosen: SampledMethod, body: str, *, tested: bool = True) -> Submission:
        return Submission.of_body(self.experiment.project, chosen.method, body, tested=tested)

    def covering(self, chosen: SampledMethod) -> Covering:
        return self.preparation.coverage.covering(chosen.method)

    def triples(self) -> dict[tuple[str, str], str]:
        """One candidate of each part, for every method that has a mutant that compiles."""
        bodies = {}
        with closing(self.preparation.new_judge()) as judge:
            for name, chosen in self.chosen.items():
                compiling = (
                    body
                    for body in candidates.mutants(chosen)
                    if judge.measure(self.submission(chosen, body, tested=False)).verdict == "compiled"
                )
                if wrong := next(compiling, None):
                    made = (candidates.harmless(chosen, 0), wrong, candidates.broken(chosen, 0))
                    bodies |= {(name, part): body for part, body in zip(candidates.PARTS, made, strict=True)}
        return bodies

    def replay(
        self, name: str, bodies: Bodies, overrides: Sequence[str] = (), *, are_patches: bool = False
    ) -> list[dict[str, Any]]:
        """A serial pytest run over `bodies`. Gives the stopwatch's row for each item."""
        rows = (
            {"method_id": method, "mode": mode} | ({"patch": body} if are_patches else {"completion": body + "}"})
            for (method, mode), body in bodies.items()
        )
        (self.folder / "replies.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        methods, modes = (list(dict.fromkeys(column)) for column in zip(*bodies, strict=True))
        file = self._write(name, modes, dataset={"sample_count": "all", "include": methods})
        env = {**os.environ, "STOPWATCH_FILE": str(file.with_suffix(".json"))}
        env["PYTHONPATH"] = os.pathsep.join(filter(None, (str(Path(__file__).parent), env.get("PYTHONPATH"))))
        command = [sys.executable, "-m", "pytest", "-q", "-p", "stopwatch", "--methodgen-fresh", file.name]
        command += [f"--methodgen-set={key}" for key in overrides]
        with file.with_suffix(".log").open("w") as log:
            subprocess.run(command, cwd=self.folder, env=env, stdout=log, check=True)
        measured: list[dict[str, Any]] = json.loads(file.with_suffix(".json").read_text())
        return measured


PROJECTS = {
    "commons-cli": ({"artifact": "commons-cli:commons-cli:1.11.0"}, 100),
    "commons-csv": ({"artifact": "org.apache.commons:commons-csv:1.14.1"}, 12),
    "commons-lang3": ({"artifact": "org.apache.commons:commons-lang3:3.20.0"}, 100),
}
_FURTHER_METHODS = 40


def projects_named(arguments: Sequence[str]) -> dict[str, tuple[dict[str, str], int]]:
    """Each argument is the name of one of `PROJECTS`, or a folder with any `,KEY=VALUE` of the section `project`.

    The key `tasks` gives the number of tasks instead. With no argument, all of `PROJECTS` are taken.
    """
    found = {name: PROJECTS[name] for name in arguments if name in PROJECTS} if arguments else dict(PROJECTS)
    for folder, *keys in (argument.split(",") for argument in arguments if argument not in PROJECTS):
        own = {"path": str(Path(folder).resolve()), "use_wrapper": "false", **dict(key.split("=", 1) for key in keys)}
        found[Path(folder).resolve().name] = own, int(own.pop("tasks", _FURTHER_METHODS))
    return found


def own_copy(name: str, keys: dict[str, str], folder: Path) -> dict[str, str]:
    """Return the keys of a copy of the project, which can be edited."""
    if not (copy := folder / "projects" / name).exists():
        source = keys.get("path") or Project(ProjectSettings.model_validate(keys), Progress()).source
        shutil.copytree(source, copy, symlinks=True)
    return {key: value for key, value in keys.items() if key != "artifact"} | {"path": str(copy)}
