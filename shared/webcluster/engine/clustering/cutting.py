"""Finds the groups in a table of blended cosines: builds a tree, and chooses where to cut it."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from webcluster.engine.clustering.similarity import fullness
from webcluster.engine.clustering.spherical_kmeans import members_of, settle, without_small
from webcluster.engine.types import UNCLUSTERED, Floats, Integers
from webcluster.parameters import Granularity


@dataclass(frozen=True)
class Scale:
    """What cosines mean for one kind of features: documents share fewer words than meanings."""

    stray: float  # a document with no neighbour this near, before blending, is like no other
    lowest_cut: float  # the cut for a list whose topics have nothing in common
    rise: float  # how fast the cut rises with what they have in common
    highest_cut: float
    one_topic: float  # in a full list, the lower quartile less two deviations passes this only on one topic
    query_slope: float  # how fast the cut falls as the query explains more of the documents
    stay: float  # what a member must reach with its centroid, as a multiple of the cut


BY_MEANING = Scale(
    stray=0.18, lowest_cut=0.46, rise=0.75, highest_cut=0.72, one_topic=0.4, query_slope=1.35, stay=0.7
)
BY_WORDS = Scale(
    stray=0.11, lowest_cut=0.25, rise=2.5, highest_cut=0.6, one_topic=0.24, query_slope=0, stay=1.25
)

_BACKGROUND = 0.12  # the least alike pairs, up to this share, surely lie between topics
_SHORTNESS_SLOPE = 0.3  # how fast `one_topic` falls with the logarithm of the list's length
_SHORTEST = 8  # documents, below which it falls no further
_ONE_TOPIC_CUT = 0.8  # of the lower quartile
_QUERY_SHARES = (0.4, 0.55, 0.7)  # lowest, usual and highest
_NO_QUERY_SHARE = 0.52
_JOIN_MARGIN = 0.16  # of the way from the cut to 1: centroids are more alike than their members
_SCANNABLE = {"coarse": 8, "normal": 15, "fine": 30}  # groups, for up to 100 documents
_CRUMB = 0.6  # of the mean group's size
_EXTRA_BRANCHES = (0, 1, 2, 4, 8)


def groups_at_cut(
    blended: Floats, scale: Scale, granularity: Granularity, query_share: float | None, listed: int
) -> Integers:
    """As many groups as the data shows. `listed` is the length of the list that this may be a sample of."""
    pairs = squareform(blended, checks=False)
    cut = _choose_cut(pairs, len(blended), scale, granularity, query_share)
    groups = fcluster(_tree(pairs), 1 - cut, "distance").astype(np.intp) - 1
    groups = without_small(_join_alike(blended, groups, cut + _JOIN_MARGIN * (1 - cut)), 2)
    groups = _without_crumbs(groups, int(_SCANNABLE[granularity] * max(1, listed / 100) ** 0.5))
    return settle(blended, groups, least=min(scale.stay * cut, (1 + cut) / 2))


def exactly_k_groups(blended: Floats, k: int) -> Integers:
    """The best separated of a few runs of k-means, each started from the k largest branches of a tree.

    The tightest run would halve a large topic sooner than give a small one its own group.
    """
    if k == 1 or k == len(blended):
        return np.arange(len(blended)) % k
    pairs = squareform(blended, checks=False)
    tree = _tree(pairs)
    starts = [_largest_branches(tree, k, min(k + extra, len(blended))) for extra in _EXTRA_BRANCHES]
    starts.append(_largest_branches(linkage(np.sqrt(_distances(pairs)), "ward"), k, k))
    return max((settle(blended, start) for start in starts), key=lambda run: _separation(blended, run))


def _choose_cut(
    pairs: Floats, count: int, scale: Scale, granularity: Granularity, query_share: float | None
) -> float:
    ranks = [int(share * (len(pairs) - 1)) for share in (_BACKGROUND, 0.25, 0.5)]
    background, quartile, median = map(float, np.sort(pairs)[ranks])
    if granularity != "fine":
        if _is_one_topic(pairs, quartile, count, scale):
            return min(scale.lowest_cut, _ONE_TOPIC_CUT * quartile)
        # Mostly one topic. This needs the query taken out, or a model that finds all texts alike would pass.
        if query_share is not None and quartile > scale.lowest_cut:
            return scale.lowest_cut
    # In a short list, blending reaches across topics, so part of the background is of its own making.
    rise = scale.rise * max(background, 0) * fullness(count) ** 0.5
    cut = min(scale.lowest_cut + rise, scale.highest_cut)
    # The more of the documents the query explains, the less is left by which one topic's can be alike.
    lowest, usual, highest = _QUERY_SHARES
    share = _NO_QUERY_SHARE if query_share is None else min(max(query_share, lowest), highest)
    cut -= scale.query_slope * (share - usual)
    return {"coarse": 0.7 * cut, "normal": cut, "fine": max(cut + 0.3 * (1 - cut), median)}[granularity]


def _is_one_topic(pairs: Floats, quartile: float, count: int, scale: Scale) -> bool:
    """Whether most pairs are alike, and about equally so.

    In a short list some pairs stand out by chance. In a long one, the same spread shows real subtopics.
    """
    needed = scale.one_topic + _SHORTNESS_SLOPE * math.log(fullness(max(count, _SHORTEST)))
    return quartile > needed and quartile - 2 * float(pairs.std()) > needed


def _distances(pairs: Floats) -> NDArray[np.float64]:
    return np.maximum(1 - pairs.astype(np.float64), 0)


def _tree(pairs: Floats) -> NDArray[np.float64]:
    tree: NDArray[np.float64] = linkage(_distances(pairs), "average")
    return tree


def _join_alike(blended: Floats, groups: Integers, least: float) -> Integers:
    """Joins groups whose centroids are this alike. Average linkage alone leaves a broad topic in pieces."""
    members = members_of(groups)
    sums = members @ (members @ blended).T
    joined = np.arange(len(sums))
    lengths = np.sqrt(sums.diagonal())
    alike = sums / lengths / lengths[:, None]
    np.fill_diagonal(alike, -1)
    while True:
        kept, gone = divmod(int(alike.argmax()), len(alike))
        if alike[kept, gone] < least:
            return joined[groups]
        joined[joined == gone] = kept
        sums[kept] += sums[gone]
        sums[:, kept] += sums[:, gone]
        lengths[kept] = np.sqrt(sums[kept, kept])
        is_other = (joined == np.arange(len(joined))) & (joined != kept)
        alike[kept] = alike[:, kept] = np.where(is_other, sums[kept] / lengths / lengths[kept], -1)
        alike[gone] = alike[:, gone] = -1


def _without_crumbs(groups: Integers, scannable: int) -> Integers:
    """Past a number that a person can scan, dissolves the groups that are small beside the others."""
    sizes = np.sort(np.bincount(groups[groups != UNCLUSTERED]))[::-1]
    if len(sizes) <= scannable:
        return groups
    return without_small(groups, min(sizes[scannable] + 1, _CRUMB * sizes.mean()))


def _largest_branches(tree: NDArray[np.float64], k: int, branches: int) -> Integers:
    # Cut by the order of merges: by height, ties would give fewer branches than asked.
    in_order = tree.copy()
    in_order[:, 2] = np.arange(len(tree))
    groups = fcluster(in_order, len(tree) - branches + 0.5, "distance") - 1
    numbers = np.full(branches, UNCLUSTERED)
    numbers[np.argsort(-np.bincount(groups), kind="stable")[:k]] = np.arange(k)
    largest: Integers = numbers[groups]
    return largest


def _separation(blended: Floats, groups: Integers) -> float:
    """How much nearer documents are to their own group than to the next, summed. One alone counts nothing."""
    sums, sizes, rows = members_of(groups) @ blended, np.bincount(groups), np.arange(len(groups))
    own = (sums[groups, rows] - 1) / np.maximum(sizes[groups] - 1, 1)
    means = sums / sizes[:, None]
    means[groups, rows] = -1
    return float((own - means.max(axis=0))[sizes[groups] > 1].sum())
