"""Turns the document's text into typed values, led by the annotations of the settings."""

import re
import shlex
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from pytest_methodgen.config.dates import read_date
from pytest_methodgen.config.document import Node, Origin
from pytest_methodgen.config.names import choose, suggestion
from pytest_methodgen.config.settings import Date

_EXPECTED = {
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    str: "text",
    Path: "a path",
    Date: "a date",
}


def convert(node: Node, model: type[BaseModel], section: str = "") -> dict[str, Any]:
    """Return the keys that `node` gives for `model`. An empty value unsets a key that may be unset, or is left out."""
    keys: dict[str, Any] = {}
    for name, child in _entries(node, section).items():
        key = f"{section}.{name}" if section else name
        field = model.model_fields.get(name)
        if field is None:
            raise child.origin.error(key, f"unknown key. {_key_hint(name, model)}")
        kind: Any = Annotated[field.annotation, *field.metadata] if field.metadata else field.annotation
        if not _is_empty(child):
            keys[name] = _value(child, kind, key)
        elif name == "agent":  # A mode without its agent would silently be a single request.
            keys[name] = {}
        elif NoneType in _alternatives(kind):
            keys[name] = None
    return keys


def absolute_path(text: str, key: str, origin: Origin) -> Path:
    try:
        path = (origin.folder / Path(text).expanduser()).resolve()
        # Shows a name that is too long, or a folder that is closed to us, while the key is still known.
        path.exists()
    except (OSError, RuntimeError, ValueError) as error:
        raise origin.error(key, f"{text!r} is not a usable path ({error}). Correct it.") from error
    return path


def _key_hint(name: str, model: type[BaseModel]) -> str:
    for section, field in model.model_fields.items():
        if _is_section(field.annotation) and name in getattr(field.annotation, "model_fields", ()):
            return f"Did you mean '{section}.{name}'? Indent it under `{section}:`."
    if name.partition(".")[0] in model.model_fields:
        return "Write a dotted key as nested sections."
    return suggestion(name, model.model_fields)


def _is_section(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, BaseModel)


def _is_empty(node: Node) -> bool:
    return node.value is None or node.value == ""


def _entries(node: Node, key: str) -> dict[str, Node]:
    if _is_empty(node):
        return {}
    if not isinstance(node.value, dict):
        example = " For example: `agent: {preset: aider}`." * key.endswith(".agent")
        raise node.origin.error(key, f"expected a section. Write `key: value` lines, indented, below it.{example}")
    return node.value


def _alternatives(kind: Any) -> list[Any]:
    """List the bare types that an annotation allows."""
    if get_origin(kind) is Annotated:
        return _alternatives(get_args(kind)[0])
    if get_origin(kind) in (Union, UnionType):
        return [bare for member in get_args(kind) for bare in _alternatives(member)]
    return [kind]


def _value(node: Node, kind: Any, key: str) -> Any:
    if kind is Any:
        return _untyped(node)
    if _is_section(kind):
        return convert(node, kind, key)
    main = _alternatives(kind)[0]
    if get_origin(main) is dict:
        return {name: _value(child, get_args(main)[1], f"{key}.{name}") for name, child in _entries(node, key).items()}
    if get_origin(main) is tuple and _is_section(entry := get_args(main)[0]):
        return tuple(_entry(item, entry, f"{key}.{at}") for at, item in enumerate(_items(node, key)))
    if get_origin(main) is tuple:
        return tuple(_scalar(item, get_args(main)[0], key) for item in _items(node, key))
    return _scalar(node, kind, key)


def _entry(node: Node, model: type[BaseModel], key: str) -> dict[str, Any]:
    """Convert a section that is an item of a list, and raise if it lacks a required key."""
    keys = convert(node, model, key)
    if missing := [name for name, field in model.model_fields.items() if field.is_required() and name not in keys]:
        raise node.origin.error(key, f"has no `{missing[0]}`. Add it.")
    return keys


def _items(node: Node, key: str) -> list[Node]:
    if isinstance(node.value, list):
        return node.value
    if isinstance(node.value, dict):
        raise node.origin.error(key, "expected a list. Write it as [a, b], or as lines that start with `- `.")
    if not key.endswith((".build_args", ".command")):
        return [node]
    try:
        return [Node(word, node.origin) for word in shlex.split(node.value or "")]
    except ValueError as error:
        raise node.origin.error(key, f"cannot be split into arguments ({error}). Write it as a list.") from error


def _scalar(node: Node, kind: Any, key: str) -> Any:
    kinds = [bare for bare in _alternatives(kind) if bare is not NoneType]
    words = [word for bare in kinds if get_origin(bare) is Literal for word in get_args(bare)]
    expected = " or ".join([*(_EXPECTED[bare] for bare in kinds if bare in _EXPECTED), *map(repr, words)])
    if _is_empty(node):
        raise node.origin.error(key, "an item is empty. Remove it, or quote it if it starts with `#`.")
    if not isinstance(node.value, str):
        found = "list" if isinstance(node.value, list) else "section"
        raise node.origin.error(key, f"expected {expected}, not a {found}. Quote text that holds brackets or `: `.")
    # White space means something in a stop sequence and in a prompt template.
    text = node.value if key.endswith((".stop_sequences", ".prompt_format", ".command")) else node.value.strip()
    if kinds == [str]:
        return text
    if kinds == [Date]:
        try:
            return read_date(text)
        except ValueError as error:
            raise node.origin.error(key, str(error)) from error
    if kinds == [Path]:
        return absolute_path(text, key, node.origin)
    if get_origin(kinds[0]) is Literal or text.casefold() in words:
        return choose(text, words, what="value", key=key, origin=node.origin)
    try:
        return TypeAdapter(kind, config=ConfigDict(allow_inf_nan=False)).validate_python(text)
    except ValidationError as error:
        detail = error.errors()[0]
        if detail["type"].startswith(("greater_than", "less_than")):
            expected = f"{_EXPECTED[kinds[0]]} {detail['msg'].removeprefix('Input should be ')}"
        raise node.origin.error(key, f"expected {expected}, but got {text!r}.") from error


def _untyped(node: Node) -> Any:
    """Convert a value that is passed on as JSON, where an unquoted number or truth value must not stay text."""
    if isinstance(node.value, dict):
        return {name: _untyped(child) for name, child in node.value.items()}
    if isinstance(node.value, list):
        return [_untyped(item) for item in node.value]
    if node.value is None or node.quoted:
        return node.value
    if node.value.lower() in ("true", "false"):
        return node.value.lower() == "true"
    if re.fullmatch(r"[-+]?[0-9]{1,30}", node.value):
        return int(node.value)
    if re.fullmatch(r"[-+]?([0-9]{1,30}(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]{1,2})?", node.value):
        return float(node.value)
    return node.value
