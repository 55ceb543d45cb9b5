"""The ONNX encoder: on the default model, on tiny models built here, and against a hub on loopback."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from tokenizers import Tokenizer, models, pre_tokenizers

from webcluster.engine.encoders import onnx as encoder_module
from webcluster.engine.encoders.onnx import OnnxEncoder
from webcluster.engine.types import ModelUnavailable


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
    words = ["?", "cat", "dog", "car", *(f"w{n}" for n in range(4, vocabulary))]
    tokenizer = Tokenizer(models.WordLevel({word: n for n, word in enumerate(words)}, "?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    (folder / "tokenizer.json").write_text(tokenizer.to_str())
    if card:
        (folder / "README.md").write_text(f"---\n{card}\n---\n# A model\n")
    return str(folder)


def test_the_default_model_hears_meaning_and_knows_only_english(real_encoder):
    cat, kitten, bank = real_encoder.encode(
        ["A cat sleeps.", "The kitten is napping.", "Interest rates rose."]
    )
    assert cat @ cat == pytest.approx(1, abs=1e-5)
    assert cat @ kitten > 0.5 > 0.2 > cat @ bank
    assert [code for code in ("en", "de", "tr", "ru", "zh") if real_encoder.knows(code)] == ["en"]


def test_a_vector_depends_on_its_passage_alone(real_encoder):
    passages = ["", "word " * 2000, *(f"Report {n} on the harbour's tides" for n in range(11))]
    with ThreadPoolExecutor(4) as callers:
        alone = np.vstack(list(callers.map(lambda passage: real_encoder.encode([passage]), passages)))
    assert np.array_equal(real_encoder.encode(passages), alone)
    assert real_encoder.encode([]).shape == (0, 384)


def test_tokens_are_averaged_unless_the_model_pools_the_first(tmp_path):
    model = write_model(tmp_path)
    assert OnnxEncoder(model).encode(["cat dog"])[0] == pytest.approx([0, 0.5**0.5, 0.5**0.5, 0])
    (tmp_path / "1_Pooling").mkdir()
    (tmp_path / "1_Pooling/config.json").write_text('{"pooling_mode_cls_token": true}')
    assert OnnxEncoder(model).encode(["cat dog"])[0] == pytest.approx([0, 1, 0, 0])


def test_eight_bit_weights_are_preferred_and_change_the_identity(tmp_path):
    before = OnnxEncoder(write_model(tmp_path / "a")).identity
    assert OnnxEncoder(write_model(tmp_path / "copy")).identity == before
    encoder = OnnxEncoder(write_model(tmp_path / "a", "onnx/model_quantized.onnx", -np.eye(4)))
    assert encoder.encode(["cat"])[0] == pytest.approx([0, -1, 0, 0])
    assert encoder.identity != before


@pytest.mark.parametrize(
    ("card", "vocabulary", "known"),
    [
        (None, 4, "en"),
        ("license: mit", 100_000, "en de no zh sw"),
        ("language: de", 4, "de"),
        ("language: [multilingual]", 4, "en de no zh sw"),
        ("language: [no, en]", 4, "en no"),
        ("language: [multilingual, de, nb]\nlanguage_bcp47: [zh-cn]", 100_000, "de no zh"),
    ],
)
def test_languages_come_from_the_card_or_else_the_vocabulary(tmp_path, card, vocabulary, known):
    encoder = OnnxEncoder(write_model(tmp_path, card=card, vocabulary=vocabulary))
    assert list(filter(encoder.knows, ["en", "de", "no", "zh", "sw"])) == known.split()


def test_a_failure_gives_the_remedy_and_is_remembered_for_a_while(tmp_path, monkeypatch):
    patient, eager = OnnxEncoder(str(tmp_path / "m")), OnnxEncoder(str(tmp_path / "m"))
    with pytest.raises(ModelUnavailable, match=r"no such folder.*WEBCLUSTER_MODEL"):
        patient.knows("en")
    monkeypatch.setattr(encoder_module, "RETRY_SECONDS", 0)
    with pytest.raises(ModelUnavailable):
        eager.knows("en")
    write_model(tmp_path / "m")
    assert eager.knows("en")
    with pytest.raises(ModelUnavailable):
        patient.encode(["cat"])


@pytest.mark.parametrize("broken", ["onnx/model.onnx", "tokenizer.json"])
def test_a_damaged_model_is_unavailable(tmp_path, broken):
    model = write_model(tmp_path)
    (tmp_path / broken).write_text("cut short")
    with pytest.raises(ModelUnavailable):
        OnnxEncoder(model).encode(["cat"])


def test_a_small_call_does_not_wait_for_a_large_one(tmp_path, monkeypatch):
    encoder, order, started = OnnxEncoder(write_model(tmp_path)), [], threading.Event()
    encoder.encode(["cat"])
    vector = encoder_module._Model.vector

    def recorded(model, passage):
        order.append(passage)
        started.set()
        return vector(model, passage)

    monkeypatch.setattr(encoder_module._Model, "vector", recorded)
    with ThreadPoolExecutor(1) as caller:
        caller.submit(encoder.encode, ["dog"] * 4_000)
        started.wait()
        encoder.encode(["cat"])
    assert order.index("cat") < 2_000


@pytest.fixture
def hub(tmp_path):
    """Serves one tiny model as the model hub does, and lists what was asked of it."""
    folder, asked, commit = tmp_path / "served", [], "a" * 40
    write_model(folder, card="language: de")
    write_model(folder, "onnx/model_quantized.onnx")
    names = [path.relative_to(folder).as_posix() for path in folder.rglob("*.*")]

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(self.path)
            name = self.path.partition("/resolve/")[2].partition("/")[2]
            listing = {"id": "team/tiny", "sha": commit, "siblings": [{"rfilename": n} for n in names]}
            body = (folder / name).read_bytes() if name else json.dumps(listing).encode()
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.send_header("ETag", hashlib.sha256(body).hexdigest())
            self.send_header("X-Repo-Commit", commit)
            self.end_headers()
            return body

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        server.asked = asked
        yield server
        server.shutdown()


def load_in_new_process(hub, home):
    code = f"from {OnnxEncoder.__module__} import OnnxEncoder; print(OnnxEncoder('team/tiny').knows('de'))"
    environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    environment |= {"HF_HOME": str(home), "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}"}
    return subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)


def test_a_model_is_downloaded_once_and_then_loaded_without_a_request(hub, tmp_path):
    assert load_in_new_process(hub, tmp_path / "home").stdout == "True\n"
    assert {path.rpartition("/")[2] for path in hub.asked if ".onnx" in path} == {"model_quantized.onnx"}
    hub.asked.clear()
    assert load_in_new_process(hub, tmp_path / "home").stdout == "True\n"
    assert hub.asked == []


def test_a_hub_that_is_down_makes_the_model_unavailable(hub, tmp_path):
    hub.shutdown()
    hub.server_close()
    assert "ModelUnavailable: The language model team/tiny" in load_in_new_process(hub, tmp_path / "home").stderr
