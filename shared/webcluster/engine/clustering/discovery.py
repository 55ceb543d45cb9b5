"""Finds as many groups as a list shows: blend, join down to a cut, settle by k-means. O(documents²)."""

import numpy as np
from numpy.typing import NDArray

from webcluster.engine.clustering.linkage import close_groups, joins_of
from webcluster.engine.clustering.similarity import (
    above_chance,
    blend,
    cohesion,
    without_diagonal,
    word_cosines,
)
from webcluster.engine.clustering.spherical_kmeans import count_groups, settle, without_small
from webcluster.engine.profiles import LONG_ENOUGH_FOR_ASPECTS, Profile
from webcluster.engine.types import UNCLUSTERED, Features, Floats, Integers

_SURELY_TOGETHER = 0.8  # blended cosine; joining such documents first only saves time
_LOWEST_CUT, _HIGHEST_CUT = 0.08, 0.85
_BACKGROUND = 0.15  # the least similar pairs, up to this share, surely lie between topics
_WITNESSES = 3
_UNRELATED = 0.06  # a cosine below this is chance
STRAY_SHARE = 0.25  # of how near its group's members usually are to theirs


def compare(features: Features, profile: Profile) -> tuple[Floats, float]:
    """The cosines of every pair, and the share of their words that most pairs have in common."""
    similarity = word_cosines(features, features)
    overlap = float(np.median(similarity)) / profile.words_share
    if len(similarity) >= LONG_ENOUGH_FOR_ASPECTS:
        similarity = above_chance(similarity, profile.chance_quantile)
    if features.dense.shape[1]:
        similarity += features.dense @ features.dense.T
    return similarity, overlap


def with_neighbours(similarity: Floats) -> Integers:
    """The documents that are not strays."""
    return np.flatnonzero(without_diagonal(similarity).max(axis=1) > _UNRELATED)


def discover(features: Features, profile: Profile) -> Integers:
    """(documents,) groups of two or more."""
    similarity, overlap = compare(features, profile)
    groups = np.full(len(similarity), UNCLUSTERED)
    rows = with_neighbours(similarity)
    if len(rows) < 2:
        return groups
    similarity = similarity[rows][:, rows]
    blended = blend(similarity, profile.blending)
    cut = choose_cut(similarity, blended, overlap, profile)
    found = settle(similarity, without_small(join_down_to(blended, cut, profile.size_bias), 2))
    found[~_belongs(similarity, found, profile.strictness * cut)] = UNCLUSTERED
    groups[rows] = found
    return without_small(groups, 2)


def choose_cut(similarity: Floats, blended: Floats, overlap: float, profile: Profile) -> float:
    """The similarity down to which this list's groups are joined."""
    cut = profile.cut + profile.overlap_slope * overlap + profile.count_slope * len(blended)
    if profile.cohesion_slope:
        cut += profile.cohesion_slope * cohesion(similarity)
    if profile.background_slope:
        cut += profile.background_slope * float(np.quantile(blended[::2, 1::2], _BACKGROUND))
    return min(max(cut, _LOWEST_CUT), _HIGHEST_CUT)


def join_down_to(blended: Floats, cut: float, size_bias: float) -> Integers:
    groups = close_groups(blended, max(cut, _SURELY_TOGETHER))
    numbers = np.arange(count_groups(groups))
    for similarity, joined in joins_of(blended, groups, size_bias):
        if similarity < cut:
            break
        numbers = joined
    return numbers[groups]


def _belongs(similarity: Floats, groups: Integers, least: float) -> NDArray[np.bool_]:
    """Blending makes any document resemble some group. To stay, it must do so unblended too."""
    together = groups == groups[:, None]
    inside = without_diagonal(similarity) * together
    nearest = np.sort(inside, axis=1)[:, -_WITNESSES:].sum(axis=1)
    nearest /= np.clip(together.sum(axis=1) - 1, 1, _WITNESSES)
    usual = together @ nearest / together.sum(axis=1)
    belongs: NDArray[np.bool_] = nearest > np.maximum(least, STRAY_SHARE * usual)
    return belongs
