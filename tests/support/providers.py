"""Loopback stand-ins for the hosted providers and vLLM. Each refuses what its documents say that it refuses."""

import re

from tests.support.scripted_server import Response, ScriptedServer, stream

KEY = "sk-test-0123456789"
TEXT = "return a + b; }"
PIECES = ["return a", " + b;", " }"]
USAGE = {"prompt_tokens": 30, "completion_tokens": 7, "total_tokens": 37}
_SHARED = {"model", "temperature", "top_p", "stream"}
_CHAT = _SHARED | {"messages", "max_tokens", "stop"}
_FIM = _SHARED | {"prompt", "suffix", "max_tokens", "stop"}
_OPENAI = {"n", "seed", "stream_options"}
_NEW_CHAT = _CHAT | _OPENAI | {"max_completion_tokens", "reasoning_effort", "store"}
_MESSAGES = _SHARED | {"messages", "system", "max_tokens", "stop_sequences"}
VERTEX = "/v1/projects/ours/locations/global"
_VLLM = _OPENAI | {"top_k", "min_p", "repetition_penalty", "skip_special_tokens"}
FIELDS = {
    "openai": {
        "/v1/chat/completions": _NEW_CHAT,
        "/v1/responses": _SHARED | {"input", "max_output_tokens", "store"},
    },
    "anthropic": {"/v1/messages": _MESSAGES},
    "azure": {"/openai/v1/chat/completions": _NEW_CHAT, "/anthropic/v1/messages": _MESSAGES},
    "bedrock": {"/openai/v1/chat/completions": _NEW_CHAT, "/anthropic/v1/messages": _MESSAGES},
    "vertex": {
        f"{VERTEX}/endpoints/openapi/chat/completions": _CHAT | _OPENAI,
        f"{VERTEX}/publishers/anthropic/models/claude-new:rawPredict": _MESSAGES - {"model"} | {"anthropic_version"},
    },
    "gemini": {"/v1beta/openai/chat/completions": _CHAT | {"n", "stream_options"}},
    "mistral": {"/v1/chat/completions": _CHAT | {"n", "random_seed"}, "/v1/fim/completions": _FIM | {"random_seed"}},
    "deepseek": {"/v1/chat/completions": _CHAT | {"stream_options"}, "/beta/completions": _FIM | {"stream_options"}},
    "openrouter": {"/api/v1/chat/completions": _CHAT | _OPENAI},
    "vllm": {"/v1/completions": _FIM - {"suffix"} | _VLLM, "/v1/chat/completions": _CHAT | _VLLM},
}


def error(status, message, headers=None, **details):
    return Response(status, {"error": {"message": message, **details}}, headers or {})


class ProviderServer(ScriptedServer):
    """`script` holds responses that are given, in turn, to acceptable requests before the usual reply."""

    def __init__(self, provider, model, *script):
        super().__init__(lambda body: TEXT)
        self.provider, self.model, self.script = provider, model, list(script)
        self.root = self.base_url.removesuffix("/v1")
        self.refusals, self.key = [], KEY

    def answer(self, request):
        self.requests.append(request)
        path = request.path.partition("?")[0]
        if refusal := self._wrong_key(request.headers):
            return refusal
        if request.method == "GET" and path.endswith("/models"):
            name = {"gemini": f"models/{self.model}", "anthropic": f"{self.model}-20251001"}.get(self.provider)
            return Response(200, {"data": [{"id": name or self.model, "owned_by": self.provider}, {"id": "other"}]})
        if path not in FIELDS[self.provider]:
            return error(404, "Not found")
        if refusal := self._refusal(path, request.body):
            self.refusals.append(refusal)
            return error(422 if self.provider == "mistral" else 400, refusal)
        if self.script:
            return self.script.pop(0)
        shape = _response if "/responses" in path else _completion if "completions" in path else _message
        whole, events = shape(request)
        return stream(events) if request.body.get("stream") else Response(200, whole)

    def _wrong_key(self, headers):
        if self.provider == "anthropic":
            is_right = headers.get("x-api-key") == KEY and "anthropic-version" in headers
            return None if is_right else error(401, "invalid x-api-key", type="authentication_error")
        if headers.get("authorization") == f"Bearer {self.key}" or self.provider == "vllm":
            return None
        if self.provider == "gemini":
            return Response(
                400, [{"error": {"code": 400, "message": "API key not valid. Please pass a valid API key."}}]
            )
        return error(401, "Incorrect API key provided")

    def _refusal(self, path, body):
        if unknown := sorted(body.keys() - FIELDS[self.provider][path]):
            return f"Unknown parameter: '{unknown[0]}'."
        roles = [message["role"] for message in body.get("messages", ())]
        is_reasoning = self.provider in ("openai", "azure") and re.match(r"o\d|gpt-[56]|unheard", self.model)
        rules = {
            "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.": is_reasoning and "max_tokens" in body,
            "Unsupported parameter: 'stop' is not supported with this model.": is_reasoning and "stop" in body,
            "Unsupported parameter: 'n' is not supported with this model.": is_reasoning and "n" in body,
            "top_p must be 1 when using greedy sampling.": (
                self.provider == "mistral" and body.get("temperature") == 0 and body.get("top_p") != 1
            ),
            "Unsupported value: 'temperature' does not support 0 with this model.": (
                is_reasoning and body.get("temperature", 1) != 1 and body.get("reasoning_effort") != "none"
            ),
            "This model is only supported in v1/responses.": "codex" in self.model and "messages" in body,
            "`temperature` is deprecated for this model.": "opus-4-7" in self.model and "temperature" in body,
            'Unexpected role "system".': self.provider == "anthropic" and "system" in roles,
            "max_tokens: Field required": re.search("messages|Predict", path) and "max_tokens" not in body,
            "each stop sequence must contain non-whitespace": not all(map(str.strip, body.get("stop_sequences", ()))),
            "Too many stops.": len(body.get("stop", ())) > (16 if self.provider == "deepseek" else 4),
            "stream_options needs a stream.": "stream_options" in body and not body.get("stream"),
            "System role not supported": re.search("gemma|strict", self.model) and "system" in roles,
        }
        return next((message for message, is_broken in rules.items() if is_broken), None)


def _completion(request):
    is_message = "/chat/" in request.path or "/fim/" in request.path
    pieces = [{"delta": {"content": piece}} if is_message else {"text": piece} for piece in PIECES]
    whole = {"message": {"role": "assistant", "content": TEXT}} if is_message else {"text": TEXT}
    events = [{"choices": [choice]} for choice in (*pieces, {"delta": {}, "finish_reason": "stop"})]
    tells_usage = "stream_options" in request.body or "random_seed" in request.body
    events += [{"choices": [], "usage": USAGE}] * tells_usage
    return {"choices": [whole | {"finish_reason": "stop"}], "usage": USAGE}, [b": PROCESSING\n\n", *events, "[DONE]"]


def _response(request):
    output = [
        {"type": "reasoning", "summary": []},
        {"type": "message", "content": [{"type": "output_text", "text": TEXT}]},
    ]
    whole = {"status": "completed", "error": None, "output": output, "usage": {"input_tokens": 30, "output_tokens": 7}}
    return whole, [
        {"type": "response.created", "response": {"status": "in_progress", "output": []}},
        *({"type": "response.output_text.delta", "delta": piece} for piece in PIECES),
        {"type": "response.output_text.done", "text": TEXT},
        {"type": "response.completed", "response": whole},
    ]


def _message(request):
    usage = {"input_tokens": 20, "cache_read_input_tokens": 10, "output_tokens": 7}
    whole = {"type": "message", "content": [{"type": "text", "text": TEXT}], "stop_reason": "end_turn", "usage": usage}
    return whole, [
        b"event: message_start\n",
        {"type": "message_start", "message": {"content": [], "usage": usage | {"output_tokens": 1}}},
        {"type": "content_block_start", "content_block": {"type": "text", "text": ""}},
        {"type": "ping"},
        *({"type": "content_block_delta", "delta": {"type": "text_delta", "text": piece}} for piece in PIECES),
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 7}},
        {"type": "message_stop"},
    ]
