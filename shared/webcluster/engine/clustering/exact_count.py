"""Finds exactly k groups. O(documents²)."""

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster

from webcluster.engine.clustering.discovery import compare, with_neighbours
from webcluster.engine.clustering.linkage import dendrogram
from webcluster.engine.clustering.similarity import blend
from webcluster.engine.clustering.spherical_kmeans import (
    keeping_every_group,
    members_of,
    settle,
    to_centroids,
)
from webcluster.engine.profiles import LIGHT, Profile
from webcluster.engine.types import UNCLUSTERED, Features, Floats, Integers

_EXTRA_BRANCHES = (0, 1, 2, 4, 8)
_ROUNDS = 3


def exactly_k(features: Features, profile: Profile, k: int) -> Integers:
    """(documents,) only a document that resembles no group at all is left out."""
    similarity, _ = compare(features, profile)
    # A stray must not use up one of the groups, unless there is nothing else to make them of.
    rows = with_neighbours(similarity)
    if len(rows) < 2 * k:
        rows = np.arange(len(similarity))
    groups = np.full(len(similarity), UNCLUSTERED)
    among = similarity[rows][:, rows]
    groups[rows] = _reconsidered(among, _best_run(blend(among, LIGHT), k))
    nearness = to_centroids(similarity, groups)
    joining = (groups == UNCLUSTERED) & (nearness.max(axis=0) > 0)
    return np.where(joining, nearness.argmax(axis=0), groups)


def _best_run(blended: Floats, k: int) -> Integers:
    """The best separated of a few runs of k-means, each started from the k largest branches of a tree.

    The tightest run would halve a large topic sooner than give a small one its own group.
    """
    if k == 1 or k == len(blended):
        return np.arange(len(blended)) % k
    tree = dendrogram(blended, "average")
    starts = [_largest_branches(tree, k, min(k + extra, len(blended))) for extra in _EXTRA_BRANCHES]
    starts.append(_largest_branches(dendrogram(blended, "ward"), k, k))
    runs = (settle(blended, start, keep_groups=True) for start in starts)
    return max(runs, key=lambda run: _separation(blended, run))


def _reconsidered(similarity: Floats, groups: Integers) -> Integers:
    """K-means on the unblended cosines, where a document is no part of the centroid that it is compared with.

    Otherwise its own share holds it in whichever small group it began in.
    """
    for _ in range(_ROUNDS):
        members = members_of(groups).toarray()
        sums = members @ similarity
        own = members * (members.sum(axis=1, keepdims=True) > 2)  # half of a pair would have no centroid
        squares = (sums * members).sum(axis=1, keepdims=True) - own * (2 * sums - 1)
        groups = keeping_every_group(groups, ((sums - own) / np.sqrt(squares.clip(1e-6))).argmax(axis=0))
    return groups


def _largest_branches(tree: NDArray[np.float64], k: int, branches: int) -> Integers:
    # Cut by the order of merges: by height, ties would give fewer branches than asked.
    in_order = tree.copy()
    in_order[:, 2] = np.arange(len(tree))
    groups = fcluster(in_order, len(tree) - branches + 0.5, "distance") - 1
    numbers = np.full(branches, UNCLUSTERED)
    numbers[np.argsort(-np.bincount(groups), kind="stable")[:k]] = np.arange(k)
    largest: Integers = numbers[groups]
    return largest


def _separation(blended: Floats, groups: Integers) -> float:
    """How much nearer documents are to their own group than to the next, summed. One alone counts nothing."""
    sums, sizes, rows = members_of(groups) @ blended, np.bincount(groups), np.arange(len(groups))
    own = (sums[groups, rows] - 1) / np.maximum(sizes[groups] - 1, 1)
    means = sums / sizes[:, None]
    means[groups, rows] = -1
    return float((own - means.max(axis=0))[sizes[groups] > 1].sum())
