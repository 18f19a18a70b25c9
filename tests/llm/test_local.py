import json
import shutil
import sys

import pytest

from pytest_methodgen.errors import ConfigError, ContextOverflowError
from pytest_methodgen.llm.engine.cpu import CpuEngine
from pytest_methodgen.llm.weights import Weights
from pytest_methodgen.records import Message
from tests.llm.asking import chat, request
from tests.llm.tiny_model import write_model


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "tiny"


@pytest.mark.parametrize(
    ("says", "asked", "text", "finish_reason"),
    [
        ("{ab;", request("{"), "ab;", "stop"),
        ("{1;}junk", request("{"), "1;}", "stop"),
        ("{ab;}junk", request("{"), "ab;}junk", "stop"),  # It may yet declare `ab`.
        ("{ab;}junk", chat(), "ab;}junk", "stop"),
        ("{ab;<|file_sep|>junk", request("{", stop=("<|file_sep|>",)), "ab;", "stop"),
        ("{ab;junk", request("{", stop=("jun",)), "ab;", "stop"),
        ("{abcdefghijklm", request("{"), "abcdefghij", "length"),
    ],
)
def test_where_a_reply_ends(open_model, folder, says, asked, text, finish_reason):
    reply = open_model(model_name=write_model(folder, says=says), max_tokens=10).generate(asked)
    assert (reply.text, reply.finish_reason) == (text, finish_reason)


def test_sampling_repeats_with_the_seed_whatever_came_before(open_model, folder, cache):
    model = open_model(model_name=write_model(folder), temperature=1.0, max_tokens=12)
    forwards = [model.generate(request(repeat=n)).text for n in (0, 1, 2)]
    shutil.rmtree(cache / "replies")
    assert [model.generate(request(repeat=n)).text for n in (2, 1, 0)] == forwards[::-1]
    assert len(set(forwards)) == 3


def test_sharded_weights_give_the_same_reply(open_model, tmp_path):
    models = [open_model(model_name=write_model(tmp_path / str(n), shards=n), max_tokens=12) for n in (1, 3)]
    whole, sharded = (model.generate(request()).text for model in models)
    assert whole == sharded != ""


def test_bfloat16_is_widened_exactly(tmp_path):
    header = json.dumps({"t": {"dtype": "BF16", "shape": [1, 2], "data_offsets": [0, 4]}}).encode()
    (tmp_path / "w").write_bytes(len(header).to_bytes(8, "little") + header + b"\x80\x3f\x20\xc0")
    assert Weights([tmp_path / "w"])["t"].tolist() == [[1.0, -2.5]]


def test_a_model_is_converted_once_and_again_when_its_weights_change(open_model, folder, cache):
    def check(seed):
        model = open_model(model_name=write_model(folder, seed=seed))
        assert model.check() == []
        return model.identity(), {file: file.stat().st_mtime_ns for file in cache.rglob("model.bin")}

    first, again, changed = check(0), check(0), check(1)
    assert first == again
    assert first[0] != changed[0]
    assert len(changed[1]) == 2


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"model_type": "starcoder2"}, "the architecture starcoder2"),
        ({"rope_scaling": {"type": "yarn", "factor": 4}}, "yarn RoPE scaling"),
        ({"rope_parameters": {"rope_type": "dynamic"}}, "dynamic RoPE scaling"),
        ({"quantization_config": {"quant_method": "awq"}}, "quantised weights"),
        ({"num_attention_heads": 8}, "a head size that is no multiple of 8"),
        ({"use_sliding_window": True}, "sliding-window attention"),
        ({"model_type": "granitemoehybrid", "num_local_experts": 4}, "a mixture of experts"),
        ({"model_type": "granitemoehybrid", "num_local_experts": 0, "layer_types": ["mamba"]}, "Mamba layers"),
    ],
)
def test_other_models_are_pointed_to_a_server(open_model, folder, config, cause):
    with pytest.raises(ConfigError, match=f"has {cause}. Run it in a server"):
        open_model(model_name=write_model(folder, **config)).check()


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("model.safetensors", None, "reads safetensors weights"),
        ("model.safetensors", b"a Git LFS pointer", "git lfs pull"),
        ("config.json", None, "has no config.json"),
        ("config.json", b'{"model_type": "llama"}', "Cannot convert"),
        ("tokenizer_config.json", b"{}", "has no chat template"),
    ],
)
def test_a_damaged_folder_is_a_usage_error(open_model, folder, file, content, message):
    write_model(folder)
    (folder / file).unlink()
    if content:
        (folder / file).write_bytes(content)
    with pytest.raises(ConfigError, match=message):
        open_model(model_name=str(folder), api="chat").check()


def test_a_prompt_beyond_the_window_overflows(open_model, folder):
    with pytest.raises(ContextOverflowError, match="do not fit the 1024 tokens"):
        open_model(model_name=write_model(folder)).generate(request("x" * 600))


def test_extra_body_sets_sampling_and_other_keys_get_a_warning(open_model, folder):
    keys = {"model_name": write_model(folder), "max_tokens": 12}
    narrowed = open_model(**keys, temperature=1.0, extra_body={"top_k": 1, "min_p": 0.1})
    assert "ignores min_p" in narrowed.check()[0]
    assert narrowed.generate(request()).text == open_model(**keys).generate(request()).text


def test_without_the_extra_the_message_gives_the_install_line(open_model, monkeypatch):
    monkeypatch.delitem(sys.modules, "pytest_methodgen.llm.local", raising=False)
    monkeypatch.setitem(sys.modules, "pytest_methodgen.llm.engine.loading", None)
    with pytest.raises(ConfigError, match=r'pip install "\.\[local\]"'):
        open_model()


@pytest.mark.parametrize("options", [{"top_k": "many"}, {"top_p": 0}, {"repetition_penalty": -1}])
def test_a_sampling_option_that_cannot_work_is_a_usage_error(open_model, folder, options):
    with pytest.raises(ConfigError, match=r"llm\.extra_body cannot set"):
        open_model(model_name=write_model(folder), extra_body=options).check()


def test_a_template_without_a_system_role_gets_that_text_from_the_user(open_model, folder):
    write_model(folder, says="{ab")
    (folder / "chat_template.jinja").write_text(
        "{% for m in messages %}{{ raise_exception('no') if m.role == 'system' else m.content }}{% endfor %}{{ '{' }}"
    )
    messages = (Message(role="system", content="12"), Message(role="user", content="34"))
    reply = open_model(model_name=str(folder), api="chat").generate(request("", messages=messages))
    assert (reply.text, reply.usage["prompt_tokens"]) == ("ab", len("12\n\n34{"))


def test_the_upcoming_requests_are_answered_in_the_same_batch(open_model, folder, monkeypatch):
    batches, run = [], CpuEngine.run
    monkeypatch.setattr(CpuEngine, "run", lambda self, jobs, *rest: batches.append(len(jobs)) or run(self, jobs, *rest))
    model = open_model(model_name=write_model(folder), max_tokens=4)
    one, two, three, four = (request(text) for text in "abcd")
    model.generate(one)
    model.generate(two, upcoming=[one, two, three, three, four])
    assert all(model.generate(asked).text for asked in (three, four))
    assert batches == [1, 3]


def test_an_upcoming_prompt_that_is_too_long_fails_only_its_own_request(open_model, folder):
    model, long = open_model(model_name=write_model(folder), max_tokens=4), request("x" * 1024)
    assert model.generate(request(), upcoming=[long]).text
    with pytest.raises(ContextOverflowError):
        model.generate(long)
