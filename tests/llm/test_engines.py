import json

import ctranslate2
import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from pytest_methodgen.llm.engines import cpu, ctranslate, graph
from pytest_methodgen.llm.engines.architecture import Architecture
from pytest_methodgen.llm.engines.protocol import Job, Sampling
from pytest_methodgen.llm.engines.sampling import Sampler
from tests.llm.asking import request
from tests.llm.tiny_model import write_model

TEXT = np.random.default_rng(0).integers(0, 256, 400).tolist()
PROMPTS = [TEXT[:300], TEXT[:280] + TEXT[:40], TEXT[:256], TEXT[100:], TEXT[:1], TEXT[:310]]
LLAMA3 = {"factor": 8, "low_freq_factor": 1, "high_freq_factor": 4, "original_max_position_embeddings": 128}


def converted(folder, write):
    (target := folder / write.__name__).mkdir(exist_ok=True)
    write(Architecture(folder), target)
    return target


def cpu_engine(folder):
    return cpu.CpuEngine(Architecture(folder), converted(folder, graph.write_graph), 1)


def ctranslate_engine(folder):
    return ctranslate.CTranslateEngine(converted(folder, ctranslate.write_model), 1, "cpu")


def continued(engine, prompts, temperature=0.0):
    """Each reply has a length of its own, so that the batch shrinks out of order."""
    replies = [[] for _ in prompts]

    def job(prompt, reply):
        return Job(prompt, len(prompt), lambda token: reply.append(token) or len(reply) > len(prompt) % 11)

    engine.run(list(map(job, prompts, replies)), Sampling(temperature), 12)
    return replies


@pytest.mark.parametrize(
    "config",
    [{}, {"rope_scaling": {"type": "linear", "factor": 4}}, {"rope_parameters": {"rope_type": "llama3", **LLAMA3}}],
)
def test_the_two_engines_compute_the_same_logits(tmp_path, config):
    write_model(tmp_path, **config)
    reference = ctranslate2.Generator(str(converted(tmp_path, ctranslate.write_model)), compute_type="float32")
    theirs = np.array(reference.forward_batch([TEXT]))[0]
    assert np.abs(cpu_engine(tmp_path).logits(TEXT) - theirs).mean() < 0.03 * theirs.std()


@pytest.mark.parametrize("temperature", [0.0, 1.0])
@pytest.mark.parametrize("open_engine", [cpu_engine, ctranslate_engine])
def test_a_reply_is_the_same_alone_and_in_any_batch(tmp_path, open_engine, temperature):
    write_model(tmp_path)
    alone = [continued(open_engine(tmp_path), [prompt], temperature)[0] for prompt in PROMPTS]
    engine = open_engine(tmp_path)
    assert continued(engine, PROMPTS, temperature) == alone
    assert continued(engine, PROMPTS[::-1], temperature) == alone[::-1]
    assert len(set(map(tuple, alone))) == len(PROMPTS)


def test_what_prompts_share_is_read_once_within_a_batch_and_across_two(tmp_path, monkeypatch):
    write_model(tmp_path)
    engine, starts = cpu_engine(tmp_path), []
    forward = engine._forward

    def noted(row, tokens, at):
        starts.extend(at if len(tokens[0]) > 1 else ())
        return forward(row, tokens, at)

    monkeypatch.setattr(engine, "_forward", noted)
    continued(engine, PROMPTS[:2])
    continued(engine, [TEXT[:200]])
    assert starts == [0, 128, 256, 256, 128]


def test_a_granite_is_the_llama_that_its_multipliers_make_it(tmp_path):
    llama, granite = tmp_path / "llama", tmp_path / "granite"
    write_model(llama, tie_word_embeddings=False)
    tensors = load_file(llama / "model.safetensors")
    embeddings, at = tensors["model.embed_tokens.weight"], "model.layers.0"
    save_file(tensors | {"lm_head.weight": embeddings / 32}, llama / "model.safetensors")
    multipliers = {"embedding_multiplier": 8, "logits_scaling": 4, "residual_multiplier": 0.25}
    plain = {"num_local_experts": 0, "layer_types": ["attention"], "position_embedding_type": "rope"}
    write_model(granite, model_type="granitemoehybrid", attention_multiplier=2 / 8**0.5, **multipliers, **plain)
    gate, up, down = (tensors.pop(f"{at}.mlp.{part}_proj.weight") for part in ("gate", "up", "down"))
    tensors[f"{at}.shared_mlp.input_linear.weight"] = np.concatenate([gate, up])
    tensors[f"{at}.shared_mlp.output_linear.weight"] = down * 4
    for name, factor in {"o_proj.weight": 4, "q_proj.weight": 0.5, "q_proj.bias": 0.5}.items():
        tensors[f"{at}.self_attn.{name}"] *= factor
    save_file(tensors | {"model.embed_tokens.weight": embeddings / 8}, granite / "model.safetensors")
    assert cpu_engine(granite).logits(TEXT) == pytest.approx(cpu_engine(llama).logits(TEXT), abs=1e-5)


def test_a_head_size_that_onnx_runtime_refuses_runs_on_ctranslate2(open_model, tmp_path):
    write_model(tmp_path / "tiny", says="{ab;")
    config = json.loads((file := tmp_path / "tiny/config.json").read_text())
    file.write_text(json.dumps(config | {"num_attention_heads": 8, "num_key_value_heads": 4}))
    assert not cpu.can_run(Architecture(tmp_path / "tiny"))
    assert open_model(model_name=str(tmp_path / "tiny")).generate(request("{")).text == "ab;"


@pytest.mark.parametrize(
    ("sampling", "shares"),
    [
        (Sampling(), [0, 1, 0]),
        (Sampling(1), [0.1, 0.6, 0.3]),
        (Sampling(0.5), [1 / 46, 36 / 46, 9 / 46]),
        (Sampling(1, top_k=2), [0, 2 / 3, 1 / 3]),
        (Sampling(1, top_p=0.8), [0, 2 / 3, 1 / 3]),
        (Sampling(1, top_p=0.5), [0, 1, 0]),
    ],
)
def test_tokens_are_drawn_as_often_as_the_settings_say(sampling, shares):
    sampler, logits = Sampler(sampling, 1), np.log(np.float32([0.1, 0.6, 0.3]))
    drawn = [sampler.next_token(logits) for _ in range(1000)]
    assert np.bincount(drawn, minlength=3) / 1000 == pytest.approx(shares, abs=0.04)


def test_a_repetition_penalty_lowers_the_tokens_that_were_written():
    sampler = Sampler(Sampling(repetition_penalty=2), 1)
    assert [sampler.next_token(np.float32([3, 2, 1])) for _ in range(3)] == [0, 1, 0]
