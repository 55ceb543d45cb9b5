"""Runs a named algorithm: puts the features in the form that its similarity needs, and settles k."""

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.sparse import csr_array, hstack

from webcluster.engine.clustering.auto import choose_k, fewer_than_asked
from webcluster.engine.clustering.papers.agglomerative import agglomerative
from webcluster.engine.clustering.papers.bisecting import bisecting_kmeans
from webcluster.engine.clustering.papers.committee import committee
from webcluster.engine.clustering.papers.dbscan import dbscan
from webcluster.engine.clustering.papers.em import em
from webcluster.engine.clustering.papers.greedy import greedy_kmeans
from webcluster.engine.clustering.papers.kmeans import kmeans
from webcluster.engine.clustering.papers.problem import Algorithm, Problem
from webcluster.engine.clustering.papers.seeded import seeded_kmeans
from webcluster.engine.clustering.papers.smoothing import smoothed
from webcluster.engine.clustering.papers.space import Space, centroids, presence
from webcluster.engine.clustering.similarity import take
from webcluster.engine.types import UNCLUSTERED, Features, Floats, Integers, Partition
from webcluster.methods import SET_COEFFICIENTS, Method, can_smooth, largest_k
from webcluster.parameters import AlgorithmName, Options, Parameters

ALGORITHMS: dict[AlgorithmName, Algorithm] = {
    "kmeans": kmeans,
    "seeded-kmeans": seeded_kmeans,
    "greedy-kmeans": greedy_kmeans,
    "bisecting-kmeans": bisecting_kmeans,
    "agglomerative": agglomerative,
    "committee": committee,
    "em": em,
    "dbscan": dbscan,
}

_DENSE_CELLS = 250_000  # up to here, dense arithmetic is quicker than sparse
_PLANE_SAMPLE = 1_000
# On the plane, a split counts if it removes this share of the whole distortion.
_PLANE_GAIN = {"coarse": 0.1, "normal": 0.03, "fine": 0.01}


def run_method(features: Features, parameters: Parameters, method: Method) -> Partition:
    """Any algorithm but `auto`. Documents without a single feature are left unclustered."""
    count = len(features.dense)
    groups, scores = np.full(count, UNCLUSTERED, np.intp), np.zeros(count, np.float32)
    rows = np.flatnonzero(features.dense.any(axis=1) | (abs(features.sparse).sum(axis=1) > 0))
    if not len(rows):
        return Partition(groups, scores, notes=["No document holds any of the features."] if count else [])
    usable = take(features, rows)

    space = _space(usable, method, parameters.options)
    k = _count_distinct(usable, parameters.k or _chosen_k(usable, method, parameters))
    # Smoothing a long list leaves nothing of a document that shares no word with its sample.
    if k <= len(left := np.flatnonzero(space.sizes > 0)) < len(rows):
        rows, space = rows[left], space.take(left)
    problem = Problem(k, parameters.options, parameters.k is not None, parameters.granularity)
    found = ALGORITHMS[method.algorithm](space, problem)

    groups[rows] = found.groups
    on_plane = features.kind == "position"
    scores[rows] = _nearness(usable.dense, found.groups) if on_plane else space.typicality(found.groups)
    memberships = None
    if found.memberships is not None:
        memberships = np.zeros((count, k), np.float32)
        memberships[rows] = found.memberships
    notes = list(found.notes)
    if parameters.k and k < parameters.k:
        notes.append(
            fewer_than_asked(k, parameters.k, "no more documents than that differ in their features")
        )
    return Partition(groups, scores, memberships, notes)


def _space(features: Features, method: Method, options: Options) -> Space:
    if features.kind == "position":
        # Ranks run to 100,000, whose squares 32 bits can't tell apart.
        return Space(features.dense.astype(np.float64), method.similarity)
    if can_smooth(method) and options.smoothing and not options.binary:
        return Space(smoothed(features), method.similarity)
    points: csr_array = hstack([csr_array(features.dense), features.sparse], format="csr", dtype=np.float64)
    if options.binary or method.similarity in SET_COEFFICIENTS:
        points = presence(points)
    if method.similarity == "cosine":
        # So that a long document weighs no more in its centroid, and squared distances follow the cosine.
        points = csr_array(points * (points * points).sum(axis=1)[:, None] ** -0.5)
    most_words = float(np.diff(points.indptr).max())
    is_small = points.shape[0] * points.shape[1] <= _DENSE_CELLS
    return Space(points.toarray() if is_small else points, method.similarity, most_words)


def _chosen_k(features: Features, method: Method, parameters: Parameters) -> int:
    count, granularity = len(features.dense), parameters.granularity
    if method.algorithm == "dbscan" or count == 1:
        return 1
    if features.kind == "position":
        sample = features.dense[:: -(-count // _PLANE_SAMPLE)]
        gains = linkage(sample, "ward")[:, 2] ** 2
        k = 1 + int(np.count_nonzero(gains > _PLANE_GAIN[granularity] * gains.sum()))
    else:
        k = choose_k(features, granularity)
    return min(k, parameters.max_clusters or k, largest_k(method, parameters.options, count))


def _count_distinct(features: Features, limit: int) -> int:
    """How many different vectors there are, counting no further than the limit."""
    sparse, seen = features.sparse, set()
    for row, dense in enumerate(features.dense):
        span = slice(sparse.indptr[row], sparse.indptr[row + 1])
        seen.add((dense.tobytes(), sparse.indices[span].tobytes(), sparse.data[span].tobytes()))
        if len(seen) == limit:
            break
    return len(seen)


def _nearness(points: Floats, groups: Integers) -> Floats:
    """Scores on the plane, where a cosine means nothing: 1 at the centroid, 0.5 at the mean distance."""
    placed = groups != UNCLUSTERED
    scores = np.zeros(len(groups), np.float32)
    if placed.any():
        offsets = points[placed] - centroids(points, groups, groups.max() + 1)[groups[placed]]
        distances = np.linalg.norm(offsets, axis=1)
        scores[placed] = 1 / (1 + distances / (distances.mean() or 1))
    return scores
