"""Anthropic's Messages API."""

from typing import Any

from pytest_methodgen.llm.apis.common import Draft, mapping, mappings, string
from pytest_methodgen.records import Prompt

_FINISH_REASONS = {
    "end_turn": "stop",
    "stop_sequence": "stop",
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "pause_turn": "aborted",
}
_PROMPT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


def write(prompt: Prompt, fields: dict[str, Any], extra: dict[str, Any]) -> dict[str, Any]:
    body = {name: value for name, value in fields.items() if name in ("model", "temperature", "stream")}
    if limit := fields.get("max_tokens") or fields.get("max_completion_tokens"):
        body["max_tokens"] = limit
    # It refuses a stop of white space alone, and an empty turn.
    if stops := [stop for stop in fields.get("stop", ()) if stop.strip()]:
        body["stop_sequences"] = stops
    if system := "\n\n".join(message.content for message in prompt.messages if message.role == "system"):
        body["system"] = system
    turns = [message for message in prompt.messages if message.role != "system" and message.content.strip()]
    return body | {"messages": [turn.model_dump() for turn in turns]} | extra


def read(data: dict[str, Any], draft: Draft) -> None:
    draft.error = draft.error or data.get("error")
    # A whole reply is a message. A stream starts with an empty one, and goes on with blocks and their deltas.
    message, delta = mapping(data.get("message")) or data, mapping(data.get("delta"))
    if isinstance(message.get("content"), list):
        draft.add_text("")
    for block in (*mappings(message.get("content")), mapping(data.get("content_block")), delta):
        draft.add_text(block.get("text"))
        draft.reasoning += string(block.get("thinking"))
    usage = mapping(message.get("usage"))
    counts = [count for name in _PROMPT_COUNTS if isinstance(count := usage.get(name), int)]
    draft.add_usage(prompt_tokens=sum(counts) or None)
    hour = mapping(usage.get("cache_creation")).get("ephemeral_1h_input_tokens")
    read, written = usage.get("cache_read_input_tokens"), usage.get("cache_creation_input_tokens")
    draft.add_usage(
        cache_read_tokens=read or None, cache_write_tokens=written or None, cache_write_1h_tokens=hour or None
    )
    if reason := string(message.get("stop_reason") or delta.get("stop_reason")):
        draft.finish_reason = _FINISH_REASONS.get(reason, reason)
        draft.add_usage(completion_tokens=usage.get("output_tokens"))
