"""Maven, through an extension of ours that is compiled against the user's own installation."""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from pytest_methodgen.errors import ToolError
from pytest_methodgen.java.helpers import helper_jar
from pytest_methodgen.process.child import run
from pytest_methodgen.project.model import ERROR_PRONE, BuildModel, Compilation, Installation, option_values
from pytest_methodgen.project.tool import (
    BuildTool,
    Exchange,
    FailedStep,
    Goal,
    java_user_home,
    portable_options,
    relative_sources,
)

_COMPILE_STEP = re.compile(r"^\[methodgen] compile\r?\n((?:(?!\[methodgen]).*\n)*)\[methodgen] compiled (.*)", re.M)
_NOISE = re.compile(
    r"Re-run Maven|To see the full|For more information|\[Help \d]\s*http|After correcting|mvn <"
    r"|^-> \[Help \d]|Compilation failure:?$"
)
# Once a module is compiled, any step but these is taken to run its code.
_RUNS_NO_CODE = re.compile(
    r"maven-(resources|compiler|surefire|jar|source|bundle|dependency|enforcer|toolchains|remote-resources)-plugin:.*"
    r"|(jacoco|build-helper|bnd|buildnumber|moditect|flatten|properties|proguard|kotlin|scala|lombok)-maven-plugin:.*"
    r"|git-commit-id.*|spring-boot-maven-plugin:build-info|gmavenplus-plugin:(?!execute).*"
)
# Before that, only these are taken to run the code of earlier modules.
_RUNS_CODE = re.compile(r"(exec-maven|maven-antrun|maven-invoker|groovy-maven|gmaven\w*|\w*script\w*-maven)-plugin:.*")


class Maven(BuildTool):
    command = "mvn"
    wrapper = "mvnw"
    how_to_install = "`sudo apt-get install maven` or `brew install maven`."
    linters = (
        "(.*-)?(rat|license|checkstyle|spotless|fmt|formatter|googleformatter|javaformat|impsort|sortpom|prettier"
        "|editorconfig|code-format|pmd|spotbugs|findbugs|animal-sniffer|modernizer|japicmp|revapi|build-hook|githook)"
        "(-maven)?-plugin|forbiddenapis"
    )

    def environment(self, base: Mapping[str, str] = os.environ, java_home: Path | None = None) -> dict[str, str]:
        """Maven ends long before optimising its code would pay. The user's own options come later, and so win.

        Unoptimised code takes more stack, so that javac would overflow the usual one on a long expression.
        """
        options = f"-XX:TieredStopAtLevel=1 -Xss16m {base.get('MAVEN_OPTS', '')}".strip()
        return super().environment(base, java_home) | {"MAVEN_OPTS": options}

    def locate(self, root: Path) -> Installation:
        banner = run([*self.launcher(root), "-B", "--version"], cwd=root, env=self.environment(), timeout=600).output
        found = re.search(r"Apache Maven ([\w.-]+).*?Maven home: ([^\r\n]+)", banner, re.S)
        if not found:
            raise ToolError(f"Maven does not start. Check that `mvn --version` works.\n{banner[-1000:]}")
        return Installation(system="maven", home=Path(found[2]), version=found[1], repository=Path())

    def extension(self, tool: Installation) -> Path:
        return helper_jar("maven", self.jdk, tuple(sorted((tool.home / "lib").glob("*.jar"))))

    def _arguments(self, exchange: Path, extension: Path) -> list[str]:
        ours = [f"-Dmaven.ext.class.path={extension}", f"-Dmethodgen.exchange={exchange}"]
        return ["-B", *self.settings.build_args, *ours]

    def _command(self, tool: Installation, exchange: Exchange, *arguments: str) -> list[str | Path]:
        return [tool.home / "bin/mvn", *self._arguments(exchange.folder, self.extension(tool)), *arguments]

    def plain_arguments(self, tool: Installation, exchange: Path, extension: Path) -> list[str]:
        return [*self._arguments(exchange, extension), "--offline", f"-Dmaven.repo.local={tool.repository}"]

    def libraries_loaded(self, tool: Installation, exchange: Exchange, output: str) -> list[Path]:
        included = re.findall(r"Included: ([\w.-]+):([\w.-]+):jar:(?:([\w.-]+):)?([\w.-]+)", output)
        plugins = [
            tool.repository.joinpath(*group.split("."), name, version, f"{name}-{version}{kind and '-'}{kind}.jar")
            for group, name, kind, version in included
        ]
        surefire = " ".join(re.findall(r"(?i)\[DEBUG] (?:provider|test)\S* classpath: .*", output))
        return [*plugins, *map(Path, re.findall(rf"{re.escape(str(tool.repository))}/\S+\.jar", surefire))]

    def build(self, root: Path, scratch: Path, log: Path) -> BuildModel:
        tool, exchange = self.locate(root), self.exchange(scratch)
        command = self._command(tool, exchange, "-X", "-T1", "--fail-never", "test")
        build = run(command, cwd=root, env=self.environment(), keep=1 << 29)
        self.require_finished(build, root)
        if not (started := exchange.events("tool")):
            raise self.cannot_build(build, log)
        tool = tool.model_copy(update={"repository": Path(started[0]["repository"])})
        return self.model(root, tool, list(_compilations(build.output, root, tool)), exchange, build, log)

    def fetch(self, tool: Installation, root: Path, scratch: Path, artifacts: Sequence[str]) -> list[Path]:
        exchange = self.exchange(scratch, artifacts=artifacts)
        # The extension downloads before any step runs, and nothing is bound to this phase.
        build = run(self._command(tool, exchange, "pre-clean"), cwd=root, env=self.environment())
        return self.fetched(exchange, artifacts, build)

    def offline_command(self, tool: Installation, goal: Goal, exchange: Exchange) -> list[str | Path]:
        return self._command(tool, exchange, "--offline", f"-Dmaven.repo.local={tool.repository}", "--fail-never", goal)

    def offline_files(self, tool: Installation) -> list[Path]:
        settings = (java_user_home() / ".m2" / name for name in ("settings.xml", "toolchains.xml", "extensions.xml"))
        toolchains = java_user_home() / ".m2/toolchains.xml"
        jdks = re.findall(r"<jdkHome>\s*(/[^<]*?)\s*<", toolchains.read_text("latin-1")) if toolchains.is_file() else []
        return [tool.repository, *settings, Path.home() / ".mavenrc", *map(Path, jdks)]

    def steps_that_may_run_code(self, exchange: Exchange) -> dict[str, str]:
        own_plugins = {module["name"] for module in exchange.events("module")}
        compiled: list[str] = []
        found: dict[str, str] = {}
        for step in exchange.events("step"):
            name = f"{step['plugin']}:{step['goal']}"
            if name == "maven-compiler-plugin:compile":
                compiled.append(step["module"])
            may_run = step["module"] in compiled or step["plugin"] in own_plugins or _RUNS_CODE.fullmatch(name)
            if may_run and not _RUNS_NO_CODE.fullmatch(name):
                found = dict.fromkeys(compiled, name) | found
        return found

    def failures(self, exchange: Exchange, output: str) -> list[FailedStep]:
        return [FailedStep(event["module"], event["step"], event["message"]) for event in exchange.events("failure")]

    def error_of(self, output: str) -> str:
        lines = [line.rstrip() for line in re.findall(r"^\[(?:ERROR|FATAL)] (\S.*| +\S.*)", output, re.M)]
        return "\n".join(list(dict.fromkeys(f"  {line[:600]}" for line in lines if not _NOISE.search(line)))[:20])


def _compilations(log: str, root: Path, tool: Installation) -> Iterator[Compilation]:
    for text, facts in _COMPILE_STEP.findall(log):
        step = json.loads(facts)
        if line := re.search(r"Command line options:\s*\[DEBUG] (.*)", text):
            whole = [str(root), str(tool.repository), *filter(None, step["arguments"] or ())]
            options = split_logged_options(line[1].strip(), whole)
        elif step["compiler"] != "javac" and re.search(r"Compiling \d+ source", text):
            options = _options_from_settings(step)
        else:
            continue  # nothing to compile
        toolchain = re.search(r"Toolchain in .*?: JDK\[(.*)]", text)
        yield Compilation(
            module=step["module"],
            name=step["execution"],
            is_test=step["goal"] == "testCompile",
            options=portable_options(options),
            output=Path(option_values(options, "-d")[0]),
            sources=relative_sources(root, _sources(step, option_values(options, "-s"))),
            java_home=Path(toolchain[1]) if toolchain else None,
            compiler=step["compiler"] or "javac",
            compiler_jars=step["compiler_jars"] if step["compiler"] == ERROR_PRONE else (),
        )


def _options_from_settings(step: dict[str, Any]) -> list[str]:
    """Return javac's options for a step whose own compiler logs none."""
    settings = step["settings"] | (dict.fromkeys(("-source", "-target")) if step["settings"]["--release"] else {})
    options = [word for name, value in settings.items() if value for word in (name, value)]
    options += [
        "-classpath",
        os.pathsep.join(step["class_path"] or ()),
        "-g",
        *["-parameters"] * bool(step["parameters"]),
    ]
    return [*options, *filter(None, step["arguments"] or ())]


def split_logged_options(line: str, whole: Sequence[str]) -> list[str]:
    """Split javac's options, which Maven logs joined by spaces.

    A space inside one of `whole`, or inside a path, splits nothing.
    """
    for text in sorted(whole, key=len, reverse=True):
        line = line.replace(text, text.replace(" ", "\0"))
    options: list[str] = []
    for word in line.split():
        if options and os.sep in options[-1] and not word.startswith(("-", os.sep)):
            options[-1] += f" {word}"
        else:
            options.append(word)
    return [option.replace("\0", " ") for option in options]


def _sources(step: dict[str, Any], made_by_processors: Sequence[str]) -> list[Path]:
    listing = Path(
        step["target"], "maven-status/maven-compiler-plugin", step["goal"], step["execution"], "inputFiles.lst"
    )
    if listing.is_file() and (lines := listing.read_text(encoding="utf-8", errors="replace").splitlines()):
        paths = [Path(line) for line in lines]
    else:
        paths = [path for folder in step["roots"] or () for path in Path(folder).rglob("*.java")]
    paths = [Path(os.path.normpath(path)) for path in paths if path.is_file()]
    return [path for path in paths if not any(path.is_relative_to(folder) for folder in made_by_processors)]
