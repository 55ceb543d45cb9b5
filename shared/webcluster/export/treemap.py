"""Lays the top two levels of a tree out as rectangles whose areas are the clusters' sizes."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from webcluster.schemas import Cluster

WIDTH, HEIGHT = 900, 500
_HEADING = 24  # the strip that holds a cluster's label, above its subclusters
_SHAPE = 2  # tiles tend to be this much wider than high, as labels are
_MARGIN = 3
_LEAST_OPENED = 60  # the height of the smallest tile that has room for its subclusters


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float


class Tile(NamedTuple):
    cluster: Cluster
    box: Box
    inner: list["Tile"]


def treemap(clusters: Sequence[Cluster]) -> list[Tile]:
    boxes = _divide(Box(0, 0, WIDTH, HEIGHT), [cluster.size for cluster in clusters])
    return [Tile(cluster, box, _inner(cluster, box)) for cluster, box in zip(clusters, boxes, strict=True)]


def _inner(cluster: Cluster, box: Box) -> list[Tile]:
    if min(box.width / _SHAPE, box.height) < _LEAST_OPENED:
        return []
    room = Box(box.x + _MARGIN, box.y + _HEADING, box.width - 2 * _MARGIN, box.height - _HEADING - _MARGIN)
    sizes = [subcluster.size for subcluster in cluster.subclusters]
    if rest := cluster.size - sum(sizes):
        sizes.append(rest)  # left blank
    return [Tile(*pair, []) for pair in zip(cluster.subclusters, _divide(room, sizes), strict=False)]


def _divide(box: Box, sizes: Sequence[int]) -> Iterator[Box]:
    """Cuts the box where the sizes are halved most evenly, and then each part likewise."""
    if len(sizes) <= 1:
        yield from [box] * len(sizes)
        return
    *sums, total = accumulate(sizes)
    middle = bisect_left(sums, total / 2)
    near = range(max(middle - 1, 0), min(middle + 1, len(sums)))
    cut = min(near, key=lambda index: abs(sums[index] - total / 2))
    share, (x, y, width, height) = sums[cut] / total, box
    if width >= _SHAPE * height:
        first, second = (
            Box(x, y, width * share, height),
            Box(x + width * share, y, width * (1 - share), height),
        )
    else:
        first, second = (
            Box(x, y, width, height * share),
            Box(x, y + height * share, width, height * (1 - share)),
        )
    yield from _divide(first, sizes[: cut + 1])
    yield from _divide(second, sizes[cut + 1 :])
