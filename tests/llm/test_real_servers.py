"""One contract, which the real llama-server and the real Ollama must both meet."""

import shutil

import pytest

from pytest_methodgen.errors import ContextOverflowError
from pytest_methodgen.records import Message
from tests.llm.asking import ADD, request
from tests.support.real_servers import HUB_NAME, SERVED_NAME, llama_server, ollama

pytestmark = pytest.mark.slow

WINDOW = 512
COUNTING = "1, 2, 3, 4, 5, 6,"


@pytest.fixture(scope="module", params=[llama_server, ollama])
def url(request):
    with request.param(window=WINDOW) as address:
        yield address


@pytest.fixture
def served(url, open_model):
    """No provider is named, so the server must give itself away."""

    def opened(**keys):
        model = open_model(url, **{"model_name": SERVED_NAME, "max_tokens": 12, "tokenizer": HUB_NAME} | keys)
        assert model.check() == []
        return model

    return opened


def test_the_window_is_known(served):
    assert served().context_window() == WINDOW


@pytest.mark.parametrize("is_complete", [None, lambda text: False], ids=["whole", "streamed"])
def test_the_prompt_arrives_as_it_is_and_the_reply_ends_at_max_tokens(served, is_complete):
    model = served()
    reply = model.generate(request(COUNTING), is_complete=is_complete)
    assert (reply.finish_reason, reply.warnings, reply.text[:3]) == ("length", (), " 7,")
    assert (reply.usage["prompt_tokens"], reply.usage["completion_tokens"]) == (model.count_tokens(COUNTING), 12)
    assert "estimated" not in reply.usage


def test_a_stop_ends_the_reply(served):
    reply = served().generate(request(COUNTING, stop=(", 9",)))
    assert (reply.text, reply.finish_reason) == (" 7, 8", "stop")
    assert reply.usage["completion_tokens"] < 12


def test_repetition_is_not_punished(served):
    assert served().generate(request("a b " * 20 + "a")).text == " b a" * 6


@pytest.mark.parametrize("is_complete", [None, lambda text: False], ids=["whole", "streamed"])
def test_a_chat_goes_through_the_models_template(served, is_complete):
    messages = (Message(role="system", content="Be brief."), Message(role="user", content="Name a colour."))
    reply = served(api="chat").generate(request("", messages=messages), is_complete=is_complete)
    assert reply.text.strip()
    assert reply.usage["prompt_tokens"] > served().count_tokens("Be brief. Name a colour.") + 8


def test_a_seed_repeats_its_sample_and_another_does_not(served, cache):
    model = served(temperature=1.5)
    first = [model.generate(request("Once", repeat=n)).text for n in (0, 1)]
    shutil.rmtree(cache / "replies")
    assert model.generate(request("Once")).text == first[0] != first[1]


@pytest.mark.parametrize("api", ["completions", "chat"])
def test_a_prompt_beyond_the_window_is_refused_and_not_cut(served, api):
    messages = (Message(role="user", content=ADD * 30),) if api == "chat" else ()
    with pytest.raises(ContextOverflowError):
        served(api=api).generate(request(ADD * 30, messages=messages))


def test_hanging_up_gives_the_start_of_the_whole_reply_and_frees_the_server(served):
    early = served(max_tokens=40).generate(request(), is_complete=lambda text: "}" in text)
    whole = served(max_tokens=40, stream=False).generate(request(), is_complete=lambda text: "}" in text)
    assert (early.hung_up, early.usage["estimated"], whole.hung_up) == (True, True, False)
    assert whole.text.startswith(early.text)
    assert early.usage["completion_tokens"] < whole.usage["completion_tokens"]


def test_llama_servers_own_tokenizer_tells_a_wrong_format(served, url):
    is_token = served().is_served_token()
    is_llama_server = served().identity()["backend"]["endpoint"] == url
    answers = is_token and [is_token(marker) for marker in ("<|im_start|>", "<|fim_prefix|>")]
    assert answers == ([True, False] if is_llama_server else None)
