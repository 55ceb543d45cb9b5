"""Sorts a group's documents further: for its subtopics, for a finer top level, and for a gather."""

import numpy as np

from webcluster.engine.clustering.exact_count import exactly_k
from webcluster.engine.clustering.limits import no_smaller_than
from webcluster.engine.clustering.linkage import close_groups, joins_of
from webcluster.engine.clustering.similarity import blend, cosines, sample_of, take
from webcluster.engine.clustering.spherical_kmeans import (
    count_groups,
    nearest_centroids,
    settle,
    sizes_of,
    without_small,
)
from webcluster.engine.profiles import LIGHT, SHORT
from webcluster.engine.types import UNCLUSTERED, Features, Floats, Integers

_SAMPLE = 300
_SIZE_BIAS = 0.4
_SURELY_TOGETHER = 0.9
# Parts are distinct if they are no more similar than this, or this many times farther apart than any of
# their own pieces.
_DISTINCT, _GAP = 0.5, 2.5
_MARGIN = 0.2  # of the way from the last join to 1: parts that join within it are siblings
_LARGEST_SHARE = 0.8  # a part with more of the documents would only repeat the whole
_MOST_PARTS = 12


def split(features: Features, least: int, *, insist: bool) -> Integers | None:
    """(documents,) two or more parts of at least `least` documents, or None if the group has none."""
    count = len(features.dense)
    if count < 2 * least:
        return None
    sample = sample_of(count, seed=0, size=_SAMPLE)
    sampled = take(features, sample) if len(sample) < count else features
    parts = np.full(count, UNCLUSTERED)
    least_sampled = max(2, least * len(sample) // count, len(sample) // (2 * _MOST_PARTS))
    parts[sample] = _natural_parts(cosines(sampled, sampled), least_sampled, insist)
    if count_groups(parts) < 2:
        if not insist:
            return None
        parts[sample] = exactly_k(sampled, SHORT, 2)
    if (left := parts == UNCLUSTERED).any():
        parts[left] = nearest_centroids(features, parts)[0][left]
    enough = np.count_nonzero(sizes_of(parts) >= least) > 1
    return (
        no_smaller_than(features, parts, least, exact=False)
        if enough
        else _halves(features, parts, least, insist)
    )


def split_largest(features: Features, groups: Integers, wanted: int, least: int) -> Integers:
    """Replaces the largest groups by their parts until there are `wanted` or more, or none can be split."""
    groups, whole = groups.copy(), set[int]()
    while 0 < (count := count_groups(groups)) < wanted and len(whole) < count:
        sizes = sizes_of(groups)
        largest = max(set(range(count)) - whole, key=lambda group: (sizes[group], -group))
        rows = np.flatnonzero(groups == largest)
        parts = split(take(features, rows), least, insist=True)
        if parts is None:
            whole.add(largest)
        else:
            groups[rows] = np.select([parts == UNCLUSTERED, parts == 0], [parts, largest], count - 1 + parts)
    return groups


def _natural_parts(similarity: Floats, least: int, insist: bool) -> Integers:
    """The last few groups to be joined, from before one of them held nearly everything."""
    blended = blend(similarity, LIGHT)
    groups = close_groups(blended, _SURELY_TOGETHER)
    numbers, within = np.arange(count_groups(groups)), _SURELY_TOGETHER
    steps = []  # the groups before a join, the similarity within them, and that of the join
    for between, joined in joins_of(blended, groups, _SIZE_BIAS):
        sizes = np.bincount(numbers[groups])
        if np.count_nonzero(sizes >= least) > 1 and sizes.max() <= _LARGEST_SHARE * len(groups):
            steps.append((numbers, within, between))
        numbers, within = joined, min(between, _SURELY_TOGETHER)
    if steps:
        last = steps[-1][2]
        numbers, within, between = next(s for s in steps if s[2] <= last + _MARGIN * abs(1 - last))
        if insist or last <= _DISTINCT or 1 - between > _GAP * (1 - within):
            return settle(similarity, without_small(numbers[groups], least))
    return np.full(len(groups), UNCLUSTERED)


def _halves(features: Features, parts: Integers, least: int, insist: bool) -> Integers | None:
    """For parts of which only one is large enough: that one, and the rest filled up."""
    if not insist:
        return None
    rest = (parts != sizes_of(parts).argmax()).astype(np.intp)
    return no_smaller_than(features, rest, least, exact=True)
