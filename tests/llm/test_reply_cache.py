import pytest

from pytest_methodgen import migration
from pytest_methodgen.config.providers import PROVIDERS
from pytest_methodgen.config.settings import LlmSettings
from pytest_methodgen.llm.http import HttpBackend
from pytest_methodgen.llm.model import Model
from pytest_methodgen.llm.reply_cache import ReplyCache
from pytest_methodgen.migration import may_be_redacted
from pytest_methodgen.records import Reply
from pytest_methodgen.store.files import write_text
from tests.llm.asking import request
from tests.support.scripted_server import ScriptedServer, in_turn

URL = "http://127.0.0.1:9/v1/completions"
# The names under which result format 1 cached `request()`, as its own code worked them out.
HTTP_ENTRY = "3ddf5fdd48b254c2fb6324cd"
PLUGIN_ENTRY = "800fce00b2fab39b89d3d28d"
# The name under which release 1018515 cached it.
LATER_ENTRY = "32e488cf55a719e4f928a5d9"


class ByMode:
    def identity(self):
        return "by mode"

    def generate(self, asked):
        return Reply(text=asked.mode)


def store_as_released(cache, name, **reply):
    fields = {"reasoning", "finish_reason", "usage", "latency_ms", "warnings", "text"}
    write_text(cache / "replies" / name[:2] / f"{name}.json", Reply(**reply).model_dump_json(include=fields))


def find(open_model, **keys):
    model = open_model(URL, context_window=2048, prompt_format="qwen", max_tokens=512, temperature=0, **keys)
    return ReplyCache(model.settings, model.identity()["backend"], 0).find(request(), whole=True)


@pytest.mark.parametrize(
    ("reply", "is_reused"),
    [
        ({"text": "return 1;", "finish_reason": "stop"}, True),
        ({"text": "return 1;"}, True),
        ({"text": "", "finish_reason": "length"}, True),
        ({"text": "", "finish_reason": "stop", "usage": {"prompt_tokens": 30, "completion_tokens": 1}}, True),
        ({"text": "", "finish_reason": "stop"}, False),
        ({"text": ""}, False),
        ({"text": "ret", "finish_reason": "content_filter"}, False),
        ({"text": "return [key].length();"}, False),
        ({"text": 'int key = a; log("[key]");'}, False),
        ({"text": "int key = a; return old_[key];"}, False),
        ({"text": "return a[key];"}, False),
        ({"text": "int key = a; int[] sums = {b}; return sums[key];"}, True),
    ],
)
def test_an_entry_of_the_first_format_is_reused_unless_withheld_or_redacted(open_model, cache, reply, is_reused):
    store_as_released(cache, HTTP_ENTRY, **reply)
    assert find(open_model) == (Reply(**reply) if is_reused else None)


@pytest.mark.parametrize(("text", "is_reused"), [("return 1;", True), ("return [key].length();", False)])
def test_an_entry_of_1018515_is_reused_unless_redacted(open_model, cache, text, is_reused):
    store_as_released(cache, LATER_ENTRY, text=text)
    assert find(open_model) == (Reply(text=text) if is_reused else None)


@pytest.mark.parametrize("name", [HTTP_ENTRY, LATER_ENTRY])
def test_an_entry_is_migrated_once(open_model, cache, name):
    store_as_released(cache, name, text="old")
    find(open_model)
    store_as_released(cache, name, text="not read")
    assert find(open_model).text == "old"


@pytest.mark.parametrize("name", [HTTP_ENTRY, LATER_ENTRY])
@pytest.mark.parametrize(("finish_reason", "text"), [("stop", "old"), ("length", "new")])
def test_a_released_reply_is_paid_again_only_if_our_default_cut_it_off(
    open_model, cache, monkeypatch, name, finish_reason, text
):
    store_as_released(cache, name, text="old", finish_reason=finish_reason)
    monkeypatch.setattr(HttpBackend, "generate_until", lambda *_: Reply(text="new"))
    assert open_model(URL, context_window=2048, prompt_format="qwen").generate(request()).text == text


def test_a_cache_without_old_replies_is_not_searched_and_todays_are_trusted(open_model, cache, monkeypatch):
    write_text(cache / "replies/aa/run.json", '{"run": {}}')
    monkeypatch.setattr(migration, "_old_file", lambda *_: pytest.fail("an old reply was looked for"))
    with ScriptedServer(in_turn("return [key];", "asked again")) as server:
        assert [open_model(server.url).generate(request()).text for _ in range(2)] == ["return [key];"] * 2


@pytest.mark.parametrize(("provider", "is_reused"), [("llama-server", True), ("vllm", False), ("ollama", False)])
def test_it_is_not_reused_where_the_server_added_its_own_sampling(open_model, cache, provider, is_reused):
    store_as_released(cache, HTTP_ENTRY, text="x")
    assert bool(find(open_model, provider=provider)) == is_reused


def test_a_plugin_is_asked_for_each_item_and_its_old_entry_goes_to_the_first(cache):
    store_as_released(cache, PLUGIN_ENTRY, text="old")
    model = Model(LlmSettings(backend="mine"), ByMode())
    assert [model.generate(request(mode=mode)).text for mode in "abab"] == ["old", "b", "old", "b"]


@pytest.mark.parametrize(
    "change",
    [{"context_window": 999}, {"prompt_format": "prefix"}, {"api": "completions"}, {"provider": "llama-server"}],
)
def test_a_setting_that_leaves_the_request_as_it_is_costs_no_reply(open_model, change):
    with ScriptedServer(in_turn("first", "second")) as server:
        assert [open_model(server.url, **keys).generate(request()).text for keys in ({}, change)] == ["first"] * 2


def test_a_user_who_had_set_vllms_sampling_keeps_the_replies(open_model):
    keys = {"extra_body": dict(PROVIDERS["vllm"].added)}
    assert open_model(URL, provider="vllm", **keys).identity() == open_model(URL, **keys).identity()


def test_a_hosted_providers_key_is_in_no_reply():
    hosted = LlmSettings(provider="openai", model_name="gpt-5")
    gateway = LlmSettings(provider="openai", model_name="gpt-5", endpoint_url=URL)
    assert [may_be_redacted("grid[i][key]", "", llm) for llm in (hosted, gateway)] == [False, True]


def test_a_server_that_answers_to_any_name_has_each_of_its_models_replies_kept_apart(open_model):
    texts = []
    with ScriptedServer(in_turn("of small", "of large", "asked again")) as server:
        for loaded in ("models/small.gguf", "large.gguf", "moved/small.gguf", "large.gguf"):
            server.models, model = [loaded], open_model(server.url)
            model.check()
            texts.append(model.generate(request()).text)
    assert texts == ["of small", "of large"] * 2
