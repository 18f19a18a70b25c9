"""Presents a Granite model's weights as those of a Llama.

A Granite with neither experts nor Mamba layers differs from a Llama only by four multipliers, each of which can be
folded into a weight, and by keeping two of its MLP's matrices in one tensor.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pytest_methodgen.llm.weights import Weights

MODEL_TYPES = ("granite", "granitemoehybrid")


def obstacle(config: dict[str, Any]) -> str | None:
    """Name the feature that makes this Granite more than a Llama, if it has one."""
    if config["model_type"] == "granite":
        return None
    # Where these keys are missing, transformers takes the model for a hybrid with experts.
    if config.get("num_local_experts", 1):
        return "a mixture of experts"
    if not set(config.get("layer_types") or ["mamba"]) <= {"attention", "full_attention"}:
        return "Mamba layers"
    return None if config.get("position_embedding_type") == "rope" else "no rotary positions"


class GraniteWeights:
    """This mapping gives each Granite tensor under the name that it has in a Llama, with the multipliers folded in."""

    def __init__(self, config: dict[str, Any], weights: Weights) -> None:
        self._weights = weights
        self._is_tied = bool(config.get("tie_word_embeddings"))
        self._has_shared_mlp = config["model_type"] == "granitemoehybrid"
        head_size = config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"]
        self._factors = {
            "embed_tokens": config.get("embedding_multiplier", 1),
            "lm_head": 1 / config.get("logits_scaling", 1),
            # A Llama divides its attention scores by the square root of the head's size.
            "q_proj": config.get("attention_multiplier", 1) * math.sqrt(head_size),
            "o_proj": config.get("residual_multiplier", 1),
            "down_proj": config.get("residual_multiplier", 1),
        }

    def __contains__(self, name: str) -> bool:
        return name in self._weights

    def __getitem__(self, name: str) -> NDArray[np.float32]:
        *_, layer, _ = name.split(".")
        return self._stored(name, layer) * np.float32(self._factors.get(layer, 1))

    def _stored(self, name: str, layer: str) -> NDArray[np.float32]:
        if layer == "lm_head" and self._is_tied:
            return self._weights["model.embed_tokens.weight"]
        if not self._has_shared_mlp or ".mlp." not in name:
            return self._weights[name]
        if layer == "down_proj":
            return self._weights[name.replace("mlp.down_proj", "shared_mlp.output_linear")]
        gate, up = np.split(self._weights[name.replace(f"mlp.{layer}", "shared_mlp.input_linear")], 2)
        return gate if layer == "gate_proj" else up
