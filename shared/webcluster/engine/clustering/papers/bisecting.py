"""Bisecting k-means: split the loosest cluster in two until there are k."""

import numpy as np

from webcluster.engine.clustering.papers.kmeans import best_of
from webcluster.engine.clustering.papers.problem import Grouping, Problem
from webcluster.engine.clustering.papers.space import Space


def bisecting_kmeans(space: Space, problem: Problem) -> Grouping:
    """Balanced splits cost O(documents x log k x dimensions) a round."""
    options, random = problem.options, problem.random()
    groups = np.zeros(len(space), np.intp)
    scatter = np.zeros(problem.k)
    for new in range(1, problem.k):
        loosest = int(scatter[:new].argmax())
        rows = np.flatnonzero(groups == loosest)
        halves = best_of(space.take(rows), 2, options.split_trials, options.max_iterations, random)
        groups[rows[halves == 1]] = new
        scatter[[loosest, new]] = [_scatter(space.take(rows[halves == half])) for half in (0, 1)]
    return Grouping(groups)


def _scatter(cluster: Space) -> float:
    """Its members' summed cost; negative for one member, which can't be split."""
    if len(cluster) == 1:
        return -1
    return float(cluster.nearest(cluster.means(np.zeros(len(cluster), np.intp), 1))[1].sum())
