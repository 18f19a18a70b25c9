"""OpenAI's Completions and Chat Completions APIs, which most servers speak."""

from typing import Any

from pytest_methodgen.llm.apis.common import Draft, mapping, mappings, string
from pytest_methodgen.llm.endings import in_our_words, is_lost
from pytest_methodgen.records import Prompt, TokenCounts


def write(prompt: Prompt, fields: dict[str, Any], extra: dict[str, Any]) -> dict[str, Any]:
    if prompt.messages:
        return fields | {"messages": [message.model_dump() for message in prompt.messages]} | extra
    return fields | {"prompt": prompt.text} | ({} if prompt.suffix is None else {"suffix": prompt.suffix}) | extra


def read(data: dict[str, Any], draft: Draft) -> None:
    choice = next(iter(mappings(data.get("choices"))), {})
    message = mapping(choice.get("message") or choice.get("delta"))
    content = message.get("content")
    draft.error = draft.error or data.get("error") or choice.get("error")
    if data.get("object") == "error":  # as earlier versions of vLLM write it
        draft.error = data
    draft.add_text(_parts(content, "text") if isinstance(content, list) else content)
    if not content:
        draft.add_text(choice.get("text"))
    thought = message.get("reasoning_content") or message.get("reasoning")
    draft.reasoning += string(thought) or _parts(content, "thinking")
    draft.usage = mapping(data.get("usage")) or draft.usage
    if (written := TokenCounts.of(draft.usage).completion_tokens) and "completion_tokens" in draft.usage:
        draft.usage["completion_tokens"] = written
    # OpenRouter passes on the provider's own reason beside its own. A later `stop` does not undo a loss.
    reason, native = (string(choice.get(key)) or None for key in ("finish_reason", "native_finish_reason"))
    losses = filter(is_lost, (draft.finish_reason, "refusal" if message.get("refusal") else None, reason, native))
    draft.finish_reason = next(losses, in_our_words(reason) or draft.finish_reason)


def _parts(content: Any, kind: str) -> str:
    """Join the parts of one kind in a list of typed parts. Mistral nests its thoughts in a second such list."""
    values = (part.get(kind) for part in mappings(content) if part.get("type") == kind)
    return "".join(string(value) or _parts(value, "text") for value in values)
