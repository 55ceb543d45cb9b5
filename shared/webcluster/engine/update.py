"""Brings a result up to date with today's list. Known documents stay, and clusters keep ids and labels.

The list is also clustered afresh, but only for advice: a fresh topic that consists of new documents which
are strangers to the known clusters is a new subject. The other new documents join their nearest cluster.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from webcluster.engine.assign import check_vectors, comparing, filled, originals, top_level
from webcluster.engine.blas import one_blas_thread
from webcluster.engine.clustering.similarity import take
from webcluster.engine.encoders.protocol import Encoder
from webcluster.engine.features.embedding import Embedding
from webcluster.engine.labels import Label, label_topics
from webcluster.engine.pipeline import featurise, find_topics
from webcluster.engine.placement import Placer, deepest_clusters, representatives, walk
from webcluster.engine.recognition import Edition, recognise
from webcluster.engine.text.corpus import Corpus
from webcluster.engine.types import UNCLUSTERED, Cluster, Clustering, Integers, Topic
from webcluster.parameters import Parameters, choose_method

Mask = NDArray[np.bool_]

# Of a fresh topic's documents, for it to be a new subject.
_LEAST_NEW_SHARE = 0.7
_LEAST_STRANGER_SHARE = 0.4


@dataclass(frozen=True)
class ClusterChange:
    new: bool
    added: int
    removed: int


@dataclass(frozen=True)
class Update:
    clustering: Clustering  # of today's documents
    origins: list[int | None]  # each one's index in the earlier list; None for a new one
    removed: list[int]  # indices in the earlier list
    changes: dict[int, ClusterChange]  # by id, for every cluster of `clustering`
    gone: list[Cluster]  # the earlier clusters, of any level, that have no documents left
    next_id: int  # to pass to the next update


@one_blas_thread()
def update_clusters(
    earlier: Edition,
    clusters: Sequence[Cluster],
    today: Edition,
    parameters: Parameters,
    encoder: Encoder,
    next_id: int = 0,
) -> Update:
    """`clusters` point into `earlier`. New ones get ids from `next_id`, or above the highest in use."""
    check_vectors(earlier.documents, today.documents)
    next_id = max([next_id, *(cluster.id + 1 for cluster in walk(clusters))])
    origins = recognise(earlier, today)
    earlier_places = deepest_clusters(clusters, len(earlier.documents))
    kept = {index: origin for index, origin in enumerate(origins) if origin is not None}
    removed = np.setdiff1d(np.arange(len(earlier.documents)), list(kept.values()))
    # Documents that have gone still show what their clusters are about, as when a feed has moved on.
    guides = removed[representatives(earlier_places[removed])] if len(kept) < len(origins) else removed[:0]
    documents = [*today.documents, *(earlier.documents[index] for index in guides)]
    common = comparing(parameters)
    corpus, embedding, features = featurise(documents, common, encoder)
    rows = corpus.rows[: len(origins)]

    known_rows = corpus.rows[[*kept, *range(len(origins), len(documents))]]
    known, firsts = np.unique(known_rows, return_index=True)
    row_places = np.full(len(corpus.documents), UNCLUSTERED, np.intp)
    row_places[known] = earlier_places[[*kept.values(), *guides]][firsts]
    placer = Placer(corpus, embedding, clusters, known, row_places[known])
    tree, notes = list(clusters), list(features.notes)
    if len(new := np.setdiff1d(rows, known)):
        top, topics = find_topics(corpus, features, common, choose_method(common, len(documents)))
        subjects = _Subjects(topics, new, placer, row_places, parameters.min_cluster_size)
        subjects.join_known(top.groups != UNCLUSTERED)
        found = subjects.find()
        room = _room(parameters, top_level(tree, row_places[rows]), len(found))
        tree += subjects.open(found[:room], next_id)
        subjects.leave_out(found[room:])
        if found[room:]:
            notes.append(
                f"max_clusters left no room for {len(found) - room} of the new subjects, "
                "whose documents are unclustered. Raise it, or merge clusters."
            )

    places = row_places[rows]
    places[list(kept)] = earlier_places[list(kept.values())]  # a person may have parted copies
    groups = top_level(tree, places)
    scores = placer.scores(rows, groups, rows, groups)
    tree = _labelled(filled(tree, places, scores), next_id, corpus, embedding, parameters)
    clustering = Clustering(
        clusters=tree,
        groups=groups,
        scores=scores,
        duplicate_of=originals(rows),
        features=take(features, rows),
        language=corpus.language,
        algorithm="update",
        similarity="cosine",
        notes=notes,
        model=embedding.encoder.name if embedding and embedding.encoder else None,
        estimated=embedding.estimated_among(rows) if embedding else None,
    )
    changes = _changes(clusters, tree, kept)
    gone = [cluster for cluster in walk(clusters) if cluster.id not in changes]
    return Update(clustering, origins, removed.tolist(), changes, gone, max([next_id - 1, *changes]) + 1)


class _Subjects:
    """Decides the places of the `new` rows, and writes them into `places`."""

    def __init__(
        self, topics: Sequence[Topic], new: Integers, placer: Placer, places: Integers, least_size: int | None
    ) -> None:
        self._topics, self._new, self._places = topics, new, places
        self._least_size = max(2, least_size or 0)
        self._children: dict[int | None, list[int]] = {}
        for number, topic in enumerate(topics):
            self._children.setdefault(topic.parent, []).append(number)
        self._was_clustered = places != UNCLUSTERED
        self._is_new, self._is_stranger = np.zeros((2, len(places)), np.bool_)
        self._is_new[new] = True
        self._nearest, self._is_stranger[new] = placer.place(new)

    def join_known(self, in_fresh_topic: Mask) -> None:
        """Each new row joins its nearest cluster, but for a stranger that is in no fresh topic either."""
        refused = self._is_stranger[self._new] & ~in_fresh_topic[self._new]
        self._places[self._new] = np.where(refused, UNCLUSTERED, self._nearest)

    def find(self, parent: int | None = None) -> list[int]:
        """The highest fresh topics that are new subjects, largest first."""
        found = []
        for number in self._children.get(parent, ()):
            new = self._new_rows(number)
            if len(new) < self._least_size:
                continue
            new_share = len(new) / (len(new) + self._was_clustered[self._topics[number].rows].sum())
            is_subject = (
                new_share >= _LEAST_NEW_SHARE and self._is_stranger[new].mean() >= _LEAST_STRANGER_SHARE
            )
            found += [number] if is_subject else self.find(number)
        return sorted(found, key=lambda number: -len(self._new_rows(number)))

    def open(self, numbers: Sequence[int], next_id: int) -> list[Cluster]:
        """Blank clusters for these topics and their subtopics, numbered level by level."""
        opened: list[Cluster] = []
        waiting = [(number, opened) for number in numbers]
        for cluster_id, (number, siblings) in enumerate(waiting, next_id):  # it grows on the way
            siblings.append(cluster := Cluster(cluster_id, "", [], []))
            self._places[self._new_rows(number)] = cluster_id
            below = [n for n in self._children.get(number, ()) if len(self._new_rows(n)) >= self._least_size]
            if len(below) > 1:
                waiting += [(child, cluster.subclusters) for child in below]
        return opened

    def leave_out(self, numbers: Sequence[int]) -> None:
        for number in numbers:
            self._places[self._new_rows(number)] = UNCLUSTERED

    def _new_rows(self, number: int) -> Integers:
        rows = self._topics[number].rows
        return rows[self._is_new[rows]]


def _room(parameters: Parameters, groups: Integers, wanted: int) -> int:
    """How many new clusters the top level can take."""
    if parameters.max_clusters is None:
        return wanted
    return max(0, parameters.max_clusters - len(np.unique(groups[groups != UNCLUSTERED])))


def _labelled(
    tree: list[Cluster],
    first_new_id: int,
    corpus: Corpus,
    embedding: Embedding | None,
    parameters: Parameters,
) -> list[Cluster]:
    """The new clusters get labels unlike the known ones beside them."""
    new = [cluster for cluster in tree if cluster.id >= first_new_id]
    if not new:
        return tree
    listed = [*tree, *(below for cluster in new for below in walk(cluster.subclusters))]
    index_of = {cluster.id: index for index, cluster in enumerate(listed)}
    parents = {below.id: index for index, cluster in enumerate(listed) for below in cluster.subclusters}
    topics = [
        Topic(parents.get(c.id), np.fromiter(dict.fromkeys(corpus.rows[c.documents].tolist()), np.intp))
        for c in listed
    ]
    fixed = {index: Label(c.label, c.keywords) for index, c in enumerate(tree) if c.id < first_new_id}
    labels = label_topics(corpus, topics, embedding, parameters, fixed)

    def named(cluster: Cluster) -> Cluster:
        label, below = labels[index_of[cluster.id]], [named(below) for below in cluster.subclusters]
        return replace(cluster, label=label.text, keywords=list(label.keywords), subclusters=below)

    return [named(cluster) if cluster.id >= first_new_id else cluster for cluster in tree]


def _changes(
    before: Sequence[Cluster], after: Sequence[Cluster], kept: Mapping[int, int]
) -> dict[int, ClusterChange]:
    sizes = {cluster.id: cluster.size for cluster in walk(before)}
    changes = {}
    for cluster in walk(after):
        stayed = sum(index in kept for index in cluster.documents)
        changes[cluster.id] = ClusterChange(
            new=cluster.id not in sizes,
            added=cluster.size - stayed,
            removed=sizes.get(cluster.id, 0) - stayed,
        )
    return changes
