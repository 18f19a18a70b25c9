"""Runs a model with CTranslate2: on a GPU, and on the CPU where ONNX Runtime cannot run it."""

import time
from collections.abc import Sequence
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import ctranslate2
from ctranslate2 import specs

from pytest_methodgen.llm.engines.architecture import Architecture
from pytest_methodgen.llm.engines.protocol import Job, Sampling, common_length

_ROPE_SCALING = {"default": None, "linear": specs.RotaryScalingType.Linear, "llama3": specs.RotaryScalingType.Llama3}
_LENGTH_SPREAD = 64
"""What a prompt has beyond the shortest in its batch is read a token at a time, so a batch's lengths must be close."""


def has_gpu() -> bool:
    return bool(ctranslate2.get_cuda_device_count())


class CTranslateEngine:
    """This engine runs a converted model with CTranslate2. When sampling, it reloads the model for each job's seed."""

    def __init__(self, folder: Path, threads: int, device: str) -> None:
        """Load the converted model from `folder`. Raise RuntimeError if the device cannot run it."""
        self._load = partial(ctranslate2.Generator, str(folder), device, compute_type="int8", intra_threads=threads)
        self._generator = self._load()
        # A GPU's libraries are only looked for when they are first needed.
        self._generator.generate_batch([["0"]], max_length=1)

    def run(self, jobs: Sequence[Job], sampling: Sampling, max_tokens: int) -> None:
        if not sampling.temperature:
            by_length = sorted(jobs, key=lambda job: len(job.prompt))
            for _, batch in groupby(by_length, key=lambda job: len(job.prompt) // _LENGTH_SPREAD):
                self._run_batch(list(batch), sampling, max_tokens)
            return
        for job in jobs:
            # CTranslate2 reads the seed once per thread, so only a new generator samples from a new seed.
            self._generator = None
            ctranslate2.set_random_seed(job.seed)
            self._generator = self._load()
            self._run_batch([job], sampling, max_tokens)

    def _run_batch(self, jobs: Sequence[Job], sampling: Sampling, max_tokens: int) -> None:
        prompts, started = [list(map(str, job.prompt)) for job in jobs], time.monotonic()
        # Each prompt keeps two tokens. With fewer, CTranslate2 reports the rest of a longer one as written.
        shared = prompts[0][: common_length(*(job.prompt[:-2] for job in jobs))] if len(jobs) > 1 else []
        self._generator.generate_batch(
            [prompt[len(shared) :] for prompt in prompts],
            static_prompt=shared,
            cache_static_prompt=False,
            include_prompt_in_result=False,
            max_length=max_tokens,
            end_token=[],
            callback=lambda step: jobs[step.batch_id].take(step.token_id),
            sampling_temperature=sampling.temperature or 1,
            sampling_topk=sampling.top_k if sampling.temperature else 1,
            sampling_topp=sampling.top_p,
            repetition_penalty=sampling.repetition_penalty,
        )
        for job in jobs:
            job.seconds += (time.monotonic() - started) / len(jobs)


def write_model(model: Architecture, folder: Path) -> None:
    """Convert a model to CTranslate2's int8 format. The library's own converter would need torch."""
    rope, weights = model.rope, model.weights
    spec = specs.TransformerDecoderModelSpec.from_config(
        model.layers,
        model.heads,
        num_heads_kv=None if model.key_heads == model.heads else model.key_heads,
        head_dim=model.head_size,
        activation=specs.Activation.SWISH,
        ffn_glu=True,
        rms_norm=True,
        rotary_dim=0,
        rotary_interleave=False,
        rotary_base=rope["rope_theta"],
        rotary_scaling_type=_ROPE_SCALING[rope["rope_type"]],
        rotary_scaling_factor=rope.get("factor", 1),
        original_max_position_embeddings=rope.get("original_max_position_embeddings", 0),
    )

    def fill(layer: Any, *names: str) -> None:
        layer.weight, layer.weight_scale = model.quantised(*names)
        if (bias := model.bias(*names)) is not None:
            layer.bias = bias

    decoder = spec.decoder
    decoder.scale_embeddings = False
    decoder.layer_norm.gamma = weights["model.norm.weight"]
    fill(decoder.embeddings, "model.embed_tokens")
    fill(decoder.projection, model.output_head)
    for number, layer in enumerate(decoder.layer):
        at = f"model.layers.{number}"
        attention = layer.self_attention
        attention.layer_norm.gamma = weights[f"{at}.input_layernorm.weight"]
        fill(attention.linear[0], *(f"{at}.self_attn.{part}_proj" for part in "qkv"))
        fill(attention.linear[1], f"{at}.self_attn.o_proj")
        if rope["rope_type"] == "llama3":
            attention.rotary_low_freq_factor = float(rope["low_freq_factor"])
            attention.rotary_high_freq_factor = float(rope["high_freq_factor"])
        layer.ffn.layer_norm.gamma = weights[f"{at}.post_attention_layernorm.weight"]
        fill(layer.ffn.linear_0, f"{at}.mlp.gate_proj")
        fill(layer.ffn.linear_0_noact, f"{at}.mlp.up_proj")
        fill(layer.ffn.linear_1, f"{at}.mlp.down_proj")

    # Tokens are named by their ids: the tokenizer stays outside, and Qwen2 has more rows than it has tokens.
    spec.register_vocabulary([str(token) for token in range(len(decoder.embeddings.weight))])
    spec.config.bos_token = spec.config.eos_token = spec.config.unk_token = "0"
    spec.config.layer_norm_epsilon = model.epsilon
    # Not optimize(): it makes equal scales aliases of each other, and such a model does not load.
    spec.validate()
    spec.save(str(folder))
