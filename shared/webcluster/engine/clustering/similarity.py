"""How alike documents are: the cosines of their features, and the same after blending with neighbours."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from webcluster.engine.profiles import Blending
from webcluster.engine.types import Features, Floats, Integers

_NEIGHBOUR_SHARE = 1 / 3  # of a short list at most, or its topics would blend into one
_NEIGHBOUR_WEIGHT = 2.5  # all together, beside the document's own 1
_CLOSE_NEIGHBOURS = 5
_COHESION_SAMPLE = 1_000  # documents: the most that the profiles were tuned on
_COHESION_SAMPLES = 4
_DENSE_CELLS = 200_000  # up to here, dense arithmetic is quicker than sparse


def take(features: Features, rows: Integers | slice) -> Features:
    return replace(features, dense=features.dense[rows], sparse=features.sparse[rows])


def sample_of(count: int, seed: int, size: int) -> Integers:
    """Up to `size` of the rows, in order."""
    if count <= size:
        return np.arange(count)
    return np.sort(np.random.default_rng(seed).choice(count, size, replace=False))


def word_cosines(left: Features, right: Features) -> Floats:
    """(left, right) dot products of the sparse parts."""
    products: Floats
    if left is right and left.sparse.shape[0] * left.sparse.shape[1] <= _DENSE_CELLS:
        words = left.sparse.toarray()
        products = words @ words.T
    else:
        products = (left.sparse @ right.sparse.T).toarray()
    return products


def cosines(left: Features, right: Features) -> Floats:
    """(left, right) dot products of whole rows."""
    products = word_cosines(left, right)
    if left.dense.shape[1]:
        products += left.dense @ right.dense.T
    return products


def above_chance(products: Floats, quantile: float) -> Floats:
    """Less what each document shares with many others, as long texts do by chance. Rows keep their length."""
    roots, lengths = np.sqrt(np.quantile(products, quantile, axis=1)), np.sqrt(products.diagonal())
    rest: Floats = _normalised(products - roots * roots[:, None]) * lengths * lengths[:, None]
    return rest


def neighbour_weights(similarity: Floats, blending: Blending) -> csr_array:
    """(documents, candidates) how much of each of its nearest candidates a document takes on."""
    rows, candidates = similarity.shape
    nearest = _nearest(similarity, blending.neighbours)
    weights = np.take_along_axis(similarity, nearest, axis=1).clip(0) ** np.float32(blending.sharpness)
    weights *= _NEIGHBOUR_WEIGHT / np.maximum(weights.sum(axis=1, keepdims=True), 1e-9)
    starts = np.arange(rows + 1) * nearest.shape[1]
    return csr_array((weights.ravel(), nearest.ravel(), starts), (rows, candidates))


def blend(similarity: Floats, blending: Blending) -> Floats:
    """The cosines that documents have once each is added to its neighbours.

    Two snippets on one subject often share no word, while their neighbours share many. A second round
    blends the documents themselves again, with the better neighbours that the first one found.
    """
    blended = similarity
    for _ in range(blending.rounds):
        weights = neighbour_weights(without_diagonal(blended), blending)
        half = np.ascontiguousarray((similarity + weights @ similarity).T)
        blended = _normalised(half + weights @ half)
    return blended


def cohesion(similarity: Floats) -> float:
    """How often two of a document's nearest neighbours are also each other's: the clustering coefficient.

    It is near 0.2 for broad subjects that fade into one another, and above 0.5 for narrow, distinct ones.
    It also falls as subjects get more documents, so a longer list is measured in samples of one size.
    """
    if (count := len(similarity)) > _COHESION_SAMPLE:
        samples = (sample_of(count, seed, _COHESION_SAMPLE) for seed in range(_COHESION_SAMPLES))
        return float(np.mean([cohesion(similarity[np.ix_(rows, rows)]) for rows in samples]))
    others = without_diagonal(similarity)
    nearest = _nearest(others, _CLOSE_NEIGHBOURS)
    count = nearest.shape[1]
    linked = np.zeros(others.shape, np.bool_)
    np.put_along_axis(linked, nearest, np.take_along_axis(others, nearest, axis=1) > 0, axis=1)
    triangles = linked[nearest[:, :, None], nearest[:, None, :]].sum()
    return float(triangles / (len(others) * max(1, count * (count - 1))))


def without_diagonal(similarity: Floats) -> Floats:
    others = similarity.copy()
    np.fill_diagonal(others, 0)
    return others


def _nearest(similarity: Floats, most: int) -> Integers:
    count = max(1, min(most, int(similarity.shape[1] * _NEIGHBOUR_SHARE)))
    return np.argpartition(similarity, -count, axis=1)[:, -count:]


def _normalised(products: Floats) -> Floats:
    lengths = np.sqrt(np.maximum(products.diagonal(), 1e-6))
    products /= lengths
    products /= lengths[:, None]
    return products
