"""Loopback stand-ins for the APIs that coding agents speak. Each refuses what its vendor's documents rule out.

The model behind them runs one shell command, and then says that it is done.
"""

import json
import re

from tests.support.providers import KEY, error
from tests.support.scripted_server import Response, ScriptedServer, stream

GIVEN, CACHED, WRITTEN = 1000, 600, 100
_BOTH = "model stream stream_options tools tool_choice parallel_tool_calls store metadata user service_tier "
_BOTH += "prompt_cache_key prompt_cache_retention safety_identifier "
_FIELDS = {
    "chat/completions": _BOTH + "messages max_completion_tokens reasoning_effort response_format verbosity seed",
    "responses": _BOTH + "input instructions include max_output_tokens reasoning text truncation client_metadata",
    "messages": "model stream tools tool_choice metadata messages system max_tokens thinking output_config "
    "context_management cache_control stop_sequences service_tier",
    "enerateContent": "contents systemInstruction tools toolConfig generationConfig safetySettings",
}
_KEY_HEADERS = {"openai": "authorization", "anthropic": "x-api-key", "gemini": "x-goog-api-key"}
_RESULT = re.compile(r'"role": "tool"|"(function_call_output|custom_tool_call_output|tool_result|functionResponse)"')
_DONE = "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"


class VendorServer(ScriptedServer):
    """An agent without tools gets `text`."""

    def __init__(self, provider, model, command, text):
        super().__init__(str)
        self.provider, self.model, self.command, self.text, self.refusals = provider, model, command, text, []
        self.root = self.base_url.removesuffix("/v1")

    def answer(self, request):
        self.requests.append(request)
        path, body = request.path.partition("?")[0], request.body
        if request.method == "GET":
            return Response(200, {"data": [{"id": self.model}]})
        api = next(name for name in _FIELDS if path.endswith(name))
        if refusal := self._refusal(api, request):
            self.refusals.append(refusal)
            return error(400, refusal)
        shape = {"chat/completions": _chat, "responses": _response, "messages": _message}.get(api, _gemini)
        whole, events = shape(self._call(body), self.text, f"{len(self.requests)}")
        return stream(_named(events)) if body.get("stream") or ":stream" in path else Response(200, whole)

    def _refusal(self, api, request):
        body, unknown = request.body, request.body.keys() - set(_FIELDS[api].split())
        rules = {
            f"Unknown parameters: {sorted(unknown)}": unknown,
            "Wrong key.": KEY not in request.headers.get(_KEY_HEADERS[self.provider], ""),
            "Unknown model.": self.model not in (body.get("model") or request.path),
            "Use /v1/responses for tools with reasoning.": api == "chat/completions" and body.get("tools"),
            "max_tokens: Field required": api == "messages" and "max_tokens" not in body,
            "An item by reference needs store.": "item_reference" in json.dumps(body.get("input")),
            "It would be stored.": self.provider == "openai" and body.get("store") is not False,
        }
        return next((message for message, is_broken in rules.items() if is_broken), None)

    def _call(self, body):
        """Return the name of the agent's shell tool with its arguments, unless the work is done."""
        shell = next((one for one in _tools(body) if re.search("(?i)bash|shell|^exec", one["name"])), None)
        is_done = _RESULT.search(json.dumps([body.get(key) for key in ("messages", "input", "contents")]))
        if not shell or (is_done and _DONE not in json.dumps(body)):
            return None
        if shell.get("type") == "custom" and "input_schema" not in shell:  # Codex takes a script that calls its tools.
            return shell["name"], f"text(await tools.exec_command({json.dumps({'cmd': self.command})}))"
        schema = next(shell[key] for key in ("parameters", "input_schema", "parametersJsonSchema") if key in shell)
        return shell["name"], dict.fromkeys(schema["required"], _DONE if is_done else self.command)


def _tools(holder):
    """Tools may stand in groups, and among a conversation's items."""
    for key in ("tools", "functionDeclarations", "input"):
        for one in holder[key] if isinstance(holder.get(key), list) else ():
            yield from _tools(one)
            yield from [own] if key != "input" and "name" in (own := one.get("function", one)) else []


def _named(events):
    for event in events:
        yield from [f"event: {event['type']}\n".encode()] if "type" in event else []
        yield event


def _chat(call, text, number):
    usage = {"prompt_tokens": GIVEN, "completion_tokens": WRITTEN, "prompt_tokens_details": {"cached_tokens": CACHED}}
    message, end = {"role": "assistant", "content": text}, {"index": 0, "finish_reason": "stop"}
    events = [{"choices": [{"index": 0, "delta": message}]}, {"choices": [end | {"delta": {}}]}]
    return {"choices": [end | {"message": message}], "usage": usage}, [
        *events,
        {"choices": [], "usage": usage},
        "[DONE]",
    ]


def _response(call, text, number):
    item = {"id": f"item_{number}", "status": "completed"}
    if call and isinstance(call[1], str):
        item |= {"type": "custom_tool_call", "call_id": f"call_{number}", "name": call[0], "input": call[1]}
    elif call:
        item |= {
            "type": "function_call",
            "call_id": f"call_{number}",
            "name": call[0],
            "arguments": json.dumps(call[1]),
        }
    else:
        item |= {"type": "message", "role": "assistant"}
        item["content"] = [{"type": "output_text", "text": text, "annotations": []}]
    usage = {"input_tokens": GIVEN, "output_tokens": WRITTEN, "total_tokens": GIVEN + WRITTEN}
    usage |= {"input_tokens_details": {"cached_tokens": CACHED}, "output_tokens_details": {"reasoning_tokens": 0}}
    whole = {"id": f"resp_{number}", "object": "response", "created_at": 1, "model": "m", "status": "completed"}
    whole |= {"output": [item], "usage": usage}
    return whole, [
        {"type": "response.created", "response": whole | {"status": "in_progress", "output": [], "usage": None}},
        *({"type": f"response.output_item.{step}", "output_index": 0, "item": item} for step in ("added", "done")),
        {"type": "response.completed", "response": whole},
    ]


def _message(call, text, number):
    if call:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": call[0], "input": call[1]}
        empty, delta = block | {"input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
    else:
        block = {"type": "text", "text": text}
        empty, delta = block | {"text": ""}, {"type": "text_delta", "text": text}
    usage = {"input_tokens": GIVEN - CACHED, "cache_read_input_tokens": CACHED, "output_tokens": WRITTEN}
    end = {"stop_reason": "tool_use" if call else "end_turn", "stop_sequence": None}
    whole = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "m", "usage": usage}
    return whole | end | {"content": [block]}, [
        {"type": "message_start", "message": whole | {"content": []}},
        {"type": "content_block_start", "index": 0, "content_block": empty},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": end, "usage": {"output_tokens": WRITTEN}},
        {"type": "message_stop"},
    ]


def _gemini(call, text, number):
    part = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": text}
    usage = {"promptTokenCount": GIVEN, "cachedContentTokenCount": CACHED}
    usage |= {"candidatesTokenCount": WRITTEN - 60, "thoughtsTokenCount": 60}
    whole = {
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": usage,
    }
    return whole, [whole]
