"""A sentence encoder run by ONNX Runtime."""

import hashlib
import os
import threading
import time
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache

import numpy as np

from webcluster.engine.encoders import model_files
from webcluster.engine.types import Floats, ModelUnavailable

MAX_TOKENS = 128
RETRY_SECONDS = 30.0
# One language takes 30 to 50 thousand word pieces; the multilingual models have 105 thousand and more.
_MULTILINGUAL_VOCABULARY = 100_000
_PASSAGES_A_TASK = 2


class OnnxEncoder:
    """The Encoder for a hub name or a folder. Loads on first use."""

    def __init__(self, model: str) -> None:
        self._name = model
        self._lock = threading.Lock()
        self._loaded: _Model | None = None
        self._failure = ""
        self._retry_at = 0.0

    @property
    def identity(self) -> str:
        return self._model().identity

    def knows(self, language: str) -> bool:
        return self._model().knows(language)

    def encode(self, passages: Sequence[str]) -> Floats:
        model = self._model()
        vectors = np.empty((len(passages), model.dimensions), np.float32)

        def fill(start: int) -> None:
            for row in range(start, min(start + _PASSAGES_A_TASK, len(passages))):
                vectors[row] = model.vector(passages[row])

        # Each caller queues only enough to keep the cores busy, so a small call never waits for a large one.
        window = 2 * _usable_cores()
        queued: deque[Future[None]] = deque()
        for start in range(0, len(passages), _PASSAGES_A_TASK):
            if len(queued) == window:
                queued.popleft().result()
            queued.append(_pool().submit(fill, start))
        for task in queued:
            task.result()
        return vectors

    def _model(self) -> "_Model":
        with self._lock:
            if self._loaded is None and time.monotonic() >= self._retry_at:
                try:
                    self._loaded = _Model(self._name)
                except Exception as error:  # the hub's, ONNX Runtime's and the tokenizer's share no base
                    self._failure = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
                    self._retry_at = time.monotonic() + RETRY_SECONDS
            if self._loaded is None:
                raise ModelUnavailable(
                    f"The model {self._name} can't be loaded ({self._failure}). Let this machine reach the "
                    "model hub once, set WEBCLUSTER_MODEL to a folder that holds an ONNX sentence encoder, "
                    'or ask for "features": "lexical".'
                )
            return self._loaded


class _Model:
    def __init__(self, name: str) -> None:
        # Slow to import, and lexical features need neither.
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        folder, weights = model_files.locate(name)
        tokenizer = Tokenizer.from_file(folder / model_files.TOKENIZER)
        tokenizer.padding = None
        tokenizer.truncation = Truncation(max_length=MAX_TOKENS)
        self._tokenizer = tokenizer.compile()

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # passages run side by side instead, which scales better
        options.log_severity_level = 3
        onnxruntime.disable_telemetry_events()
        self._session = onnxruntime.InferenceSession(str(weights), options, ["CPUExecutionProvider"])
        self._inputs = [given.name for given in self._session.get_inputs()]
        outputs = [output.name for output in self._session.get_outputs()]
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
        self._first_token = model_files.pools_first_token(folder)
        self._languages = model_files.declared_languages(folder)
        self._multilingual = self._tokenizer.get_vocab_size() >= _MULTILINGUAL_VOCABULARY

        digest = hashlib.sha256(f"{MAX_TOKENS} {self._first_token}".encode())
        for path in (folder / model_files.TOKENIZER, *sorted(weights.parent.glob(f"{weights.name}*"))):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        self.identity = digest.hexdigest()[:32]
        self.dimensions = len(self.vector("a"))

    def knows(self, language: str) -> bool:
        if self._languages:
            return not self._languages.isdisjoint((language, model_files.MULTILINGUAL))
        return self._multilingual or language == "en"

    def vector(self, passage: str) -> Floats:
        # One passage a run: 8-bit models scale by the whole input, so a batch would change its vectors.
        ids = np.array([self._tokenizer.encode(passage).ids], np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        (states,) = self._session.run([self._output], {name: feed[name] for name in self._inputs})
        tokens = np.atleast_2d(states[0])
        pooled = tokens[0] if self._first_token else tokens.sum(axis=0)
        unit: Floats = pooled / max(float(np.sqrt(pooled @ pooled)), 1e-12)
        return unit


def _usable_cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)  # macOS has none
    return len(affinity(0)) if affinity else os.cpu_count() or 1


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(_usable_cores(), thread_name_prefix="encoder")


# A forked child inherits the pool but not its threads.
os.register_at_fork(after_in_child=_pool.cache_clear)
