"""Recognising a task by whichever of its ids a user gives."""

import re
from typing import NamedTuple

from pytest_methodgen.store.files import fingerprint

_ID = re.compile(
    r"(?:(?:.*::)?test_method)?\[?(?:(?P<project>[\w.-]+)/)?"
    r"(?P<id>(?:commit|\w+\.[\w.]+)-(?:[0-9a-f]{12}|[0-9a-f]{6}))(?:-(?P<mode>[A-Za-z]\w*))?\]?"
)


class TypedId(NamedTuple):
    """The parts of a task's id, or of the id of one of its pytest items."""

    project: str | None
    id: str
    mode: str | None


def parse_id(text: str) -> TypedId | None:
    found = _ID.fullmatch(text.strip())
    return TypedId(**found.groupdict()) if found else None


def ids_of(task_id: str, method_id: str) -> tuple[str, str]:
    """Return a task's id without its project, and its short id, which an edit to the method's file does not change."""
    own = task_id.rpartition("/")[2]
    return own, f"{own.rpartition('-')[0]}-{fingerprint(method_id)[:6]}"


def names_task(text: str, task_id: str, method_id: str) -> bool:
    """Return whether `text` is an id of this task or of one of its items, or a part of its task id or method id."""
    if typed := parse_id(text):
        project = task_id.rpartition("/")[0]
        # A lone project has no name in its ids.
        is_its_project = not (typed.project and project) or typed.project.casefold() == project.casefold()
        return is_its_project and any(own.startswith(typed.id) for own in ids_of(task_id, method_id))
    return any(text in name for name in (task_id, method_id, method_id.replace("#", ".")))
