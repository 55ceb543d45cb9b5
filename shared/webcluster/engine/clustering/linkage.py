"""Agglomerative clustering of groups by the cosine of their centroids."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from webcluster.engine.clustering.spherical_kmeans import members_of
from webcluster.engine.types import Floats, Integers

_APART = -np.inf


def dendrogram(similarity: Floats, method: str) -> NDArray[np.float64]:
    """SciPy's tree over cosine distances, or over Euclidean ones for Ward's method."""
    distances = np.maximum(1 - squareform(similarity, checks=False).astype(np.float64), 0)
    tree: NDArray[np.float64] = linkage(np.sqrt(distances) if method == "ward" else distances, method)
    return tree


def close_groups(similarity: Floats, least: float) -> Integers:
    """Groups whose members are on average at least this similar."""
    groups: Integers = fcluster(dendrogram(similarity, "average"), 1 - least, "distance").astype(np.intp) - 1
    return groups


def joins_of(similarity: Floats, groups: Integers, size_bias: float) -> Iterator[tuple[float, Integers]]:
    """The `joins` of groups of documents, from the documents' cosines."""
    members = members_of(groups)
    return joins(members @ (members @ similarity).T, np.bincount(groups), size_bias)


def joins(products: Floats, sizes: Integers, size_bias: float) -> Iterator[tuple[float, Integers]]:
    """Joins the most similar two groups again and again, at about O(groups) a step.

    `products` holds the dot products of the groups' summed vectors. Each step gives the pair's similarity
    and every original group's number after the join. With a `size_bias` of 0 the similarity is the cosine
    of the centroids, and with 1 the mean cosine of the members, which is lower for large, loose groups.
    """
    sums, counts = products.astype(np.float64), sizes.astype(np.float64)
    numbers = np.arange(len(sums))
    scales = np.maximum(sums.diagonal(), 1e-9) ** ((1 - size_bias) / 2) * counts**size_bias
    similarity = sums / scales / scales[:, None]
    np.fill_diagonal(similarity, _APART)
    nearest = similarity.argmax(axis=1)
    everyone, gone = numbers, np.zeros(len(sums), np.bool_)
    for _ in range(len(sums) - 1):
        kept = similarity[everyone, nearest].argmax()
        joined = nearest[kept]
        numbers = np.where(numbers == joined, kept, numbers)
        yield float(similarity[kept, joined]), numbers
        sums[kept] += sums[joined]
        sums[:, kept] += sums[:, joined]
        counts[kept] += counts[joined]
        gone[joined] = True
        scales[kept] = max(sums[kept, kept], 1e-9) ** ((1 - size_bias) / 2) * counts[kept] ** size_bias
        similarity[kept] = similarity[:, kept] = np.where(gone, _APART, sums[kept] / scales / scales[kept])
        similarity[joined] = similarity[:, joined] = similarity[kept, kept] = _APART
        # A pair is found from either side, so only rows that pointed at the two need a new look.
        stale = np.flatnonzero(((nearest == kept) | (nearest == joined) | (everyone == kept)) & ~gone)
        nearest[stale] = similarity[stale].argmax(axis=1)
