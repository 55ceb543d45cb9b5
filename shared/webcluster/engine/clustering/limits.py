"""Holds groups to `max_clusters` and `min_cluster_size`, whichever algorithm found them."""

import numpy as np

from webcluster.engine.clustering.linkage import joins
from webcluster.engine.clustering.similarity import cosines, take
from webcluster.engine.clustering.spherical_kmeans import (
    count_groups,
    nearest_centroids,
    sizes_of,
    summed,
    typicality,
    without_small,
)
from webcluster.engine.types import UNCLUSTERED, EngineError, Features, Integers, Partition
from webcluster.parameters import Parameters

# Average linkage that favours small groups, or one large group would draw in all the others.
_SIZE_BIAS = 1.3
_LIFT = 0.2  # added to every cosine, so that size still decides between groups that are not related at all
_RELATED = 0.2  # the cosine with a centroid at which a dissolved group's document joins it


def within_limits(features: Features, partition: Partition, parameters: Parameters) -> Partition:
    """For a named algorithm's answer. Soft memberships don't outlast a change of their groups."""
    if not (parameters.max_clusters or parameters.min_cluster_size):
        return partition
    found = without_small(partition.groups, 1)
    groups = held_to_limits(features, found, parameters)
    if np.array_equal(groups, found):
        return partition
    return Partition(groups, typicality(features, groups), notes=partition.notes)


def held_to_limits(features: Features, groups: Integers, parameters: Parameters) -> Integers:
    """Joining comes first, since it may make a small group large enough."""
    least = parameters.min_cluster_size or 1
    if not parameters.k:
        room = max(1, len(groups) // least)
        groups = no_more_than(features, groups, min(room, parameters.max_clusters or room))
    return no_smaller_than(features, groups, least, exact=bool(parameters.k))


def no_more_than(features: Features, groups: Integers, most: int) -> Integers:
    """Joins the most closely related groups."""
    count = count_groups(groups)
    if count <= most:
        return groups
    sums, sizes = summed(features, groups), sizes_of(groups)
    steps = joins(cosines(sums, sums) + _LIFT * np.outer(sizes, sizes), sizes, _SIZE_BIAS)
    for _ in range(count - most):
        _, numbers = next(steps)
    return without_small(np.append(numbers, UNCLUSTERED)[groups], 1)


def no_smaller_than(features: Features, groups: Integers, least: int, exact: bool = False) -> Integers:
    """Dissolves the smaller groups into related ones, or fills them up where their number is `exact`."""
    if sizes_of(groups).min(initial=least) >= least:
        return groups
    if exact:
        return _filled_up(features, groups, least)
    kept = without_small(groups, least)
    if not count_groups(kept):
        return kept
    nearest, nearness = nearest_centroids(features, kept)
    return np.where((kept == UNCLUSTERED) & (groups != UNCLUSTERED) & (nearness >= _RELATED), nearest, kept)


def _filled_up(features: Features, groups: Integers, least: int) -> Integers:
    """Each small group takes the nearest documents that the others can spare."""
    sizes, groups = sizes_of(groups), groups.copy()
    if len(sizes) * least > len(groups):
        raise EngineError(
            f"{len(sizes):,} clusters of {least:,} need {len(sizes) * least:,} different documents, "
            f"and there are {len(groups):,}. Ask for fewer clusters, or for smaller ones."
        )
    sums = summed(features, groups)
    spare = np.append(sizes - least, len(groups))  # UNCLUSTERED reads the last
    for group in np.flatnonzero(sizes < least):
        nearness = cosines(features, take(sums, slice(group, group + 1)))[:, 0]
        for row in np.argsort(-nearness, kind="stable"):
            if spare[groups[row]] > 0:
                spare[groups[row]] -= 1
                spare[group] += 1
                groups[row] = group
            if spare[group] == 0:
                break
    return groups
