"""Decides where an update's new rows go, with a fresh clustering of the whole list as a second opinion."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from webcluster.engine.earlier_result import top_level
from webcluster.engine.placement import Placed
from webcluster.engine.types import UNCLUSTERED, Cluster, Integers, Topic

_MOSTLY_NEW = 0.6  # of a fresh topic's rows are in no cluster yet


class Arrivals:
    """Writes the places of the `new` rows into `places`, which has the other rows' deepest clusters."""

    def __init__(
        self,
        tree: Sequence[Cluster],
        places: Integers,
        new: Integers,
        placed: Placed,
        fresh: Sequence[Topic],
        least_size: int | None,
    ) -> None:
        self._places, self._fresh = places, fresh
        self._least_size = max(2, least_size or 0)
        self._children: defaultdict[int | None, list[int]] = defaultdict(list)
        for number, topic in enumerate(fresh):
            self._children[topic.parent].append(number)
        self._known_groups = top_level(tree, places)
        self._ids, self._sizes = np.unique(
            self._known_groups[self._known_groups != UNCLUSTERED], return_counts=True
        )
        self._is_new, self._is_stranger, self._is_far = np.zeros((3, len(places)), np.bool_)
        self._is_new[new], self._is_stranger[new], self._is_far[new] = True, placed.is_stranger, placed.is_far
        self._nearest = places.copy()
        self._nearest[new] = placed.places
        self._nearest_groups = top_level(tree, self._nearest)
        self._growth = self._count(self._nearest_groups[new])

    def join_known(self) -> None:
        """A row joins its nearest cluster, unless its fresh topic clearly continues another one."""
        fitting = self._is_new & ~self._is_stranger
        self._places[fitting] = self._nearest[fitting]
        for number in self._children[None]:
            held = self._held(number)
            if not held.any():
                continue
            # A topic continues the clusters that make up much of it, and of which it holds much.
            claims = held**2 / self._sizes
            rows = self._new_rows(number)
            rows = rows[~self._is_far[rows]]
            agreed = np.isin(self._nearest_groups[rows], self._ids[2 * claims >= claims.max()])
            self._places[rows] = np.where(agreed, self._nearest[rows], self._ids[claims.argmax()])

    def new_subjects(self, parent: int | None = None) -> list[int]:
        """The highest fresh topics that are new subjects, largest first."""
        found = []
        for number in self._children[parent]:
            if len(self._new_rows(number)) >= self._least_size:
                found += [number] if self._is_new_subject(number) else self.new_subjects(number)
        return sorted(found, key=lambda number: -len(self._new_rows(number)))

    def _is_new_subject(self, number: int) -> bool:
        topic, new, held = self._fresh[number], self._new_rows(number), self._held(number)
        is_mostly_new = bool(held.sum() <= (1 - _MOSTLY_NEW) * len(topic.rows))
        # Any subtopic is a small part of some cluster, so this sign counts only at the top level.
        continues_none = topic.parent is None and not (2 * held >= self._sizes).any()
        if 2 * self._is_stranger[new].sum() >= len(new):
            return is_mostly_new or continues_none
        # In a cluster that has grown much, an aspect may lack known rows by chance alone.
        expected = self._sizes @ (self._count(self._nearest_groups[new]) / np.maximum(self._growth, 1))
        return is_mostly_new and continues_none and bool(expected >= 2 * (held.sum() + 1))

    def open(self, numbers: Sequence[int], next_id: int) -> list[Cluster]:
        """Blank clusters for these fresh topics and their subtopics, numbered level by level."""
        opened: list[Cluster] = []
        waiting = [(number, opened) for number in numbers]
        for cluster_id, (number, siblings) in enumerate(waiting, next_id):  # the list grows during the loop
            siblings.append(cluster := Cluster(cluster_id, "", [], []))
            self._places[self._new_rows(number)] = cluster_id
            below = [n for n in self._children[number] if len(self._new_rows(n)) >= self._least_size]
            if len(below) > 1:
                waiting += [(child, cluster.subclusters) for child in below]
        return opened

    def leave_out(self, numbers: Sequence[int]) -> None:
        for number in numbers:
            self._places[self._new_rows(number)] = UNCLUSTERED

    def _new_rows(self, number: int) -> Integers:
        rows = self._fresh[number].rows
        return rows[self._is_new[rows]]

    def _held(self, number: int) -> Integers:
        """How many rows of each known top-level cluster a fresh topic holds."""
        return self._count(self._known_groups[self._fresh[number].rows])

    def _count(self, groups: Integers) -> Integers:
        columns = np.searchsorted(self._ids, groups[groups != UNCLUSTERED])
        return np.bincount(columns, minlength=len(self._ids))
