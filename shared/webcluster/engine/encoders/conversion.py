"""Writes an 8-bit ONNX file from the safetensors of a BERT, RoBERTa or MPNet encoder, without PyTorch.

The graph takes one unpadded passage, and uses ONNX Runtime's fused operators.
"""

import json
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper
from safetensors import safe_open

from webcluster.engine.encoders.model_files import CONFIG, MAX_TOKENS, SAFETENSORS
from webcluster.engine.types import Floats

_BERT_ATTENTION = ("self.query", "self.key", "self.value", "output.dense", "output.LayerNorm")
# By model type, the names of a layer's query, key, value and output weights, and of their layer norm.
_ATTENTION_NAMES = {
    "bert": _BERT_ATTENTION,
    "roberta": _BERT_ATTENTION,
    "xlm-roberta": _BERT_ATTENTION,
    "mpnet": ("attn.q", "attn.k", "attn.v", "attn.o", "LayerNorm"),
}
_WORDS = "embeddings.word_embeddings.weight"
_FUSED = "com.microsoft"
# Processors without VNNI add two products in 16 bits, which weights of a full 8 bits would overflow.
_WEIGHT_LIMIT = 63
_INT8_LIMIT = 127
_TABLE_BLOCK_ROWS = 8_192
# Models this wide have outliers after GELU. With one scale for all, MPNet's cosine with the original is 0.91.
_OUTLIER_WIDTH = 768
_BLOCK = 128
_INT8_INPUTS = 4  # MatMulNBits's accuracy level


def convert_once(folder: Path, target: Path) -> None:
    """Of several callers one converts and the others wait. `target` appears whole or not at all."""
    with FileLock(target.with_suffix(".lock")):
        if not target.is_file():
            partial = target.with_suffix(".partial")
            with safe_open(folder / SAFETENSORS, "numpy") as tensors:
                model = _Transformer(json.loads((folder / CONFIG).read_bytes()), tensors).build()
            partial.write_bytes(model.SerializeToString())
            partial.replace(target)


class _Transformer:
    """Builds the graph. Methods take and return the names of its values."""

    def __init__(self, config: dict[str, Any], tensors: Any) -> None:
        kind, activation = config.get("model_type"), config.get("hidden_act", "gelu")
        positions = config.get("position_embedding_type") or "absolute"
        if kind not in _ATTENTION_NAMES or activation != "gelu" or positions != "absolute":
            raise ValueError(f"it has no ONNX file, and this kind of {kind} model can't be converted")
        self._config, self._tensors = config, tensors
        stored = tensors.keys()
        self._prefix = next(name for name in stored if name.endswith(_WORDS)).removesuffix(_WORDS)
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []
        self._names = (f"v{number}" for number in count())

    def build(self) -> ModelProto:
        length = self._node("Shape", "input_ids", start=1)
        states = self._embeddings(length)
        bias = self._relative_position_bias(length) if self._config["model_type"] == "mpnet" else ""
        for layer in range(self._config["num_hidden_layers"]):
            states = self._layer(f"encoder.layer.{layer}", states, bias)
        graph = helper.make_graph(
            self._nodes,
            "encoder",
            [helper.make_tensor_value_info("input_ids", TensorProto.INT64, [1, "tokens"])],
            [helper.make_tensor_value_info(states, TensorProto.FLOAT, [1, "tokens", None])],
            self._constants,
        )
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8)

    def _embeddings(self, length: str) -> str:
        # In blocks, since a multilingual table takes 400 MB as floats.
        table = self._tensors.get_slice(self._prefix + _WORDS)
        rows = table.get_shape()[0]
        blocks = [
            _quantise_rows(table[start : min(start + _TABLE_BLOCK_ROWS, rows)], _INT8_LIMIT)
            for start in range(0, rows, _TABLE_BLOCK_ROWS)
        ]
        levels, scales = (self._constant(np.concatenate(part)) for part in zip(*blocks, strict=True))
        words = self._node("Cast", self._node("Gather", levels, "input_ids"), to=TensorProto.FLOAT)
        words = self._node("Mul", words, self._node("Gather", scales, "input_ids"))

        kind = self._config["model_type"]
        first = 0 if kind == "bert" else self._config.get("pad_token_id", 1) + 1
        positions = self._weights("embeddings.position_embeddings.weight")[first : first + MAX_TOKENS]
        if kind != "mpnet":
            positions = positions + self._weights("embeddings.token_type_embeddings.weight")[0]
        return self._add_and_norm("embeddings.LayerNorm", words, self._leading(positions[None], length, 1))

    def _relative_position_bias(self, length: str) -> str:
        """MPNet's, as in T5: 16 buckets a direction, one for each distance below 8, then wider up to 128."""
        offsets = np.arange(MAX_TOKENS)[None, :] - np.arange(MAX_TOKENS)[:, None]
        distances = np.abs(offsets)
        far = 8 + (2 * np.log2(np.maximum(distances, 8) / 8)).astype(np.intp)
        buckets = 16 * (offsets > 0) + np.where(distances < 8, distances, np.minimum(far, 15))
        table = self._weights("encoder.relative_attention_bias.weight")[buckets].transpose(2, 0, 1)
        return self._leading(table[None], length, 2, 3)

    def _layer(self, name: str, states: str, position_bias: str) -> str:
        *inputs, output, norm = (
            f"{name}.attention.{n}" for n in _ATTENTION_NAMES[self._config["model_type"]]
        )
        split = [next(self._names) for _ in inputs]
        self._nodes.append(helper.make_node("Split", [self._dense(states, *inputs)], split, axis=2))
        heads = self._config["num_attention_heads"]
        attended = self._node(
            "MultiHeadAttention", *split, "", "", position_bias, domain=_FUSED, num_heads=heads
        )
        states = self._add_and_norm(norm, self._dense(attended, output), states)
        hidden = self._node("Gelu", self._dense(states, f"{name}.intermediate.dense"), domain=_FUSED)
        dense = self._dense if self._config["hidden_size"] < _OUTLIER_WIDTH else self._blockwise_dense
        return self._add_and_norm(f"{name}.output.LayerNorm", dense(hidden, f"{name}.output.dense"), states)

    def _dense(self, states: str, *names: str) -> str:
        """The named linear layers, side by side in one product."""
        levels, scales = _quantise_rows(
            np.vstack([self._weights(f"{n}.weight") for n in names]), _WEIGHT_LIMIT
        )
        bias = np.concatenate([self._weights(f"{name}.bias") for name in names])
        matrix, scale, offset = map(self._constant, (levels.T, scales.ravel(), bias))
        return self._node("DynamicQuantizeMatMul", states, matrix, scale, "", offset, domain=_FUSED)

    def _blockwise_dense(self, states: str, name: str) -> str:
        """Takes twice as long as `_dense`, but scales each block of its input apart, as outliers need."""
        weights = self._weights(f"{name}.weight")
        outputs, inputs = weights.shape
        levels, scales = _quantise_rows(weights.reshape(-1, _BLOCK), _INT8_LIMIT)
        unsigned = (levels.astype(np.int16) + 128).astype(np.uint8).reshape(outputs, -1, _BLOCK)
        parts = unsigned, scales.reshape(outputs, -1), self._weights(f"{name}.bias")
        matrix, scale, bias = map(self._constant, parts)
        shape = {"K": inputs, "N": outputs, "bits": 8, "block_size": _BLOCK, "accuracy_level": _INT8_INPUTS}
        return self._node("MatMulNBits", states, matrix, scale, "", "", bias, domain=_FUSED, **shape)

    def _add_and_norm(self, name: str, states: str, residual: str) -> str:
        gain, bias = (self._constant(self._weights(f"{name}.{part}")) for part in ("weight", "bias"))
        epsilon = self._config.get("layer_norm_eps", 1e-12)
        return self._node(
            "LayerNormalization", self._node("Add", states, residual), gain, bias, epsilon=epsilon
        )

    def _leading(self, table: Floats, length: str, *axes: int) -> str:
        """The table, cut to the passage's length along the axes."""
        starts, ends = np.zeros(len(axes), np.int64), self._node("Concat", *[length] * len(axes), axis=0)
        whole, first, along = map(self._constant, (table, starts, np.array(axes, np.int64)))
        return self._node("Slice", whole, first, ends, along)

    def _weights(self, name: str) -> Floats:
        return np.asarray(self._tensors.get_tensor(self._prefix + name), np.float32)

    def _constant(self, values: Any) -> str:
        self._constants.append(numpy_helper.from_array(values, next(self._names)))
        return str(self._constants[-1].name)

    def _node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = next(self._names)
        self._nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output


def _quantise_rows(rows: NDArray[Any], limit: int) -> tuple[NDArray[np.int8], Floats]:
    """Whole numbers from -limit to limit, and the (rows, 1) scales that restore the values."""
    values = rows.astype(np.float32, copy=False)
    scales = np.maximum(np.abs(values).max(axis=1, keepdims=True), np.float32(1e-12)) / np.float32(limit)
    return np.rint(values / scales).astype(np.int8), scales
