"""Places new documents in a finished result's clusters, which stay as they are."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from webcluster.engine.blas import one_blas_thread
from webcluster.engine.clustering.similarity import take
from webcluster.engine.encoders.protocol import Encoder
from webcluster.engine.pipeline import featurise
from webcluster.engine.placement import Placer, deepest_clusters, walk
from webcluster.engine.types import UNCLUSTERED, Cluster, Clustering, Document, EngineError, Floats, Integers
from webcluster.methods import choose_method
from webcluster.parameters import Parameters, vectors_differ

_FOR_ANY_METHOD = {"query", "language", "stop_words", "banned_labels", "granularity", "min_cluster_size"}


@one_blas_thread()
def assign_documents(
    members: Sequence[Document],
    clusters: Sequence[Cluster],
    newcomers: Sequence[Document],
    parameters: Parameters,
    encoder: Encoder,
) -> Clustering:
    """The clusters that got newcomers, listing those alone. A copy of a member follows it.

    `clusters` point into `members`, and `parameters` and `encoder` are those that made them.
    """
    check_vectors(members, newcomers)
    # An estimated vector would make a newcomer's place depend on the other newcomers.
    documents = [*members, *newcomers]
    corpus, embedding, features = featurise(documents, comparing(parameters), encoder, exact=True)
    rows = corpus.rows[len(members) :]
    known, firsts = np.unique(corpus.rows[: len(members)], return_index=True)
    member_places = deepest_clusters(clusters, len(members))[firsts]
    placer = Placer(corpus, embedding, clusters, known, member_places)

    new = np.setdiff1d(rows, known)
    placed = placer.place(new)
    places = np.empty(len(corpus.documents), np.intp)
    places[known], places[new] = member_places, np.where(placed.is_stranger, UNCLUSTERED, placed.places)
    groups = top_level(clusters, places)
    scores = placer.scores(rows, groups[rows], known, groups[known])
    return Clustering(
        clusters=filled(clusters, places[rows], scores),
        groups=groups[rows],
        scores=scores,
        duplicate_of=originals(rows),
        features=take(features, rows),
        language=corpus.language,
        algorithm="assign",
        similarity="cosine",
        notes=list(features.notes),
        model=embedding.encoder.name if embedding and embedding.encoder else None,
    )


def comparing(parameters: Parameters) -> Parameters:
    """What is needed to compare two lists. The papers' features and limits hold only within one."""
    features = choose_method(parameters, 0).features
    return Parameters(
        **parameters.model_dump(include=_FOR_ANY_METHOD),
        features=features if features in ("auto", "semantic") else "lexical",
    )


def check_vectors(earlier: Sequence[Document], later: Sequence[Document]) -> None:
    if not (earlier and later):
        return
    before, now = (0 if first.vector is None else len(first.vector) for first in (earlier[0], later[0]))
    if before != now:
        raise EngineError(vectors_differ(before, now))


def top_level(tree: Sequence[Cluster], places: Integers) -> Integers:
    """The top-level id above each of these ids."""
    tops = {below.id: top.id for top in tree for below in walk([top])}
    return np.array([tops.get(place, UNCLUSTERED) for place in places.tolist()], np.intp)


def filled(tree: Sequence[Cluster], places: Integers, scores: Floats) -> list[Cluster]:
    """The tree with the documents whose deepest clusters are `places`, and without empty clusters."""
    order = np.argsort(-scores, kind="stable").tolist()
    ranks: defaultdict[int, list[int]] = defaultdict(list)
    for rank, place in enumerate(places[order].tolist()):
        ranks[place].append(rank)

    def fill(siblings: Sequence[Cluster]) -> list[Cluster]:
        kept = [
            replace(cluster, documents=[order[rank] for rank in held], subclusters=fill(cluster.subclusters))
            for cluster in siblings
            if (held := sorted(rank for below in walk([cluster]) for rank in ranks[below.id]))
        ]
        return sorted(kept, key=lambda cluster: (-cluster.size, cluster.id))

    return fill(tree)


def originals(rows: Integers) -> list[int | None]:
    """For each document, the first with the same corpus row, unless that is itself."""
    _, firsts, copy_of = np.unique(rows, return_index=True, return_inverse=True)
    return [None if first == index else first for index, first in enumerate(firsts[copy_of].tolist())]
