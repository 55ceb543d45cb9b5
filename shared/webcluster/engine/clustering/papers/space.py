"""Documents as points, with one way to measure between them. Every named algorithm works through this."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array, csr_array, issparse

from webcluster.engine.types import UNCLUSTERED, Floats, Integers
from webcluster.methods import SET_COEFFICIENTS
from webcluster.parameters import SimilarityName

Reals: TypeAlias = NDArray[np.floating[Any]]
Vectors: TypeAlias = "Reals | csr_array"

BLOCK_CELLS = 2_000_000  # the largest table of distances held at once
_TINY = 1e-12


@dataclass(frozen=True)
class Space:
    """Under a set coefficient points are 0 or 1, so a centroid is the share of members with each word."""

    points: Vectors  # (documents, dimensions)
    similarity: SimilarityName
    most_words: float = 0  # in any one document: `matching` counts down from it

    def __len__(self) -> int:
        return int(self.points.shape[0])

    def take(self, rows: Integers | slice) -> Self:
        return replace(self, points=self.points[rows])

    @cached_property
    def sizes(self) -> Reals:
        """(documents,) word counts for the set coefficients, otherwise squared lengths."""
        return self._sizes_of(self.points)

    def distances(self, others: Vectors, rows: slice | None = None) -> Reals:
        """(documents, others) from 0 up. A coefficient's distance is 1 less the coefficient."""
        points = self.points if rows is None else self.points[rows]
        if self.similarity == "zero-aware":
            return _zero_aware(points, others)
        sizes = self.sizes if rows is None else self.sizes[rows]
        return self.from_products(products(points, others), sizes[:, None], self._sizes_of(others))

    def from_products(self, shared: Reals, left: Reals, right: Reals) -> Reals:
        """Distances from dot products and both sides' `sizes`."""
        distances: Reals
        match self.similarity:
            case "euclidean":
                distances = np.sqrt(np.maximum(left + right - 2 * shared, 0))
            case "cosine":
                distances = 1 - shared / np.maximum(np.sqrt(left) * np.sqrt(right), _TINY)
            case "dice":
                distances = 1 - 2 * shared / np.maximum(left + right, _TINY)
            case "jaccard":
                distances = 1 - shared / np.maximum(left + right - shared, _TINY)
            case "overlap":
                distances = 1 - shared / np.maximum(np.minimum(left, right), _TINY)
            case _:
                distances = self.most_words - shared
        return np.maximum(distances, 0, out=distances)

    def blocks(self, others: Vectors) -> Iterator[tuple[slice, Reals]]:
        """`distances`, a few rows at a time."""
        step = max(1, BLOCK_CELLS // others.shape[0])
        for start in range(0, len(self), step):
            rows = slice(start, start + step)
            yield rows, self.distances(others, rows if step < len(self) else None)

    def table(self) -> Reals:
        """(documents, documents) distances, for the algorithms that state a limit on documents."""
        table = np.empty((len(self), len(self)), self.points.dtype)
        for rows, distances in self.blocks(self.points):
            table[rows] = distances
        np.fill_diagonal(table, 0)  # under zero-aware and matching it is not 0 by itself
        return table

    def nearest(self, centres: Vectors) -> tuple[Integers, Reals]:
        """Each document's nearest centre, and what it costs there."""
        groups, least = np.empty(len(self), np.intp), np.empty(len(self))
        for rows, distances in self.blocks(centres):
            groups[rows] = distances.argmin(axis=1)
            least[rows] = distances[np.arange(len(distances)), groups[rows]]
        return groups, self.cost(least)

    def cost(self, distances: Reals) -> Reals:
        """What k-means adds up: a mean is the best centre for squared Euclidean distances."""
        return distances**2 if self.similarity == "euclidean" else distances

    def means(self, groups: Integers, k: int) -> Vectors:
        """(k, dimensions) centroids, sparse where the points are."""
        return centroids(self.points, groups, k)

    def typicality(self, groups: Integers) -> Floats:
        """From 0 to 1: each document's cosine with its centroid."""
        scores = np.zeros(len(self), np.float32)
        placed = np.flatnonzero(groups != UNCLUSTERED)
        if len(placed):
            members, own = Space(self.points[placed], "cosine"), groups[placed]
            for rows, distances in members.blocks(members.means(own, own.max() + 1)):
                scores[placed[rows]] = 1 - distances[np.arange(len(distances)), own[rows]]
        return scores.clip(0, 1)

    def _sizes_of(self, vectors: Vectors) -> Reals:
        sizes: Reals = (vectors if self.similarity in SET_COEFFICIENTS else vectors * vectors).sum(axis=1)
        return sizes


def centroids(points: Vectors, groups: Integers, k: int) -> Vectors:
    """(k, dimensions) the mean of each group's points. UNCLUSTERED points count for none."""
    placed = groups != UNCLUSTERED
    own = groups[placed]
    shares = (1 / np.bincount(own, minlength=k)[own]).astype(points.dtype)
    members = csc_array((shares, own, np.append(0, np.cumsum(placed))), shape=(k, len(groups)))
    return (members.tocsr() if issparse(points) else members) @ points


def products(left: Vectors, right: Vectors) -> Reals:
    """(left, right) dot products."""
    if not isinstance(right, np.ndarray) and right.shape[0] * right.shape[1] <= 4 * BLOCK_CELLS:
        right = right.toarray()  # several times quicker than a product of two sparse arrays
    return as_dense(left @ right.T)


def as_dense(vectors: Vectors) -> Reals:
    return vectors if isinstance(vectors, np.ndarray) else vectors.toarray()


def presence(vectors: Vectors) -> Vectors:
    """1 for every word that is there."""
    return (vectors != 0).astype(vectors.dtype)


def _zero_aware(left: Vectors, right: Vectors) -> Reals:
    """A feature costs its squared difference where both sides have it, and 1 where either lacks it."""
    has_left, has_right = presence(left), presence(right)
    # The sum over shared features of 1 - (l - r)², multiplied out.
    saved = (
        products(has_left, has_right - right * right)
        - products(left * left, has_right)
        + 2 * products(left, right)
    )
    distances: Reals = np.maximum(left.shape[1] - saved, 0)
    return distances
