import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from pytest_methodgen.errors import ConfigError, ModelError
from pytest_methodgen.llm.tokens import estimate_tokens
from tests.llm.asking import ADD, request
from tests.llm.tiny_model import write_model
from tests.support.scripted_server import Completion, ScriptedServer, fault, in_turn

WORKER = """
import sys
from pytest_methodgen.config.settings import LlmSettings
from pytest_methodgen.llm.backends import BUILT_IN
from pytest_methodgen.llm.model import Model
from tests.llm.asking import request

settings = LlmSettings(endpoint_url=sys.argv[1], max_concurrent_requests=1)
model = Model(settings, BUILT_IN["http"](settings))
print("ready", flush=True)
input()
for text in (sys.argv[2], "shared"):
    model.generate(request(text))
"""


@pytest.mark.parametrize(
    ("change", "requests"),
    [
        ({"model_name": "other"}, 2),
        ({"temperature": 0.5}, 2),
        ({"seed": 1}, 2),
        ({"max_tokens": 9}, 2),
        ({"extra_body": {"top_p": 0.5}}, 2),
        ({"timeout_seconds": 99, "max_concurrent_requests": 3, "num_generations": 5}, 1),
    ],
)
def test_a_reply_is_reused_only_for_the_same_settings_and_is_never_lost(open_model, change, requests):
    with ScriptedServer(in_turn("first", "second")) as server:
        first = open_model(server.url).generate(request())
        open_model(server.url, **change).generate(request())
        assert open_model(server.url).generate(request()) == first
    assert len(server.requests) == requests


def test_another_endpoint_or_prompt_is_asked_anew(open_model):
    with ScriptedServer(in_turn("one", "three")) as one, ScriptedServer(in_turn("two")) as two:
        asked = [(one, ADD), (two, ADD), (one, "other")]
        texts = [open_model(server.url).generate(request(text)).text for server, text in asked]
    assert texts == ["one", "two", "three"]


def test_five_generations_interrupted_and_resumed_are_five_requests(open_model):
    with ScriptedServer(lambda body: str(body["seed"])) as server:
        for count in (3, 5):
            model = open_model(server.url, temperature=0.8, seed=0)
            texts = [model.generate(request(repeat=n)).text for n in range(count)]
    assert texts == ["0", "1", "2", "3", "4"]
    assert len(server.posts) == 5


def test_old_and_damaged_entries_are_asked_again(open_model, cache):
    with ScriptedServer(in_turn("old", "fresh", "repaired")) as server:
        open_model(server.url).generate(request())
        (entry,) = cache.rglob("*.json")
        assert open_model(server.url, not_before=entry.stat().st_mtime + 1).generate(request()).text == "fresh"
        entry.write_text("{")
        assert open_model(server.url).generate(request()).text == "repaired"


def test_lone_surrogates_are_replaced_in_both_directions(open_model):
    with ScriptedServer(in_turn("😀\ud83d")) as server:
        texts = [open_model(server.url).generate(request("a\udc00")).text for _ in range(2)]
    assert texts == ["😀\ufffd"] * 2
    assert [body["prompt"] for body in server.posts] == ["a\ufffd"]


def test_processes_share_the_cap_and_never_repeat_a_request():
    alone = threading.Lock()

    def respond(body):
        if not alone.acquire(blocking=False):
            return fault(400, "two requests at once")
        time.sleep(0.1)
        alone.release()
        return "x"

    with ScriptedServer(respond) as server:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "cwd": Path(__file__).parents[2]}
        workers = [subprocess.Popen([sys.executable, "-c", WORKER, server.url, name], **pipes) for name in "abc"]
        for worker in workers:
            worker.stdout.readline()
        for worker in workers:
            worker.stdin.write(b"\n")
            worker.stdin.flush()
        for worker in workers:
            worker.communicate()
    assert [worker.returncode for worker in workers] == [0, 0, 0]
    assert sorted(body["prompt"] for body in server.posts) == ["a", "b", "c", "shared"]


def test_a_failed_request_gives_its_place_back(open_model):
    with ScriptedServer(in_turn(fault(400), "x")) as server:
        model = open_model(server.url, max_concurrent_requests=1)
        with pytest.raises(ModelError):
            model.generate(request())
        assert model.generate(request()).text == "x"


@pytest.mark.parametrize(("share", "warned"), [(0.1, True), (0.7, False), (0, False)])
def test_a_server_that_read_far_fewer_tokens_is_suspected_of_truncating(open_model, share, warned):
    text = ADD * 50
    with ScriptedServer(
        in_turn(Completion("x", usage={"prompt_tokens": int(estimate_tokens(text) * share)}))
    ) as server:
        reply = open_model(server.url).generate(request(text + "// 残高を返す" * 100))
    assert ("probably cut the prompt" in "".join(reply.warnings)) == warned


def test_a_reply_to_a_prompt_that_the_server_cut_is_not_taken_and_is_asked_for_again(open_model):
    cut, whole = (Completion(text, usage={"prompt_tokens": read}) for text, read in (("cut", 1024), ("whole", 6000)))
    with ScriptedServer(in_turn(cut, whole)) as server:
        model = open_model(server.url)
        with pytest.raises(ModelError, match=r"read 1024 tokens .* llm.context_window"):
            model.generate(request(ADD * 200))
        assert model.generate(request(ADD * 200)).text == "whole"


@pytest.mark.parametrize("ending", ["", "/tokenizer.json"])
def test_a_tokenizer_gives_the_count_and_the_window_without_a_request(open_model, tmp_path, ending):
    with ScriptedServer(in_turn("x")) as server:
        model = open_model(server.url, tokenizer=write_model(tmp_path / "tiny") + ending)
        assert (model.count_tokens("abc<|file_sep|>"), model.context_window()) == (4, 1024)
        assert model.identity()["backend"] == {"endpoint": server.url}
    assert server.requests == []


def test_a_missing_or_broken_tokenizer_is_a_usage_error(open_model, tmp_path):
    (tmp_path / "tokenizer.json").write_text("{")
    for name, message in (("tokenizer.json", "cannot read the tokenizer"), ("absent", "there is no folder")):
        with pytest.raises(ConfigError, match=f"llm.tokenizer: {message}"):
            open_model("http://127.0.0.1/v1", tokenizer=str(tmp_path / name)).count_tokens("x")
