import pytest

from pytest_methodgen.errors import ConfigError
from tests.llm.asking import ADD, chat, request
from tests.support.scripted_server import Completion, Response, ScriptedServer, fault, in_turn


def test_a_request_has_its_own_seed_and_four_stops(open_model):
    with ScriptedServer(in_turn("return a + b;")) as server:
        reply = open_model(server.url, seed=7).generate(request(repeat=2, stop=("", "<1>", "<1>", *"WXYZ")))
    assert (reply.text, reply.finish_reason) == ("return a + b;", "stop")
    sampling = {"max_tokens": 512, "temperature": 0.0, "seed": 9}
    assert server.posts == [{"model": "coder", "prompt": ADD, "stop": ["<1>", "W", "X", "Y"], **sampling}]


def test_extra_body_adds_fields_and_its_nulls_remove_them(open_model):
    with ScriptedServer(in_turn("x")) as server:
        open_model(server.url, extra_body={"top_p": 0.9, "seed": None}).generate(request(suffix="}"))
    assert server.posts == [
        {"model": "coder", "prompt": ADD, "suffix": "}", "max_tokens": 512, "temperature": 0.0, "top_p": 0.9}
    ]


def test_extra_body_cannot_ask_for_a_stream(open_model):
    with pytest.raises(ConfigError, match="cannot set `stream`"):
        open_model("http://127.0.0.1/v1", extra_body={"stream": True})


@pytest.mark.parametrize(
    ("given", "api", "path"),
    [
        ("", None, "/v1/completions"),
        ("/v1/", None, "/v1/completions"),
        ("/v1", "chat", "/v1/chat/completions"),
        ("/v1/completions", "chat", "/v1/chat/completions"),
        ("/v1/chat/completions?api-version=1", None, "/v1/chat/completions?api-version=1"),
    ],
)
def test_a_host_or_base_url_is_completed(open_model, given, api, path):
    with ScriptedServer(in_turn("x")) as server:
        model = open_model(server.base_url.removeprefix("http://").removesuffix("/v1") + given, api=api)
        model.generate(chat() if model.settings.is_chat else request())
    assert [received.path for received in server.requests] == [path]


@pytest.mark.parametrize("url", ["ftp://127.0.0.1/v1", "http://", "http://127.0.0.1:port/v1", "127.0.0.1:99999"])
def test_a_wrong_address_is_a_usage_error(open_model, url):
    with pytest.raises(ConfigError, match=r"llm\.endpoint_url is not"):
        open_model(url)


@pytest.mark.parametrize("marker", ["<|endoftext|>", "<|file_sep|>"])
def test_a_stop_that_the_server_left_in_is_cut_with_the_junk_after_it(open_model, marker):
    stops = ("<|endoftext|>", "<1>", "<2>", "<3>", "<|file_sep|>")
    with ScriptedServer(in_turn(Completion(f"return 1;{marker}class Junk {{", "length"))) as server:
        reply = open_model(server.url).generate(request(stop=stops))
    assert (reply.text, reply.finish_reason) == ("return 1;", "stop")


@pytest.mark.parametrize(("sent", "text"), [(Completion("return a +", "length"), "return a +"), (Completion(""), "")])
def test_a_cut_off_or_empty_reply_is_returned_as_it_is(open_model, sent, text):
    with ScriptedServer(in_turn(sent)) as server:
        reply = open_model(server.chat_url, max_tokens=9).generate(chat("Add."))
    assert (reply.text, reply.finish_reason, reply.warnings) == (text, sent.finish_reason, ())
    assert server.posts[0]["messages"] == [{"role": "user", "content": "Add."}]


@pytest.mark.parametrize(
    "message",
    [
        {"content": "return 1;", "reasoning_content": "Hmm."},
        {"content": "return 1;", "reasoning": "Hmm."},
        {
            "content": [
                {"type": "thinking", "thinking": [{"type": "text", "text": "Hmm."}]},
                {"type": "text", "text": "return 1;"},
            ]
        },
    ],
)
def test_reasoning_is_kept_apart_from_the_text(open_model, message):
    with ScriptedServer(in_turn(Response(200, {"choices": [{"message": message}]}))) as server:
        reply = open_model(server.chat_url).generate(chat())
    assert (reply.text, reply.reasoning) == ("return 1;", "Hmm.")


@pytest.mark.parametrize(
    ("sent", "warned"),
    [
        (Completion(None, "length", reasoning="Hmm"), True),
        (Completion("<think>Hmm", "length"), True),
        (Completion("<think>Hmm</think>return", "length"), False),
    ],
)
def test_reasoning_that_uses_up_max_tokens_is_named(open_model, sent, warned):
    with ScriptedServer(in_turn(sent)) as server:
        reply = open_model(server.chat_url, max_tokens=9).generate(chat())
    assert reply.text == (sent.text or "")
    assert ("reasoning used up llm.max_tokens" in "".join(reply.warnings)) == warned


@pytest.mark.parametrize("models", [None, ["coder", "other"], ["coder:latest"], fault(403), Response(200, b"<html>")])
def test_check_accepts_a_server_that_lists_our_model_or_lists_none(open_model, models):
    with ScriptedServer(in_turn("x"), models=models) as server:
        assert open_model(server.url).check() == []
    assert server.posts == []


def test_check_warns_when_our_model_is_not_listed(open_model):
    with ScriptedServer(in_turn("x"), models=["one", "two"]) as server:
        (warning,) = open_model(server.url).check()
    assert "does not list the model coder; it lists one, two" in warning


def test_the_window_that_check_learns_is_remembered_for_that_model(open_model):
    with ScriptedServer(in_turn("x"), models=["coder"], window=4096) as server:
        assert open_model(server.url).context_window() is None
        open_model(server.url).check()
        assert open_model(server.url).context_window() == 4096
        assert open_model(server.url, model_name="other").context_window() is None
        assert open_model(server.url, context_window=0).context_window() is None
        assert open_model(server.url, context_window=1000).context_window() == 1000
    assert len(server.requests) == 1


def test_check_compares_the_settings_with_the_servers_window(open_model):
    with ScriptedServer(in_turn("x"), models=["coder"], window=512) as server:
        (warning,) = open_model(server.url, context_window=2048).check()
        with pytest.raises(ConfigError, match=r"max_tokens \(512\) leaves no room"):
            open_model(server.url).check()
    assert "the model's window is 512" in warning


def test_a_local_server_is_not_reached_through_a_proxy(open_model, monkeypatch):
    with ScriptedServer(in_turn("proxy")) as proxy, ScriptedServer(in_turn("direct")) as server:
        monkeypatch.setenv("http_proxy", proxy.base_url)
        monkeypatch.setenv("no_proxy", "")
        assert open_model(server.url).generate(request()).text == "direct"
    assert proxy.requests == []


@pytest.mark.parametrize(("said", "ours"), [("eos_token", "stop"), ("MAX_TOKENS", "length"), ("odd", "odd")])
def test_a_finish_reason_is_put_in_our_words_or_gets_a_warning(open_model, said, ours):
    with ScriptedServer(in_turn(Completion("x", said))) as server:
        reply = open_model(server.url, max_tokens=9).generate(request())
    assert (reply.finish_reason, len(reply.warnings)) == (ours, said == ours)
