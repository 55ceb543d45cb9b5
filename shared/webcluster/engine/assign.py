"""Places new documents in a finished job's clusters, which stay as they are."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from webcluster.engine.blas import one_blas_thread
from webcluster.engine.clustering.papers.space import Space
from webcluster.engine.clustering.similarity import take
from webcluster.engine.encoders.protocol import Encoder
from webcluster.engine.features.selection import document_frequency, unit_length
from webcluster.engine.features.vectors import unit_rows
from webcluster.engine.pipeline import featurise
from webcluster.engine.text.corpus import Corpus
from webcluster.engine.types import UNCLUSTERED, Document, Features, Floats, Integers
from webcluster.parameters import SELECTION_OPTIONS, Options, Parameters, choose_method

_WORD_SHARE = 0.4  # of the likeness of two documents that both have an encoder's vector
# The least likeness to a cluster's centroid that admits a newcomer: with no query word in it, and with one.
# Holding the query word already shows that it belongs to this search, so less else is asked.
_LEAST_BY_WORDS = np.array([0.09, 0.04])
_LEAST_BY_MEANING = np.array([0.21, 0.15])


@dataclass(frozen=True)
class Placement:
    """Arrays have one row for each newcomer, in the order given."""

    groups: Integers  # an id of the finished job's clusters, or UNCLUSTERED
    scores: Floats
    duplicate_of: list[int | None]  # among the newcomers
    features: Features
    language: str | None
    notes: list[str]


@one_blas_thread()
def assign_documents(
    members: Sequence[Document],
    groups: Sequence[int],
    newcomers: Sequence[Document],
    parameters: Parameters,
    encoder: Encoder,
) -> Placement:
    """Each newcomer joins the cluster whose members it is most like, or none. A copy follows its original."""
    corpus, _, features = featurise([*members, *newcomers], _features_only(parameters), encoder)
    known, firsts = np.unique(corpus.rows[: len(members)], return_index=True)
    known_groups = np.asarray(groups, np.intp)[firsts]
    meanings = features.dense if features.kind == "semantic" else features.dense[:, :0]
    found, scores = _best_clusters(corpus, unit_rows(meanings), known, known_groups)
    found[known] = known_groups

    rows = corpus.rows[len(members) :]
    _, originals, copy_of = np.unique(rows, return_index=True, return_inverse=True)
    notes = list(features.notes)
    if features.kind == "position":
        notes.append(
            "A rank means nothing outside its own list, so the documents were placed by their words."
        )
    return Placement(
        groups=found[rows],
        scores=np.where(found == UNCLUSTERED, 0, scores)[rows].astype(np.float32),
        duplicate_of=[None if first == n else first for n, first in enumerate(originals[copy_of].tolist())],
        features=take(features, rows),
        language=corpus.language,
        notes=notes,
    )


def _features_only(parameters: Parameters) -> Parameters:
    """An algorithm's limits bind the making of clusters, not the joining of them."""
    selection = parameters.options.model_dump(include=set(SELECTION_OPTIONS), exclude_unset=True)
    return Parameters(
        query=parameters.query,
        language=parameters.language,
        stop_words=parameters.stop_words,
        features=choose_method(parameters, 0).features,
        options=Options(**selection),
    )


def _best_clusters(
    corpus: Corpus, dense: Floats, known: Integers, groups: Integers
) -> tuple[Integers, Floats]:
    """For every row, the cluster that admits it or UNCLUSTERED, and its likeness to the best one."""
    found, scores = np.full(len(dense), UNCLUSTERED, np.intp), np.zeros(len(dense), np.float32)
    clustered = known[groups != UNCLUSTERED]
    if not len(clustered):
        return found, scores
    ids, own = np.unique(groups[groups != UNCLUSTERED], return_inverse=True)
    words, meanings = Space(_word_weights(corpus, known), "cosine"), Space(dense, "cosine")
    meaning_centres = meanings.take(clustered).means(own, len(ids))
    holds_query = (np.diff(corpus.counts[:, np.flatnonzero(corpus.is_query)].indptr) > 0).astype(np.intp)
    for rows, distances in words.blocks(words.take(clustered).means(own, len(ids))):
        # Text in a language that the encoder doesn't know has words alone.
        encoded = np.outer(dense[rows].any(axis=1), meaning_centres.any(axis=1))
        joined = _WORD_SHARE * distances + (1 - _WORD_SHARE) * meanings.distances(meaning_centres, rows)
        likeness = 1 - np.where(encoded, joined, distances)
        level = holds_query[rows, None]
        ratios = likeness / np.where(encoded, _LEAST_BY_MEANING[level], _LEAST_BY_WORDS[level])
        best = ratios.argmax(axis=1)
        found[rows] = np.where(ratios.max(axis=1) >= 1, ids[best], UNCLUSTERED)
        scores[rows] = likeness[np.arange(len(best)), best].clip(0, 1)
    return found, scores


def _word_weights(corpus: Corpus, known: Integers) -> csr_array:
    """Tf-idf with rarity counted among the members only, so that newcomers don't sway one another."""
    weights = corpus.counts[:, np.flatnonzero(~corpus.is_stop & ~corpus.is_query)].astype(np.float32)
    rarity = 1 + np.log((1 + len(known)) / (1 + document_frequency(weights[known])))
    weights.data = (1 + np.log(weights.data)) * rarity[weights.indices]
    return unit_length(weights)
