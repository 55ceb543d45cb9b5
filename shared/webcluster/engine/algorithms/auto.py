"""The default algorithm: a tree chooses the clusters."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from webcluster.engine.features.vectors import unit_rows
from webcluster.engine.types import UNCLUSTERED, Features, Floats, Partition
from webcluster.parameters import Granularity, Parameters


def smoothed(features: Features) -> Floats:
    """(documents, width) unit vectors, each blended with its nearest neighbours."""
    projection = np.random.default_rng(0).standard_normal((features.sparse.shape[1], 256), np.float32) / 16
    vectors = unit_rows(np.hstack([features.dense, features.sparse @ projection]).astype(np.float32))
    nearest = np.argsort(-(vectors @ vectors.T), axis=1)[:, : min(6, 1 + len(vectors) // 5)]
    return unit_rows(vectors + vectors[nearest].mean(axis=1))


def choose_k(features: Features, granularity: Granularity) -> int:
    """How many clusters the default algorithm finds; at least 1."""
    return max(1, int(cluster_auto(features, Parameters(granularity=granularity)).groups.max(initial=0)) + 1)


def cluster_auto(features: Features, parameters: Parameters) -> Partition:
    vectors = smoothed(features)
    if len(vectors) < 2:
        return Partition(np.zeros(len(vectors), np.intp), np.ones(len(vectors), np.float32))
    tree = linkage(squareform(np.maximum(1 - vectors @ vectors.T, 0), checks=False), "average")
    if parameters.k:
        groups = fcluster(tree, parameters.k, "maxclust").astype(np.intp) - 1
    else:
        groups = fcluster(tree, 0.72, "distance").astype(np.intp)
        groups[np.bincount(groups)[groups] < 2] = UNCLUSTERED
        placed = groups >= 0
        groups[placed] = np.unique(groups[placed], return_inverse=True)[1]
    centres = unit_rows((np.arange(groups.max() + 2)[:, None] == groups).astype(np.float32) @ vectors)
    return Partition(groups, np.einsum("ij,ij->i", vectors, centres[groups]).clip(0, 1))
