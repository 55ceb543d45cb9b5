"""Fast greedy k-means: centres are added one at a time, each where it lowers the distortion most.

Memory is O(documents x (candidates + k)), and time O(documents x k² x dimensions).
"""

import heapq

import numpy as np

from webcluster.engine.clustering.papers.coordinates import principal_coordinates
from webcluster.engine.clustering.papers.kmeans import lloyd
from webcluster.engine.clustering.papers.problem import Grouping, Problem
from webcluster.engine.clustering.papers.space import Reals, Space, centroids
from webcluster.engine.types import Integers

_MAX_WIDTH = 256  # of sparse points made dense
_MOVES_AT_EVERY_K = 2_000  # with more points one move shifts little, so moves wait for the last centre
_FAILED_TRADES = 4
_LEAST_GAIN = 1e-9  # of the total variance; below it a move's gain may be rounding


def greedy_kmeans(space: Space, problem: Problem) -> Grouping:
    points = space.points
    if not isinstance(points, np.ndarray):
        points = principal_coordinates(points, _MAX_WIDTH)
    plane = Space(points - points.mean(axis=0), "euclidean")
    candidates = _candidates(plane.points, problem.options.candidates)
    to_candidates = plane.cost(plane.distances(candidates))

    def best_candidates(centres: Reals) -> Reals:
        """The best candidate near each centre, the best of all first."""
        # The points that a candidate would win save at least this much, before any centre has moved.
        costs = plane.nearest(centres)[1].astype(to_candidates.dtype)
        bounds = np.maximum(costs[:, None] - to_candidates, 0).sum(axis=0)
        ranked = np.argsort(-bounds, kind="stable")
        homes = Space(candidates[ranked], "euclidean").nearest(centres)[0]
        return candidates[ranked[np.sort(np.unique(homes, return_index=True)[1])]]

    def settled(*centres: Reals) -> Integers:
        return lloyd(plane, np.vstack(centres), problem.options.max_iterations)[0]

    groups = np.zeros(len(plane), np.intp)
    for k in range(1, problem.k):
        centres = plane.means(groups, k)
        groups = settled(centres, best_candidates(centres)[0])
        if len(plane) <= _MOVES_AT_EVERY_K:
            groups = move_single_points(plane.points, groups)
    # A centre that was well placed among few may be wasted among k: trade it for a new one while that helps.
    least, failures = distortion(plane.points, groups), 0
    for _ in range(problem.k if 1 < problem.k < len(plane) else 0):
        centres = plane.means(groups, problem.k)
        best = best_candidates(centres)
        wider = settled(centres, best[failures % len(best)])
        traded = settled(plane.means(_merge_cheapest(plane, wider), problem.k))
        if (reached := distortion(plane.points, traded)) < least * (1 - 1e-5):
            groups, least = traded, reached
        elif (failures := failures + 1) == _FAILED_TRADES:
            break
    return Grouping(move_single_points(plane.points, groups))


def _merge_cheapest(plane: Space, groups: Integers) -> Integers:
    """Joins the two groups whose union raises the distortion least."""
    sizes = np.bincount(groups)
    centres = Space(plane.means(groups, len(sizes)), "euclidean")
    rises = centres.distances(centres.points) ** 2 / (1 / sizes + 1 / sizes[:, None])
    np.fill_diagonal(rises, np.inf)
    kept, gone = np.unravel_index(rises.argmin(), rises.shape)
    return np.unique(np.where(groups == gone, kept, groups), return_inverse=True)[1]


def distortion(points: Reals, groups: Integers) -> float:
    """The sum of squared distances from each point to its group's mean."""
    return float(((points - centroids(points, groups, groups.max() + 1)[groups]) ** 2).sum(dtype=np.float64))


def move_single_points(points: Reals, start: Integers) -> Integers:
    """Moves the one point whose move lowers the distortion most, until none does.

    Unlike Lloyd's step it counts how both means shift, so it gets past places where that one stops.
    """
    points = points.astype(np.float64)
    groups, rows = start.copy(), np.arange(len(start))
    sizes = np.bincount(groups).astype(np.float64)
    centres = centroids(points, groups, len(sizes))
    lengths = np.einsum("ij,ij->i", points, points)
    squared = lengths + (centres**2).sum(axis=1)[:, None] - 2 * centres @ points.T
    while True:
        leaving = squared[groups, rows] * np.where(sizes > 1, sizes / np.maximum(sizes - 1, 1), 0)[groups]
        joining = squared * (sizes / (sizes + 1))[:, None]
        joining[groups, rows] = np.inf
        gains = leaving - joining.min(axis=0)
        row = gains.argmax()
        if gains[row] <= _LEAST_GAIN * lengths.mean():
            return groups
        pair = [groups[row], joining[:, row].argmin()]
        groups[row] = pair[1]
        sizes[pair] += (-1, 1)
        centres[pair] += (points[row] - centres[pair]) * ((-1, 1) / sizes[pair])[:, None]
        squared[pair] = lengths + (centres[pair] ** 2).sum(axis=1)[:, None] - 2 * centres[pair] @ points.T


def _candidates(points: Reals, limit: int) -> Reals:
    """The means of the nodes of a k-d tree that halves its widest node across that node's main axis."""
    means = [points.mean(axis=0)]
    leaves = [(0.0, 0, np.arange(len(points)))]
    while leaves and len(means) < limit:
        _, node, rows = heapq.heappop(leaves)
        offsets = points[rows] - means[node]
        axis = offsets[np.einsum("ij,ij->i", offsets, offsets).argmax()]
        for _ in range(4):
            axis = (offsets @ axis) @ offsets
            axis /= max(np.linalg.norm(axis), 1e-30)
        side = offsets @ axis > 0
        if side.all() or not side.any():
            continue
        for half in (rows[side], rows[~side]):
            means.append(points[half].mean(axis=0))
            if len(half) > 1:
                heapq.heappush(
                    leaves, (-float(((points[half] - means[-1]) ** 2).sum()), len(means) - 1, half)
                )
    return np.array(means)
