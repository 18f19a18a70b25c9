"""Making the project's build tool work in a sealed copy: offline, and with none of the user's credentials."""

import re
import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path

from lxml import etree

from pytest_methodgen.config.credentials import without_credentials
from pytest_methodgen.project.build import Project
from pytest_methodgen.project.tool import java_user_home
from pytest_methodgen.store.files import write_json, write_text

_SECRET = r"[\w.-]*(?:pass|secret|token|key|credential|auth)[\w.-]*"
_SECRET_PROPERTY = re.compile(rf"(?im)^(\s*{_SECRET}\s*[=:]).*")
_SECRET_LITERAL = re.compile(rf"""(?i)({_SECRET}\s*[=(\s]\s*)(["']).*?\2""")


def dependency_caches(project: Project) -> list[Path]:
    tool = project.model.tool
    return [path for path in project.tool.offline_files(tool) if path.is_dir() and path.name != "init.d"]


def install_build_tool(project: Project, folder: Path, seen: Path) -> dict[str, str]:
    """Put a launcher into `folder/bin`, and return the variables that it needs. The agent sees `folder` at `seen`."""
    tool, installation = project.tool, project.model.tool
    write_json(folder / "exchange/request.json", {"artifacts": [], "linters": tool.linters, "plain": True})
    extension = Path(shutil.copy(tool.extension(installation), folder))
    arguments = tool.plain_arguments(installation, seen / "exchange", seen / extension.name)
    variables = {"JAVA_HOME": str(project.jdk.home)}
    if installation.system == "maven":
        arguments += _maven_settings(folder, seen, arguments)
    else:
        _gradle_settings(installation.repository, folder / "gradle-home")
        variables["GRADLE_USER_HOME"] = str(seen / "gradle-home")
        variables["GRADLE_RO_DEP_CACHE"] = str(installation.repository / "caches")
    own = tool.environment({}, installation.java_home)
    options = f'MAVEN_OPTS="{own["MAVEN_OPTS"]} $MAVEN_OPTS" ' if "MAVEN_OPTS" in own else ""
    command = shlex.join([str(installation.home / "bin" / tool.command), *arguments])
    write_script(
        folder / "bin" / tool.command, f'JAVA_HOME={shlex.quote(own["JAVA_HOME"])} {options}exec {command} "$@"'
    )
    return variables


def redirect_wrapper(project: Project, root: Path) -> None:
    """Let the copy's `mvnw` or `gradlew` start the launcher, since it could not download its own."""
    if (wrapper := root / project.tool.wrapper).is_file():
        write_script(wrapper, f'exec {project.tool.command} "$@"')


def write_script(path: Path, lines: str) -> None:
    write_text(path, f"#!/bin/sh\n{lines}\n")
    path.chmod(0o755)


def _maven_settings(folder: Path, seen: Path, arguments: list[str]) -> Iterator[str]:
    """Copy the user's settings, whose mirrors an offline build must know, and yield the arguments that name them."""
    for option, name in (("--settings", "settings.xml"), ("--toolchains", "toolchains.xml")):
        source = java_user_home() / ".m2" / name
        at = next((at for at, word in enumerate(arguments[:-1]) if word in (option, option[1:3])), None)
        if at is not None and not Path(arguments[at + 1]).is_absolute():
            continue  # It is a file of the project.
        if at is not None:
            source = Path(arguments[at + 1])
            del arguments[at : at + 2]
        if source.is_file():
            tree = etree.parse(source, etree.XMLParser(resolve_entities=False, recover=True, remove_comments=True))
            etree.strip_elements(tree, "{*}servers", "{*}proxies")
            for element in tree.iter("{*}*"):
                is_secret = re.fullmatch(_SECRET, etree.QName(element).localname, re.IGNORECASE)
                element.text = "withheld" if is_secret else without_credentials(element.text or "")
            tree.write(folder / name)
            yield from (option, str(seen / name))


def _gradle_settings(user_home: Path, home: Path) -> None:
    (home / "jdks").mkdir(parents=True)
    for toolchain in user_home.glob("jdks/*/"):
        (home / "jdks" / toolchain.name).symlink_to(toolchain)
    for file in (file for name in ("gradle.properties", "init.gradle*", "init.d/*") for file in user_home.glob(name)):
        text = without_credentials(file.read_text(encoding="utf-8", errors="replace")) if file.is_file() else ""
        is_script = file.suffix != ".properties"
        text = _SECRET_LITERAL.sub(r"\1\2withheld\2", text) if is_script else _SECRET_PROPERTY.sub(r"\1withheld", text)
        write_text(home / file.relative_to(user_home), text)
