"""Gradle, through an init script of ours."""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from pytest_methodgen.java.helpers import SOURCES
from pytest_methodgen.java.jdk import find_jdk
from pytest_methodgen.process.child import Finished, run
from pytest_methodgen.project.model import BuildModel, Compilation, Installation, option_values
from pytest_methodgen.project.tool import (
    BuildTool,
    Exchange,
    FailedStep,
    Goal,
    java_user_home,
    portable_options,
    relative_sources,
)
from pytest_methodgen.store.files import remove

_FAILED_TASK = re.compile(r"^> Task (\S*):(\w+) FAILED", re.M)
_DIAGNOSTIC = re.compile(r"^(?:\S.*\.java:\d+: (?:error|warning): .*|error: .*)(?:\n[ \t].*)*", re.M)
_COMPILED_SCRIPTS = ("jars-9", "{version}/generated-gradle-jars", "{version}/groovy-dsl", "{version}/kotlin-dsl")
_NEEDS_A_LATER_JDK = re.compile(r"requires JVM (\d+) or later")
_SCRIPT = SOURCES / "gradle/init.gradle"
_USER_SETTINGS = ("gradle.properties", "init.d", "init.gradle", "init.gradle.kts")


class Gradle(BuildTool):
    command = "gradle"
    wrapper = "gradlew"
    how_to_install = "`sdk install gradle` or `brew install gradle`."
    linters = (
        r"(?i).*\.(quality|spotless|spotbugs|ktlint|javaformat|googlejavaformat|licen[sc]e\w*|rat|forbiddenapis)\..*"
        r"|.*\.JacocoCoverageVerification.*"
    )

    def _arguments(self, exchange: Exchange, java_home: Path | None, *arguments: str) -> list[str]:
        """Return the arguments for a run of Gradle.

        If Gradle has a `java_home` of its own, the project's JDK becomes the toolchain of modules that name none.
        """
        alone = ("--no-daemon", "--no-build-cache", "--no-watch-fs", "--console=plain", "--continue")
        return [*self._with_script(java_home, exchange.folder, _SCRIPT), *alone, *arguments]

    def _with_script(self, java_home: Path | None, exchange: Path, script: Path) -> list[str]:
        toolchain = (
            f"-Pmethodgen.toolchain={self.jdk.major}",
            f"-Porg.gradle.java.installations.paths={self.jdk.home}",
        )
        return [
            *(toolchain if java_home else ()),
            *self.settings.build_args,
            *("-Dorg.gradle.configuration-cache=false", "-Dorg.gradle.isolated-projects=false"),
            "-Dorg.gradle.unsafe.isolated-projects=false",  # its name before Gradle 9.7
            *("--init-script", str(script), f"-Pmethodgen.exchange={exchange}"),
        ]

    def extension(self, tool: Installation) -> Path:
        return _SCRIPT

    def plain_arguments(self, tool: Installation, exchange: Path, extension: Path) -> list[str]:
        return [*self._with_script(tool.java_home, exchange, extension), "--offline"]

    def libraries_loaded(self, tool: Installation, exchange: Exchange, output: str) -> list[Path]:
        return [Path(path) for event in exchange.events("libraries") for path in event["paths"]]

    def build(self, root: Path, scratch: Path, log: Path) -> BuildModel:
        exchange, launcher = self.exchange(scratch), self.launcher(root)

        def attempt(java_home: Path | None) -> Finished:
            command = [*launcher, *self._arguments(exchange, java_home, "classes", self.test_task)]
            return run(command, cwd=root, env=self.environment(java_home=java_home))

        build = attempt(java_home := None)
        if (needed := _NEEDS_A_LATER_JDK.search(build.output)) and find_jdk().major >= int(needed[1]):
            build = attempt(java_home := find_jdk().home)
        self.require_finished(build, root)
        if not (started := exchange.events("tool")):
            raise self.cannot_build(build, log)
        tool = Installation.model_validate({**started[0], "system": "gradle", "java_home": java_home})
        steps = [
            Compilation(
                module=step["module"],
                name=step["task"],
                is_test=bool(re.search("Test|Jmh", step["task"])),
                options=portable_options(step["options"]),
                output=Path(option_values(step["options"], "-d")[0]),
                sources=relative_sources(root, [Path(path) for path in step["sources"]]),
                java_home=step["java_home"],
            )
            for step in exchange.events("compiled")
        ]
        return self.model(root, tool, sorted(steps, key=lambda step: (step.module, step.name)), exchange, build, log)

    def fetch(self, tool: Installation, root: Path, scratch: Path, artifacts: Sequence[str]) -> list[Path]:
        exchange = self.exchange(scratch, artifacts=artifacts)
        command: list[str | Path] = [
            tool.home / "bin/gradle",
            *self._arguments(exchange, tool.java_home, "methodgenFetch"),
        ]
        return self.fetched(exchange, artifacts, run(command, cwd=root, env=self.environment(java_home=tool.java_home)))

    def offline_command(self, tool: Installation, goal: Goal, exchange: Exchange) -> list[str | Path]:
        tasks = ["classes", self.test_task] if goal == "test" else ["classes"]
        return [tool.home / "bin/gradle", *self._arguments(exchange, tool.java_home, "--offline", *tasks)]

    def offline_files(self, tool: Installation) -> list[Path]:
        own = (tool.repository / name for name in ("caches/modules-2", "jdks", *_USER_SETTINGS))
        return [*own, java_user_home() / ".m2/repository"]

    def steps_that_may_run_code(self, exchange: Exchange) -> dict[str, str]:
        return {module: step["task"] for step in exchange.events("step") for module in step["after"]}

    def read_only_environment(self, tool: Installation, home: Path) -> dict[str, str]:
        if not home.exists():
            _seed(home, tool)
        for name in _USER_SETTINGS:
            remove(home / name)
            if (tool.repository / name).exists():
                (home / name).symlink_to(tool.repository / name)
        remove(home / "jdks")
        (home / "jdks").mkdir()
        for toolchain in (tool.repository / "jdks").glob("*/"):
            (home / "jdks" / toolchain.name).symlink_to(toolchain)
        return {"GRADLE_USER_HOME": str(home), "GRADLE_RO_DEP_CACHE": str(tool.repository / "caches")}

    def writable_environment(self, tool: Installation) -> dict[str, str]:
        return {"GRADLE_USER_HOME": str(tool.repository)}

    def failures(self, exchange: Exchange, output: str) -> list[FailedStep]:
        found = dict.fromkeys(_DIAGNOSTIC.findall(output))
        diagnostics = "\n".join(text for text in found if ": warning: " not in text or "-Werror specified" in output)
        failures = []
        for project, task in dict.fromkeys(_FAILED_TASK.findall(output)):
            step = "compile" if task.startswith("compile") else "test" if task == self.test_task else "other"
            details = diagnostics if step == "compile" and diagnostics else self.error_of(output)
            failures.append(
                FailedStep(project[1:].replace(":", "/") or ".", step, f"{project}:{task} failed\n{details}")
            )
        return failures

    def error_of(self, output: str) -> str:
        reasons = re.findall(r"^\* What went wrong:\n(.*?)^\* Try:", output, re.M | re.S)
        lines = "\n".join([*_DIAGNOSTIC.findall(output)[:5], *reasons]).splitlines()
        return "\n".join([f"  {line[:600]}" for line in lines if line.strip()][:30])


def _seed(home: Path, tool: Installation) -> None:
    """Create a Gradle home with the user's compiled build scripts.

    An empty home takes most of a minute to compile them again.
    """
    partial = home.with_suffix(".partial")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir(parents=True)
    for name in _COMPILED_SCRIPTS:
        folder = Path("caches", name.format(version=tool.version))
        if (tool.repository / folder).is_dir():
            shutil.copytree(tool.repository / folder, partial / folder)
    partial.rename(home)
