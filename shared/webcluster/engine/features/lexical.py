"""Tf-idf over stems."""

import numpy as np
from scipy.sparse import csr_array

from webcluster.engine.features.selection import unit_length
from webcluster.engine.profiles import LONG_ENOUGH_FOR_ASPECTS
from webcluster.engine.text.corpus import Corpus, Role
from webcluster.engine.types import Features, Integers

# Below 1, because in a list of results the word that names a large topic is a common one.
_IDF_POWER = 0.5
# A term in one document links it to nothing; at full weight it would drown the terms that do.
_LONE_TERM_WEIGHT = 0.3
# For numbers, and for words such as "home" and "information" that any page may use.
_GENERIC_WEIGHT = 0.5
_TITLE_WEIGHT = 1.5

_NEARLY_ALL = 0.85
_QUERY_WORDS = 3
_SNIPPET_WORDS = 100
# Fewer documents than these share a word by chance, or because they have one subject.
_LEAST_SNIPPETS = 6
_LEAST_PAGES = 15


def lexical_features(corpus: Corpus) -> Features:
    """Unit rows. A document with only stop words and query words gets an empty one."""
    is_query = corpus.is_query.copy()
    # Snippets that nearly all hold one word are a search's hits, unlike a site's whole pages.
    if len(corpus.documents) >= LONG_ENOUGH_FOR_ASPECTS and _are_snippets(corpus):
        is_query[implied_query(corpus)] = True
    terms = np.flatnonzero(~corpus.is_stop & ~is_query)
    table = corpus.counts[:, terms].astype(np.float32)
    rows = table.shape[0]

    frequency = np.bincount(table.indices, minlength=len(terms))
    weights = (1 + np.log((1 + rows) / (1 + frequency))) ** _IDF_POWER
    weights[frequency == 1] *= _LONE_TERM_WEIGHT
    weights[corpus.roles[terms] != Role.SUBJECT] *= _GENERIC_WEIGHT

    table.data = (1 + np.log(table.data)) * weights.astype(np.float32)[table.indices]
    table += (_TITLE_WEIGHT - 1) * table * _in_titles(corpus)[:, terms]
    return Features(
        "lexical",
        np.zeros((rows, 0), np.float32),
        unit_length(table),
        [corpus.terms[term] for term in terms.tolist()],
        has_query=bool(is_query.any()),
    )


def implied_query(corpus: Corpus) -> Integers:
    """The terms that nearly every document holds: what was searched for, where the caller did not say."""
    rows = corpus.counts.shape[0]
    least = _LEAST_SNIPPETS if _are_snippets(corpus) else _LEAST_PAGES
    if corpus.is_query.any() or rows < least:
        return np.zeros(0, np.intp)
    frequency = np.bincount(corpus.counts.indices, minlength=len(corpus.terms))
    shared = np.flatnonzero((frequency >= _NEARLY_ALL * rows) & ~corpus.is_stop)
    return shared[np.argsort(-frequency[shared], kind="stable")[:_QUERY_WORDS]]


def _are_snippets(corpus: Corpus) -> bool:
    return len(corpus.tokens) <= _SNIPPET_WORDS * len(corpus.documents)


def _in_titles(corpus: Corpus) -> csr_array:
    """(rows, terms) true where the term is in the row's title."""
    starts = np.append(0, np.cumsum(corpus.title_lengths))
    places = np.arange(starts[-1]) + np.repeat(corpus.offsets[:-1] - starts[:-1], corpus.title_lengths)
    held = csr_array((np.ones(len(places), np.bool_), corpus.tokens[places], starts), corpus.counts.shape)
    held.sum_duplicates()
    return held
