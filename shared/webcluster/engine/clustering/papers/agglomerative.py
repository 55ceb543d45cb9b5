"""Merges the two most alike clusters until k are left. Time and memory are O(documents²)."""

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import squareform

from webcluster.engine.clustering.papers.problem import Grouping, Problem
from webcluster.engine.clustering.papers.space import Reals, Space, products
from webcluster.engine.types import UNCLUSTERED, Integers
from webcluster.parameters import Linkage

# The paper scores by similarity, SciPy by distance: the highest similarity is the least distance.
_SCIPY_NAMES = {"max": "single", "min": "complete"}


def agglomerative(space: Space, problem: Problem) -> Grouping:
    count = len(space)
    if count == 1:
        return Grouping(np.zeros(1, np.intp))
    merges = _merges(space, problem.options.linkage)
    if problem.exact:
        return Grouping(_after(merges[: count - problem.k], count))
    # Stray documents merge last, and would use up a k that was meant for topics.
    topics = np.cumsum((merges < count).sum(axis=1) - 1)
    groups = _after(merges[: np.flatnonzero(topics == min(problem.k, topics.max()))[-1] + 1], count)
    is_topic = np.bincount(groups) > 1
    return Grouping(np.where(is_topic, np.cumsum(is_topic) - 1, UNCLUSTERED)[groups])


def _merges(space: Space, scoring: Linkage) -> Integers:
    """(documents - 1, 2) as SciPy numbers them: merge m makes node `documents + m`."""
    if scoring == "centroid" and space.similarity != "euclidean":
        return _centroid_merges(space)
    condensed = squareform(space.table(), checks=False)
    if scoring == "ward" and space.similarity == "cosine":
        condensed = np.sqrt(2 * condensed)  # the distance between the unit vectors
    merges: Integers = linkage(condensed, _SCIPY_NAMES.get(scoring, scoring))[:, :2].astype(np.intp)
    return merges


def _centroid_merges(space: Space) -> Integers:
    """Centroid linkage under a coefficient, as SciPy's is Euclidean only. Dot products are averaged."""
    count = len(space)
    shared = products(space.points, space.points)
    sizes, weights, nodes = space.sizes.copy(), np.ones(count), np.arange(count)
    # `least` is a lower bound on each cluster's distance to its nearest, and exact unless stale.
    least, partners, stale = np.zeros(count), np.zeros(count, np.intp), np.ones(count, bool)

    def refresh(row: int) -> Reals:
        distances = np.where(weights > 0, space.from_products(shared[row], sizes[row], sizes), np.inf)
        distances[row] = np.inf
        partners[row], least[row], stale[row] = distances.argmin(), distances.min(), False
        return distances

    merges = np.empty((count - 1, 2), np.intp)
    for merge in range(count - 1):
        while stale[kept := int(least.argmin())]:
            refresh(kept)
        pair = [kept, gone := partners[kept]]
        merges[merge] = nodes[pair]
        shares = weights[pair] / weights[pair].sum()
        merged = shares @ shared[pair]
        merged[kept] = shares @ merged[pair]
        shared[kept] = shared[:, kept] = merged
        sizes[kept] = merged[kept] if space.similarity == "cosine" else shares @ sizes[pair]
        weights[pair], nodes[kept], least[gone] = (weights[pair].sum(), 0), count + merge, np.inf
        stale |= (partners == kept) | (partners == gone)
        distances = refresh(kept)
        closer = distances < least
        least[closer], partners[closer], stale[closer] = distances[closer], kept, False
    return merges


def _after(merges: Integers, count: int) -> Integers:
    """The groups after these merges. Cutting by height would miss k where heights tie or turn back."""
    nodes = count + len(merges)
    parents = np.repeat(np.arange(count, nodes), 2)
    tree = coo_array((np.ones(len(parents)), (merges.ravel(), parents)), shape=(nodes, nodes))
    groups: Integers = connected_components(tree, directed=False)[1][:count].astype(np.intp)
    return groups
