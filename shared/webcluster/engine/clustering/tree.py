"""Grows a tree of topics under the top-level groups, by sorting each group's own documents again."""

from collections import deque

import numpy as np

from webcluster.engine.clustering.auto import cluster_auto
from webcluster.engine.clustering.similarity import take
from webcluster.engine.types import Features, Integers, Partition, Topic
from webcluster.parameters import Parameters

_LEAST_TO_SPLIT = 12  # documents; fewer are read at a glance


def grow_tree(features: Features, top: Partition, parameters: Parameters) -> list[Topic]:
    """The top-level topics in the order of their groups, then their subtopics, level by level."""
    topics = _topics(top, np.arange(len(top.groups)), None)
    finer = parameters.model_copy(update={"k": None, "granularity": "fine"})
    waiting = deque(range(len(topics)))
    while waiting:
        parent = waiting.popleft()
        rows = np.sort(topics[parent].rows)
        if len(rows) < _LEAST_TO_SPLIT:
            continue
        children = _topics(cluster_auto(take(features, rows), finer), rows, parent)
        if len(children) > 1:
            waiting.extend(range(len(topics), len(topics) + len(children)))
            topics += sorted(children, key=lambda child: -len(child.rows))
    return topics


def _topics(partition: Partition, rows: Integers, parent: int | None) -> list[Topic]:
    order = np.lexsort((-partition.scores, partition.groups))
    starts = np.searchsorted(partition.groups[order], np.arange(partition.groups.max(initial=-1) + 1))
    return [Topic(parent, rows[part]) for part in np.split(order, starts)[1:]]
