"""The one kind of network that the engine runs: a Llama, which Qwen2 and Granite models also come down to."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pytest_methodgen.errors import ConfigError
from pytest_methodgen.llm.engine import granite
from pytest_methodgen.llm.hub import read_config, weight_files
from pytest_methodgen.llm.weights import Weights

# Not 127: AVX2 adds two products in 16 bits, which saturates above this and costs more than the lost bit does.
_LARGEST_WEIGHT = 64


def require_supported(name: str, config: dict[str, Any]) -> None:
    if not config:
        raise ConfigError(f"{name} has no config.json. Set llm.model_name to a model in the Hugging Face layout.")
    if obstacle := _obstacle(config):
        raise ConfigError(
            f"The embedded back end runs unquantised Llama, Qwen2 and Granite models, but {name} has {obstacle}. "
            "Run it in a server such as llama-server, vLLM or Ollama, and set llm.endpoint_url."
        )


def _obstacle(config: dict[str, Any]) -> str | None:
    if config.get("model_type") not in ("llama", "qwen2", *granite.MODEL_TYPES):
        return f"the architecture {config.get('model_type')}"
    if config["model_type"] in granite.MODEL_TYPES and (feature := granite.obstacle(config)):
        return feature
    if config.get("quantization_config"):
        return "quantised weights"
    if config.get("use_sliding_window"):
        return "sliding-window attention"
    if config.get("hidden_act", "silu") != "silu":
        return f"the activation {config['hidden_act']}"
    if (kind := _rope(config)["rope_type"]) not in ("default", "linear", "llama3"):
        return f"{kind} RoPE scaling"
    return "a head size that is no multiple of 8" if _head_size(config) % 8 else None  # ONNX Runtime needs one.


def _head_size(config: dict[str, Any]) -> int:
    return int(config.get("head_dim") or config.get("hidden_size", 0) // config.get("num_attention_heads", 1))


def _rope(config: dict[str, Any]) -> dict[str, Any]:
    """Return the RoPE parameters, which transformers has written in three layouts."""
    stated = config.get("rope_scaling") or config.get("rope_parameters") or {}
    return {"rope_theta": config.get("rope_theta", 10_000), "rope_type": stated.get("type", "default"), **stated}


class Architecture:
    """An architecture holds the sizes and weights of the model in a folder, under a Llama's names for them."""

    def __init__(self, folder: Path) -> None:
        config = read_config(folder / "config.json")
        stored = Weights(weight_files(folder))
        is_granite = config["model_type"] in granite.MODEL_TYPES
        self.weights = granite.GraniteWeights(config, stored) if is_granite else stored
        # Granite's embeddings and output head get different multipliers, so they are no longer one matrix.
        self.output_head = "model.embed_tokens" if config.get("tie_word_embeddings") and not is_granite else "lm_head"
        self.layers: int = config["num_hidden_layers"]
        self.heads: int = config["num_attention_heads"]
        self.key_heads: int = config.get("num_key_value_heads") or self.heads
        self.head_size = _head_size(config)
        self.epsilon: float = config.get("rms_norm_eps", 1e-6)
        self.rope = _rope(config)

    def quantised(self, layer: str) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
        """Return the layer's matrix as int8, and the factor by which each row was multiplied."""
        matrix = self.weights[f"{layer}.weight"]
        largest = np.abs(matrix).max(axis=1)
        # The rows of unused tokens are zero, or so near it that their factor would overflow.
        factors = (_LARGEST_WEIGHT / np.where(largest > 1e-30, largest, 1)).astype(np.float32)
        matrix = matrix * factors[:, None]
        return np.rint(matrix, out=matrix).astype(np.int8), factors

    def bias(self, layer: str) -> NDArray[np.float32] | None:
        if f"{layer}.bias" not in self.weights:
            return None
        return self.weights[f"{layer}.bias"]

    def rotary_frequencies(self) -> NDArray[np.float64]:
        """Return the angle by which each pair of a head's values turns from one position to the next."""
        rope = self.rope
        plain: NDArray[np.float64] = float(rope["rope_theta"]) ** -(np.arange(0, self.head_size, 2) / self.head_size)
        if rope["rope_type"] == "default":
            return plain
        slowed: NDArray[np.float64] = plain / rope["factor"]
        if rope["rope_type"] == "linear":
            return slowed
        # Llama 3 slows only the pairs that turn few times within its first window, and blends those in between.
        turns = rope["original_max_position_embeddings"] * plain / (2 * math.pi)
        kept = np.interp(turns, [rope["low_freq_factor"], rope["high_freq_factor"]], [0, 1])
        return np.asarray(kept * plain + (1 - kept) * slowed)
