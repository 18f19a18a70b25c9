"""A coding agent's requests and replies as plain text, whichever API carried them."""

import json
from collections.abc import Iterator
from typing import Any

from pytest_methodgen.llm.apis.common import mapping, mappings, string
from pytest_methodgen.llm.apis.gemini import parts_of

_OF_THE_MODEL = ("assistant", "model", "reasoning", "function_call", "custom_tool_call")


class Prompts:
    """Each request repeats the conversation so far. This object gives only what is new in it."""

    def __init__(self) -> None:
        self._shown: set[tuple[int, str]] = set()

    def new_in(self, body: dict[str, Any]) -> str:
        is_first, turns = not self._shown, body.get("messages") or body.get("input") or body.get("contents")
        system = {
            "role": "system",
            "content": body.get("system") or body.get("instructions") or body.get("systemInstruction"),
        }
        messages = [system, *([{"role": "user", "content": turns}] if isinstance(turns, str) else mappings(turns))]
        new = []
        for at, message in enumerate(messages):
            role, text = string(message.get("role") or message.get("type")), "\n".join(_texts(message))
            if text and (at, text) not in self._shown and (is_first or role not in _OF_THE_MODEL):
                new.append(f"[{role}]\n{text}")
            self._shown.add((at, text))
        return "\n\n".join(new)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str) and value:
        yield value
    keys = ("text", "content", "output", "parts", "functionResponse", "response")
    for part in value if isinstance(value, list) else filter(None, map(mapping(value).get, keys)):
        yield from _texts(part)


def tool_calls_in(data: dict[str, Any]) -> str:
    """Return the tool calls of a whole reply, or the piece of them that one event of a stream holds."""
    choice = next(iter(mappings(data.get("choices"))), {})
    message = mapping(choice.get("message") or choice.get("delta"))
    calls = [mapping(call.get("function")) for call in mappings(message.get("tool_calls"))]
    blocks = [*mappings(data.get("content")), mapping(data.get("content_block"))]
    items = mappings((mapping(data.get("response")) or data).get("output"))
    calls += [part for part in (*blocks, *items) if string(part.get("type")).endswith(("tool_use", "_call"))]
    calls += [mapping(part["functionCall"]) for part in parts_of(data) if "functionCall" in part]
    return "".join(map(_call, calls)) + string(mapping(data.get("delta")).get("partial_json"))


def _call(call: dict[str, Any]) -> str:
    arguments = call.get("arguments") or call.get("input") or call.get("args") or ""
    name = f"\n[call {call['name']}] " if call.get("name") else ""
    return name + (arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False))
