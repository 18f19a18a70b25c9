"""OpenAI's Responses API."""

from typing import Any

from pytest_methodgen.llm.apis.common import Draft, mapping, mappings, string
from pytest_methodgen.records import Prompt

_NAMES = {
    "model": "model",
    "max_tokens": "max_output_tokens",
    "max_completion_tokens": "max_output_tokens",
    "temperature": "temperature",
    "stream": "stream",
}


def write(prompt: Prompt, fields: dict[str, Any], extra: dict[str, Any]) -> dict[str, Any]:
    taken = {_NAMES[name]: value for name, value in fields.items() if name in _NAMES}
    # Without `store: false`, the provider keeps the user's code for later requests.
    return taken | {"input": [message.model_dump() for message in prompt.messages], "store": False} | extra


def read(data: dict[str, Any], draft: Draft) -> None:
    match data.get("type"):
        case "response.output_text.delta":
            draft.add_text(data.get("delta"))
        case "response.reasoning_summary_text.delta" | "response.reasoning_text.delta":
            draft.reasoning += string(data.get("delta"))
        case "response.completed" | "response.incomplete" | "response.failed":
            _read_response(mapping(data.get("response")), draft)
        case "error" | "response.error":
            draft.error = data.get("error") or data
        case None:
            _read_response(data, draft)


def _read_response(response: dict[str, Any], draft: Draft) -> None:
    """Read a whole response into the draft. It replaces the text so far, since a stream's last event repeats it all."""
    items = mappings(response.get("output"))
    parts = [part for item in items for part in (*mappings(item.get("summary")), *mappings(item.get("content")))]

    def texts(*kinds: str) -> list[str]:
        return [part["text"] for part in parts if part.get("type") in kinds and isinstance(part.get("text"), str)]

    draft.text = "".join(texts("output_text")) if texts("output_text") else draft.text
    draft.reasoning = "".join(texts("summary_text", "reasoning_text")) or draft.reasoning
    draft.error = response.get("error")
    status, cause = response.get("status"), string(mapping(response.get("incomplete_details")).get("reason"))
    if any(part.get("type") == "refusal" for part in parts):
        draft.finish_reason = "refusal"
    elif status == "incomplete":
        draft.finish_reason = {"max_output_tokens": "length", "content_filter": cause}.get(cause, "error")
    else:
        draft.finish_reason = "stop" if status in ("completed", None) else "error"
    usage = mapping(response.get("usage"))
    draft.add_usage(prompt_tokens=usage.get("input_tokens"), completion_tokens=usage.get("output_tokens"))
    if details := usage.get("input_tokens_details"):
        draft.usage["prompt_tokens_details"] = details
    if details := usage.get("output_tokens_details"):
        draft.usage["completion_tokens_details"] = details
