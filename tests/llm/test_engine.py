import numpy as np
import pytest
from safetensors.numpy import load_file, save_file
from scipy.special import expit, softmax

from pytest_methodgen.llm.engine.architecture import Architecture
from pytest_methodgen.llm.engine.cpu import CpuEngine, Job
from pytest_methodgen.llm.engine.graph import write_graph
from pytest_methodgen.llm.engine.sampling import Sampler, Sampling
from tests.llm.tiny_model import write_model

TEXT = np.random.default_rng(0).integers(0, 256, 400).tolist()
PROMPTS = [TEXT[:300], TEXT[:280] + TEXT[:40], TEXT[:256], TEXT[100:], TEXT[:1], TEXT[:310]]
LLAMA3 = {"factor": 8, "low_freq_factor": 1, "high_freq_factor": 4, "original_max_position_embeddings": 128}


def cpu_engine(folder):
    (target := folder / "converted").mkdir(exist_ok=True)
    write_graph(Architecture(folder), target)
    return CpuEngine(Architecture(folder), target, 1)


def reference_logits(tensors, tokens, frequencies):
    """The tiny model in plain floating point: one layer, four heads of size 8, and two heads of keys."""

    def layer(name, kind="weight"):
        return tensors.get(f"model.layers.0.{name}.{kind}", 0)

    def linear(state, name):
        return state @ layer(name).T + layer(name, "bias")

    def norm(state, gain):
        return state / np.sqrt((state**2).mean(-1, keepdims=True) + 1e-6) * gain

    def rotated(heads):
        turned = (heads[..., :4] + 1j * heads[..., 4:]) * np.exp(1j * np.outer(range(len(tokens)), frequencies))
        return np.concatenate([turned.real, turned.imag], -1)

    embeddings = tensors["model.embed_tokens.weight"]
    normed = norm(state := embeddings[tokens], layer("input_layernorm"))
    q, k, v = (linear(normed, f"self_attn.{part}_proj").reshape(len(tokens), -1, 8).swapaxes(0, 1) for part in "qkv")
    scores = rotated(q) @ rotated(k).repeat(2, 0).swapaxes(1, 2) / 8**0.5
    attended = softmax(np.where(np.tri(len(tokens)), scores, -np.inf), -1) @ v.repeat(2, 0)
    state = state + linear(attended.swapaxes(0, 1).reshape(state.shape), "self_attn.o_proj")
    gate, up = (linear(norm(state, layer("post_attention_layernorm")), f"mlp.{part}_proj") for part in ("gate", "up"))
    state = state + linear(gate * expit(gate) * up, "mlp.down_proj")
    return norm(state, tensors["model.norm.weight"]) @ embeddings.T


def continued(engine, prompts, temperature=0.0):
    """Each reply has a length of its own, so that the batch shrinks out of order."""
    replies = [[] for _ in prompts]

    def job(prompt, reply):
        return Job(prompt, len(prompt), lambda token: reply.append(token) or len(reply) > len(prompt) % 11)

    engine.run(list(map(job, prompts, replies)), Sampling(temperature), 12)
    return replies


@pytest.mark.parametrize(
    ("config", "frequencies"),
    [
        ({}, [1, 0.1, 0.01, 0.001]),
        ({"rope_scaling": {"type": "linear", "factor": 4}}, [0.25, 0.025, 0.0025, 0.00025]),
        # The pairs turn 20, 2.04, 0.2 and 0.02 times in the first window, so the second keeps 35% of its speed.
        ({"rope_parameters": {"rope_type": "llama3", **LLAMA3}}, [1, 0.04275, 0.00125, 0.000125]),
    ],
)
def test_the_logits_are_those_of_the_unquantised_model(tmp_path, config, frequencies):
    write_model(tmp_path, **config)
    tensors = load_file(tmp_path / "model.safetensors")
    tensors["model.layers.0.self_attn.q_proj.weight"] *= 4  # so that positions matter
    save_file(tensors, tmp_path / "model.safetensors")
    ours = cpu_engine(tmp_path).logits(TEXT)

    def error(frequencies):
        return np.abs(ours - reference_logits(tensors, TEXT, frequencies)).mean() / ours.std()

    assert error(frequencies) < 0.03 < error(np.multiply(frequencies, 2))


@pytest.mark.parametrize("temperature", [0.0, 1.0])
def test_a_reply_is_the_same_alone_and_in_any_batch(tmp_path, temperature):
    write_model(tmp_path)
    alone = [continued(cpu_engine(tmp_path), [prompt], temperature)[0] for prompt in PROMPTS]
    engine = cpu_engine(tmp_path)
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
