"""DBSCAN: clusters are chains of dense neighbourhoods. Time and memory are O(documents²)."""

from functools import partial

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from webcluster.engine.clustering.papers.problem import Grouping, Problem
from webcluster.engine.clustering.papers.space import Reals, Space, centroids
from webcluster.engine.types import UNCLUSTERED, Integers

# Radii are tried at which these shares of the documents are cores, and at which the last clusters join.
_CORE_SHARES = np.linspace(0.3, 1, 15)
_LAST_MERGES = 15
_STEPS = {"fine": -3, "normal": 0, "coarse": 3}
_ROUNDING = 1e-6  # a pair at exactly the radius stays within it, whichever way it is computed


def dbscan(space: Space, problem: Problem) -> Grouping:
    if len(space) == 1:
        return Grouping(np.zeros(1, np.intp))
    table = space.table()
    rank = min(problem.options.min_points, len(space)) - 1
    reach = np.partition(table, rank, axis=1)[:, rank].copy()  # the radius at which each becomes a core
    # Two cores link at the largest of their distance and their reaches, so one tree serves all radii.
    tree = linkage(squareform(np.maximum(np.maximum(table, reach), reach[:, None]), checks=False), "single")
    heights = tree[:, 2]
    groups_at = partial(_groups_at, table, reach, tree)
    if problem.options.radius is not None:
        return Grouping(groups_at(problem.options.radius))
    radii = np.quantile(reach, _CORE_SHARES, method="higher").tolist()
    radii += np.unique(heights[heights > radii[-1]])[-_LAST_MERGES:].tolist()
    # Where nothing stands apart, the tie goes to the widest.
    best = max(range(len(radii)), key=lambda n: (_silhouette(table, groups_at(radii[n])), n))
    radius = radii[np.clip(best + _STEPS[problem.granularity], 0, len(radii) - 1)]
    return Grouping(groups_at(radius), notes=[f"The radius chosen from the data is {radius:.4g}."])


def _groups_at(table: Reals, reach: Reals, tree: Reals, radius: float) -> Integers:
    radius += _ROUNDING
    groups = np.full(len(table), UNCLUSTERED, np.intp)
    cores, others = np.flatnonzero(reach <= radius), np.flatnonzero(reach > radius)
    if len(cores):
        groups[cores] = np.unique(fcluster(tree, radius, "distance")[cores], return_inverse=True)[1]
        # A border document joins its nearest core, not the first to reach it, so order plays no part.
        nearest = cores[table[np.ix_(others, cores)].argmin(axis=1)]
        groups[others] = np.where(table[others, nearest] <= radius, groups[nearest], UNCLUSTERED)
    return groups


def _silhouette(table: Reals, groups: Integers) -> float:
    """How much nearer documents are to their own cluster than to the next, summed. Noise counts nothing."""
    if groups.max() < 1:
        return 0
    rows = np.flatnonzero(groups != UNCLUSTERED)
    own = groups[rows]
    sizes = np.bincount(own)[own]
    means = centroids(table, groups, groups.max() + 1)
    inside = means[own, rows] * sizes / np.maximum(sizes - 1, 1)
    means[own, rows] = np.inf
    outside = means.min(axis=0)[rows]
    return float(((outside - inside) / np.maximum(np.maximum(inside, outside), _ROUNDING))[sizes > 1].sum())
