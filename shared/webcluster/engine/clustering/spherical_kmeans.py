"""Spherical k-means: settles the members of the tree's groups, and places the rest of a long list."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csc_array, csr_array

from webcluster.engine.types import UNCLUSTERED, Features, Floats, Integers

_ROUNDS = 3
_BLOCK_ROWS = 4_096
_CENTROID_CELLS = 20_000_000


def members_of(groups: Integers) -> csc_array:
    """(groups, documents) 1 where the document is in the group."""
    placed = groups != UNCLUSTERED
    own = groups[placed]
    return csc_array(
        (np.ones(len(own), np.float32), own, np.append(0, np.cumsum(placed))),
        (own.max(initial=UNCLUSTERED) + 1, len(groups)),
    )


def count_groups(groups: Integers) -> int:
    return int(groups.max(initial=UNCLUSTERED)) + 1


def sizes_of(groups: Integers) -> Integers:
    return np.bincount(groups[groups != UNCLUSTERED])


def without_small(groups: Integers, least: float) -> Integers:
    """Dissolves the groups with fewer members, and numbers the others without gaps."""
    stays = np.bincount(groups + 1, minlength=1) >= least
    stays[0] = False
    numbered: Integers = np.where(stays, np.cumsum(stays) - 1, UNCLUSTERED)[groups + 1]
    return numbered


def to_centroids(similarity: Floats, groups: Integers) -> Floats:
    """(groups, documents) cosines with each group's centroid, from the documents' cosines alone."""
    sums = members_of(groups) @ similarity
    placed = np.flatnonzero(groups != UNCLUSTERED)
    squares = np.bincount(groups[placed], sums[groups[placed], placed])
    nearness: Floats = sums / np.sqrt(np.maximum(squares, 1e-9), dtype=np.float32)[:, None]
    return nearness


def settle(similarity: Floats, groups: Integers, keep_groups: bool = False) -> Integers:
    """K-means on a table of cosines, at O(documents²) a round. Every document is placed."""
    for _ in range(_ROUNDS):
        if groups.max() == UNCLUSTERED:
            break
        moved = to_centroids(similarity, groups).argmax(axis=0)
        moved = keeping_every_group(groups, moved) if keep_groups else without_small(moved, 2)
        if np.array_equal(moved, groups):
            break
        groups = moved
    return groups


def spread(features: Features, groups: Integers, stray_share: float, keep_groups: bool) -> Integers:
    """K-means on the features of a whole list, started from the groups of a sample.

    A document is left out if its cosine with the nearest centroid is below `stray_share` of the usual one.
    A round costs O(documents x groups x features).
    """
    for _ in range(_ROUNDS):
        if groups.max() == UNCLUSTERED:
            break
        nearest, cosines = nearest_centroids(features, groups)
        moved = np.where(cosines > max(0, stray_share * float(np.median(cosines))), nearest, UNCLUSTERED)
        groups = keeping_every_group(groups, moved) if keep_groups else without_small(moved, 2)
    return groups


def nearest_centroids(features: Features, groups: Integers) -> tuple[Integers, Floats]:
    """Each document's nearest group, and its cosine with that group's centroid."""
    dense, words, columns = _centroids(features, groups)
    nearest, cosines = np.empty_like(groups), np.empty(len(groups), np.float32)
    for start in range(0, len(groups), _BLOCK_ROWS):
        rows = slice(start, start + _BLOCK_ROWS)
        nearness = features.dense[rows] @ dense + features.sparse[rows][:, columns] @ words
        nearest[rows], cosines[rows] = nearness.argmax(axis=1), nearness.max(axis=1)
    return nearest, cosines


def summed(features: Features, groups: Integers) -> Features:
    """One row for each group: the sum of its members' vectors."""
    members = csr_array(members_of(groups))
    return replace(features, dense=members @ features.dense, sparse=members @ features.sparse)


def typicality(features: Features, groups: Integers) -> Floats:
    """From 0 to 1: each document's cosine with its own centroid, or 0 for one that is in no group."""
    sparse, k = features.sparse, groups.max(initial=UNCLUSTERED) + 1
    owners = np.repeat(np.arange(len(groups)), np.diff(sparse.indptr))
    _, cells = np.unique(groups[owners] * sparse.shape[1] + sparse.indices, return_inverse=True)
    products = np.zeros(len(groups))
    products += np.bincount(owners, sparse.data * np.bincount(cells, sparse.data)[cells], len(groups))
    if features.dense.shape[1] and k:
        sums = members_of(groups) @ features.dense
        for start in range(0, len(groups), _BLOCK_ROWS):
            rows = slice(start, start + _BLOCK_ROWS)
            products[rows] += np.einsum("ij,ij->i", features.dense[rows], sums[groups[rows]])
    lengths = np.sqrt(np.maximum(np.bincount(groups + 1, products), 1e-9))[groups + 1]
    return np.where(groups == UNCLUSTERED, 0, products / lengths).clip(0, 1).astype(np.float32)


def _centroids(features: Features, groups: Integers) -> tuple[Floats, Floats, Integers]:
    """Unit centroids as columns: their dense part, their heaviest terms, and which terms those are."""
    sums = summed(features, groups)
    dense, sparse = sums.dense, sums.sparse
    squares = sparse * sparse
    lengths = np.sqrt(np.maximum((dense * dense).sum(axis=1) + squares.sum(axis=1), 1e-9))
    weights = squares.T @ lengths**-2
    heaviest = np.argsort(-weights, kind="stable")[
        : min(np.count_nonzero(weights), _CENTROID_CELLS // len(dense))
    ]
    return dense.T / lengths, sparse[:, heaviest].T.toarray(order="C") / lengths, heaviest


def keeping_every_group(groups: Integers, moved: Integers) -> Integers:
    """The moves, less those that would leave a group empty."""
    while len(emptied := np.setdiff1d(groups[groups != UNCLUSTERED], moved)):
        moved = np.where(np.isin(groups, emptied), groups, moved)
    return moved
