"""Writes a model as an int8 ONNX graph.

The graph reads some tokens of each sequence, adds their keys and values to a cache that the caller owns, and gives
the logits at the chosen positions.
"""

from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper

from pytest_methodgen.llm.engine.architecture import Architecture

GRAPH_FILE = "model.onnx"
_WEIGHTS_FILE = "model.bin"
_EXTENSIONS = "com.microsoft"
_PAGE_BYTES = 4096
_INPUTS = {
    "tokens": TensorProto.INT64,
    "positions": TensorProto.INT64,
    "last_positions": TensorProto.INT32,
    "longest": TensorProto.INT32,
    "wanted": TensorProto.INT64,
    "cosines": TensorProto.FLOAT,
    "sines": TensorProto.FLOAT,
}


def write_graph(model: Architecture, folder: Path) -> None:
    with (folder / _WEIGHTS_FILE).open("wb") as stream:
        graph = _GraphBuilder(model, stream).graph()
    versions = [helper.make_opsetid("", 17), helper.make_opsetid(_EXTENSIONS, 1)]
    onnx.save(helper.make_model(graph, opset_imports=versions, ir_version=8), folder / GRAPH_FILE)


class _GraphBuilder:
    """A builder assembles one graph, and writes weights to the stream as they are made.

    Its helper methods add nodes and return the name of their result.
    """

    def __init__(self, model: Architecture, stream: BinaryIO) -> None:
        self._model = model
        self._stream = stream
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def graph(self) -> onnx.GraphProto:
        state = self._embedding()
        for number in range(self._model.layers):
            at = f"model.layers.{number}"
            state = self._node("Add", state, self._attention(self._norm(state, f"{at}.input_layernorm"), number))
            state = self._node("Add", state, self._mlp(self._norm(state, f"{at}.post_attention_layernorm"), at))
        wanted = self._norm(self._node("Gather", state, "wanted", axis=1), "model.norm")
        self._nodes.append(helper.make_node("Identity", [self._linear(wanted, self._model.output_head)], ["logits"]))
        caches = range(2 * self._model.layers)
        inputs = _INPUTS | {f"past{number}": TensorProto.FLOAT for number in caches}
        outputs = ["logits", *(f"present{number}" for number in caches)]
        return helper.make_graph(
            self._nodes,
            "decoder",
            [helper.make_tensor_value_info(name, kind, None) for name, kind in inputs.items()],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
            self._constants,
        )

    def _embedding(self) -> str:
        table, factors = self._model.quantised("model.embed_tokens")
        rows = self._node("Cast", self._node("Gather", self._constant(table), "tokens"), to=TensorProto.FLOAT)
        return self._node("Div", rows, self._node("Gather", self._constant(factors[:, None]), "tokens"))

    def _attention(self, state: str, number: int) -> str:
        model, at = self._model, f"model.layers.{number}.self_attn"
        quantised = self._quantise(state)
        queries, keys, values = (self._multiply(quantised, f"{at}.{part}_proj") for part in "qkv")
        queries, keys = (
            self._node("RotaryEmbedding", part, "positions", "cosines", "sines", domain=_EXTENSIONS)
            for part in (queries, keys)
        )
        caches, result = (2 * number, 2 * number + 1), f"attended{number}"
        self._nodes.append(
            helper.make_node(
                "GroupQueryAttention",
                [queries, keys, values, *(f"past{cache}" for cache in caches), "last_positions", "longest"],
                [result, *(f"present{cache}" for cache in caches)],
                domain=_EXTENSIONS,
                num_heads=model.heads,
                kv_num_heads=model.key_heads,
            )
        )
        return self._linear(result, f"{at}.o_proj")

    def _mlp(self, state: str, at: str) -> str:
        quantised = self._quantise(state)
        gate, up = (self._multiply(quantised, f"{at}.mlp.{part}_proj") for part in ("gate", "up"))
        swish = self._node("QuickGelu", gate, domain=_EXTENSIONS, alpha=1.0)
        return self._linear(self._node("Mul", swish, up), f"{at}.mlp.down_proj")

    def _norm(self, state: str, layer: str) -> str:
        gain = self._constant(self._model.weights[f"{layer}.weight"])
        return self._node("SimplifiedLayerNormalization", state, gain, epsilon=self._model.epsilon)

    def _linear(self, state: str, layer: str) -> str:
        return self._multiply(self._quantise(state), layer)

    def _quantise(self, state: str) -> tuple[str, str]:
        """Quantise the state, and return it with its scale.

        Each token has its own scale, so that its result does not depend on what is batched with it.
        """
        largest = self._node("ReduceMax", self._node("Abs", state), axes=[-1])
        scale = self._node("Max", largest, self._constant(np.float32(1e-30)))
        return self._node("QuantizeLinear", self._node("Div", state, scale), *self._byte_range()), scale

    def _multiply(self, quantised: tuple[str, str], layer: str) -> str:
        (state, scale), (step, zero) = quantised, self._byte_range()
        matrix, factors = self._model.quantised(layer)
        operands = state, self._constant(matrix.T), step, self._constant(1 / factors), zero
        product = self._node("Mul", self._node("MatMulIntegerToFloat", *operands, domain=_EXTENSIONS), scale)
        bias = self._model.bias(layer)
        return product if bias is None else self._node("Add", product, self._constant(bias))

    def _byte_range(self) -> tuple[str, str]:
        """Return the step and the zero that map -1 to 1 onto an unsigned byte."""
        return self._constant(np.float32(1 / 127)), self._constant(np.uint8(128))

    def _node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        result = f"{operator}{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [result], **attributes))
        return result

    def _constant(self, value: NDArray[Any] | np.generic) -> str:
        tensor = TensorProto(
            name=f"constant{len(self._constants)}",
            dims=value.shape,
            data_type=helper.np_dtype_to_tensor_dtype(value.dtype),
        )
        if value.ndim < 2:
            tensor.raw_data = value.tobytes()
        else:
            # A graph's own file cannot pass 2 GB.
            self._stream.write(bytes(-self._stream.tell() % _PAGE_BYTES))
            tensor.data_location = TensorProto.EXTERNAL
            for key, fact in {"location": _WEIGHTS_FILE, "offset": self._stream.tell(), "length": value.nbytes}.items():
                tensor.external_data.add(key=key, value=str(fact))
            self._stream.write(value.tobytes())
        self._constants.append(tensor)
        return tensor.name
