"""Places documents on a 2-D map: a disc for each cluster, within its parent's and near similar ones."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh
from scipy.sparse import csr_array

from webcluster.engine.blas import one_blas_thread
from webcluster.engine.clustering.papers.space import Reals, centroids
from webcluster.engine.features.vectors import unit_rows
from webcluster.engine.types import Cluster, Features, Floats, Integers

Places = NDArray[np.complex128]  # x + iy

_BUCKETS = 128
_MAX_AXIS_CLUSTERS = 200  # the map's two axes are fitted to the largest clusters
_MARGIN = 0.03
_DIRECTIONS = np.linspace(0, 2 * np.pi, 32, endpoint=False)
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


class _Packing(NamedTuple):
    fill: float  # the share of the room that discs would cover if none had to give way
    gap: float  # centres stand this many times the sum of their radii apart


_LOOSE = _Packing(fill=0.25, gap=1.3)  # at the top level, so that distance can show similarity
_TIGHT = _Packing(fill=0.6, gap=1.1)  # below it, so that siblings read as one cluster


class _Disc(NamedTuple):
    rows: Sequence[int]
    subclusters: Sequence[Cluster]
    centre: complex
    radius: float


@one_blas_thread()
def map_positions(features: Features, clusters: Sequence[Cluster]) -> Floats:
    """(documents, 2) from 0 to 1. Unclustered documents ring the rest. Linear in documents x depth."""
    count = len(features.dense)
    if not count:
        return np.zeros((0, 2), np.float32)
    vectors = _sketch(features)
    placed = np.zeros(count, bool)
    places = np.zeros(count, np.complex128)
    outline = np.zeros(len(_DIRECTIONS))  # how far the clusters reach in each direction
    if clusters:
        top = _pack(vectors, clusters, [], _LOOSE)
        outline = np.max(
            [(disc.centre * np.exp(-1j * _DIRECTIONS)).real + disc.radius for disc in top], axis=0
        )
        leaves = [leaf for disc in top for leaf in _leaves(vectors, disc)]
        rows, own, sizes = _memberships([leaf.rows for leaf in leaves])
        members = vectors[rows]
        spread = _spread(members - centroids(members, own, len(sizes))[own], own, sizes)
        centres, radii = np.array([(leaf.centre, leaf.radius) for leaf in leaves]).T
        places[rows], placed[rows] = centres[own] + radii[own] * spread, True
    strays = np.flatnonzero(~placed)
    # Each lies towards the clustered document that it is most like, among a sample of them.
    guides = np.flatnonzero(placed)[:: 1 + count // 200]
    turns = _GOLDEN_ANGLE * np.arange(len(strays))
    if len(guides):
        turns = (
            np.angle(places[guides[(vectors[strays] @ vectors[guides].T).argmax(axis=1)]]) + np.sin(turns) / 3
        )
    depth = np.sqrt(np.arange(1, len(strays) + 1) / max(len(strays), 1))
    edge = np.interp(turns, _DIRECTIONS, outline, period=2 * np.pi)
    places[strays] = (edge + 0.08 + 0.1 * depth) * np.exp(1j * turns)
    return _fit(np.column_stack([places.real, places.imag]))


def _memberships(parts: Sequence[Sequence[int]]) -> tuple[Integers, Integers, Integers]:
    """The rows of all the parts, the part that each is in, and the parts' sizes."""
    sizes = np.array([len(part) for part in parts])
    return np.concatenate(parts), np.repeat(np.arange(len(parts)), sizes), sizes


def _pack(
    vectors: Floats, clusters: Sequence[Cluster], rest: Sequence[int], packing: _Packing
) -> list[_Disc]:
    """A disc for each of some siblings, and one for the `rest` of their parent, around the origin."""
    parts = [(cluster.documents, cluster.subclusters) for cluster in clusters]
    parts += [(list(rest), [])] if rest else []
    rows, own, sizes = _memberships([rows for rows, _ in parts])
    radii = np.sqrt(packing.fill * sizes / sizes.sum())
    targets = (1 - packing.fill) * _flatten(centroids(vectors[rows], own, len(sizes)), sizes)
    centres = _settle(targets, radii, packing.gap)
    return [_Disc(*part, centre, radius) for part, centre, radius in zip(parts, centres, radii, strict=True)]


def _leaves(vectors: Floats, parent: _Disc) -> Iterator[_Disc]:
    """The discs within this one that are divided no further."""
    if not parent.subclusters:
        yield parent
        return
    rest = sorted(set(parent.rows).difference(*(cluster.documents for cluster in parent.subclusters)))
    discs = _pack(vectors, parent.subclusters, rest, _TIGHT)
    middle = sum(disc.centre * len(disc.rows) for disc in discs) / len(parent.rows)
    scale = parent.radius / max(abs(disc.centre - middle) + disc.radius for disc in discs)
    for disc in discs:
        centre = parent.centre + scale * (disc.centre - middle)
        yield from _leaves(vectors, disc._replace(centre=centre, radius=scale * disc.radius))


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
    return targets / max(abs(targets).max(), 1e-9)


def _settle(targets: Places, radii: Reals, gap: float) -> Places:
    """Each disc, largest first, takes the free spot nearest to its target."""
    steps = np.arange(400 + 8 * len(radii))
    spots = 1.6 * np.sqrt(steps / len(steps)) * np.exp(1j * _GOLDEN_ANGLE * steps)
    room = np.full(len(spots), np.inf)  # the largest radius that each spot can still take
    discs = np.empty(len(radii), np.complex128)
    for disc in np.argsort(-radii, kind="stable"):
        cramped = np.maximum(radii[disc] - room, 0)
        discs[disc] = spots[(abs(spots - targets[disc]) + 1e6 * cramped).argmin()]
        np.minimum(room, abs(spots - discs[disc]) / gap - radii[disc], out=room)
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
