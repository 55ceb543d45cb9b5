"""Grows a tree of topics under the top-level groups, by splitting each again for as long as it has parts."""

import numpy as np

from webcluster.engine.clustering.similarity import take
from webcluster.engine.clustering.spherical_kmeans import count_groups, sizes_of, typicality
from webcluster.engine.clustering.splitting import split
from webcluster.engine.profiles import LONG_ENOUGH_FOR_ASPECTS
from webcluster.engine.types import Features, Floats, Integers, Partition, Topic

_SMALLEST_SUBTOPIC = 3
_READ_AT_A_GLANCE = 7  # documents
_ALWAYS_SPLIT = 50  # documents; a smaller topic only if it has distinct parts, or is a third of the list
_PEELED = 0.85  # a part with more than this share is the same topic, less a few outliers


def grow_tree(features: Features, top: Partition, min_size: int | None) -> list[Topic]:
    """The top-level topics in the order of their groups, then their subtopics, level by level."""
    topics = _topics(top.groups, top.scores, np.arange(len(top.groups)), None)
    if features.kind == "position":  # ranks hold no subject
        return topics
    # A long list's leaves are larger, or its tree would have more labels than anyone reads.
    largest_leaf = max(_READ_AT_A_GLANCE, 0.7 * len(top.groups) ** 0.5, len(top.groups) / 100)
    too_large_to_read = np.clip(len(top.groups) / 3, LONG_ENOUGH_FOR_ASPECTS, _ALWAYS_SPLIT)
    least = max(_SMALLEST_SUBTOPIC, min_size or 0)
    for parent, topic in enumerate(topics):  # it grows on the way
        if len(topic.rows) <= largest_leaf:
            continue
        rows = np.sort(topic.rows)
        own = take(features, rows)
        parts = split(own, least, insist=len(rows) >= too_large_to_read)
        if parts is None or (topic.parent is not None and sizes_of(parts).max() > _PEELED * len(rows)):
            continue
        children = _topics(parts, typicality(own, parts), rows, parent)
        topics += sorted(children, key=lambda child: -len(child.rows))
    return topics


def _topics(groups: Integers, scores: Floats, rows: Integers, parent: int | None) -> list[Topic]:
    order = np.lexsort((-scores, groups))
    starts = np.searchsorted(groups[order], np.arange(count_groups(groups)))
    return [Topic(parent, rows[part]) for part in np.split(order, starts)[1:]]
