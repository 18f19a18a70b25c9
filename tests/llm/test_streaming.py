import threading
import time

import pytest

from pytest_methodgen.errors import ModelError
from pytest_methodgen.llm.tokens import estimate_tokens
from tests.llm.asking import ADD, request
from tests.support.scripted_server import Completion, Response, ScriptedServer, fault, in_turn, stream

KEY = "sk-test-0123456789"


def piece(text, finish_reason=None):
    return {"choices": [{"text": text, "finish_reason": finish_reason}]}


def has_closed(text):
    return "}" in text


def test_we_hang_up_once_the_body_has_closed_and_count_the_tokens_ourselves(open_model):
    def running_on():
        yield from map(piece, ("return a + b;", " }"))
        try:
            for _ in range(3000):
                time.sleep(0.01)
                yield piece(" int more;")
        except GeneratorExit:
            hung_up.set()
            raise

    hung_up = threading.Event()
    with ScriptedServer(lambda body: stream(running_on())) as server:
        reply = open_model(server.url).generate(request(), is_complete=has_closed)
        assert hung_up.wait(60)
    counts = {"prompt_tokens": estimate_tokens(ADD), "completion_tokens": estimate_tokens(reply.text)}
    assert (reply.text, reply.finish_reason) == ("return a + b; }", "stop")
    assert reply.usage == counts | {"total_tokens": sum(counts.values()), "estimated": True}


def test_a_reply_that_we_hung_up_on_serves_only_those_who_would_hang_up_too(open_model):
    with ScriptedServer(in_turn(stream(map(piece, ("}", "more"))), "}more")) as server:
        early, whole = open_model(server.url), open_model(server.url, stream=False)
        texts = [model.generate(request(), is_complete=has_closed).text for model in (early, early, whole, early)]
    assert texts == ["}", "}", "}more", "}more"]
    assert [body.get("stream") for body in server.posts] == [True, None]


@pytest.mark.parametrize(
    "refusal",
    [
        [],
        [fault(400, "Your organization must be verified to stream this model")],
        [fault(501, "Streaming is not supported")],
        [fault(400, "Invalid parameter: stream_options")],
        [stream([piece("return"), "[DONE]"])],
    ],
)
def test_a_server_that_does_not_stream_works_too(open_model, refusal):
    usage = {"prompt_tokens": 3, "completion_tokens": 2}
    with ScriptedServer(in_turn(*refusal, Completion("} more", "length", usage=usage))) as server:
        reply = open_model(server.url, max_tokens=2).generate(request(), is_complete=has_closed)
    assert (reply.text, reply.finish_reason, reply.usage) == ("} more", "length", usage)


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        ([], "ended before the reply did"),
        ([b'data: {"choices": [{"te'], "not JSON"),
        (["{oops", piece("", "stop"), "[DONE]"], "not JSON"),
        ([{"error": {"message": f"lost {KEY}"}}, "[DONE]"], r"lost \[key\]"),
        ([b'error: {"message": "lost"}\n\n', "[DONE]"], "lost"),
        ([piece("", "content_filter"), "[DONE]"], "withheld"),
        ([piece("", "error"), "[DONE]"], "broke off"),
        ([piece("", "network_error"), piece("", "stop"), "[DONE]"], "broke off"),
        ([{"choices": [{"finish_reason": "stop", "native_finish_reason": "RECITATION"}]}], "withheld"),
        ([b'event: error\ndata: {"message": "lost"}\n\n', piece("", "stop")], "lost"),
        ([b"event: error\ndata: lost\n\n", piece("", "stop")], "lost"),
        ([{"object": "error", "message": "lost"}, piece("", "stop")], "lost"),
        ([[{"error": "lost"}], piece("", "stop")], "not an event"),
        ([b'data: {"choices": [{"text": "\xe9"}]}\n\n', piece("", "stop")], "not UTF-8"),
        (["[DONE]"], "without a finish reason"),
    ],
)
def test_a_stream_that_breaks_is_never_taken_for_the_models_reply(open_model, cache, monkeypatch, rest, cause):
    monkeypatch.setenv("MODEL_KEY", KEY)
    server = ScriptedServer(lambda body: stream([piece("return a;"), *rest]))
    with server, pytest.raises(ModelError, match=cause):
        open_model(server.url, api_key_env="MODEL_KEY").generate(request(), is_complete=has_closed)
    assert list(cache.rglob("replies/*/*.json")) == []


def test_a_whole_reply_that_is_not_utf8_is_not_taken_for_the_models_either(open_model):
    damaged = Response(200, b'{"choices": [{"text": "\xe9", "finish_reason": "stop"}]}')
    with ScriptedServer(in_turn(damaged)) as server, pytest.raises(ModelError, match="not UTF-8"):
        open_model(server.url).generate(request())


def test_pieces_may_split_a_character_a_line_or_the_key(open_model, monkeypatch):
    monkeypatch.setenv("MODEL_KEY", KEY)
    line = 'data:{"choices": [{"text": "漢\u2028"}]}\r\n\r\n'.encode()
    events = [*(bytes([byte]) for byte in line), piece(KEY[:5]), piece(KEY[5:], "length")]
    with ScriptedServer(in_turn(stream(events))) as server:
        reply = open_model(server.url, api_key_env="MODEL_KEY", max_tokens=9).generate(
            request(), is_complete=has_closed
        )
    assert (reply.text, reply.finish_reason) == (f"漢\u2028{KEY}", "length")
