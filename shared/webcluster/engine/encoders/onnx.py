"""A sentence encoder run by ONNX Runtime."""

import hashlib
import logging
import threading
import time
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from webcluster.engine.encoders import model_files
from webcluster.engine.encoders.model_files import MAX_TOKENS, TOKENIZER, ModelFiles
from webcluster.engine.encoders.model_settings import MULTILINGUAL, read_settings
from webcluster.engine.encoders.protocol import ModelPending
from webcluster.engine.encoders.threads import run_side_by_side
from webcluster.engine.types import Floats, ModelUnavailable

log = logging.getLogger(__name__)

RETRY_SECONDS = 30.0
# One language takes 30 to 50 thousand word pieces; the multilingual models have 105 thousand and more.
_MULTILINGUAL_VOCABULARY = 100_000
# From (tokens, dimensions) to (dimensions,), by the names that Sentence Transformers gives them.
_POOLINGS: dict[str, Callable[[Floats], Floats]] = {
    "cls": lambda tokens: tokens[0],
    "lasttoken": lambda tokens: tokens[-1],
    "max": lambda tokens: tokens.max(axis=0),
    "mean": lambda tokens: tokens.sum(axis=0) / len(tokens),
    "mean_sqrt_len_tokens": lambda tokens: tokens.sum(axis=0) / len(tokens) ** 0.5,
    "weightedmean": lambda tokens: np.average(tokens, axis=0, weights=np.arange(len(tokens)) + 1),
}


class OnnxEncoder:
    """The Encoder for a hub name or a folder. Loads on first use.

    Without `wait`, a model that is not on this machine is fetched in the background, and until then every
    call raises ModelPending.
    """

    def __init__(self, model: str, *, wait: bool = True) -> None:
        self.name = model
        self._wait = wait
        self._lock = threading.Lock()
        self._loaded: _Model | None = None
        self._fetching: threading.Thread | None = None
        self._failure: Exception | None = None
        self._retry_at = 0.0

    @property
    def identity(self) -> str:
        return self._model().identity

    def knows(self, language: str) -> bool:
        return self._model().knows(language)

    def for_languages(self, counts: Mapping[str, int]) -> "OnnxEncoder":
        return self

    def for_model(self, name: str | None) -> "OnnxEncoder":
        return self

    def encode(self, passages: Sequence[str]) -> Floats:
        model = self._model()
        vectors = np.empty((len(passages), model.dimensions), np.float32)

        def fill(row: int) -> None:
            vectors[row] = model.vector(passages[row])

        run_side_by_side(fill, len(passages))
        return vectors

    def _model(self) -> "_Model":
        with self._lock:
            if self._loaded is None and not self._is_fetching() and time.monotonic() >= self._retry_at:
                self._attempt(self._load_or_fetch)
            if self._is_fetching():
                raise ModelPending(f"Downloading the sentence encoder {self.name}. This happens only once.")
            if self._loaded is None:
                cause = str(self._failure).strip().partition("\n")[0].rstrip(".") or repr(self._failure)
                raise ModelUnavailable(
                    f"The sentence encoder {self.name} can't be loaded ({cause}). Whoever runs this "
                    "service can fetch it with `webcluster models`, or name a folder that holds a model in "
                    "WEBCLUSTER_MODEL or WEBCLUSTER_MULTILINGUAL_MODEL."
                ) from self._failure
            return self._loaded

    def _is_fetching(self) -> bool:
        return self._fetching is not None and self._fetching.is_alive()

    def _load_or_fetch(self) -> None:
        if files := model_files.find(self.name):
            self._loaded = _Model(self.name, files)
        elif self._wait:
            self._fetch()
        else:
            self._fetching = threading.Thread(target=self._attempt, args=[self._fetch], daemon=True)
            self._fetching.start()

    def _fetch(self) -> None:
        log.warning("Fetching the sentence encoder %s. This happens only once.", self.name)
        self._loaded = _Model(self.name, model_files.fetch(self.name))

    def _attempt(self, load: Callable[[], None]) -> None:
        try:
            load()
        except Exception as error:  # the hub's, ONNX Runtime's and the tokenizer's share no base
            self._failure = error.with_traceback(None)  # its frames may hold a whole model
            self._retry_at = time.monotonic() + RETRY_SECONDS


class _Model:
    def __init__(self, name: str, files: ModelFiles) -> None:
        # Slow to import, and lexical features need neither.
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        tokenizer = Tokenizer.from_file(files.folder / TOKENIZER)
        tokenizer.padding = None
        tokenizer.truncation = Truncation(max_length=MAX_TOKENS)
        self._tokenizer = tokenizer.compile()

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # passages run side by side instead, which scales better
        options.log_severity_level = 3
        onnxruntime.disable_telemetry_events()
        self._session = onnxruntime.InferenceSession(str(files.weights), options, ["CPUExecutionProvider"])
        self._inputs = [given.name for given in self._session.get_inputs()]
        outputs = [output.name for output in self._session.get_outputs()]
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]

        settings = read_settings(name, files.folder)
        if unknown := set(settings.pooling) - set(_POOLINGS):
            raise ValueError(f"its pooling mode {min(unknown)} is not known")
        self._poolings = [_POOLINGS[mode] for mode in settings.pooling]
        self._prompt = settings.prompt
        # Alone, the prompt ends in a closing token that it lacks before a passage.
        skips_prompt = settings.prompt and not settings.pools_prompt
        self._first_pooled = len(self._tokenizer.encode(settings.prompt).ids) - 1 if skips_prompt else 0
        self._languages = settings.languages
        self._multilingual = self._tokenizer.get_vocab_size() >= _MULTILINGUAL_VOCABULARY

        digest = hashlib.sha256(
            f"{MAX_TOKENS} {settings.pooling} {self._first_pooled} {self._prompt}".encode()
        )
        for path in (files.folder / TOKENIZER, *sorted(files.weights.parent.glob(f"{files.weights.name}*"))):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        self.identity = digest.hexdigest()[:32]
        self.dimensions = len(self.vector("a"))

    def knows(self, language: str) -> bool:
        if self._languages:
            return not self._languages.isdisjoint((language, MULTILINGUAL))
        return self._multilingual or language == "en"

    def vector(self, passage: str) -> Floats:
        # One passage a run: 8-bit models scale by the whole input, so a batch would change its vectors.
        ids = np.array([self._tokenizer.encode(self._prompt + passage).ids], np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        (states,) = self._session.run([self._output], {name: feed[name] for name in self._inputs})
        pooled = states[0]
        if pooled.ndim == 2:
            pooled = np.concatenate([pooling(pooled[self._first_pooled :]) for pooling in self._poolings])
        unit: Floats = pooled / max(float(np.sqrt(pooled @ pooled)), 1e-12)
        return unit
