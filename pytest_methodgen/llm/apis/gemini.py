"""Gemini's own API, which only coding agents use."""

from typing import Any

from pytest_methodgen.llm.apis.common import Draft, mapping, mappings, string
from pytest_methodgen.llm.endings import in_our_words


def parts_of(data: dict[str, Any]) -> list[dict[str, Any]]:
    return mappings(mapping(next(iter(mappings(data.get("candidates"))), {}).get("content")).get("parts"))


def read(data: dict[str, Any], draft: Draft) -> None:
    draft.error = draft.error or data.get("error")
    for part in parts_of(data):
        draft.reasoning += string(part.get("text")) if part.get("thought") else ""
        draft.add_text(None if part.get("thought") else part.get("text"))
    reason = string(next(iter(mappings(data.get("candidates"))), {}).get("finishReason"))
    if mapping(data.get("promptFeedback")).get("blockReason"):
        reason = "blocked"
    # A tool call that the model got wrong is its own doing, and the agent asks again.
    draft.finish_reason = "stop" if "_CALL" in reason else in_our_words(reason or None) or draft.finish_reason
    usage = mapping(data.get("usageMetadata"))
    if isinstance(given := usage.get("promptTokenCount"), int):
        written = (usage.get(name) for name in ("candidatesTokenCount", "thoughtsTokenCount"))
        draft.add_usage(
            prompt_tokens=given, completion_tokens=sum(count for count in written if isinstance(count, int))
        )
        draft.add_usage(cache_read_tokens=usage.get("cachedContentTokenCount"))
