"""Chooses words by how many documents hold them."""

from dataclasses import replace
from typing import Literal

import numpy as np
from scipy.sparse import csr_array

from webcluster.engine.types import Features, Integers
from webcluster.parameters import Options

# `max_features: "auto"` keeps the fewest words that give this share of the documents this many each.
_DESCRIBED_SHARE = 0.9
_WORDS_EACH = 2


def document_frequency(weights: csr_array) -> Integers:
    return np.bincount(weights.indices, minlength=weights.shape[1])


def within_shares(weights: csr_array, options: Options, min_share: float, min_documents: int) -> Integers:
    """The columns neither too rare nor too common. A share in the options replaces both minimums."""
    frequency = document_frequency(weights)
    shares = frequency / max(weights.shape[0], 1)
    if options.min_document_share is not None:
        min_share, min_documents = options.min_document_share, 1
    min_documents = min(min_documents, frequency.max(initial=1))  # where no word is shared, any will do
    return np.flatnonzero(
        (frequency >= min_documents) & (shares >= min_share) & (shares <= options.max_document_share)
    )


def top_words(weights: csr_array, ranked: Integers, limit: int | Literal["auto"] | None) -> Integers:
    """The first of the ranked columns."""
    if limit != "auto" or not len(ranked):
        return ranked[: None if limit == "auto" else limit]
    table = weights[:, ranked].sorted_indices()
    held = np.diff(table.indptr)
    needed = table.indices[(table.indptr[:-1] + np.minimum(held, _WORDS_EACH) - 1)[held > 0]]
    return ranked[: int(np.quantile(needed, _DESCRIBED_SHARE, method="higher")) + 1]


def commonest_words(
    weights: csr_array, options: Options, min_share: float = 0, min_documents: int = 1
) -> Integers:
    """The columns that the selection options keep, in their own order."""
    columns = within_shares(weights, options, min_share, min_documents)
    ranked = columns[np.argsort(-document_frequency(weights)[columns], kind="stable")]
    return np.sort(top_words(weights, ranked, options.max_features))


def select_terms(features: Features, options: Options) -> Features:
    """Tf-idf features with the selection options applied."""
    if (options.max_features, options.min_document_share, options.max_document_share) == (None, None, 1):
        return features
    columns = commonest_words(features.sparse, options)
    return replace(
        features,
        sparse=unit_length(features.sparse[:, columns]),
        terms=[features.terms[column] for column in columns],
    )


def tf_idf(counts: csr_array, among: Integers | slice = slice(None)) -> csr_array:
    """Unit rows. A word's rarity is counted `among` these rows only."""
    weights = counts.astype(np.float32)
    counted = weights[among]
    rarity = 1 + np.log((1 + counted.shape[0]) / (1 + document_frequency(counted)))
    weights.data = (1 + np.log(weights.data)) * rarity.astype(np.float32)[weights.indices]
    return unit_length(weights)


def unit_length(weights: csr_array) -> csr_array:
    """Each row at length 1; empty rows stay so."""
    lengths = np.sqrt((weights * weights).sum(axis=1))
    values = weights.data / np.repeat(lengths, np.diff(weights.indptr))
    return csr_array((values.astype(np.float32), weights.indices, weights.indptr), weights.shape)
