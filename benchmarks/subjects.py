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

from pytest_methodgen.experiment.experiment import ProjectExperiment
from pytest_methodgen.experiment.extensions import Extensions
from pytest_methodgen.experiment.task_set import SampledMethod
from pytest_methodgen.progress import Progress
from pytest_methodgen.project.extraction import source_of

Bodies = Mapping[tuple[str, str], str]
"""By method id and mode."""

NO_NETWORK = ["bwrap", "--dev-bind", "/", "/", "--unshare-net", "--die-with-parent"]
MAVEN_AT_ITS_BEST = ["compiler:compile", "surefire:test", "-Dmaven.compiler.useIncrementalCompilation=false"]


class Subject:
    def __init__(self, name: str, project: dict[str, str], methods: int, folder: Path, **sections: Any) -> None:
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
        self.chosen = {chosen.method.method_id: chosen for chosen in self.preparation.task_set.methods}
        self.preparation_seconds = time.monotonic() - started
        self.experiment.end_jvms()

    def _write(self, name: str, modes: Sequence[str], **more: Any) -> Path:
        own = {mode: {"context": "no_augmentation"} for mode in modes if mode != "no_augmentation"}
        keys = self._keys | {"modes": own, "experiment": {"modes": list(modes)}} | more
        (self.folder / f"{name}.yaml").write_text(yaml.safe_dump(keys))
        return self.folder / f"{name}.yaml"

    def triples(self) -> dict[tuple[str, str], str]:
        """One candidate of each part, for every method that has a mutant that compiles."""
        bodies = {}
        with closing(self.preparation.new_judge()) as judge:
            for name, chosen in self.chosen.items():
                compiling = (
                    body
                    for body in candidates.mutants(chosen)
                    if judge.measure(chosen.method, body, None).verdict == "compiled"
                )
                if wrong := next(compiling, None):
                    made = (candidates.harmless(chosen, 0), wrong, candidates.broken(chosen, 0))
                    bodies |= {(name, part): body for part, body in zip(candidates.PARTS, made, strict=True)}
        return bodies

    def replay(self, name: str, bodies: Bodies) -> list[dict[str, Any]]:
        """A serial pytest run over `bodies`. Gives the stopwatch's row for each item."""
        rows = (
            {"method_id": method, "mode": mode, "completion": body + "}"} for (method, mode), body in bodies.items()
        )
        (self.folder / "replies.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        methods, modes = (list(dict.fromkeys(column)) for column in zip(*bodies, strict=True))
        file = self._write(name, modes, dataset={"sample_count": "all", "include": methods})
        env = {**os.environ, "STOPWATCH_FILE": str(file.with_suffix(".json"))}
        env["PYTHONPATH"] = os.pathsep.join(filter(None, (str(Path(__file__).parent), env.get("PYTHONPATH"))))
        command = [sys.executable, "-m", "pytest", "-q", "-p", "stopwatch", "--methodgen-fresh", file.name]
        with file.with_suffix(".log").open("w") as log:
            subprocess.run(command, cwd=self.folder, env=env, stdout=log, check=True)
        measured: list[dict[str, Any]] = json.loads(file.with_suffix(".json").read_text())
        return measured

    def covering_seconds(self, chosen: SampledMethod) -> float:
        """As the build's own reports give it."""
        return sum(green.seconds for green in self.preparation.baseline.classes if green.key in chosen.covering.classes)

    def fresh_copy(self) -> None:
        """A copy with no build output, whose plugins are downloaded. Surefire's JVM ends before any test."""
        for command in (["mvn", "-B", "-q", "--fail-never", "test", "-Dmaven.surefire.debug=-version"], None):
            shutil.rmtree(self.folder / "plain", ignore_errors=True)
            shutil.copytree(self.experiment.project.source, self.folder / "plain")
            if command:
                subprocess.run(command, cwd=self.folder / "plain", capture_output=True, check=True)

    def maven_seconds(self, chosen: SampledMethod, body: str, *, best: bool = False) -> float:
        """Plain Maven on that copy after an edit, with nothing of ours in it."""
        method, path = chosen.method, self.folder / "plain" / chosen.method.file_path
        tests = "-Dtest=" + ",".join(name for _, name in chosen.covering.classes)
        goals, untouched = [*MAVEN_AT_ITS_BEST, tests] if best else ["test"], path.read_bytes()
        path.write_bytes(source_of(self.experiment.project, method).splice(method.body_start, method.body_end, body))
        started = time.monotonic()
        done = subprocess.run(
            [*NO_NETWORK, "mvn", "-B", "-o", *goals], cwd=self.folder / "plain", capture_output=True, check=False
        )
        seconds = time.monotonic() - started
        path.write_bytes(untouched)
        if b"Tests run:" not in done.stdout and b"COMPILATION ERROR" not in done.stdout:
            raise RuntimeError(f"Maven neither ran tests nor refused the body:\n{done.stdout.decode()[-3000:]}")
        return seconds
