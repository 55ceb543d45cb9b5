"""Tf-idf over the beginnings of stems."""

import numpy as np
from scipy.sparse import csr_array

from webcluster.engine.text.corpus import Corpus, Role
from webcluster.engine.types import Features

# Stems that begin alike are one term. That joins what stemmers miss ("photo", "photograph"), and stands in
# for a stemmer in languages that have none.
_TERM_LENGTH = 5
# Below 1, because in a list of results the word that names a large topic is a common one.
_IDF_POWER = 0.7
# A term in one document links it to nothing; at full weight it would drown the terms that do.
_LONE_TERM_WEIGHT = 0.3
# For numbers, and for words such as "home" and "information" that any page may use.
_GENERIC_WEIGHT = 0.5


def lexical_features(corpus: Corpus) -> Features:
    """Unit rows. A document with only stop words and query words gets an empty one."""
    rows = corpus.counts.shape[0]
    stems = np.flatnonzero(~corpus.is_stop & ~corpus.is_query)
    columns: dict[str, int] = {}
    column_of = np.full(len(corpus.terms), -1, np.int32)
    column_of[stems] = [
        columns.setdefault(stem[:_TERM_LENGTH] if stem.isalpha() else stem, len(columns))
        for stem in map(corpus.terms.__getitem__, stems.tolist())
    ]

    indices = column_of[corpus.counts.indices]
    kept = indices >= 0
    starts = np.append(np.int32(0), np.cumsum(kept, dtype=np.int32))[corpus.counts.indptr]
    weights = csr_array((corpus.counts.data[kept], indices[kept], starts), (rows, len(columns)), np.float32)
    weights.sum_duplicates()

    frequency = np.bincount(weights.indices, minlength=len(columns))
    rarity = (1 + np.log((1 + rows) / (1 + frequency))) ** _IDF_POWER
    rarity[frequency == 1] *= _LONE_TERM_WEIGHT
    rarity[np.bincount(column_of[stems], corpus.roles[stems] == Role.SUBJECT, len(columns)) == 0] *= (
        _GENERIC_WEIGHT
    )
    values = (1 + np.log(weights.data)) * rarity.astype(np.float32)[weights.indices]
    owners = np.repeat(np.arange(rows, dtype=np.int32), np.diff(weights.indptr))
    weights.data = values / np.sqrt(np.bincount(owners, values**2, rows), dtype=np.float32)[owners]
    return Features("lexical", np.zeros((rows, 0), np.float32), weights, list(columns))
