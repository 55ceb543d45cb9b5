"""How alike documents are: the cosines of their features, and the same after blending with neighbours."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from webcluster.engine.types import Features, Floats, Integers

_NEIGHBOURS = 10
_NEIGHBOUR_SHARE = 1 / 3  # of a short list at most, or its topics would blend into one
_NEIGHBOUR_WEIGHT = 2.0  # all together, beside the document's own 1
_NEARNESS_POWER = 1.5
_FULL_LIST = 50
_DENSE_CELLS = 200_000  # up to here, dense arithmetic is quicker than sparse
_LEAST_SAMPLE = 400
_MOST_SAMPLE = 3_000


def take(features: Features, rows: Integers | slice) -> Features:
    return replace(features, dense=features.dense[rows], sparse=features.sparse[rows])


def sample_of(count: int, seed: int, at_least: int = 0, at_most: int = _MOST_SAMPLE) -> Integers:
    """The rows whose every pair is compared: a short list whole, or a few hundred pairs a document."""
    size = max(_LEAST_SAMPLE, at_least, min(int(16 * count**0.5), at_most))
    if count <= size:
        return np.arange(count)
    return np.sort(np.random.default_rng(seed).choice(count, size, replace=False))


def fullness(count: int) -> float:
    """From 0 to 1. In a short list the nearest neighbours are farther off, for want of choice."""
    return min(1, count / _FULL_LIST)


def cosines(left: Features, right: Features) -> Floats:
    """(left, right) dot products of whole rows."""
    if left is right and left.sparse.shape[0] * left.sparse.shape[1] <= _DENSE_CELLS:
        words = left.sparse.toarray()
        products: Floats = words @ words.T
    else:
        products = (left.sparse @ right.sparse.T).toarray()
    if left.dense.shape[1]:
        products += left.dense @ right.dense.T
    return products


def neighbour_weights(alike: Floats) -> csr_array:
    """(documents, candidates) how much of each of its nearest candidates a document takes on."""
    rows, candidates = alike.shape
    count = max(1, min(_NEIGHBOURS, int(candidates * _NEIGHBOUR_SHARE)))
    nearest = np.argpartition(alike, -count, axis=1)[:, -count:]
    weights = np.take_along_axis(alike, nearest, axis=1).clip(0) ** np.float32(_NEARNESS_POWER)
    weights *= _NEIGHBOUR_WEIGHT / np.maximum(weights.sum(axis=1, keepdims=True), 1e-9)
    return csr_array((weights.ravel(), nearest.ravel(), np.arange(rows + 1) * count), alike.shape)


def blend(alike: Floats) -> Floats:
    """The cosines that documents have once each is added to its neighbours.

    Two snippets on one subject often share no word, while their neighbours share many.
    """
    weights = neighbour_weights(without_diagonal(alike))
    half = alike + weights @ alike
    whole = half.T + weights @ half.T
    lengths = np.sqrt(np.maximum(whole.diagonal(), 1e-9))
    blended: Floats = whole / lengths / lengths[:, None]
    return blended


def without_diagonal(alike: Floats) -> Floats:
    others = alike.copy()
    np.fill_diagonal(others, 0)
    return others
