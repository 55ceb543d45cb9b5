"""The vectors of documents and general subjects, as labelling compares them."""

from webcluster.engine.encoders.protocol import Encoder
from webcluster.engine.features.embedding import Embedding
from webcluster.engine.features.vectors import unit_rows, without_direction
from webcluster.engine.labels.subjects import subject_vectors
from webcluster.engine.types import Floats, Integers

_QUERY, _LIST = 0.7, 0.3  # how much of their meanings is taken out of each document's: all have them

_subjects: dict[str, tuple[Floats, Floats]] = {}  # by the encoder's identity


class Meanings:
    """Some encoders put all texts close together, so the direction that all subjects share is taken out."""

    def __init__(self, embedding: Embedding, encoder: Encoder) -> None:
        if encoder.identity not in _subjects:
            subjects = subject_vectors(encoder)
            common = unit_rows(subjects.mean(axis=0)[None])[0]
            _subjects[encoder.identity] = common, without_direction(subjects, common)
        self._common, self.subjects = _subjects[encoder.identity]
        self._vectors = embedding.vectors
        self._shared = _LIST * self._vectors.mean(axis=0)
        query = embedding.query
        self._query = None if query is None else without_direction(query[None], self._common)[0]

    def documents(self, rows: Integers) -> Floats:
        """A document without a vector keeps its zeros."""
        vectors = self._vectors[rows]
        vectors = without_direction(vectors - self._shared * vectors.any(axis=1, keepdims=True), self._common)
        return vectors if self._query is None else without_direction(vectors, self._query, _QUERY)
