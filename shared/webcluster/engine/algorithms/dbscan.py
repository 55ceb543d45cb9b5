"""DBSCAN: clusters are chains of dense neighbourhoods. Time is O(documents²), memory O(documents)."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from webcluster.engine.algorithms.space import Reals, Space
from webcluster.engine.algorithms.task import Grouping, Task
from webcluster.engine.types import UNCLUSTERED, Integers

# With no radius given, it is the least at which this share of the documents are cores.
_CORE_SHARE = {"fine": 0.5, "normal": 0.65, "coarse": 0.8}
_ROUNDING = 1e-6  # a pair at exactly the radius stays within it, whichever way it is computed


def dbscan(space: Space, task: Task) -> Grouping:
    reach = _reach(space, min(task.options.min_points, len(space)))
    radius, notes = task.options.radius, []
    if radius is None:
        radius = float(np.quantile(reach, _CORE_SHARE[task.granularity], method="lower"))
        notes = [f"The radius chosen from the data is {radius:.4g}."]
    radius += _ROUNDING
    groups = np.full(len(space), UNCLUSTERED, np.intp)
    is_core = reach <= radius
    if is_core.any():
        cores = space.take(np.flatnonzero(is_core))
        chains = _chains(cores, radius)
        # A border document joins its nearest core, not the first to reach it, so order plays no part.
        for rows, distances in space.blocks(cores.points):
            groups[rows] = np.where(
                distances.min(axis=1) <= radius, chains[distances.argmin(axis=1)], UNCLUSTERED
            )
        groups[is_core] = chains
    return Grouping(groups, notes=notes)


def _reach(space: Space, min_points: int) -> Reals:
    """The radius at which each document becomes a core."""
    reach = np.empty(len(space))
    for rows, distances in space.blocks(space.points):
        np.fill_diagonal(distances[:, rows], 0)  # under zero-aware and matching it is not 0 by itself
        reach[rows] = np.partition(distances, min_points - 1, axis=1)[:, min_points - 1]
    return reach


def _chains(cores: Space, radius: float) -> Integers:
    """Connected components, merged block by block so that the links are never all in memory."""
    chains = np.arange(len(cores))
    for rows, distances in cores.blocks(cores.points):
        here, there = np.nonzero(distances <= radius)
        links = coo_array((np.ones(len(here), bool), (chains[rows][here], chains[there])), (len(cores),) * 2)
        chains = connected_components(links, directed=False)[1][chains]
    return np.unique(chains, return_inverse=True)[1]
