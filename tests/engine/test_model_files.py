"""Getting a model: from a hub on loopback, and by conversion from safetensors."""

import hashlib
import json
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

from tests.support.tiny_models import write_json, write_model, write_transformer
from webcluster.engine.encoders import model_files
from webcluster.engine.encoders.choice import default_encoder
from webcluster.engine.encoders.onnx import OnnxEncoder
from webcluster.engine.encoders.protocol import ModelPending
from webcluster.engine.types import ModelUnavailable

COMMIT = "a" * 40


@pytest.fixture(autouse=True)
def _own_cache_of_conversions(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "assets"))


# What Transformers gives on PyTorch: the start of the last token's state, scaled to a mean square of 1.
@pytest.mark.parametrize(
    ("kind", "width", "expected"),
    [
        ("bert", 64, [-0.43, -0.27, -0.97, 0.53, -3.24, 0.08, 1.13, 2.01, 0.88, -0.03, 0.5, -0.15]),
        ("xlm-roberta", 64, [0.08, -0.05, -0.84, 0.99, -3.38, -0.09, 1.07, 0.75, 0.7, -0.34, 0.99, 0.53]),
        ("mpnet", 768, [-0.44, -0.05, -0.49, -0.7, -0.48, -0.12, -2.07, 0.4, 0.32, 0.07, -0.48, 1.83]),
    ],
)
def test_a_converted_model_gives_the_originals_vectors(tmp_path, kind, width, expected):
    model = write_transformer(tmp_path / "model", kind, width)
    write_json(tmp_path / "model/1_Pooling/config.json", pooling_mode="lasttoken")
    (vector,) = OnnxEncoder(model).encode([" ".join(f"w{n}" for n in range(4, 64))])
    assert vector[:12] * width**0.5 == pytest.approx(expected, abs=0.1)


def test_a_kind_of_model_that_cannot_be_converted_is_named(tmp_path):
    with pytest.raises(ModelUnavailable, match=r"no ONNX file.*modernbert"):
        OnnxEncoder(write_transformer(tmp_path / "model", "modernbert")).encode(["cat"])


def test_a_slow_fetch_holds_up_neither_its_caller_nor_the_other_model(tmp_path, monkeypatch):
    arrived, fetch, fetched = threading.Event(), model_files.fetch, []
    monkeypatch.setattr(model_files, "fetch", lambda name: fetched.append(arrived.wait(30)) or fetch(name))
    other = write_transformer(tmp_path / "other", "bert")
    (tmp_path / "other/README.md").write_text("---\nlanguage: de\n---\n")
    encoder = default_encoder(write_model(tmp_path / "usual"), other, wait=False)
    for _ in range(3):
        with pytest.raises(ModelPending):
            encoder.for_languages({"de": 10})
        assert encoder.for_languages({"en": 10}).encode(["cat"]).shape == (1, 4)
    arrived.set()
    for _ in range(3_000):
        try:
            assert encoder.for_languages({"de": 10}).name == other
            break
        except ModelPending:
            time.sleep(0.01)
    assert (fetched, encoder.for_model(other).encode(["cat"]).shape) == ([True], (1, 64))


@pytest.fixture
def hub(tmp_path):
    """Serves its `folder` as the model hub serves a model, and lists what was asked of it."""
    folder, asked = tmp_path / "served", []

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(self.path)
            name = self.path.partition("/resolve/")[2].partition("/")[2]
            files = [{"rfilename": path.relative_to(folder).as_posix()} for path in folder.rglob("*.*")]
            listing = {"id": "team/tiny", "sha": COMMIT, "siblings": files}
            body = (folder / name).read_bytes() if name else json.dumps(listing).encode()
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.send_header("ETag", hashlib.sha256(body).hexdigest())
            self.send_header("X-Repo-Commit", COMMIT)
            self.end_headers()
            return body

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        server.folder, server.asked = folder, asked
        yield server
        server.shutdown()


def models_command(hub, *names):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    environment |= {
        "HF_HOME": str(hub.folder.with_name("home")),
        "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
        "WEBCLUSTER_MODEL": "team/tiny",
        "WEBCLUSTER_MULTILINGUAL_MODEL": f"team/wide@{COMMIT}",
    }
    command = [sys.executable, "-c", "from webcluster_cli.main import main; main()", "models", *names]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def test_both_models_are_downloaded_once_and_then_loaded_without_a_request(hub):
    write_transformer(hub.folder, "bert")
    write_model(hub.folder)
    write_model(hub.folder, "onnx/model_quantized.onnx")
    ready = f"team/tiny is ready (4 dimensions)\nteam/wide@{COMMIT} is ready (4 dimensions)\n"
    assert models_command(hub).stdout == ready
    assert {path for path in hub.asked if "/model." in path or "/model_" in path} == {
        "/team/tiny/resolve/main/onnx/model_quantized.onnx",
        f"/team/wide/resolve/{COMMIT}/onnx/model_quantized.onnx",
    }
    hub.asked.clear()
    assert (models_command(hub).stdout, hub.asked) == (ready, [])


def test_processes_can_fetch_and_convert_at_the_same_time(hub, tmp_path):
    write_transformer(hub.folder, "bert")
    with ThreadPoolExecutor(3) as pool:
        outputs = set(pool.map(lambda _: models_command(hub, "team/tiny").stdout, range(3)))
    assert outputs == {"team/tiny is ready (64 dimensions)\n"}
    assert len(list((tmp_path / "home").rglob("model.onnx"))) == 1


def test_a_hub_that_is_down_fails_the_command(hub):
    hub.shutdown()
    hub.server_close()
    failed = models_command(hub, "team/tiny")
    assert (failed.returncode, failed.stdout) == (1, "")
    assert "Error: team/tiny can't be loaded" in failed.stderr
