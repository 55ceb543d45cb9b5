"""Features with topics planted in them."""

import numpy as np
from scipy.sparse import csr_array

from webcluster.engine.features.vectors import unit_rows
from webcluster.engine.types import Features


def as_features(vectors, kind="semantic"):
    vectors = unit_rows(np.float32(vectors))
    width = vectors.shape[1] if kind == "semantic" else 0
    terms = [str(n) for n in range(vectors.shape[1] - width)]
    return Features(kind, vectors[:, :width], csr_array(vectors[:, width:]), terms)


def topics(sizes, kind="semantic", seed=0):
    """Features in which two documents of a topic have a cosine near 0.4, and each document's topic."""
    chance = np.random.default_rng(seed)
    labels = chance.permutation(np.repeat(np.arange(len(sizes)), sizes))
    if kind == "semantic":
        noise = chance.normal(0, (1.5 / 384) ** 0.5, (len(labels), 384))
        return as_features(np.eye(384)[labels] + noise), labels
    words = np.argsort(chance.random((len(labels), 20)), axis=1)[:, :8] + 20 * labels[:, None]
    vectors = np.zeros((len(labels), 20 * len(sizes)), np.float32)
    np.put_along_axis(vectors, words, 1, axis=1)
    return as_features(vectors, kind), labels
