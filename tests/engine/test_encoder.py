"""The ONNX encoder: on the default model, and on tiny models built here."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.support.tiny_models import write_json, write_model
from webcluster.engine.encoders import onnx as encoder_module
from webcluster.engine.encoders.onnx import OnnxEncoder
from webcluster.engine.encoders.threads import run_side_by_side, usable_cores
from webcluster.engine.types import ModelUnavailable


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


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ({}, [0, 1, 2, 0]),
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, [0, 1, 0, 0]),
        ({"pooling_mode": "cls"}, [0, 1, 0, 0]),
        ({"pooling_mode": "lasttoken"}, [0, 0, 1, 0]),
        ({"pooling_mode": "max"}, [0, 1, 1, 0]),
        ({"pooling_mode": "weightedmean"}, [0, 1, 5, 0]),
        ({"pooling_mode": ["cls", "mean"]}, [0, 3, 0, 0, 0, 1, 2, 0]),
    ],
)
def test_tokens_are_pooled_as_the_model_says(tmp_path, config, expected):
    write_json(tmp_path / "1_Pooling/config.json", **config)
    (vector,) = OnnxEncoder(write_model(tmp_path)).encode(["cat dog dog"])
    assert vector == pytest.approx(expected / np.linalg.norm(expected))


def test_an_unknown_pooling_mode_is_refused(tmp_path):
    write_json(tmp_path / "1_Pooling/config.json", pooling_mode="attention")
    with pytest.raises(ModelUnavailable, match="pooling mode attention"):
        OnnxEncoder(write_model(tmp_path)).encode(["cat"])


def test_the_models_prompt_goes_before_every_passage(tmp_path):
    plain = OnnxEncoder(write_model(tmp_path / "plain"))
    prompted = OnnxEncoder(write_model(tmp_path / "prompted"))
    prompts = {"query": "dog ", "Clustering": "car "}
    write_json(tmp_path / "prompted/config_sentence_transformers.json", prompts=prompts)
    assert np.array_equal(prompted.encode(["cat"]), plain.encode(["car cat"]))
    assert prompted.identity != plain.identity
    e5 = OnnxEncoder(write_model(tmp_path / "e5-small-v2"))
    assert np.array_equal(e5.encode(["cat"]), plain.encode(["query: cat"]))


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({}, 8),
        ({"cpu.max": "max 100000"}, 8),
        ({"cpu.max": "250000 100000"}, 3),
        ({"cpu.max": "6400000 100000"}, 8),
        ({"cpu/cpu.cfs_quota_us": "50000", "cpu/cpu.cfs_period_us": "100000"}, 1),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 8),
    ],
)
def test_threads_follow_a_containers_quota(tmp_path, monkeypatch, files, cores):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    (tmp_path / "cpu").mkdir()
    for name, content in files.items():
        (tmp_path / name).write_text(f"{content}\n")
    assert usable_cores(tmp_path) == cores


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


def test_a_panic_on_an_encoder_thread_reaches_the_caller():
    class Panic(BaseException):
        """What PyO3 raises for a library written in Rust."""

    def step(number):
        if number == 5:
            raise Panic

    with pytest.raises(Panic):
        run_side_by_side(step, 20)


def test_a_small_call_does_not_wait_for_a_large_one(tmp_path, monkeypatch):
    encoder, order, started = OnnxEncoder(write_model(tmp_path)), [], threading.Event()
    small_is_done = threading.Event()
    encoder.encode(["cat"])
    vector = encoder_module._Model.vector

    def recorded(model, passage):
        order.append(passage)
        started.set()
        small_is_done.wait(0.02)  # or the large call could end before the small one begins
        return vector(model, passage)

    monkeypatch.setattr(encoder_module._Model, "vector", recorded)
    with ThreadPoolExecutor(1) as caller:
        caller.submit(encoder.encode, ["dog"] * 4_000)
        started.wait()
        encoder.encode(["cat"])
        small_is_done.set()
    assert order.index("cat") < 2_000
