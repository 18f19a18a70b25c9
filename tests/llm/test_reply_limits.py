"""A reply that our own default cuts off is never the model's fault."""

import pytest

from pytest_methodgen.errors import CutOffError
from tests.llm.asking import chat, request
from tests.support.scripted_server import Completion, ScriptedServer, fault


def thinking(tokens):
    """A model that answers only if it has room for this many tokens."""

    def respond(body):
        usage = {"prompt_tokens": 10, "completion_tokens": min(tokens, body["max_tokens"])}
        is_enough = body["max_tokens"] >= tokens
        return Completion("return 1;" * is_enough, "stop" if is_enough else "length", "Hmm", usage)

    return respond


def limits(server):
    return [body["max_tokens"] for body in server.posts]


def test_a_model_with_a_new_name_has_room_to_think(open_model):
    with ScriptedServer(thinking(9000)) as server:
        reply = open_model(server.chat_url, model_name="never-seen").generate(chat())
    assert (reply.text, reply.max_tokens, limits(server)) == ("return 1;", 16_384, [16_384])


def test_it_is_asked_again_with_more_room_and_both_replies_are_paid_once(open_model):
    with ScriptedServer(thinking(20_000)) as server:
        replies = [open_model(server.chat_url).generate(chat()) for _ in range(2)]
    assert (limits(server), replies[0]) == ([16_384, 32_768], replies[1])
    assert (replies[0].text, replies[0].usage["completion_tokens"]) == ("return 1;", 36_384)


@pytest.mark.parametrize("window", [None, 4096])
def test_a_reply_that_never_fits_is_not_measured_and_not_paid_again(open_model, window):
    with ScriptedServer(thinking(99_000)) as server:
        for _ in range(2):
            with pytest.raises(CutOffError, match=r"llm\.max_tokens") as raised:
                open_model(server.chat_url, context_window=window).generate(chat())
    assert raised.value.usage["completion_tokens"] == sum(limits(server))
    assert len(limits(server)) == (1 if window else 2)
    assert max(limits(server)) <= (window or 32_768)


def test_a_larger_window_gives_such_a_reply_another_try(open_model):
    with ScriptedServer(thinking(9000)) as server:
        with pytest.raises(CutOffError):
            open_model(server.chat_url, context_window=4096).generate(chat())
        assert open_model(server.chat_url, context_window=16_000).generate(chat()).text == "return 1;"


def test_the_users_own_limit_counts_against_the_model(open_model):
    with ScriptedServer(thinking(9000)) as server:
        assert open_model(server.chat_url, max_tokens=100).generate(chat()).is_cut_off
    assert limits(server) == [100]


@pytest.mark.parametrize("said", ["max_tokens must be at most 4096", "maximum context length exceeded"])
def test_our_limit_is_lowered_for_a_model_that_refuses_it(open_model, said):
    with ScriptedServer(lambda body: fault(400, said) if body["max_tokens"] > 4096 else "return 1;") as server:
        reply = open_model(server.chat_url).generate(chat())
    assert (reply.text, reply.max_tokens) == ("return 1;", 4096)


def test_a_completion_that_has_its_answer_is_not_asked_again(open_model):
    with ScriptedServer(lambda body: Completion("} int more(", "length")) as server:
        open_model(server.url).generate(request(), has_answer=lambda text, is_last: True)
    assert limits(server) == [512]
