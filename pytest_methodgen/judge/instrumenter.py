"""Putting coverage probes into classes, and reading lines back from them."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from pytest_methodgen.java.helpers import helper_jar
from pytest_methodgen.java.jvm import Jvm
from pytest_methodgen.judge.coverage import FileLines, Probe
from pytest_methodgen.judge.fast.bytecode import ASM
from pytest_methodgen.project.build import Project

JACOCO = ("org.jacoco:org.jacoco.core:0.8.16", *ASM)


class Instrumenter:
    """The instrumenter runs JaCoCo in a JVM of its own, which starts at once and lasts until `close`."""

    def __init__(self, project: Project) -> None:
        jars = tuple(project.fetch(JACOCO))
        class_path = os.pathsep.join(map(str, (helper_jar("coverage", project.jdk, jars), *jars)))
        self._jvm = Jvm([project.jdk.tool("java"), "-XX:TieredStopAtLevel=1", "-cp", class_path, "methodgen.Coverage"])

    def instrument(self, copies: Mapping[Path, Path]) -> list[Probe]:
        """Write each folder's classes, with probes added, to its copy, and return the probes."""
        self._jvm.send(copies={str(folder): copy for folder, copy in copies.items()})
        return [Probe.model_validate(probe) for probe in self._jvm.receive()["probes"]]

    def lines(self, folder: Path, runs: Sequence[Mapping[str, str]]) -> FileLines:
        """Return which lines of the classes in `folder` ran in any of these runs, each given by its coverage bits."""
        merged: dict[str, str] = {}
        for key, bits in (pair for run in runs for pair in run.items()):
            merged[key] = f"{int(bits or '0', 2) | int(merged.get(key) or '0', 2):0{len(bits)}b}"
        self._jvm.send(folder=folder, bits=merged)
        files = self._jvm.receive()["files"]
        return {file: {int(number): ran for number, ran in lines.items()} for file, lines in files.items()}

    def close(self) -> None:
        self._jvm.close()
