"""What the modules of the APIs share."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

from pytest_methodgen.records import Prompt


@dataclass
class Draft:
    """A draft holds a reply while it is being read, in OpenAI's terms whichever API sent it."""

    text: str | None = None
    """The text is None until the server has sent one, which may be empty."""
    reasoning: str = ""
    finish_reason: str | None = None
    usage: dict[str, Any] = field(default_factory=dict)
    error: Any = None
    """The error is what the server sent in place of a reply or of its rest, despite a successful status."""
    is_unfinished: bool = False
    """This is true if the last thing that the server sent said that more would follow."""

    def add_text(self, text: Any) -> None:
        if isinstance(text, str):
            self.text = (self.text or "") + text

    def add_usage(self, **counts: Any) -> None:
        self.usage |= {name: count for name, count in counts.items() if isinstance(count, int)}
        if {"prompt_tokens", "completion_tokens"} <= self.usage.keys():
            self.usage["total_tokens"] = self.usage["prompt_tokens"] + self.usage["completion_tokens"]


Reader = Callable[[dict[str, Any], Draft], None]


class Api(Protocol):
    """An API writes requests and reads replies in one wire format. Each API module implements this protocol."""

    def write(self, prompt: Prompt, fields: dict[str, Any], extra: dict[str, Any]) -> dict[str, Any]:
        """Make a request's body from our own fields, as the provider's quirks have left them, and the user's."""

    def read(self, data: dict[str, Any], draft: Draft) -> None:
        """Add a whole reply, or one event of a stream, to the draft."""


def mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def mappings(value: Any) -> list[dict[str, Any]]:
    return list(map(mapping, value)) if isinstance(value, list) else []


def string(value: Any) -> str:
    return value if isinstance(value, str) else ""
