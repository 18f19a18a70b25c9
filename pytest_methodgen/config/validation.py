"""Validates a document with pydantic, and words its first error with the file, line and key."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from pytest_methodgen.config.document import ConfigNode
from pytest_methodgen.config.names import suggestion
from pytest_methodgen.config.values import Scalar, Section, absolute_path

_EXPECTED = {
    "int": "a whole number",
    "float": "a number",
    "finite": "a number",
    "bool": "true or false",
    "path": "a path",
}
"""These are keyed by the first word of pydantic's error types."""


def given_keys(root: ConfigNode, model: type[Section]) -> dict[str, Any]:
    """Return the keys that the document gives, with the types of `model`."""
    try:
        return model.model_validate(_plain(root)).model_dump(exclude_unset=True)
    except ValidationError as error:
        node, key = _locate(root, error.errors()[0])
        own = [details for details in error.errors() if _locate(root, details)[0] is node]
        raise node.origin.error(key, _problem(node, key, own)) from error


def path_at(root: ConfigNode, key: str, text: str) -> Path:
    """Resolve a path that is written at `key`, in a value whose type is text."""
    try:
        return absolute_path(text, root.origin_of(key).folder)
    except ValueError as error:
        raise root.error(key, str(error)) from error


def _plain(node: ConfigNode) -> Any:
    if isinstance(node.value, dict):
        return {name: _plain(child) for name, child in node.value.items()}
    return list(map(_plain, node.value)) if isinstance(node.value, list) else Scalar.of(node)


def _locate(node: ConfigNode, error: ErrorDetails) -> tuple[ConfigNode, str]:
    """Follow an error's location as far as the document goes. It may go on to a missing key, or a union's member."""
    names = []
    for name in (*error["loc"], error.get("ctx", {}).get("key")):
        if isinstance(name, int) and isinstance(node.value, list):
            node = node.value[name]
        elif name in node.entries:
            node = node.entries[str(name)]
        else:
            break
        names += [] if isinstance(name, int) and not node.entries else [str(name)]
    return node, ".".join(names)


def _problem(node: ConfigNode, key: str, errors: Sequence[ErrorDetails]) -> str:
    """Describe what is wrong with one value. A union has an error for each of its members."""
    first = errors[0]
    match first["type"]:
        case "unknown_key":
            return f"unknown key. {first['msg']}"
        case "missing":
            return f"has no `{first['loc'][-1]}`. Add it."
        case "value_error":
            return str(first["ctx"]["error"])
        case "model_type" | "dict_type":
            example = " For example: `agent: {preset: aider}`." * key.endswith(".agent")
            return f"expected a section. Write `key: value` lines, indented, below it.{example}"
        case "tuple_type":
            return "expected a list. Write it as [a, b], or as lines that start with `- `."
        case "literal_error" if isinstance(node.value, str):
            valid = re.findall(r"'(.*?)'", _expected(first))
            return f"unknown value {node.value!r}. {suggestion(node.value, valid)}"
    expected = " or ".join(map(_expected, errors))
    if isinstance(node.value, str):
        return f"expected {expected}, but got {node.value!r}."
    found = "list" if isinstance(node.value, list) else "section"
    return f"expected {expected}, not a {found}. Quote text that holds brackets or `: `."


def _expected(error: ErrorDetails) -> str:
    kind, wanted = error["type"].partition("_")[0], error["msg"].removeprefix("Input should be ")
    if kind in ("greater", "less"):
        return f"a number {wanted}"
    return wanted if kind == "literal" else _EXPECTED.get(kind, "text")
