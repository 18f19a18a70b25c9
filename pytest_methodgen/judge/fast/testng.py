"""Set-ups of TestNG that only the build tool applies.

Without them a class may pass all the same, with other inputs or fewer checks, so running it cannot reveal them.
"""

from pathlib import Path
from typing import Any

from lxml import etree

from pytest_methodgen.judge.baseline import Launch

# What a suite file may hold, if all it does is choose tests and spread them over threads.
_TAGS = {"suite", "test", "packages", "package", "classes", "class", "methods", "groups", "run", "include", "exclude"}
_ATTRIBUTES = {"name", "enabled", "verbose", "parallel", "thread-count", "data-provider-thread-count", "preserve-order"}


def special_set_up(suite: dict[str, Any], launch: Launch) -> str | None:
    if not any(entry.name.startswith("testng-") for entry in launch.class_path):
        return None
    if suite["extends_testng"]:
        return "the build gives TestNG listeners, factories or a generated suite"
    return next(filter(None, map(_beyond_a_list, suite["suite_files"])), None)


def _beyond_a_list(file: Path) -> str | None:
    try:
        root = etree.fromstring(file.read_bytes(), etree.XMLParser(resolve_entities=False, remove_comments=True))
    except (OSError, etree.XMLSyntaxError):
        return f"{file.name} is not a TestNG suite in XML that we can read"
    for element in root.iter():
        if element.tag not in _TAGS:
            return f"{file.name} has {f'<{element.tag}>' if isinstance(element.tag, str) else 'an entity'}"
        if others := sorted(set(map(str, element.attrib)) - _ATTRIBUTES):
            return f"{file.name} sets {others[0]}"
    return None
