"""Places documents on a 2-D map: a disc for each cluster, near the clusters that it resembles."""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh
from scipy.sparse import csr_array

from webcluster.engine.blas import one_blas_thread
from webcluster.engine.clustering.papers.space import Reals, centroids
from webcluster.engine.features.vectors import unit_rows
from webcluster.engine.types import UNCLUSTERED, Features, Floats, Integers

Places = NDArray[np.complex128]  # x + iy

_BUCKETS = 128
_MAX_AXIS_CLUSTERS = 200  # the map's two axes are fitted to the largest clusters
_FILL = 0.2  # the share of the map that discs would cover if none had to give way
_GAP = 1.3  # centres stand this many times the sum of their radii apart
_MARGIN = 0.03
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


@one_blas_thread()
def map_positions(features: Features, groups: Integers) -> Floats:
    """(documents, 2) from 0 to 1. Unclustered documents ring the rest. Linear in the documents."""
    if not len(groups):
        return np.zeros((0, 2), np.float32)
    vectors = _sketch(features)
    placed = groups != UNCLUSTERED
    places = np.zeros(len(groups), np.complex128)
    edge = 0.0
    if placed.any():
        _, own, sizes = np.unique(groups[placed], return_inverse=True, return_counts=True)
        members = vectors[placed]
        centres = centroids(members, own, len(sizes))
        radii = np.sqrt(_FILL * sizes / sizes.sum())
        discs = _settle(_flatten(centres, sizes), radii)
        places[placed] = discs[own] + radii[own] * _spread(members - centres[own], own, sizes)
        edge = (abs(discs) + radii).max()
    strays = np.flatnonzero(~placed)
    # Each lies towards the clustered document that it is most like, among a sample of them.
    guides = np.flatnonzero(placed)[:: 1 + len(groups) // 200]
    turns = _GOLDEN_ANGLE * np.arange(len(strays))
    if len(guides):
        turns = (
            np.angle(places[guides[(vectors[strays] @ vectors[guides].T).argmax(axis=1)]]) + np.sin(turns) / 3
        )
    depth = np.sqrt(np.arange(1, len(strays) + 1) / max(len(strays), 1))
    places[strays] = (edge * 1.08 + 0.15 * depth) * np.exp(1j * turns)
    return _fit(np.column_stack([places.real, places.imag]))


def _sketch(features: Features) -> Floats:
    """Short dense vectors: words and dimensions share a few buckets, with signs so that collisions cancel."""
    sparse = features.sparse
    hashes = (sparse.indices.astype(np.uint32) * np.uint32(2654435761)) >> 16
    signed = np.where(hashes & _BUCKETS, sparse.data, -sparse.data)
    words = csr_array((signed, hashes % _BUCKETS, sparse.indptr), (sparse.shape[0], _BUCKETS))
    sketch: Floats = words.toarray().astype(np.float32, copy=False)
    for start in range(0, features.dense.shape[1], _BUCKETS):
        part = features.dense[:, start : start + _BUCKETS]
        sketch[:, : part.shape[1]] += part
    return sketch


def _flatten(centres: Reals, sizes: Integers) -> Places:
    """The centres along their two main axes, within the unit circle."""
    fitted = centres[np.argsort(-sizes, kind="stable")[:_MAX_AXIS_CLUSTERS]]
    middle = fitted.mean(axis=0)
    offsets = fitted - middle
    axes = unit_rows(eigh(offsets @ offsets.T, check_finite=False)[1][:, -2:].T @ offsets)
    flat = (centres - middle) @ axes.T
    targets: Places = flat[:, -1] + 1j * flat[:, 0] * (len(sizes) > 2)
    return 0.8 * targets / max(abs(targets).max(), 1e-9)


def _settle(targets: Places, radii: Reals) -> Places:
    """Each disc, largest first, takes the free spot nearest to its target."""
    steps = np.arange(400 + 8 * len(radii))
    spots = 1.5 * np.sqrt(steps / len(steps)) * np.exp(1j * _GOLDEN_ANGLE * steps)
    room = np.full(len(spots), np.inf)  # the largest radius that each spot can still take
    discs = np.empty(len(radii), np.complex128)
    for disc in np.argsort(-radii, kind="stable"):
        cramped = np.maximum(radii[disc] - room, 0)
        discs[disc] = spots[(abs(spots - targets[disc]) + 1e6 * cramped).argmin()]
        np.minimum(room, abs(spots - discs[disc]) / _GAP - radii[disc], out=room)
    return discs


def _spread(offsets: Floats, groups: Integers, sizes: Integers) -> Places:
    """Places in the unit disc: direction by the cluster's two main axes, the most typical in the middle."""
    lengths = np.einsum("ij,ij->i", offsets, offsets)
    order = np.lexsort((lengths, groups))
    ends = np.cumsum(sizes)
    ranks = np.empty(len(groups), np.intp)
    ranks[order] = np.arange(len(groups)) - np.repeat(ends - sizes, sizes)
    along = []
    for start in (order[ends - 1], order[ends - 1 - sizes // 2]):
        # One step of power iteration, in all clusters at once.
        weights = np.einsum("ij,ij->i", offsets, offsets[start][groups])
        axes = unit_rows(centroids(offsets * weights[:, None], groups, len(sizes)))[groups]
        along.append(np.einsum("ij,ij->i", offsets, axes))
        offsets = offsets - along[-1][:, None] * axes
    # The small turn parts copies, which would otherwise line up.
    turns = np.arctan2(along[1], along[0]) + np.sin(_GOLDEN_ANGLE * ranks) / 4
    turns = np.where(lengths > 1e-9, turns, _GOLDEN_ANGLE * ranks)
    places: Places = np.sqrt((ranks + 0.5) / sizes[groups]) * np.exp(1j * turns)
    return places


def _fit(places: Reals) -> Floats:
    low, high = places.min(axis=0), places.max(axis=0)
    scale = (1 - 2 * _MARGIN) / max((high - low).max(), 1e-9)
    fitted: Floats = (0.5 + (places - (low + high) / 2) * scale).astype(np.float32)
    return fitted
