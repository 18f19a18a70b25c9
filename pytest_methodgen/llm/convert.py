"""Turns Llama and Qwen2 weights into a CTranslate2 int8 model, without torch."""

from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2 import specs
from numpy.typing import NDArray

from pytest_methodgen.errors import ConfigError, ModelUnavailableError
from pytest_methodgen.llm.hub import read_config, weight_files
from pytest_methodgen.llm.weights import Weights
from pytest_methodgen.store.cache import mark_used
from pytest_methodgen.store.seals import cached_folder

# Raise it when the same weights would convert to another model.
VERSION = 2
# Not 127: AVX2 adds two products in 16 bits, which saturates above this and costs more than the lost bit does.
_LARGEST_WEIGHT = 64
_ROPE_SCALING = {"default": None, "linear": specs.RotaryScalingType.Linear, "llama3": specs.RotaryScalingType.Llama3}


def require_supported(name: str, config: dict[str, Any]) -> None:
    if not config:
        raise ConfigError(f"{name} has no config.json. Set llm.model_name to a model in the Hugging Face layout.")
    if obstacle := _obstacle(config):
        raise ConfigError(
            f"The embedded back end runs unquantised Llama and Qwen2 models, but {name} has {obstacle}. "
            "Run it in a server such as llama-server, vLLM or Ollama, and set llm.endpoint_url."
        )


def convert_once(source: Path, target: Path) -> Path:
    def fill(folder: Path) -> None:
        _spec(read_config(source / "config.json"), Weights(weight_files(source))).save(str(folder))

    try:
        return mark_used(cached_folder(target, fill))
    except (KeyError, TypeError, ValueError) as error:
        raise ConfigError(
            f"Cannot convert the model in {source}: {error!r}. Check that its config.json fits its weights."
        ) from error
    except OSError as error:
        raise ModelUnavailableError(
            f"Cannot write the converted model to {target}: {error}. Free some space, or set METHODGEN_CACHE_DIR."
        ) from error


def _obstacle(config: dict[str, Any]) -> str | None:
    if config.get("model_type") not in ("llama", "qwen2"):
        return f"the architecture {config.get('model_type')}"
    if config.get("quantization_config"):
        return "quantised weights"
    if config.get("use_sliding_window"):
        return "sliding-window attention"
    if config.get("hidden_act", "silu") != "silu":
        return f"the activation {config['hidden_act']}"
    if (kind := _rope(config)["rope_type"]) not in _ROPE_SCALING:
        return f"{kind} RoPE scaling"
    return None


def _rope(config: dict[str, Any]) -> dict[str, Any]:
    """The RoPE parameters, which transformers has written in three layouts."""
    stated = config.get("rope_scaling") or config.get("rope_parameters") or {}
    return {"rope_theta": config.get("rope_theta", 10_000), "rope_type": stated.get("type", "default"), **stated}


def _spec(config: dict[str, Any], weights: Weights) -> Any:
    rope = _rope(config)
    heads = config["num_attention_heads"]
    shared_heads = config.get("num_key_value_heads") or heads
    spec = specs.TransformerDecoderModelSpec.from_config(
        config["num_hidden_layers"],
        heads,
        num_heads_kv=None if shared_heads == heads else shared_heads,
        head_dim=config.get("head_dim"),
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
    decoder = spec.decoder
    decoder.scale_embeddings = False
    decoder.layer_norm.gamma = weights["model.norm.weight"]
    _fill(decoder.embeddings, weights, "model.embed_tokens")
    _fill(decoder.projection, weights, "model.embed_tokens" if config.get("tie_word_embeddings") else "lm_head")
    for number, layer in enumerate(decoder.layer):
        at = f"model.layers.{number}"
        attention = layer.self_attention
        attention.layer_norm.gamma = weights[f"{at}.input_layernorm.weight"]
        _fill(attention.linear[0], weights, *(f"{at}.self_attn.{part}_proj" for part in "qkv"))
        _fill(attention.linear[1], weights, f"{at}.self_attn.o_proj")
        if rope["rope_type"] == "llama3":
            attention.rotary_low_freq_factor = float(rope["low_freq_factor"])
            attention.rotary_high_freq_factor = float(rope["high_freq_factor"])
        layer.ffn.layer_norm.gamma = weights[f"{at}.post_attention_layernorm.weight"]
        _fill(layer.ffn.linear_0, weights, f"{at}.mlp.gate_proj")
        _fill(layer.ffn.linear_0_noact, weights, f"{at}.mlp.up_proj")
        _fill(layer.ffn.linear_1, weights, f"{at}.mlp.down_proj")

    # Tokens are named by their ids: the tokenizer stays outside, and Qwen2 has more rows than it has tokens.
    spec.register_vocabulary([str(token) for token in range(len(decoder.embeddings.weight))])
    spec.config.bos_token = spec.config.eos_token = spec.config.unk_token = "0"
    spec.config.layer_norm_epsilon = config.get("rms_norm_eps", 1e-6)
    # Not optimize(): it makes equal scales aliases of each other, and such a model does not load.
    spec.validate()
    return spec


def _fill(layer: Any, weights: Weights, *names: str) -> None:
    """Set one layer from the named ones, stacked. Quantising here keeps a whole float model out of memory."""
    layer.weight, layer.weight_scale = _quantise(np.concatenate([weights[f"{name}.weight"] for name in names]))
    if f"{names[0]}.bias" in weights:
        layer.bias = np.concatenate([weights[f"{name}.bias"] for name in names])


def _quantise(matrix: NDArray[np.float32]) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    largest = np.abs(matrix).max(axis=1)
    # The rows of unused tokens are zero, or so near it that their scale would overflow.
    scale = (_LARGEST_WEIGHT / np.where(largest > 1e-30, largest, 1)).astype(np.float32)
    matrix *= scale[:, None]
    return np.rint(matrix, out=matrix).astype(np.int8), scale
