"""Tf-idf over the beginnings of stems."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from webcluster.engine.text.corpus import Corpus, Role
from webcluster.engine.types import Features, Integers

# Stems that begin alike are one term. That joins what stemmers miss ("photo", "photograph"), and stands in
# for a stemmer in languages that have none.
_TERM_LENGTH = 5
# Below 1, because in a list of results the word that names a large topic is a common one.
_IDF_POWER = 0.7
# A term in one document links it to nothing; at full weight it would drown the terms that do.
_LONE_TERM_WEIGHT = 0.3
# For numbers, and for words such as "home" and "information" that any page may use.
_GENERIC_WEIGHT = 0.5
# Not 0 as for a given query: they may be all that holds a list on one subject together.
_IMPLIED_QUERY_WEIGHT = 0.7

_NEARLY_ALL = 0.85
_QUERY_WORDS = 3
_SNIPPET_WORDS = 100
# Fewer documents than these share a word by chance, or because they have one subject.
_LEAST_SNIPPETS = 6
_LEAST_PAGES = 15


def lexical_features(corpus: Corpus) -> Features:
    """Unit rows. A document with only stop words and query words gets an empty one."""
    stems = np.flatnonzero(~corpus.is_stop & ~corpus.is_query)
    columns: dict[str, int] = {}
    column_of = np.full(len(corpus.terms), -1, np.int32)
    column_of[stems] = [
        columns.setdefault(stem[:_TERM_LENGTH] if stem.isalpha() else stem, len(columns))
        for stem in map(corpus.terms.__getitem__, stems.tolist())
    ]
    table = _counts_by_column(corpus.counts, column_of, len(columns))
    rows = table.shape[0]

    frequency = np.bincount(table.indices, minlength=len(columns))
    weights = (1 + np.log((1 + rows) / (1 + frequency))) ** _IDF_POWER
    weights[frequency == 1] *= _LONE_TERM_WEIGHT
    subjects = np.bincount(column_of[stems], corpus.roles[stems] == Role.SUBJECT, len(columns))
    weights[subjects == 0] *= _GENERIC_WEIGHT
    weights[column_of[implied_query(corpus)]] *= _IMPLIED_QUERY_WEIGHT

    values = (1 + np.log(table.data)) * weights.astype(np.float32)[table.indices]
    owners = np.repeat(np.arange(rows, dtype=np.int32), np.diff(table.indptr))
    table.data = values / np.sqrt(np.bincount(owners, values**2, rows), dtype=np.float32)[owners]
    return Features("lexical", np.zeros((rows, 0), np.float32), table, list(columns))


def implied_query(corpus: Corpus) -> Integers:
    """The terms that nearly every document holds: what was searched for, where the caller did not say."""
    rows = corpus.counts.shape[0]
    least = _LEAST_PAGES if len(corpus.tokens) > _SNIPPET_WORDS * rows else _LEAST_SNIPPETS
    if corpus.is_query.any() or rows < least:
        return np.zeros(0, np.intp)
    frequency = np.bincount(corpus.counts.indices, minlength=len(corpus.terms))
    shared = np.flatnonzero((frequency >= _NEARLY_ALL * rows) & ~corpus.is_stop)
    return shared[np.argsort(-frequency[shared], kind="stable")[:_QUERY_WORDS]]


def _counts_by_column(counts: csr_array, column_of: NDArray[np.int32], width: int) -> csr_array:
    """Adds up the terms that share a column, and drops those whose column is negative."""
    indices = column_of[counts.indices]
    kept = indices >= 0
    starts = np.append(np.int32(0), np.cumsum(kept, dtype=np.int32))[counts.indptr]
    table = csr_array((counts.data[kept], indices[kept], starts), (counts.shape[0], width), np.float32)
    table.sum_duplicates()
    return table
