"""Encoders small enough to write in a test: a lookup table in ONNX, and transformers in safetensors."""

import json

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, pre_tokenizers


def write_model(folder, weights="onnx/model.onnx", table=None, card=None, vocabulary=4):
    """A model whose state for the words ?, cat, dog and car is that word's row of the table."""
    (folder / weights).parent.mkdir(parents=True, exist_ok=True)
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["last_hidden_state"])],
        "lookup",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, [1, "tokens"])],
        [helper.make_tensor_value_info("last_hidden_state", TensorProto.FLOAT, [1, "tokens", 4])],
        [numpy_helper.from_array(np.float32(np.eye(4) if table is None else table), "table")],
    )
    opsets = [helper.make_opsetid("", 17)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), folder / weights)
    _write_tokenizer(folder, vocabulary)
    if card:
        (folder / "README.md").write_text(f"---\n{card}\n---\n# A model\n")
    return str(folder)


def write_transformer(folder, kind, width=64):
    """Two layers of seeded random weights, named as Transformers names them, for the words w4 to w63."""
    random, tensors = np.random.RandomState(0), {}

    def add(name, rows, columns, scale):
        tensors[f"{name}.weight"] = scale * random.randn(rows, columns)

    def linear(name, outputs, inputs):
        add(name, outputs, inputs, inputs**-0.5)
        tensors[f"{name}.bias"] = 0.3 * random.randn(outputs)

    def norm(name):
        tensors[f"{name}.weight"], tensors[f"{name}.bias"] = 0.2 * random.randn(2, width) + [[1], [0]]

    add("embeddings.word_embeddings", 64, width, 1)
    add("embeddings.position_embeddings", 130, width, 1)
    norm("embeddings.LayerNorm")
    if kind == "mpnet":
        add("encoder.relative_attention_bias", 32, 4, 3)
        *attention, attention_norm = "attn.q", "attn.k", "attn.v", "attn.o", "LayerNorm"
    else:
        add("embeddings.token_type_embeddings", 2, width, 1)
        *attention, attention_norm = (
            "self.query",
            "self.key",
            "self.value",
            "output.dense",
            "output.LayerNorm",
        )
    for layer in ("encoder.layer.0", "encoder.layer.1"):
        for name in attention:
            linear(f"{layer}.attention.{name}", width, width)
        norm(f"{layer}.attention.{attention_norm}")
        linear(f"{layer}.intermediate.dense", 256, width)
        linear(f"{layer}.output.dense", width, 256)
        norm(f"{layer}.output.LayerNorm")

    folder.mkdir(exist_ok=True)
    save_file({name: np.float32(values) for name, values in tensors.items()}, folder / "model.safetensors")
    config = {"model_type": kind, "hidden_size": width, "num_hidden_layers": 2, "num_attention_heads": 4}
    config |= {"intermediate_size": 256, "vocab_size": 64, "max_position_embeddings": 130}
    (folder / "config.json").write_text(json.dumps(config))
    _write_tokenizer(folder, 64)
    return str(folder)


def write_json(path, **content):
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(content))


def _write_tokenizer(folder, vocabulary):
    words = ["?", "cat", "dog", "car", *(f"w{n}" for n in range(4, vocabulary))]
    tokenizer = Tokenizer(models.WordLevel({word: n for n, word in enumerate(words)}, "?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    (folder / "tokenizer.json").write_text(tokenizer.to_str())
