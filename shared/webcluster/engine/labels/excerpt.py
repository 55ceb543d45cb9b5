"""The words that labels are chosen from: the start of a bounded number of each group's documents."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from webcluster.engine.text.corpus import Corpus, Role
from webcluster.engine.text.matching import find_phrases, phrase_terms
from webcluster.engine.text.words import Gap
from webcluster.engine.types import UNCLUSTERED, Integers
from webcluster.parameters import Parameters

_LEAD_WORDS = 80
_LONGEST_TITLE = 40
_FEWEST_DOCUMENTS, _MOST_DOCUMENTS, _JOB_DOCUMENTS = 8, 100, 4000


@dataclass(frozen=True)
class Excerpt:
    """The unclustered documents make one more group, the last."""

    rows: Integers  # (documents,) rows of the corpus
    groups: Integers  # (documents,)
    sizes: Integers  # (groups,) documents here
    weights: NDArray[np.float64]  # (groups,) how many of its documents each one here stands for

    # One for each word:
    documents: Integers
    terms: NDArray[np.int32]
    forms: NDArray[np.int32]
    gaps: NDArray[np.uint8]
    roles: NDArray[np.uint8]
    in_title: NDArray[np.bool_]
    in_query: NDArray[np.bool_]
    is_glued: NDArray[np.bool_]  # to the word before: no phrase may start or end between them


def take_excerpt(corpus: Corpus, groups_of_rows: Integers, parameters: Parameters) -> Excerpt:
    count = int(groups_of_rows.max()) + 2
    all_groups = np.where(groups_of_rows == UNCLUSTERED, count - 1, groups_of_rows)
    full_sizes = np.bincount(all_groups, minlength=count)
    sizes = np.minimum(full_sizes, min(max(_JOB_DOCUMENTS // count, _FEWEST_DOCUMENTS), _MOST_DOCUMENTS))
    weights = full_sizes / np.maximum(sizes, 1)
    groups, ranks = _runs(sizes)
    spread = (np.cumsum(full_sizes) - full_sizes)[groups] + (ranks * weights[groups]).astype(np.intp)
    rows = np.argsort(all_groups, kind="stable")[spread]

    titles = corpus.title_lengths[rows]
    lengths = np.minimum(np.diff(corpus.offsets)[rows], np.minimum(titles, _LONGEST_TITLE) + _LEAD_WORDS)
    documents, places = _runs(lengths)
    tokens = corpus.offsets[rows][documents] + places
    terms, gaps = corpus.tokens[tokens], corpus.gaps[tokens]

    languages = list(set(corpus.languages))
    query = phrase_terms([parameters.query or ""], languages, corpus.term_ids)
    whole_query = find_phrases(terms, gaps, {_without_article(phrase, corpus) for phrase in query})
    is_glued = gaps == Gap.HYPHEN
    is_glued[1:] |= whole_query[1:] & whole_query[:-1] & (gaps[1:] != Gap.BREAK)
    roles = corpus.roles[terms]
    roles[(is_glued | np.roll(is_glued, -1)) & (roles > Role.DETAIL)] = Role.DETAIL  # "drive-in"
    banned = phrase_terms([*parameters.banned_labels, *parameters.stop_words], languages, corpus.term_ids)
    roles[find_phrases(terms, gaps, banned)] = Role.NONE
    return Excerpt(
        rows=rows,
        groups=groups,
        sizes=sizes,
        weights=weights,
        documents=documents,
        terms=terms,
        forms=corpus.token_forms[tokens],
        gaps=gaps,
        roles=roles,
        in_title=places < titles[documents],
        in_query=corpus.is_query[terms],
        is_glued=is_glued,
    )


def _runs(lengths: Integers) -> tuple[Integers, Integers]:
    """For runs of these lengths laid end to end: each element's run, and its place in it."""
    runs = np.repeat(np.arange(len(lengths)), lengths)
    return runs, np.arange(len(runs)) - (np.cumsum(lengths) - lengths)[runs]


def _without_article(query: tuple[int, ...], corpus: Corpus) -> tuple[int, ...]:
    has_article = len(query) > 1 and query[0] == corpus.term_ids.get("the")
    return query[1:] if has_article else query
