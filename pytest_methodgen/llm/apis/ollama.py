"""Ollama's own API. Unlike its copy of OpenAI's, this one takes a raw prompt and the size of the window."""

from typing import Any

from pytest_methodgen.llm.apis.common import Draft, mapping, string
from pytest_methodgen.records import Prompt

DEFAULT_WINDOW = 8192
"""The default is small because Ollama reserves memory for the whole window, and a model's full one often won't fit."""
_NOT_OPTIONS = ("model", "stream", "think", "keep_alive", "format", "raw", "system", "template", "truncate", "shift")


def write(prompt: Prompt, fields: dict[str, Any], extra: dict[str, Any]) -> dict[str, Any]:
    # By default it streams, and cuts a prompt that is too long without saying so.
    body: dict[str, Any] = {"stream": False, "truncate": False, "shift": False}
    if prompt.messages:
        body["messages"] = [message.model_dump() for message in prompt.messages]
    else:
        body |= {"prompt": prompt.text} | ({"raw": True} if prompt.suffix is None else {"suffix": prompt.suffix})
    options = fields | extra
    if effort := options.pop("reasoning_effort", None):
        body["think"] = effort != "none" and effort
    if limit := options.pop("max_tokens", None):
        options["num_predict"] = limit
    body |= {name: options.pop(name) for name in _NOT_OPTIONS if name in options}
    own = mapping(options.pop("options", None))
    return body | {"options": options | own}


def read(data: dict[str, Any], draft: Draft) -> None:
    message = mapping(data.get("message"))
    draft.error = draft.error or data.get("error")
    draft.add_text(message.get("content", data.get("response")))
    draft.reasoning += string(message.get("thinking", data.get("thinking")))
    if data.get("done"):
        reason, draft.is_unfinished = data.get("done_reason", "stop"), False
        draft.finish_reason = reason if reason in ("stop", "length") else "aborted"
        draft.add_usage(prompt_tokens=data.get("prompt_eval_count"), completion_tokens=data.get("eval_count"))
    elif "done" in data:
        draft.is_unfinished = True
