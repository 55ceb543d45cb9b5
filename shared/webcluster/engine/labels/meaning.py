"""The vectors of documents and general subjects, as labelling compares them."""

import numpy as np

from webcluster.engine.encoders.protocol import Encoder
from webcluster.engine.features.embedding import Embedding
from webcluster.engine.labels.subjects import subject_vectors
from webcluster.engine.types import Floats, Integers

_QUERY, _LIST = 0.7, 0.3  # how much of their meanings is taken out of each document's: all have them

_subjects: dict[str, tuple[Floats, Floats]] = {}  # by the encoder's identity


class Meanings:
    """Some encoders put all texts close together, so the direction that all subjects share is taken out."""

    def __init__(self, embedding: Embedding, encoder: Encoder) -> None:
        if encoder.identity not in _subjects:
            subjects = subject_vectors(encoder)
            common = _unit(subjects.mean(axis=0))
            _subjects[encoder.identity] = common, _without(common, subjects)
        self._common, self.subjects = _subjects[encoder.identity]
        self._vectors = embedding.vectors
        self._shared = _LIST * self._vectors.mean(axis=0)
        self._query = None if embedding.query is None else _without(self._common, embedding.query[None])[0]

    def documents(self, rows: Integers) -> Floats:
        """A document without a vector keeps its zeros."""
        vectors = self._vectors[rows]
        vectors = _without(self._common, vectors - self._shared * vectors.any(axis=1, keepdims=True))
        return vectors if self._query is None else _without(self._query, vectors, _QUERY)


def _unit(vectors: Floats) -> Floats:
    units: Floats = vectors / np.sqrt(np.maximum(np.vecdot(vectors, vectors), 1e-12))[..., None]
    return units


def _without(direction: Floats, vectors: Floats, part: float = 1) -> Floats:
    along: Floats = np.float32(part) * (vectors @ direction)
    return _unit(vectors - along[:, None] * direction)
