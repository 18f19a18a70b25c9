import json
import threading
import time
import traceback

import httpx
import pytest

from pytest_methodgen.errors import ContextOverflowError, ModelError, ModelUnavailableError
from pytest_methodgen.llm import transport
from tests.llm.asking import chat, request
from tests.support.scripted_server import DROP, Completion, Response, ScriptedServer, fault, in_turn

KEY = "sk-test-0123456789"
TRANSIENT = [
    fault(429),
    fault(503, "Loading model", retry_after=None),
    fault(500, "Context size has been exceeded."),
    fault(408),
    DROP,
    Response(200, {"error": {"code": 502, "message": "Provider returned error"}}),
    Response(200, b'{"choi', {"Content-Length": "100"}),
]


@pytest.mark.parametrize("trouble", TRANSIENT)
def test_a_passing_fault_is_retried(open_model, trouble):
    with ScriptedServer(in_turn(trouble, trouble, "return 1;")) as server:
        assert open_model(server.url).generate(request()).text == "return 1;"
    assert len(server.posts) == 3


@pytest.mark.parametrize("trouble", TRANSIENT)
def test_a_lasting_fault_fails_one_request_and_is_not_cached(open_model, trouble):
    with ScriptedServer(in_turn(*[trouble] * transport.ATTEMPTS, "return 1;")) as server:
        with pytest.raises(ModelError, match="run again") as raised:
            open_model(server.url).generate(request())
        assert raised.type is ModelError
        assert open_model(server.url).generate(request()).text == "return 1;"


def test_the_wait_is_the_one_the_server_asks_for(open_model, monkeypatch):
    waits = []
    monkeypatch.setattr(transport, "BACKOFF_SECONDS", 1)
    monkeypatch.setattr("time.sleep", waits.append)
    faults = [fault(503, retry_after=value) for value in ("7", None, "86400")]
    with ScriptedServer(in_turn(*faults, "x")) as server:
        open_model(server.url).generate(request())
    assert waits == [7, 2, transport.LONGEST_WAIT_SECONDS]


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"Retry-After-Ms": "250", "Retry-After": "1"}, 0.25),
        ({"Retry-After": "Wed, 21 Oct 2015 07:28:00 GMT"}, 0),
        ({"Retry-After": "soon"}, None),
        ({"Retry-After": "nan"}, None),
    ],
)
def test_retry_after_in_its_other_forms(headers, seconds):
    assert transport.retry_after(httpx.Headers(headers)) == seconds


@pytest.mark.parametrize(
    ("answer", "kind", "remedy"),
    [
        (fault(401), ModelUnavailableError, "api_key_env"),
        (fault(429, "insufficient_quota"), ModelUnavailableError, "add credit"),
        (fault(404, "model not found"), ModelUnavailableError, "model_name"),
        (Response(307, headers={"Location": "/elsewhere"}), ModelUnavailableError, "endpoint_url"),
        (fault(400, "request exceeds the available context size"), ContextOverflowError, "context_window"),
        (fault(400, "This model's maximum context length is 4096"), ContextOverflowError, "context_window"),
        (fault(422, "extra_forbidden"), ModelError, "extra_body"),
        (Response(200, b"<html>Welcome</html>"), ModelError, "not a completion"),
        (Response(200, {"choices": []}), ModelError, "not a completion"),
        (Completion("ret", "error"), ModelError, "broke off"),
        (Completion(None), ModelError, "without a text"),
        (Completion("", usage={"prompt_tokens": 0, "completion_tokens": 0}), ModelError, "without a text"),
        (Response(200, {"choices": [{"message": {"reasoning": "Hmm"}}]}), ModelError, "without a text"),
        (Completion("ret", "OTHER"), ModelError, "broke off"),
        (Completion("ret", "sensitive"), ModelError, "withheld"),
        (fault(403, "Key limit exceeded"), ModelUnavailableError, "add credit"),
        (fault(400, "You have reached your specified API usage limits"), ModelUnavailableError, "add credit"),
        (fault(400, "input length and `max_tokens` exceed context limit"), ContextOverflowError, "context_window"),
        (Response(200, {"choices": [{"message": None, "finish_reason": "stop"}]}), ModelError, "without a text"),
        (Response(200, {"choices": [{"text": ""}]}), ModelError, "without a text"),
        (Response(200, {"choices": [{"text": "", "finish_reason": "stop"}], "error": "no"}), ModelError, "an error"),
        (Response(200, {"choices": [{"text": "re", "error": {"code": 404}}]}), ModelError, "an error"),
        (Response(200, {"error": {"code": 400, "message": "context length"}}), ContextOverflowError, "context_window"),
        (Completion(None, "content_filter"), ModelError, "withheld"),
        (Completion("return 1;", "content_filter"), ModelError, "withheld"),
        (
            Response(200, {"choices": [{"message": {"refusal": "No."}, "finish_reason": "stop"}]}),
            ModelError,
            "withheld",
        ),
    ],
)
def test_a_refusal_is_not_retried_and_names_the_remedy(open_model, cache, answer, kind, remedy):
    with ScriptedServer(in_turn(answer)) as server, pytest.raises(ModelError, match=remedy) as raised:
        open_model(server.url).generate(request())
    assert raised.type is kind
    assert len(server.requests) == 1
    assert list(cache.rglob("replies/*/*.json")) == []


def test_a_server_that_is_down_stops_the_run(open_model):
    with ScriptedServer(in_turn("x")) as server:
        model = open_model(server.url)
    with pytest.raises(ModelUnavailableError, match="Start the server"):
        model.check()
    with pytest.raises(ModelUnavailableError, match="Start the server"):
        model.generate(request())


@pytest.mark.parametrize("status", [401, 503])
def test_check_stops_the_run_on_a_refused_key_or_a_server_that_never_loads(open_model, status):
    server = ScriptedServer(in_turn("x"), models=fault(status))
    with server, pytest.raises(ModelUnavailableError, match=f"answered {status}"):
        open_model(server.url).check()


def test_a_silent_server_times_out_without_a_retry(open_model):
    released = threading.Event()
    with ScriptedServer(lambda body: released.wait() and "late") as server:
        with pytest.raises(ModelError, match=r"Raise llm\.timeout_seconds"):
            open_model(server.url, timeout_seconds=0.5).generate(request())
        released.set()
    assert len(server.posts) <= 1


@pytest.mark.parametrize(
    ("start", "piece"),
    [
        (b"HTTP/1.1 200 OK\r\nX-Slow: ", b"a"),
        (b"", b"HTTP/1.1 102 Processing\r\n\r\n"),
        (b'HTTP/1.0 200 OK\r\n\r\n{"choices": [{"text": "x"}]}', b"\n"),
        (b"HTTP/1.0 200 OK\r\nContent-Type: text/event-stream\r\n\r\n", b": keep-alive\n\n"),
    ],
)
def test_a_server_that_trickles_is_cut_off_at_the_time_limit(open_model, start, piece):
    def trickle():
        yield start
        for _ in range(3000):
            time.sleep(0.02)
            yield piece
        outlasted.append(True)

    outlasted = []
    with ScriptedServer(lambda body: Response(0, trickle())) as server, pytest.raises(ModelError, match=r"in 0\.5 s"):
        open_model(server.url, timeout_seconds=0.5).generate(request())
    assert outlasted == []


def test_a_rate_limit_without_retry_after_is_waited_out_for_over_a_minute(open_model, monkeypatch):
    waits = []
    monkeypatch.setattr(transport, "BACKOFF_SECONDS", 0.5)
    monkeypatch.setattr("time.sleep", waits.append)
    with ScriptedServer(lambda body: "x" if sum(waits) > 61 else fault(429, retry_after=None)) as server:
        assert open_model(server.url).generate(request()).text == "x"


def test_an_enormous_reply_is_refused(open_model):
    server = ScriptedServer(in_turn("x" * transport.MAX_REPLY_BYTES))
    with server, pytest.raises(ModelError, match="bytes in one reply"):
        open_model(server.url).generate(request())


def test_the_key_is_sent_but_never_shown_logged_or_stored(open_model, monkeypatch, cache, caplog):
    caplog.set_level("DEBUG")
    monkeypatch.setenv("MODEL_KEY", f"{KEY}\n")
    echo = Completion("x", usage={KEY: KEY})
    with ScriptedServer(in_turn(fault(401, f"Wrong key {KEY}"), echo)) as server:
        model = open_model(f"{server.url}?key={KEY}", api_key_env="MODEL_KEY")
        with pytest.raises(ModelUnavailableError, match=r"Wrong key \[key\]") as raised:
            model.generate(request())
        assert model.generate(request()).text == "x"
    assert (server.url in caplog.text, KEY in caplog.text) == (True, False)
    assert server.requests[0].headers["authorization"] == f"Bearer {KEY}"
    stored = [file.read_text() for file in cache.rglob("*.json")]
    assert stored
    assert KEY not in "".join([*stored, json.dumps(model.identity()), *traceback.format_exception(raised.value)])


@pytest.mark.parametrize(("name", "value"), [("MODEL_KEY", ""), ("MODEL_KEY", f"{KEY}\n{KEY}"), (KEY, "")])
def test_an_unusable_key_stops_the_run_before_any_request(open_model, monkeypatch, name, value):
    monkeypatch.setenv("MODEL_KEY", value)
    with ScriptedServer(in_turn("x")) as server, pytest.raises(ModelUnavailableError) as raised:
        open_model(server.url, api_key_env=name).check()
    assert KEY not in str(raised.value)
    assert server.requests == []


@pytest.mark.parametrize("key", ["password", "completion", "x"])
def test_a_word_of_the_model_that_equals_the_key_is_kept(open_model, monkeypatch, key):
    monkeypatch.setenv("MODEL_KEY", key)
    usage = {"prompt_tokens": 30, "completion_tokens": 9}
    with ScriptedServer(in_turn(Completion(f"return {key} + [key];", reasoning=f"use {key}", usage=usage))) as server:
        model = open_model(server.chat_url, api_key_env="MODEL_KEY")
        replies = [model.generate(chat()) for _ in range(2)]

    assert len(server.posts) == 1
    for reply in replies:
        assert (reply.text, reply.reasoning, reply.usage) == (f"return {key} + [key];", f"use {key}", usage)


def test_a_short_key_is_hidden_without_garbling_the_error(open_model, monkeypatch):
    monkeypatch.setenv("MODEL_KEY", "x")
    with (
        ScriptedServer(in_turn(fault(400, "user x is over the context length"))) as server,
        pytest.raises(ContextOverflowError, match=r"user \[key\] is over the context length"),
    ):
        open_model(server.url, api_key_env="MODEL_KEY").generate(request())
