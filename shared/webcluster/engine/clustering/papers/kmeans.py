"""Lloyd's k-means under any similarity. A round costs O(documents x k x dimensions)."""

import numpy as np

from webcluster.engine.clustering.papers.problem import Grouping, Problem
from webcluster.engine.clustering.papers.space import Reals, Space, Vectors
from webcluster.engine.types import Integers

_SAMPLE = 2_000  # starts are compared on this many documents
_SETTLED_SHARE = 0.001  # a run ends when no more than this share moves: none, below 1,000 documents


def kmeans(space: Space, problem: Problem) -> Grouping:
    options = problem.options
    return Grouping(best_of(space, problem.k, options.starts, options.max_iterations, problem.random()))


def best_of(space: Space, k: int, starts: int, max_iterations: int, random: np.random.Generator) -> Integers:
    """The tightest of several runs, each from its own k-means++ seeds."""
    size = max(_SAMPLE, 3 * k)
    sample = space if len(space) <= size else space.take(np.sort(random.choice(len(space), size, False)))
    runs = (
        lloyd(sample, sample.points[_spread_seeds(sample, k, random)], max_iterations) for _ in range(starts)
    )
    groups, _ = min(runs, key=lambda run: run[1].sum())
    return groups if sample is space else lloyd(space, sample.means(groups, k), max_iterations)[0]


def lloyd(space: Space, centres: Vectors, max_iterations: int) -> tuple[Integers, Reals]:
    """Assigns and averages in turn. Gives each document's group and its cost there."""
    groups, costs = assign(space, centres)
    for _ in range(max_iterations - 1):
        before = groups
        groups, costs = assign(space, space.means(before, centres.shape[0]))
        if is_settled(before, groups):
            break
    return groups, costs


def assign(space: Space, centres: Vectors) -> tuple[Integers, Reals]:
    """Each document to its nearest centre. A centre left empty takes the worst placed one, so k holds."""
    groups, costs = space.nearest(centres)
    sizes = np.bincount(groups, minlength=centres.shape[0])
    for empty in np.flatnonzero(sizes == 0):
        worst = np.where(sizes[groups] > 1, costs, -1).argmax()
        sizes[groups[worst]] -= 1
        groups[worst], sizes[empty] = empty, 1
    return groups, costs


def is_settled(before: Integers, after: Integers) -> bool:
    return bool(np.count_nonzero(before != after) < max(1, _SETTLED_SHARE * len(after)))


def _spread_seeds(space: Space, k: int, random: np.random.Generator) -> Integers:
    """k-means++: each seed is the best of a few, drawn by their cost under the seeds so far."""
    seeds = [int(random.integers(len(space)))]
    costs = space.cost(space.distances(space.points[seeds]))[:, 0]
    while len(seeds) < k:
        weights = costs.astype(np.float64) + 1e-12
        weights[seeds] = 0
        drawn = random.choice(len(space), 2 + int(np.log(k)), p=weights / weights.sum())
        outcomes = np.minimum(costs[:, None], space.cost(space.distances(space.points[drawn])))
        best = outcomes.sum(axis=0).argmin()
        seeds.append(int(drawn[best]))
        costs = outcomes[:, best]
    return np.array(seeds)
