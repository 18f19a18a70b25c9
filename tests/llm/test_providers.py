import pytest

from pytest_methodgen.config.providers import PROVIDERS
from pytest_methodgen.config.settings import LlmSettings
from pytest_methodgen.errors import ContextOverflowError, ModelError, ModelUnavailableError
from pytest_methodgen.llm.endpoint import Endpoint
from tests.llm.asking import ask
from tests.support.providers import KEY, TEXT, USAGE, ProviderServer, error
from tests.support.scripted_server import Response, ScriptedServer, fault, in_turn, stream

MODELS = [
    ("openai", "gpt-4o", {}),
    ("openai", "gpt-6-luna", {}),
    ("openai", "unheard", {"api": "responses"}),
    ("anthropic", "claude-opus-4-7", {}),
    ("gemini", "gemini-flash-latest", {}),
    ("azure", "gpt-6-luna", {}),
    ("azure", "claude-new", {}),
    ("bedrock", "openai.gpt-oss-120b", {}),
    ("bedrock", "anthropic.claude-new", {}),
    ("vertex", "gemini-flash-latest", {}),
    ("vertex", "claude-new", {}),
    ("mistral", "codestral-latest", {}),
    ("mistral", "mistral-large-latest", {}),
    ("deepseek", "deepseek-flash", {}),
    ("deepseek", "deepseek-flash", {"api": "completions"}),
    ("openrouter", "qwen/qwen3-coder", {}),
    ("vllm", "Qwen/Qwen2.5-Coder-7B", {}),
    ("vllm", "Qwen/Qwen3-8B", {"api": "chat"}),
]
STOPS = ("\n\n\n", "<1>", "<2>", "<3>", "<4>")


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize(("provider", "name", "keys"), MODELS)
def test_each_provider_takes_our_first_request(served, provider, name, keys, streamed):
    server, model = served(provider, name, **keys)
    assert model.check() == []
    reply = ask(model, streamed=streamed)
    assert (reply.text, reply.finish_reason, reply.warnings) == (TEXT, "stop", ())
    assert reply.usage.items() >= USAGE.items()
    (body,) = server.posts
    assert (server.refusals, bool(body.get("stream")), "n" in body) == ([], streamed and provider == "vllm", False)
    assert body.get("store") is (False if provider in ("openai", "azure") and "claude" not in name else None)
    is_greedy = provider in ("mistral", "vllm") or keys == {"api": "completions"}
    assert (body.get("temperature"), reply.temperature) == ((0, 0) if is_greedy else (None, "default"))


def test_a_model_that_only_the_responses_api_serves_is_asked_there(served):
    server, model = served("openai", "gpt-6-codex")
    assert [ask(model, repeat=repeat).text for repeat in (0, 1)] == [TEXT] * 2
    assert [one.path for one in server.requests] == ["/v1/chat/completions", *["/v1/responses"] * 2]


@pytest.mark.parametrize(("thought", "used"), [(None, 0), ("Hmm.", "default")])
def test_deepseek_ignores_a_temperature_while_it_thinks_and_we_say_so(served, thought, used):
    answer = Response(200, {"choices": [{"message": {"content": TEXT, "reasoning_content": thought}}]})
    reply = ask(served("deepseek", "deepseek-flash", answer, temperature=0)[1])
    assert (reply.temperature, "takes no temperature" in "".join(reply.warnings)) == (used, bool(thought))


@pytest.mark.parametrize(
    ("provider", "name", "keys", "url"),
    [
        ("openai", "gpt-4o", {}, "https://api.openai.com/v1/chat/completions"),
        ("openai", "m", {"api": "responses"}, "https://api.openai.com/v1/responses"),
        ("anthropic", "m", {}, "https://api.anthropic.com/v1/messages"),
        ("gemini", "m", {}, "https://generativelanguage.googleapis.com/v1beta/openai/chat/completions"),
        ("mistral", "codestral-2508", {}, "https://api.mistral.ai/v1/fim/completions"),
        ("deepseek", "m", {"api": "completions"}, "https://api.deepseek.com/beta/completions"),
        ("openrouter", "m", {}, "https://openrouter.ai/api/v1/chat/completions"),
        ("ollama", "starcoder2", {}, "http://localhost:11434/api/generate"),
        ("vllm", "starcoder2", {}, "http://localhost:8000/v1/completions"),
        ("llama-server", "m", {}, "http://localhost:8080/v1/chat/completions"),
        (None, "m", {"endpoint_url": "http://a:11434/v1/chat/completions"}, "http://a:11434/api/chat"),
        (None, "m", {"endpoint_url": "https://api.anthropic.com/v1/chat/completions"}, None),
        (None, "m", {"endpoint_url": "https://api.deepseek.com/beta/completions"}, None),
        (None, "m", {"endpoint_url": "https://a/gateway/v1/messages"}, None),
    ],
)
def test_where_requests_go(provider, name, keys, url):
    settings = LlmSettings(provider=provider, model_name=name, **keys)
    assert str(Endpoint.of(settings, settings.service)) == (url or keys["endpoint_url"])


@pytest.mark.parametrize("provider", [name for name, provider in PROVIDERS.items() if provider.is_hosted])
def test_a_wrong_key_stops_the_run_and_names_its_variable(served, provider):
    _, model = served(provider, "m", key="sk-wrong-0123456789")
    with pytest.raises(ModelUnavailableError, match=PROVIDERS[provider].key_variable):
        ask(model)


def test_geminis_400_for_a_wrong_key_stops_the_run_at_the_check(served):
    with pytest.raises(ModelUnavailableError, match="The key is missing or refused"):
        served("gemini", "m", key="sk-wrong-0123456789")[1].check()


def test_a_missing_key_is_named_before_anything_is_sent(open_model, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.setattr("httpx.Client.stream", lambda *args, **keys: pytest.fail("a request was sent"))
    with pytest.raises(ModelUnavailableError, match="openai needs a key, but OPENAI_API_KEY is not set"):
        open_model(provider="openai").check()


def test_anthropics_list_of_models_cannot_stop_a_run(open_model):
    with ScriptedServer(in_turn("x"), models=fault(401)) as server:
        assert open_model(server.base_url, provider="anthropic").check() == []


def refusal(kind):
    return {"type": "message", "content": [{"type": "text", "text": "ret"}], "stop_reason": kind}


INCOMPLETE = {"status": "incomplete", "output": [], "incomplete_details": {"reason": "content_filter"}}
TOO_LONG = "The input token count (1200293) exceeds the maximum number of tokens allowed (1048576)."


@pytest.mark.parametrize(
    ("provider", "name", "answer", "kind", "message"),
    [
        ("anthropic", "m", error(400, "Your credit balance is too low"), ModelUnavailableError, "add credit"),
        ("anthropic", "m", error(400, "prompt is too long: 9 tokens > 8 maximum"), ContextOverflowError, "window"),
        ("anthropic", "m", Response(200, refusal("refusal")), ModelError, "withheld"),
        ("gemini", "m", error(400, TOO_LONG), ContextOverflowError, "window"),
        (
            "gemini",
            "m",
            Response(200, {"choices": [{"finish_reason": "content_filter: RECITATION"}]}),
            ModelError,
            "withheld",
        ),
        ("openai", "gpt-5-codex", Response(200, INCOMPLETE), ModelError, "withheld"),
        ("openai", "gpt-5-codex", Response(200, {"status": "failed", "error": {"code": "x"}}), ModelError, "an error"),
        ("openrouter", "m", error(403, "Forbidden", metadata={"reasons": ["x"]}), ModelError, "withheld"),
        ("openrouter", "m", error(402, "Insufficient credits"), ModelUnavailableError, "add credit"),
        ("deepseek", "m", error(402, "Insufficient Balance"), ModelUnavailableError, "add credit"),
    ],
)
def test_a_providers_refusal_gets_no_verdict_and_is_not_cached(served, provider, name, answer, kind, message):
    _, model = served(provider, name, answer, max_tokens=9)
    with pytest.raises(ModelError, match=message) as raised:
        ask(model)
    assert raised.type is kind
    assert ask(model).text == TEXT


@pytest.mark.parametrize(
    ("provider", "answer"),
    [
        ("openrouter", error(402, "In-flight budget", {"Retry-After": "0"})),
        ("openrouter", error(200, "Provider returned error", code=502)),
        ("openrouter", stream([{"choices": [{"delta": {"content": "re"}}]}, {"error": {"code": "server_error"}}])),
        ("anthropic", error(529, "Overloaded")),
        ("anthropic", stream([{"type": "error", "error": {"type": "overloaded_error"}}])),
    ],
)
def test_a_providers_passing_fault_is_waited_out(served, provider, answer):
    server, model = served(provider, "m", answer)
    assert (ask(model, streamed=True).text, len(server.posts)) == (TEXT, 2)


def test_hidden_reasoning_that_uses_up_the_reply_is_named(served):
    usage = {"output_tokens": 512, "output_tokens_details": {"reasoning_tokens": 512}}
    answer = INCOMPLETE | {"incomplete_details": {"reason": "max_output_tokens"}, "usage": usage}
    reply = ask(served("openai", "gpt-5-codex", Response(200, answer), max_tokens=512)[1])
    assert reply.is_cut_off
    assert ["reasoning used up" in said for said in reply.warnings] == [True]


def test_a_model_that_the_table_does_not_know_is_asked_again_without_what_it_refused(open_model, monkeypatch):
    monkeypatch.setenv("MINE", KEY)
    with ProviderServer("openai", "unheard-strict") as server:
        keys = {"model_name": server.model, "api_key_env": "MINE", "stop_sequences": STOPS}
        model = open_model(server.chat_url, not_before=9e9, **keys)
        first, second = ask(model, streamed=True), ask(model)
    assert (first.text, second.text, len(server.refusals), len(server.posts)) == (TEXT, TEXT, 4, 6)
    assert "takes no temperature" in first.warnings[0]
    assert server.posts[-1]["max_completion_tokens"] == 16_384
    assert server.posts[-1]["messages"][0]["content"].startswith("You are an expert Java programmer")


@pytest.mark.parametrize(
    ("said", "keys"),
    [
        ("temperature must be at most 1", {}),
        ("Unsupported value: 'temperature'", {"extra_body": {"temperature": 0.3}}),
        ("[{'msg': 'Unknown model', 'input': {'temperature': 0, 'seed': 42}}]", {}),
    ],
)
def test_no_field_is_dropped_on_a_guess_or_against_the_users_word(served, said, keys):
    server, model = served("openai", "gpt-4o", error(400, said), temperature=0, **keys)
    with pytest.raises(ModelError, match="answered 400"):
        ask(model)
    assert len(server.posts) == 1


def test_a_reasoning_model_that_is_told_not_to_reason_keeps_its_temperature(served):
    server, model = served("openai", "gpt-5.1", temperature=0, extra_body={"reasoning_effort": "none"})
    assert (ask(model).warnings, server.posts[0]["temperature"]) == ((), 0)


def test_vllm_is_known_by_its_list_of_models_and_gets_neutral_sampling(open_model):
    with ProviderServer("vllm", "starcoder2") as server:
        open_model(server.url, model_name="starcoder2").check()
        ask(open_model(server.url, model_name="starcoder2", extra_body={"top_p": 0.9}))
    wanted = {"top_p": 0.9, "top_k": -1, "repetition_penalty": 1, "skip_special_tokens": False}
    assert server.posts[0].items() >= wanted.items()
