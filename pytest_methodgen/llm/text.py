"""Text on its way to and from a model."""

from collections.abc import Iterable
from typing import Any

from pytest_methodgen.records import Prompt


def well_formed(text: str) -> str:
    """Return `text` with U+FFFD for each lone surrogate, which JSON can carry but UTF-8 cannot."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def well_formed_json(value: Any) -> Any:
    """Return `value` with every string in it well formed."""
    if isinstance(value, str):
        return well_formed(value)
    if isinstance(value, dict):
        return {well_formed_json(key): well_formed_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(well_formed_json, value))
    return value


def first_stop(text: str, stops: Iterable[str]) -> int | None:
    """Return the index at which the earliest stop string starts, or None if the text holds none."""
    return min((text.index(stop) for stop in stops if stop and stop in text), default=None)


def without_system_message(prompt: Prompt) -> Prompt:
    """Put the system message at the start of the user's first one, for a chat template that has no such role."""
    if len(prompt.messages) < 2 or prompt.messages[0].role != "system":
        return prompt
    system, first, *later = prompt.messages
    joined = first.model_copy(update={"content": f"{system.content}\n\n{first.content}"})
    return prompt.model_copy(update={"messages": (joined, *later)})
