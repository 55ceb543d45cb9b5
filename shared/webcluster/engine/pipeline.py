"""The engine's stages, in order."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from webcluster.engine.blas import one_blas_thread
from webcluster.engine.clustering.auto import cluster_auto
from webcluster.engine.clustering.papers.catalogue import run_method
from webcluster.engine.clustering.similarity import take
from webcluster.engine.encoders.protocol import Encoder
from webcluster.engine.features.lexical import lexical_features
from webcluster.engine.features.papers import paper_features
from webcluster.engine.features.selection import select_terms
from webcluster.engine.features.semantic import semantic_features
from webcluster.engine.labels import label_groups
from webcluster.engine.text.analysis import analyse
from webcluster.engine.text.corpus import Corpus
from webcluster.engine.types import (
    UNCLUSTERED,
    Cluster,
    Clustering,
    Document,
    Features,
    ModelUnavailable,
    Partition,
)
from webcluster.parameters import Method, Parameters, choose_method


@one_blas_thread()
def cluster_documents(documents: Sequence[Document], parameters: Parameters, encoder: Encoder) -> Clustering:
    """Sorts the documents into labelled clusters. Raises EngineError or MethodError if it can't."""
    method = choose_method(parameters, len(documents))
    corpus, features = featurise(documents, parameters, encoder)
    partition = _largest_first(_group(features, parameters, method), corpus)
    labels = label_groups(corpus, partition, parameters)
    members = _members(partition, corpus)
    return Clustering(
        clusters=[Cluster(n, label.text, list(label.keywords), members[n]) for n, label in enumerate(labels)],
        groups=partition.groups[corpus.rows],
        scores=partition.scores[corpus.rows],
        duplicate_of=_originals(corpus),
        features=take(features, corpus.rows),
        language=corpus.language,
        algorithm=method.algorithm,
        similarity=method.similarity,
        memberships=None if partition.memberships is None else partition.memberships[corpus.rows],
        notes=[*features.notes, *partition.notes],
    )


@one_blas_thread()
def featurise(
    documents: Sequence[Document], parameters: Parameters, encoder: Encoder
) -> tuple[Corpus, Features]:
    """The documents as words, and as vectors with one row for each row of the corpus."""
    kind = choose_method(parameters, len(documents)).features
    corpus = analyse(documents, parameters)
    if kind not in ("auto", "semantic", "lexical"):
        return corpus, paper_features(corpus, parameters, kind)
    lexical = select_terms(lexical_features(corpus), parameters.options)
    if kind == "lexical":
        return corpus, lexical
    try:
        return corpus, semantic_features(documents, corpus, lexical, parameters.query, encoder)
    except ModelUnavailable as error:
        if kind == "semantic":
            raise
        return corpus, replace(lexical, notes=[f"Lexical features were used. {error}"])


def _group(features: Features, parameters: Parameters, method: Method) -> Partition:
    if method.algorithm == "auto":
        return cluster_auto(features, parameters)
    return run_method(features, parameters, method)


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


def _members(partition: Partition, corpus: Corpus) -> list[list[int]]:
    """Each group's input positions, the most typical first, with copies right behind their original."""
    groups = partition.groups[corpus.rows]
    order = np.lexsort((corpus.rows, -partition.scores[corpus.rows], groups))
    starts = np.searchsorted(groups[order], np.arange(groups.max(initial=UNCLUSTERED) + 1))
    return [part.tolist() for part in np.split(order, starts)[1:]]


def _originals(corpus: Corpus) -> list[int | None]:
    firsts: list[int] = corpus.positions[corpus.rows].tolist()
    return [None if first == position else first for position, first in enumerate(firsts)]
