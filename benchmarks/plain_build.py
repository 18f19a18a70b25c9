"""The project's own Maven or Gradle build on a plain copy, with nothing of ours in it, and PIT on that copy."""

import os
import re
import shutil
import subprocess
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from pytest_methodgen.project.build import Project
from pytest_methodgen.project.extraction import source_of
from pytest_methodgen.records import Verdict
from pytest_methodgen.tasks.sampled import SampledMethod

NO_NETWORK = ["bwrap", "--dev-bind", "/", "/", "--unshare-net", "--die-with-parent"]
_PIT = """<plugin><groupId>org.pitest</groupId><artifactId>pitest-maven</artifactId><version>1.22.1</version>
<dependencies><dependency><groupId>org.pitest</groupId><artifactId>pitest-junit5-plugin</artifactId>
<version>1.2.3</version></dependency></dependencies></plugin>"""


class PlainBuild:
    def __init__(self, project: Project, arguments: Sequence[str], folder: Path) -> None:
        """Make a copy with no build output, whose plugins are downloaded. Surefire's JVM ends before any test."""
        self._project, self._root = project, folder
        self._is_maven = project.model.tool.system == "maven"
        self._tool = [*(["mvn", "-B"] if self._is_maven else ["gradle", "--no-daemon"]), *arguments]
        for downloads in (self._is_maven, False):
            shutil.rmtree(folder, ignore_errors=True)
            shutil.copytree(project.source, folder)
            if downloads:
                self._run([*self._tool, "--fail-never", "test", "-Dmaven.surefire.debug=-version"])

    def _run(self, command: Sequence[str], maven_options: str = "") -> str:
        env = os.environ | {"MAVEN_OPTS": maven_options, "JAVA_HOME": str(self._project.jdk.home)}
        done = subprocess.run(
            command, cwd=self._root, env=env, capture_output=True, text=True, errors="replace", check=False
        )
        return done.stdout + done.stderr

    def seconds(self, chosen: SampledMethod, body: str, maven_options: str) -> float:
        """Time the tests after an edit."""
        method, path = chosen.method, self._root / chosen.method.file_path
        untouched = path.read_bytes()
        path.write_bytes(source_of(self._project, method).splice(method.body_start, method.body_end, body))
        started = time.monotonic()
        output = self._run([*NO_NETWORK, *self._tool, "--offline", "test"], maven_options)
        seconds = time.monotonic() - started
        path.write_bytes(untouched)
        if not re.search(r"Tests run:|COMPILATION ERROR|Task \S*:test\b|Compilation failed", output):
            raise RuntimeError(f"The build neither ran tests nor refused the body:\n{output[-3000:]}")
        return seconds

    def clean_seconds(self) -> float:
        """Time all tests of the project as it is, with nothing left of an earlier build."""
        started = time.monotonic()
        self.verdict({})
        return time.monotonic() - started

    def verdict(self, files: Mapping[str, bytes | None]) -> Verdict:
        """Run all tests after a patch, with nothing left of an earlier build."""
        shutil.rmtree(self._root)
        shutil.copytree(self._project.source, self._root)
        for name, data in files.items():
            (self._root / name).parent.mkdir(parents=True, exist_ok=True)
            (self._root / name).unlink() if data is None else (self._root / name).write_bytes(data)
        command = ["timeout", "--signal=KILL", "120", *NO_NETWORK, *self._tool, "--offline", "test"]
        output = self._run(command, os.environ.get("MAVEN_OPTS", ""))
        if re.search(r"COMPILATION ERROR|Compilation fail", output):
            return Verdict.COMPILE_ERROR
        if not re.search(r"T E S T S|Task \S*:test\b", output):
            raise RuntimeError(f"The build neither ran tests nor refused the patch:\n{output[-3000:]}")
        return Verdict.PASSED if "BUILD SUCCESS" in output else Verdict.TESTS_FAILED

    def pit(self, classes: Sequence[str]) -> tuple[int, float]:
        """Return how many mutants of these classes PIT tests on one thread, and the seconds of its analysis alone."""
        pom = self._root / "pom.xml"
        pom.write_text(
            re.sub(
                r"(</pluginManagement>.*?|<build>.*?)<plugins>", rf"\g<0>{_PIT}", pom.read_text(), count=1, flags=re.S
            )
        )
        goals = [*self._tool, "-Drat.skip", "test-compile", "org.pitest:pitest-maven:mutationCoverage"]
        self._run([*goals, "-DtargetClasses=none", "-DtargetTests=none"])
        output = self._run([*NO_NETWORK, *goals, "--offline", "-Dthreads=1", f"-DtargetClasses={','.join(classes)}"])
        made = re.search(
            r">> Generated (\d+) mutations.*?no coverage (\d+)", output[output.rfind("- Statistics") :], re.S
        )
        took = re.search(r"run mutation analysis : (?:(\d+) minutes and )?(\d+) seconds", output)
        if not (made and took):
            raise RuntimeError(f"PIT gave no figures:\n{output[-3000:]}")
        return int(made[1]) - int(made[2]), 60 * int(took[1] or 0) + int(took[2])
