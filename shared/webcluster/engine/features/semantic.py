"""A sentence encoder's vectors, joined with tf-idf."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from webcluster.engine.features.embedding import Embedding
from webcluster.engine.features.vectors import unit_rows
from webcluster.engine.types import Features

_WORDS_SHARE = 0.45  # of two documents' cosine


def semantic_features(embedding: Embedding, lexical: Features) -> Features:
    """Unit rows of meaning and words together; of words alone for a document without a vector."""
    if not embedding.vectors.shape[1]:
        return replace(lexical, notes=embedding.notes)
    dense, query_share = embedding.vectors.copy(), None
    if embedding.query is not None:
        along = dense @ embedding.query
        query_share = float(along[dense.any(axis=1)].mean())
        dense = unit_rows(dense - np.outer(along, embedding.query))

    words, word_counts = lexical.sparse, np.diff(lexical.sparse.indptr)
    shares = np.where(dense.any(axis=1), _WORDS_SHARE * (word_counts > 0), 1).astype(np.float32)
    dense *= np.sqrt(1 - shares)[:, None]
    values = words.data * np.repeat(np.sqrt(shares), word_counts)
    return Features(
        "semantic",
        dense,
        csr_array((values, words.indices, words.indptr), words.shape),
        lexical.terms,
        notes=embedding.notes,
        query_share=query_share,
    )
