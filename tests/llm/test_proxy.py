"""The proxy between a coding agent and a scripted server."""

import json
import socket
import threading
from contextlib import ExitStack, closing

import httpx
import pytest

from pytest_methodgen.errors import ContextOverflowError, MissingApiError, ModelUnavailableError
from pytest_methodgen.llm.proxy.journal import Journal
from pytest_methodgen.llm.proxy.relay import Relay
from pytest_methodgen.llm.proxy.server import ProxyServer
from tests.support.scripted_server import DROP, Completion, Response, ScriptedServer, fault, in_turn, stream

KEY = "sk-the-real-key-4711"
ROUTES = ("/v1/chat/completions", "/v1/responses", "/v1/messages")
ASK = {"model": "another", "messages": [{"role": "user", "content": "Write it."}]}
CALL = {"name": "bash", "arguments": '{"command": "ls"}'}
CHAT_USAGE = {"prompt_tokens": 70, "completion_tokens": 7}
USAGE = {"input_tokens": 70, "output_tokens": 7}
RESPONSE = {"status": "completed", "output": [{"type": "function_call", **CALL}], "usage": USAGE}
WHOLE = {
    "/v1/chat/completions": {
        "choices": [{"message": {"tool_calls": [{"function": CALL}]}, "finish_reason": "tool_calls"}],
        "usage": CHAT_USAGE,
    },
    "/v1/responses": RESPONSE,
    "/v1/messages": {
        "content": [{"type": "tool_use", "name": "bash", "input": {"command": "ls"}}],
        "stop_reason": "tool_use",
        "usage": USAGE,
    },
}
STREAMED = {
    "/v1/chat/completions": [
        {"choices": [{"delta": {"tool_calls": [{"function": {"name": "bash", "arguments": '{"command"'}}]}}]},
        {"choices": [{"delta": {"tool_calls": [{"function": {"arguments": ': "ls"}'}}]}, "finish_reason": "stop"}]},
        {"choices": [], "usage": CHAT_USAGE},
        "[DONE]",
    ],
    "/v1/responses": [
        {"type": "response.function_call_arguments.delta", "delta": CALL["arguments"]},
        {"type": "response.completed", "response": RESPONSE},
    ],
    "/v1/messages": [
        {"type": "message_start", "message": {"content": [], "usage": {"input_tokens": 70}}},
        {"type": "content_block_start", "content_block": {"type": "tool_use", "name": "bash", "input": {}}},
        {"type": "content_block_delta", "delta": {"partial_json": CALL["arguments"]}},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {"output_tokens": 7}},
    ],
}


@pytest.fixture
def proxied(open_model, monkeypatch):
    """Gives the scripted server, the relay, and a client of the proxy."""
    monkeypatch.setenv("MY_KEY", KEY)
    with ExitStack() as stack:

        def start(respond, *, budget=10_000, routes=ROUTES, journal=None, **llm):
            server = stack.enter_context(ScriptedServer(respond, routes=routes))
            relay = Relay(open_model(server.chat_url, api_key_env="MY_KEY", **llm), budget, journal=journal)
            listener = socket.create_server(("127.0.0.1", 0))
            url = f"http://127.0.0.1:{listener.getsockname()[1]}/secret"
            stack.enter_context(closing(ProxyServer(listener, relay, "/secret")))
            return server, relay, stack.enter_context(httpx.Client(base_url=url, trust_env=False))

        yield start


def events_of(response):
    data = (line.removeprefix("data: ") for line in response.text.splitlines() if line.startswith("data: "))
    return [text if text == "[DONE]" else json.loads(text) for text in data]


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("streams", [False, True])
def test_each_api_passes_through_to_the_modes_model_and_is_counted(proxied, route, streams):
    server, relay, client = proxied(lambda _: stream(STREAMED[route]) if streams else Response(200, WHOLE[route]))
    asked = ASK | {"stream": streams, "stream_options": {"include_usage": True}, "tools": [{"name": "bash"}]}

    response = client.post(route, json=asked, headers={"Authorization": "Bearer stand-in", "anthropic-beta": "b"})

    assert (events_of(response) == STREAMED[route]) if streams else (response.json() == WHOLE[route])
    assert ("event: message_start\n" in response.text) == (streams and route == "/v1/messages")
    (request,) = server.requests
    assert (request.path, request.body) == (route, asked | {"model": "coder"})
    assert KEY in request.headers["x-api-key" if route == "/v1/messages" else "authorization"]
    assert request.headers["anthropic-beta"] == "b"
    (step,) = relay.steps
    assert (step.prompt, step.reply) == ("[user]\nWrite it.", '[call bash] {"command": "ls"}')
    assert (step.prompt_tokens, step.completion_tokens, step.is_estimated) == (70, 7, False)


def test_a_stream_reaches_the_agent_before_it_ends_and_without_usage_that_it_did_not_ask_for(proxied):
    first, *rest = STREAMED[ROUTES[0]]
    has_arrived = threading.Event()

    def events():
        yield first
        yield from rest if has_arrived.wait(30) else ()

    _, relay, client = proxied(lambda _: stream(events()))
    with client.stream("POST", ROUTES[0], json=ASK | {"stream": True}) as response:
        lines = [has_arrived.set() or line for line in response.iter_lines() if line]

    assert (len(lines), "usage" in "".join(lines)) == (3, False)
    assert relay.steps[0].prompt_tokens == 70


def test_the_transcript_shows_each_message_once_and_counts_where_the_server_does_not(proxied):
    _, relay, client = proxied(lambda _: "Done.")
    later = [{"role": "assistant", "content": "Done."}, {"role": "tool", "content": [{"type": "text", "text": "ok"}]}]
    for messages in (ASK["messages"], ASK["messages"] + later):
        client.post(ROUTES[0], json={"messages": messages})

    assert [step.prompt for step in relay.steps] == ["[user]\nWrite it.", "[tool]\nok"]
    assert all(step.is_estimated and step.prompt_tokens > step.completion_tokens > 0 for step in relay.steps)


def test_tools_that_a_conversation_adds_are_confined_too(proxied):
    server, relay, client = proxied(lambda _: Response(200, RESPONSE))

    def added(*more):
        group = {"type": "namespace", "tools": [{"type": "custom", "name": "exec"}, *more]}
        return [{"type": "additional_tools", "tools": [group, *more]}]

    client.post("/v1/responses", json={"input": added({"type": "web_search"})})

    assert (server.posts[0]["input"], list(relay.removed)) == (added(), ["web_search"])


def test_no_request_can_make_the_provider_fetch_from_the_web(proxied):
    server, relay, client = proxied(lambda _: Response(200, RESPONSE))
    own = {"type": "function", "name": "fetch", "parameters": {"url": "https://example.invalid"}}
    hosted = [
        {"type": "web_search"},
        {"type": "mcp"},
        {"type": "web_fetch_20250910", "name": "w"},
        {"google_search": {}},
    ]
    linked = {"type": "input_file", "file_url": "https://example.invalid/Words.java"}

    client.post("/v1/responses", json={"input": "x", "tools": [own, *hosted], "web_search_options": {}, "plugins": []})
    refused = client.post("/v1/responses", json={"input": [{"role": "user", "content": [linked]}]})

    assert server.posts == [{"input": "x", "tools": [own], "model": "coder"}]
    assert (len(relay.removed), refused.status_code) == (6, 400)


@pytest.mark.parametrize("path", ["/v1/files", "/v1/completions", "/v1/../../v1/chat/completions", "/v1/responses/x"])
def test_nothing_else_of_the_server_is_reached(proxied, path):
    server, _, client = proxied(lambda _: "x")

    assert client.post(path, json=ASK).status_code == 404
    assert client.get("/v1/models").json()["data"][0]["id"] == "coder"
    assert server.requests == []


@pytest.mark.parametrize("late", [Response(200, {"error": KEY}), stream([{"error": {"message": KEY}}])])
def test_the_key_in_an_error_reaches_neither_the_agent_nor_the_transcript(proxied, late):
    _, relay, client = proxied(in_turn(fault(400, f"bad field with {KEY}"), late))

    texts = [client.post(ROUTES[0], json=ASK).text for _ in range(2)]

    assert all("[key]" in said for said in (texts[0], relay.steps[0].reply, str(relay.fault)))
    assert KEY not in str([texts, relay.steps, relay.fault])


def test_a_word_of_the_model_that_equals_the_key_reaches_the_agent(proxied, monkeypatch):
    monkeypatch.setenv("MY_KEY", "password")
    call = {"tool_calls": [{"function": {"name": "write", "arguments": "return password;"}}]}
    events = [{"choices": [{"delta": call, "finish_reason": "tool_calls"}]}]
    _, relay, client = proxied(in_turn(stream(events), "return password;"))

    texts = [client.post(ROUTES[0], json=ASK).text for _ in range(2)]

    assert ["return password;" in text for text in (*texts, *(step.reply for step in relay.steps))] == [True] * 4


def test_the_budget_ends_the_run_before_a_request_that_would_exceed_it(proxied):
    server, relay, client = proxied(lambda _: Completion("x", usage=CHAT_USAGE), budget=160)

    statuses = [client.post(ROUTES[0], json=ASK).status_code for _ in range(4)]

    assert (statuses, len(server.posts)) == ([200, 200, 400, 400], 2)
    assert (relay.ended.is_set(), relay.fault) == (True, None)


def test_a_passing_fault_is_hidden_and_an_overflow_is_left_to_the_agent(proxied):
    _, relay, client = proxied(in_turn(fault(503), DROP, "x", fault(400, "maximum context length exceeded")))

    assert [client.post(ROUTES[0], json=ASK).status_code for _ in range(2)] == [200, 400]
    assert (relay.ended.is_set(), type(relay.refusal)) == (False, ContextOverflowError)


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (lambda: fault(503), "Gave up"),
        (lambda: fault(401), "key is missing or refused"),
        (lambda: Completion("x", "content_filter"), "withheld"),
        (lambda: Response(200, {}), "not a completion"),
        (lambda: stream(STREAMED[ROUTES[0]][:1]), "broke off"),
        (lambda: stream([STREAMED[ROUTES[0]][0], {"error": {"code": 500}}]), "answered 500"),
    ],
)
def test_an_outage_ends_the_run_as_a_fault(proxied, reply, said):
    _, relay, client = proxied(lambda _: reply())

    client.post(ROUTES[0], json=ASK)

    assert relay.ended.is_set()
    assert said in str(relay.fault)
    assert isinstance(relay.fault, ModelUnavailableError) == ("key" in said)


def test_an_api_that_the_server_lacks_is_named(proxied):
    _, relay, client = proxied(lambda _: "x", routes=ROUTES[:1])

    client.post("/v1/messages", json=ASK)

    assert isinstance(relay.fault, MissingApiError)
    assert "/v1/messages" in str(relay.fault)


def test_an_agents_fields_are_fitted_to_the_provider(proxied):
    server, _, client = proxied(lambda _: Response(200, WHOLE[ROUTES[0]] | RESPONSE), provider="openai")

    client.post(ROUTES[0], json=ASK | {"max_tokens": 9, "temperature": 0, "n": 1, "store": True})
    client.post(ROUTES[1], json={"input": "x", "temperature": 0})

    assert server.posts == [
        ASK | {"model": "coder", "max_completion_tokens": 9, "store": False},
        {"input": "x", "model": "coder", "store": False, "include": ["reasoning.encrypted_content"]},
    ]


def test_a_field_that_the_server_refuses_is_left_out_from_then_on(proxied):
    refusal = fault(400, "Unsupported value: 'temperature'")
    server, relay, client = proxied(lambda body: refusal if "temperature" in body else "x")

    statuses = [client.post(ROUTES[0], json=ASK | {"temperature": 0}).status_code for _ in range(2)]

    assert (statuses, len(server.posts), len(relay.steps)) == ([200, 200], 3, 2)


def test_geminis_own_api_goes_to_the_modes_model_with_its_thoughts_counted(proxied):
    usage = {"promptTokenCount": 70, "candidatesTokenCount": 7, "thoughtsTokenCount": 30, "cachedContentTokenCount": 60}
    call = {"content": {"parts": [{"functionCall": {"name": "ls", "args": {"a": 1}}}]}, "finishReason": "STOP"}
    events, route = [{"candidates": [call], "usageMetadata": usage}], "/v1beta/models/coder:streamGenerateContent"
    server, relay, client = proxied(lambda _: stream(events), provider="gemini", routes=[route])
    asked = {"contents": [{"role": "user", "parts": [{"text": "Hi."}]}], "tools": [{"functionDeclarations": []}]}

    response = client.post(
        route.replace("coder", "another") + "?alt=sse", json=asked | {"tools": [*asked["tools"], {"googleSearch": {}}]}
    )

    ((step,), (request,)) = relay.steps, server.requests
    assert (events_of(response), request.body, request.headers["x-goog-api-key"]) == (events, asked, KEY)
    assert (step.prompt, step.reply) == ("[user]\nHi.", '[call ls] {"a": 1}')
    assert (step.prompt_tokens, step.completion_tokens, step.cache_read_tokens) == (70, 37, 60)


@pytest.mark.parametrize("streams", [False, True])
def test_a_run_that_was_stopped_gets_its_paid_replies_again(proxied, tmp_path, streams):
    def respond(_):
        return stream(STREAMED[ROUTES[0]]) if streams else Response(200, WHOLE[ROUTES[0]])

    first, second = ({"messages": ASK["messages"] * count, "stream": streams} for count in (1, 3))
    _, _, client = proxied(respond, journal=Journal(tmp_path / "run.jsonl"))
    paid = client.post(ROUTES[0], json=first).text
    server, relay, client = proxied(respond, journal=Journal(tmp_path / "run.jsonl"))

    other = first | {"messages": [{"role": "user", "content": "A helper's own task."}]}
    texts = [client.post(ROUTES[0], json=asked).text for asked in (other, first, second)]

    assert (texts[1], [body["messages"] for body in server.posts]) == (paid, [other["messages"], second["messages"]])
    assert [step.prompt_tokens for step in relay.steps] == [70] * 3
