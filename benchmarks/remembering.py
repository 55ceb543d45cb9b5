"""An encoder for benchmarks that cluster the same texts many times."""

from copy import copy

import numpy as np

from webcluster.engine.encoders.choice import default_encoder
from webcluster.settings import Settings


class RememberingEncoder:
    """The product's choice of encoders, each of which encodes a passage once."""

    def __init__(self, model, multilingual_model=Settings.model_fields["multilingual_model"].default):
        self._encoder = default_encoder(model, multilingual_model)
        self.vectors = {}  # by the encoder's identity, then by passage

    def __getattr__(self, name):
        if name not in ("name", "identity", "knows"):
            raise AttributeError(name)
        return getattr(self._encoder, name)

    def for_languages(self, counts):
        return self._around(self._encoder.for_languages(counts))

    def for_model(self, name):
        return self._around(self._encoder.for_model(name))

    def _around(self, encoder):
        other = copy(self)
        other._encoder = encoder
        return other

    def encode(self, passages):
        if not passages:
            return self._encoder.encode(passages)
        known = self.vectors.setdefault(self.identity, {})
        if new := list(set(passages).difference(known)):
            known.update(zip(new, self._encoder.encode(new), strict=True))
        return np.array([known[passage] for passage in passages])
