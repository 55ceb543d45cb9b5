"""Brings a result up to date with today's list. Known documents stay, and clusters keep ids and labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from webcluster.engine.arrivals import Arrivals
from webcluster.engine.blas import one_blas_thread
from webcluster.engine.clustering.similarity import take
from webcluster.engine.earlier_result import check_vectors, comparing, filled, top_level
from webcluster.engine.encoders.protocol import Encoder
from webcluster.engine.features.embedding import Embedding
from webcluster.engine.labels import Label, label_topics
from webcluster.engine.pipeline import featurise, find_topics
from webcluster.engine.placement import Placer, deepest_clusters, representatives, walk
from webcluster.engine.recognition import Edition, recognise
from webcluster.engine.text.corpus import Corpus, originals
from webcluster.engine.types import UNCLUSTERED, Cluster, Clustering, Integers, Topic
from webcluster.methods import choose_method
from webcluster.parameters import Parameters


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
        _, topics = find_topics(corpus, features, common, choose_method(common, len(documents)))
        arrivals = Arrivals(tree, row_places, new, placer.place(new), topics, parameters.min_cluster_size)
        arrivals.join_known()
        found = arrivals.new_subjects()
        room = _room(parameters, top_level(tree, row_places[rows]), len(found))
        tree += arrivals.open(found[:room], next_id)
        arrivals.leave_out(found[room:])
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
