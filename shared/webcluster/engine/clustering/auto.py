"""The default algorithm: a tree chooses the groups, and k-means settles their members.

Every pair is compared only within a sample, so time and memory grow in step with the list.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh

from webcluster.engine.clustering.cutting import BY_MEANING, BY_WORDS, Scale, exactly_k_groups, groups_at_cut
from webcluster.engine.clustering.similarity import (
    blend,
    cosines,
    fullness,
    neighbour_weights,
    sample_of,
    take,
    without_diagonal,
)
from webcluster.engine.clustering.spherical_kmeans import spread, to_centroids, typicality, without_small
from webcluster.engine.features.vectors import unit_rows
from webcluster.engine.types import UNCLUSTERED, Features, Floats, Integers, Partition
from webcluster.parameters import Granularity, Parameters

_SMOOTHED_WIDTH = 128
_MOST_LANDMARKS = 1_500
_BLOCK_ROWS = 2_048
# Lifts the blended cosines of documents that have only words to where those by meaning lie.
_WORDS_TO_MEANING = 0.6
# A member's nearest few in its group must be this many times as like it as the documents outside are,
# or else as alike as only documents on one subject get.
_WITNESSES = 3
_CONTRAST = 2.4
_SURELY_ALIKE = 0.35
_LEAST_OF_STRAY_LIMIT = 0.8  # their mean is lower than the very nearest, which the limit is for


def cluster_auto(features: Features, parameters: Parameters) -> Partition:
    """Expects rows of unit length. Empty ones are left unclustered."""
    usable = np.flatnonzero(np.diff(features.sparse.indptr).astype(bool) | features.dense.any(axis=1))
    k = parameters.k and min(parameters.k, len(usable))
    sample = usable[sample_of(len(usable), parameters.options.seed, at_least=3 * (k or 0))]
    sampled = features if len(sample) == len(features.dense) else take(features, sample)

    groups = np.full(len(features.dense), UNCLUSTERED)
    if len(sample) < 2:
        groups[sample] = 0
    elif k:
        groups[sample] = _exactly_k(sampled, k)
    else:
        groups[sample] = _as_found(sampled, parameters.granularity, len(usable))
    if len(sample) < len(usable):
        groups = spread(features, groups, least=0 if k else _scale(features).stray, keep_groups=bool(k))

    notes = []
    if k != parameters.k:
        notes.append(f"k is {k}, not {parameters.k}: only that many documents are distinct and have words.")
    return Partition(groups, typicality(features, groups), notes=notes)


def choose_k(features: Features, granularity: Granularity) -> int:
    """How many groups the default algorithm finds in these features, and at least 1."""
    sample = sample_of(len(features.dense), seed=0)
    if len(sample) < 2:
        return 1
    return max(1, int(_as_found(take(features, sample), granularity, len(features.dense)).max()) + 1)


def smoothed(features: Features) -> Floats:
    """(documents, at most 128) unit vectors, each blended with its nearest neighbours.

    They lie along the main axes of a sample, which is also where neighbours are looked for.
    """
    count = len(features.dense)
    chosen = sample_of(count, seed=0, at_most=_MOST_LANDMARKS)
    landmarks = take(features, chosen)
    among = cosines(landmarks, landmarks)
    strengths, axes = eigh(among, subset_by_index=(max(0, len(chosen) - _SMOOTHED_WIDTH), len(chosen) - 1))
    strong = strengths > 1e-4
    to_axes = axes[:, strong] / np.sqrt(strengths[strong])
    places = among @ to_axes

    vectors = np.empty((count, to_axes.shape[1]), np.float32)
    for start in range(0, count, _BLOCK_ROWS):
        rows = slice(start, start + _BLOCK_ROWS)
        alike = cosines(take(features, rows), landmarks)
        own = alike @ to_axes
        here = np.flatnonzero((chosen >= start) & (chosen < rows.stop))
        alike[chosen[here] - start, here] = 0  # no document is its own neighbour
        vectors[rows] = unit_rows(own + neighbour_weights(alike) @ places)
    return vectors


def _scale(features: Features) -> Scale:
    return BY_MEANING if features.dense.shape[1] else BY_WORDS


def _stray_limits(features: Features) -> Floats:
    """For each document, how near its neighbours must be for it not to be like no other."""
    limits = np.where(features.dense.any(axis=1), BY_MEANING.stray, BY_WORDS.stray)
    lowered: Floats = (limits * fullness(len(limits)) ** 0.1).astype(np.float32)
    return lowered


def _with_neighbours(features: Features, alike: Floats) -> Integers:
    return np.flatnonzero(without_diagonal(alike).max(axis=1) > _stray_limits(features))


def _blended(features: Features, alike: Floats, rows: Integers) -> Floats:
    blended = blend(alike[rows][:, rows])
    by_words = np.logical_not(features.dense.any(axis=1))[rows]
    if features.dense.shape[1] and by_words.any():
        among = np.ix_(by_words, by_words)
        blended[among] = blended[among].clip(0) ** _WORDS_TO_MEANING
    return blended


def _as_found(features: Features, granularity: Granularity, listed: int) -> Integers:
    alike = cosines(features, features)
    rows = _with_neighbours(features, alike)
    groups = np.full(len(alike), UNCLUSTERED)
    if len(rows) > 1:
        blended = _blended(features, alike, rows)
        groups[rows] = groups_at_cut(blended, _scale(features), granularity, features.query_share, listed)
        groups[~_belongs(alike, groups, _stray_limits(features))] = UNCLUSTERED
    return without_small(groups, 2)


def _belongs(alike: Floats, groups: Integers, limits: Floats) -> NDArray[np.bool_]:
    """Blending makes any document resemble some group. To stay, it must do so unblended too."""
    others = without_diagonal(alike)
    together = groups == groups[:, None]
    sizes = together.sum(axis=1)
    inside = others * together
    nearest = np.sort(inside, axis=1)[:, -_WITNESSES:].sum(axis=1) / np.clip(sizes - 1, 1, _WITNESSES)
    outside = (others - inside).sum(axis=1) / np.maximum(len(groups) - sizes, 1)
    needed = _CONTRAST * fullness(len(groups)) ** 0.25 * outside
    belongs: NDArray[np.bool_] = nearest > np.clip(needed, _LEAST_OF_STRAY_LIMIT * limits, _SURELY_ALIKE)
    return belongs


def _exactly_k(features: Features, k: int) -> Integers:
    alike = cosines(features, features)
    # A stray must not use up one of the groups, unless there is nothing else to make them of.
    rows = _with_neighbours(features, alike)
    if len(rows) < 2 * k:
        rows = np.arange(len(alike))
    groups = np.full(len(alike), UNCLUSTERED)
    groups[rows] = exactly_k_groups(_blended(features, alike, rows), k)
    # A caller who names k wants everything sorted, so a stray joins any centroid that it is at all like.
    nearness = to_centroids(alike, groups)
    joins = (groups == UNCLUSTERED) & (nearness.max(axis=0) > 0)
    return np.where(joins, nearness.argmax(axis=0), groups)
