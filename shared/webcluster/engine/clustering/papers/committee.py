"""Clustering by committee: k-means with centroids from core members only, so outliers pull nothing."""

import numpy as np

from webcluster.engine.clustering.papers.kmeans import assign, is_settled, kmeans
from webcluster.engine.clustering.papers.problem import Grouping, Problem
from webcluster.engine.clustering.papers.space import Reals, Space
from webcluster.engine.types import UNCLUSTERED, Integers


def committee(space: Space, problem: Problem) -> Grouping:
    """Starts from k-means, and costs about as much again."""
    groups, costs = assign(space, space.means(kmeans(space, problem).groups, problem.k))
    for _ in range(problem.options.max_iterations):
        before = groups
        groups, costs = assign(
            space, space.means(_cores(groups, costs, problem.options.core_share), problem.k)
        )
        if is_settled(before, groups):
            break
    return Grouping(groups)


def _cores(groups: Integers, costs: Reals, share: float) -> Integers:
    """The groups with all but their nearest members left out."""
    order = np.lexsort((costs, groups))
    ranks = np.empty(len(groups), np.intp)
    ranks[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return np.where(ranks < share * np.bincount(groups)[groups], groups, UNCLUSTERED)
