"""The types of settings, and how each reads the text of a YAML scalar. Values from other sources pass unchanged."""

import re
import shlex
from collections.abc import Callable, Mapping
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Self, TypeVar, get_args

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, StringConstraints, model_validator
from pydantic.fields import FieldInfo
from pydantic_core import PydanticCustomError

from pytest_methodgen.config.dates import read_date
from pytest_methodgen.config.document import ConfigNode
from pytest_methodgen.config.names import suggestion

T = TypeVar("T")


class Scalar(str):
    """The text of a YAML scalar, which is empty for a null."""

    node: ConfigNode

    @classmethod
    def of(cls, node: ConfigNode) -> Self:
        scalar = cls(node.value or "")
        scalar.node = node
        return scalar


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        protected_namespaces=(),
        coerce_numbers_to_str=True,
        str_strip_whitespace=True,
        allow_inf_nan=False,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _read_keys(cls, keys: Any) -> Any:
        """Refuse an unknown key. An empty value unsets a key that may be unset, and else keeps its default."""
        if not isinstance(keys, dict):
            return {} if _is_empty(keys) else keys
        fields = cls.model_fields
        for name in (name for name in keys if name not in fields):
            raise PydanticCustomError("unknown_key", "{hint}", {"key": name, "hint": _key_hint(name, fields)})
        given = {name: value for name, value in keys.items() if not _is_empty(value)}
        return {name: None for name in keys if NoneType in get_args(fields[name].annotation)} | given


def _is_empty(value: Any) -> bool:
    return isinstance(value, Scalar) and not value


def _key_hint(name: str, fields: Mapping[str, FieldInfo]) -> str:
    if "extra_body" in fields and name in ("reasoning_effort", "reasoning", "thinking", "top_p", "top_k"):
        return f"A field of the provider's goes under `extra_body`, as in `extra_body: {{{name}: ...}}`."
    if "extra_body" in fields and name == "max_cost":
        return "It goes under `experiment`."
    if name == "strategy" and "solver" in fields:
        return "It is now called `solver`. Rename it."
    for section, field in fields.items():
        kinds = get_args(field.annotation) if isinstance(field.annotation, UnionType) else (field.annotation,)
        inputs = (getattr(validator, "json_schema_input_type", None) for validator in field.metadata)
        if any(name in getattr(kind, "model_fields", ()) for kind in (*kinds, *inputs)):
            return f"Did you mean '{section}.{name}'? Indent it under `{section}:`."
    if name.partition(".")[0] in fields:
        return "Write a dotted key as nested sections."
    return suggestion(name, fields)


def from_scalar(read: Callable[[Scalar], Any]) -> BeforeValidator:
    return BeforeValidator(lambda value: read(value) if isinstance(value, Scalar) else value)


def absolute_path(text: str, folder: Path) -> Path:
    """Resolve a path from `folder`. Raise ValueError, with a message for the user, if it cannot be used."""
    try:
        path = (folder / Path(text).expanduser()).resolve()
        # Shows a name that is too long, or a folder that is closed to us, while the key is still known.
        path.exists()
    except (OSError, RuntimeError, ValueError) as error:
        raise ValueError(f"{text!r} is not a usable path ({error}). Correct it.") from error
    return path


def _not_empty(text: Scalar) -> Scalar:
    if not text:
        raise ValueError("an item is empty. Remove it, or quote it if it starts with `#`.")
    return text


def _split(text: Scalar) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise ValueError(f"cannot be split into arguments ({error}). Write it as a list.") from error


def _as_json(value: Any) -> Any:
    """Convert a value that is passed on as JSON, where an unquoted number or truth value must not stay text."""
    if isinstance(value, dict):
        return {name: _as_json(child) for name, child in value.items()}
    if isinstance(value, list):
        return list(map(_as_json, value))
    if not isinstance(value, Scalar):
        return value
    if not value.node.quoted:
        if value.lower() in ("true", "false"):
            return value.lower() == "true"
        if re.fullmatch(r"[-+]?[0-9]{1,30}", value):
            return int(value)
        if re.fullmatch(r"[-+]?([0-9]{1,30}(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]{1,2})?", value):
            return float(value)
    return value.node.value


AnyCase = Annotated[T, from_scalar(lambda text: text.strip().lower())]
NotEmpty = Annotated[T, from_scalar(_not_empty)]
ListOf = Annotated[tuple[NotEmpty[T], ...], from_scalar(lambda text: [text])]
Arguments = Annotated[tuple[NotEmpty[T], ...], from_scalar(_split)]
Verbatim = Annotated[str, StringConstraints(strip_whitespace=False)]
AbsolutePath = Annotated[Path, from_scalar(lambda text: absolute_path(text.strip(), text.node.origin.folder))]
Date = Annotated[str, AfterValidator(read_date)]
"""A date is YYYY-MM-DD, or YYYY-MM for a whole month."""
JsonObject = Annotated[dict[str, Any], BeforeValidator(_as_json)]
