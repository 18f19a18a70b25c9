"""From how the build started a test JVM to how we start one."""

import os
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pytest_methodgen.errors import ToolError
from pytest_methodgen.java.jdk import OLDEST
from pytest_methodgen.judge.baseline import Launch
from pytest_methodgen.project.build import Project
from pytest_methodgen.project.model import MODULE_PATH_OPTIONS, option_values, path_entries, without_options

_DEFAULT_PLATFORM = "1.14.2"
_TESTNG_ENGINE = "org.junit.support:testng-engine:1.0.6"
_OUR_CONFIGURATION = {
    # Coverage is credited to the test that is running, so only one may run at a time.
    "junit.jupiter.execution.parallel.enabled": "false",
    # GraalVM's plugin has the tests listed in a file once they have ended, which would count as state that they left.
    "junit.platform.listeners.uid.tracking.enabled": "false",
}

# These are loaded once per JVM. They are slow to load or install agents, and need no class of the project.
# Mockito before 3 can mock a package-private class only from the same loader.
_FRAMEWORK = re.compile(
    r"(junit(-platform-[a-z-]+|-jupiter(-api|-engine|-params)?|-vintage-engine)?|opentest4j|apiguardian-api"
    r"|hamcrest(-core|-library|-all)?|mockito-core(?!-[12]\.)|byte-buddy(-agent)?|objenesis)-\d.*\.jar"
)
_IN_PARALLEL = re.compile(
    r"""^\s*junit\.\w+\.execution\.parallel\.enabled\s*[=:]\s*true|\sparallel\s*=\s*["'](?!none|false)""", re.M | re.I
)
_NOT_OURS = re.compile(
    r"-javaagent:.*(jacoco|/helpers/agent-).*|-Djava\.security\.manager=worker\..*|-Djdk\.module\..*"
    r"|--add-(opens|exports|reads)=(?!java\.|jdk\.).*|--add-modules=(?!java\.|jdk\.).*"
)


def launch_of(project: Project, suite: dict[str, Any]) -> Launch:
    """Work out how to start a JVM for a suite. Raise ToolError, with the reason, if only the build tool can run it."""
    if not (seen := suite["launch"]):
        unforked = f"the tests of {suite['suite']} run inside Maven itself (forkCount is 0)"
        raise ToolError("the build's test JVM could not be observed" if suite.get("forks", True) else unforked)
    home = Path(seen["java_home"])
    jdk = project.jdk_at(home)
    if jdk is None or jdk.major < OLDEST:
        raise ToolError(f"the tests run on {home}, which is not a JDK {OLDEST} or later")
    arguments = seen["arguments"]
    # Modules are put on the class path. A test that can tell the difference is found out, and left to the build.
    patches = [value.partition("=")[2] for value in option_values(arguments, "--patch-module")]
    listed = [*patches, *path_entries(arguments, *MODULE_PATH_OPTIONS), seen["class_path"]]
    entries = [Path(entry) for entry in dict.fromkeys(os.pathsep.join(listed).split(os.pathsep)) if entry]
    entries = [
        entry for entry in entries if entry.name != "gradle-worker.jar" and not entry.name.startswith("surefire-")
    ]
    fetched = tuple(_missing_jars(entries))
    entries += project.fetch(fetched)
    shared = [
        entry for entry in entries if _FRAMEWORK.fullmatch(entry.name) and not entry.is_relative_to(project.model.root)
    ]
    own = [path for entry in entries if entry not in shared for path in _with_class_folders(project, entry)]
    kept = without_options(arguments, *MODULE_PATH_OPTIONS, "--patch-module")
    configuration = dict(re.findall(r"^\s*([^#\s=]+)\s*=\s*(.*?)\s*$", suite.get("configuration") or "", re.M))
    # Surefire sets this after the JVM has started, so it overrules the options.
    assertions = {True: ["-ea"], False: ["-da"], None: []}[suite.get("assertions")]
    return Launch(
        java_home=jdk.home,
        folder=seen["folder"],
        arguments=(*(argument for argument in kept if not _NOT_OURS.fullmatch(argument)), *assertions),
        framework=tuple(shared),
        fetched=fetched,
        class_path=tuple(dict.fromkeys(own)),
        properties=seen["properties"],
        environment=seen["environment"],
        unset=seen["unset"],
        reruns=suite.get("reruns") or 0,
        time_limit=suite.get("time_limit") or None,
        is_modular=bool(path_entries(arguments, *MODULE_PATH_OPTIONS)),
        needs_confirming=_unlike_our_runs(suite, own),
        include_tags=_tags(suite["include_tags"]),
        exclude_tags=_tags(suite["exclude_tags"]),
        forks_per_class=bool(suite["forks_per_class"]),
        configuration=configuration | _OUR_CONFIGURATION,
    )


def _unlike_our_runs(suite: dict[str, Any], class_path: Sequence[Path]) -> str | None:
    """Return how the build arranges its tests differently from us, or None if it does not.

    We run one test at a time, class by class. A body can be right that way and wrong in another arrangement.
    """
    seen = suite["launch"]
    files = [*(entry / "junit-platform.properties" for entry in class_path), *suite["suite_files"]]
    texts = [file.read_text(errors="replace") for file in files if file.is_file()]
    texts += [suite.get("configuration") or "", *(argument.removeprefix("-D") for argument in seen["arguments"])]
    settings = "\n".join([*texts, *map("=".join, seen["properties"].items())])
    if suite.get("parallel") not in (None, "", "none", "false") or _IN_PARALLEL.search(settings):
        return "it runs tests side by side in one JVM"
    if re.search(r"^\s*junit\.jupiter\.testclass\.order\.default\b", settings, re.M):
        return "it gives JUnit an order of classes"
    return "it listens to the tests, or checks them afterwards" if suite.get("listens") else None


def _tags(text: str | None) -> tuple[str, ...]:
    return tuple(tag.strip() for tag in (text or "").split(",") if tag.strip())


def _missing_jars(entries: Sequence[Path]) -> Iterator[str]:
    """Return the coordinates of the jars that the suite lacks to run on the JUnit Platform.

    We run every framework on that platform, in the project's own version of it where it has one.
    """
    versions = {m[1]: m[2] for entry in entries if (m := re.fullmatch(r"(.*?)-(\d.*)\.jar", entry.name))}
    platform = versions.get("junit-platform-commons", _DEFAULT_PLATFORM)
    engines = versions.get("junit-jupiter-api") or re.sub(r"^1\.", "5.", platform)
    wanted = [f"org.junit.platform:junit-platform-{part}:{platform}" for part in ("commons", "engine", "launcher")]
    wanted.append("org.opentest4j:opentest4j:1.3.0")
    if "junit-jupiter-api" in versions:
        wanted.append(f"org.junit.jupiter:junit-jupiter-engine:{engines}")
    elif "testng" in versions:
        wanted.append(_TESTNG_ENGINE)
    elif "junit" in versions:
        wanted.append(f"org.junit.vintage:junit-vintage-engine:{engines}")
    return (artifact for artifact in wanted if artifact.split(":")[1] not in versions)


def _with_class_folders(project: Project, entry: Path) -> list[Path]:
    """Return a class path entry, preceded by the project's class folders that were packed into it.

    Gradle tests against the jars of other modules. A candidate is put in their class folders, so those go first.
    """
    model = project.model
    if not entry.is_relative_to(model.root) or not zipfile.is_zipfile(entry):
        return [entry]
    with zipfile.ZipFile(entry) as jar:
        packed = {info.filename: info.CRC for info in jar.infolist() if info.filename.endswith(".class")}
    packed.pop("module-info.class", None)
    folders = []
    for folder in dict.fromkeys(step.output for step in model.compilations if not step.is_test):
        same = [
            zlib.crc32((folder / name).read_bytes()) == crc for name, crc in packed.items() if (folder / name).is_file()
        ]
        if same and not all(same):
            raise ToolError(f"the build changes classes as it packs {entry.name}")
        folders += [folder] if same else []
    return [*folders, entry]
