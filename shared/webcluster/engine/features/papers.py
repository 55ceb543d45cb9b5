"""The papers' features, all of which turn on the query: `proximity`, `cidf` and `position`."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from webcluster.engine.features.selection import (
    commonest_words,
    document_frequency,
    top_words,
    unit_length,
    within_shares,
)
from webcluster.engine.features.vectors import no_terms
from webcluster.engine.text.corpus import Corpus
from webcluster.engine.types import Features, Integers, RankedWord
from webcluster.parameters import FeatureKind, Options, Parameters

_PROXIMITY_FEATURES = 25
_MIN_SHARE = 0.05
_MIN_DOCUMENTS = 2  # a word in one document joins it to no other


def paper_features(corpus: Corpus, parameters: Parameters, kind: FeatureKind) -> Features:
    """One row for each row of the corpus."""
    build = {"proximity": _proximity, "cidf": _cidf, "position": _position}[kind]
    features = replace(build(corpus, parameters.options), has_query=True)
    if len(corpus.documents) and not corpus.is_query[corpus.tokens].any():
        return replace(features, notes=[f"No document holds a word of the query, on which {kind} depends."])
    return features


def _proximity(corpus: Corpus, options: Options) -> Features:
    """Words that few documents use often, each valued by its summed 1 / distance to a query word."""
    terms, counts = _content_words(corpus)
    frequency = document_frequency(counts)
    average = counts.sum(axis=0) / np.maximum(frequency, 1)
    # The report's "norm" is read as a share of the sum over all words.
    scores = average / (average.sum() or 1) * (1 - frequency / (frequency.sum() or 1))
    columns = within_shares(counts, options, _MIN_SHARE, _MIN_DOCUMENTS)
    ranked = columns[np.argsort(-scores[columns], kind="stable")]
    kept = top_words(counts, ranked, options.max_features or _PROXIMITY_FEATURES)

    column_of = np.full(len(corpus.terms), -1)
    column_of[terms[kept]] = np.arange(len(kept))
    places = np.flatnonzero((column_of >= 0)[corpus.tokens])
    rows = _rows_at(corpus, places)
    values = csr_array(
        (1 / _distances_to_query(corpus, places, rows), (rows, column_of[corpus.tokens[places]])),
        shape=(counts.shape[0], len(kept)),
    )
    table = [
        RankedWord(corpus.spellings[terms[n]].lower(), float(average[n]), int(frequency[n]), float(scores[n]))
        for n in kept
    ]
    return replace(_word_features("proximity", corpus, terms[kept], values), ranked_words=table)


def _cidf(corpus: Corpus, options: Options) -> Features:
    """weight(t, d) x cidf(t), where cidf(t) = 1 / the sum over documents of weight(t, d) x relevance(d)."""
    terms, counts = _content_words(corpus)
    kept = commonest_words(counts, options, _MIN_SHARE, _MIN_DOCUMENTS)
    weights = counts[:, kept]
    weights.data = 1 + np.log(weights.data)
    # The share of the query's words held, with one added above and below so that no sum is 0.
    query = corpus.counts[:, np.flatnonzero(corpus.is_query)]
    relevance = (1 + np.diff(query.indptr)) / (1 + query.shape[1])
    weights.data /= (relevance @ weights)[weights.indices]
    return _word_features("cidf", corpus, terms[kept], weights)


def _position(corpus: Corpus, _: Options) -> Features:
    """The result's rank and the place of its first query word, both from 1."""
    places = _query_places(corpus)
    rows, firsts = np.unique(_rows_at(corpus, places), return_index=True)
    found = places[firsts] - corpus.offsets[rows] + 1
    # A document without one counts as holding it just after the latest that does.
    points = np.column_stack([corpus.positions + 1, np.full(len(corpus.positions), found.max(initial=0) + 1)])
    points[rows, 1] = found
    points[np.diff(corpus.offsets) == 0] = 0  # no words, so nothing to cluster
    return Features("position", points.astype(np.float32), no_terms(len(points)), [])


def _content_words(corpus: Corpus) -> tuple[Integers, csr_array]:
    terms = np.flatnonzero(~corpus.is_stop & ~corpus.is_query)
    return terms, corpus.counts[:, terms].astype(np.float64)


def _word_features(kind: str, corpus: Corpus, terms: Integers, values: csr_array) -> Features:
    no_dense = np.zeros((values.shape[0], 0), np.float32)
    return Features(kind, no_dense, unit_length(values), [corpus.terms[term] for term in terms])


def _query_places(corpus: Corpus) -> Integers:
    """Where the query's words stand among all tokens. Its stop words count only if it has no others."""
    telling = corpus.is_query & ~corpus.is_stop
    return np.flatnonzero((telling if telling.any() else corpus.is_query)[corpus.tokens])


def _rows_at(corpus: Corpus, places: Integers) -> Integers:
    return np.searchsorted(corpus.offsets, places, side="right") - 1


def _distances_to_query(corpus: Corpus, places: Integers, rows: Integers) -> Integers:
    """Words from each place to the nearest query word of its document; without one, the document's length."""
    anchors = np.concatenate([[-1], _query_places(corpus), [len(corpus.tokens)]])
    following = np.searchsorted(anchors, places)
    before, after = anchors[following - 1], anchors[following]
    start, end = corpus.offsets[rows], corpus.offsets[rows + 1]
    distances: Integers = np.minimum(
        np.where(before >= start, places - before, end - start),
        np.where(after < end, after - places, end - start),
    )
    return distances
