"""Places new documents in a finished result's clusters, which stay as they are."""

from collections.abc import Sequence

import numpy as np

from webcluster.engine.blas import one_blas_thread
from webcluster.engine.clustering.similarity import take
from webcluster.engine.earlier_result import check_vectors, comparing, filled, top_level
from webcluster.engine.encoders.protocol import Encoder
from webcluster.engine.pipeline import featurise
from webcluster.engine.placement import Placer, deepest_clusters
from webcluster.engine.text.corpus import originals
from webcluster.engine.types import UNCLUSTERED, Cluster, Clustering, Document
from webcluster.parameters import Parameters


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
