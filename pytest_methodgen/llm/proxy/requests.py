"""What a coding agent may ask of a server. Anything that would have the provider fetch from the web is kept back."""

import re
from collections.abc import Iterator
from typing import Any

from pytest_methodgen.config.settings import LlmSettings
from pytest_methodgen.llm.apis.common import mapping, mappings, string
from pytest_methodgen.llm.endpoint import ApiName
from pytest_methodgen.llm.request_fields import objected_to, required_fields

ROUTES: dict[str, ApiName] = {
    "/chat/completions": "completions",
    "/responses": "responses",
    "/messages": "anthropic",
}
_RUN_BY_THE_AGENT = re.compile(r"function|custom|namespace|local_shell|apply_patch|(bash|text_editor|memory)_\d+")
_REACHING_OUT = (
    *("web_search_options", "search_parameters", "enable_search", "mcp_servers", "container", "data_sources"),
    *("plugins", "models", "fallbacks", "preset", "prompt", "background", "api_base", "base_url"),
)
"""These fields turn on a provider's own search or tools, or choose another model."""
_THOUGHTS = "reasoning.encrypted_content"
_ATTACHMENTS = ("image_url", "input_image", "input_file", "image", "document", "file", "video_url", "audio_url")


def confined(body: dict[str, Any], llm: LlmSettings) -> tuple[dict[str, Any], list[str]]:
    """Return the request as the server gets it, and the names of what was taken out."""
    removed = [name for name in _REACHING_OUT if name in body]
    sent = {name: value for name, value in body.items() if name not in removed}
    sent = _with_own_tools(sent, removed)
    if isinstance(items := sent.get("input"), list):  # An item of a conversation can add tools.
        sent["input"] = [_with_own_tools(item, removed) if isinstance(item, dict) else item for item in items]
    if "tools" in sent and not sent["tools"]:
        sent = {name: value for name, value in sent.items() if name not in ("tools", "tool_choice")}
    whole = sent | llm.extra_body | {"model": llm.model_name}
    return {name: value for name, value in whole.items() if value is not None or name not in llm.extra_body}, removed


def _with_own_tools(holder: dict[str, Any], removed: list[str]) -> dict[str, Any]:
    if "tools" not in holder:
        return holder
    tools = mappings(holder["tools"])
    removed += [string(tool.get("type")) or "/".join(tool) for tool in tools if not _is_the_agents(tool)]
    return holder | {"tools": [_with_own_tools(tool, removed) for tool in tools if _is_the_agents(tool)]}


class AgentFields:
    """This class fits an agent's requests to the provider. Like our own, they follow the table, and then refusals."""

    def __init__(self, llm: LlmSettings) -> None:
        self._llm, service = llm, llm.service
        self._dropped = {*service.refused, *("temperature", "top_p") * service.has_own_temperature}
        self._renamed = dict(service.renamed) if service.api == "openai" else {}

    def fitted(self, body: dict[str, Any], api: ApiName) -> dict[str, Any]:
        if api == "gemini":
            return body
        own, renamed = self._llm.extra_body, self._renamed if api == "completions" else {}
        required = required_fields(self._llm.service, body.get("temperature"), is_chat=api != "anthropic")
        if api == "responses" and "store" in required:  # The thoughts must then travel with the conversation.
            given = body["include"] if isinstance(body.get("include"), list) else []
            required["include"] = given if _THOUGHTS in given else [*given, _THOUGHTS]
        whole = body | {name: value for name, value in required.items() if name not in own}
        kept = (item for item in whole.items() if item[0] in own or (item[0] not in self._dropped and item != ("n", 1)))
        return {renamed.get(name, name): value for name, value in kept}

    def learn(self, said: str, sent: dict[str, Any]) -> bool:
        if "max_completion_tokens" in said and "max_tokens" in sent and "max_tokens" not in self._renamed:
            self._renamed["max_tokens"] = "max_completion_tokens"
            return True
        if name := objected_to(said, sent.keys() - self._llm.extra_body.keys() - self._dropped):
            self._dropped.add(name)
        return bool(name)


def _is_the_agents(tool: dict[str, Any]) -> bool:
    kind = string(tool.get("type"))
    if kind == "tool_search":
        return tool.get("execution") == "client"
    is_geminis = tool.keys() == {"functionDeclarations"}
    return bool(_RUN_BY_THE_AGENT.fullmatch(kind)) if kind else "name" in tool or "function" in tool or is_geminis


def links_an_attachment(body: dict[str, Any]) -> bool:
    """Tell whether a message names a file or an image by its address, which the server would download."""
    parts = _mappings_in([body.get(key) for key in ("messages", "input", "system", "contents")])
    attachments = (
        part for part in parts if part.get("type") in _ATTACHMENTS or part.keys() & {"fileData", "file_data"}
    )
    values = (value for part in attachments for inner in _mappings_in(part) for value in inner.values())
    return any(re.match(r"\s*(https?|ftp|file|gs|s3)://", string(value), re.IGNORECASE) for value in values)


def _mappings_in(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
    for child in value if isinstance(value, list) else mapping(value).values():
        yield from _mappings_in(child)
