"""The engine's stages, in order."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from webcluster.engine.blas import one_blas_thread
from webcluster.engine.clustering.auto import cluster_auto
from webcluster.engine.clustering.limits import within_limits
from webcluster.engine.clustering.papers.catalogue import run_method
from webcluster.engine.clustering.similarity import take
from webcluster.engine.clustering.tree import grow_tree
from webcluster.engine.encoders.protocol import Encoder
from webcluster.engine.features.embedding import Embedding, embed
from webcluster.engine.features.lexical import lexical_features
from webcluster.engine.features.papers import paper_features
from webcluster.engine.features.paths import with_path_words
from webcluster.engine.features.selection import select_terms
from webcluster.engine.features.semantic import semantic_features
from webcluster.engine.labels import Label, label_topics
from webcluster.engine.text.analysis import analyse
from webcluster.engine.text.corpus import Corpus, originals
from webcluster.engine.types import (
    UNCLUSTERED,
    Cluster,
    Clustering,
    Document,
    Features,
    ModelUnavailable,
    Partition,
    Topic,
)
from webcluster.methods import Method, choose_method
from webcluster.parameters import Parameters


@one_blas_thread()
def cluster_documents(
    documents: Sequence[Document], parameters: Parameters, encoder: Encoder, *, gathered: int = 0
) -> Clustering:
    """Sorts the documents into a tree of labelled clusters. Raises EngineError or MethodError if it can't.

    `gathered` is how many clusters of an earlier result the documents came from. They are sorted into more.
    """
    method = choose_method(parameters, len(documents))
    corpus, embedding, features = featurise(documents, parameters, encoder)
    top, topics = find_topics(corpus, features, parameters, method, gathered)
    labels = label_topics(corpus, topics, embedding, parameters)
    return Clustering(
        clusters=_clusters(topics, labels, corpus),
        groups=top.groups[corpus.rows],
        scores=top.scores[corpus.rows],
        duplicate_of=originals(corpus.rows),
        features=take(features, corpus.rows),
        language=corpus.language,
        algorithm=method.algorithm,
        similarity=method.similarity,
        memberships=None if top.memberships is None else top.memberships[corpus.rows],
        notes=[*features.notes, *top.notes],
        model=embedding.encoder.name if embedding and embedding.encoder else None,
        estimated=embedding.estimated_among(corpus.rows) if embedding else None,
    )


@one_blas_thread()
def featurise(
    documents: Sequence[Document], parameters: Parameters, encoder: Encoder, *, exact: bool = False
) -> tuple[Corpus, Embedding | None, Features]:
    """The documents as words, as the encoder's vectors, and as features, with one row for each corpus row."""
    kind = choose_method(parameters, len(documents)).features
    corpus = analyse(documents, parameters)
    if kind not in ("auto", "semantic", "lexical"):
        return corpus, None, paper_features(corpus, parameters, kind)
    words = with_path_words(lexical_features(corpus), corpus, parameters.stop_words)
    lexical = select_terms(words, parameters.options)
    if kind == "lexical":
        return corpus, None, lexical
    try:
        embedding = embed(documents, corpus, parameters, encoder, exact)
    except ModelUnavailable as error:
        if kind == "semantic":
            raise
        return corpus, None, replace(lexical, notes=[f"Lexical features were used. {error}"])
    return corpus, embedding, semantic_features(embedding, lexical)


def find_topics(
    corpus: Corpus, features: Features, parameters: Parameters, method: Method, gathered: int = 0
) -> tuple[Partition, list[Topic]]:
    """The top level, and the whole tree without its labels."""
    top = _largest_first(_group(features, parameters, method, gathered), corpus)
    return top, grow_tree(features, top, parameters.min_cluster_size)


def _group(features: Features, parameters: Parameters, method: Method, gathered: int) -> Partition:
    if method.algorithm == "auto":
        return cluster_auto(features, parameters, gathered)
    return within_limits(features, run_method(features, parameters, method), parameters)


def _largest_first(partition: Partition, corpus: Corpus) -> Partition:
    """Numbers the groups by their size with copies counted, without gaps; the earlier row breaks a tie."""
    placed = partition.groups != UNCLUSTERED
    found, first_rows = np.unique(partition.groups[placed], return_index=True)
    of_inputs = partition.groups[corpus.rows]
    sizes = np.bincount(of_inputs[of_inputs != UNCLUSTERED])[found]
    order = found[np.lexsort((first_rows, -sizes))]
    numbers = np.full(found.max(initial=0) + 2, UNCLUSTERED, np.intp)  # UNCLUSTERED reads the spare last
    numbers[order] = np.arange(len(order))
    return replace(
        partition,
        groups=numbers[partition.groups],
        scores=np.where(placed, partition.scores, 0).astype(np.float32),
        memberships=None if partition.memberships is None else partition.memberships[:, order],
    )


def _clusters(topics: Sequence[Topic], labels: Sequence[Label], corpus: Corpus) -> list[Cluster]:
    """The topics as nested clusters of input positions, with copies right behind their original."""
    copies: list[list[int]] = [[] for _ in corpus.documents]
    for position, row in enumerate(corpus.rows.tolist()):
        copies[row].append(position)
    top: list[Cluster] = []
    clusters: list[Cluster] = []
    for number, (topic, label) in enumerate(zip(topics, labels, strict=True)):
        positions = [position for row in topic.rows.tolist() for position in copies[row]]
        clusters.append(Cluster(number, label.text, list(label.keywords), positions))
        (top if topic.parent is None else clusters[topic.parent].subclusters).append(clusters[-1])
    for cluster in clusters:
        cluster.subclusters.sort(key=lambda subcluster: -subcluster.size)
    return top
