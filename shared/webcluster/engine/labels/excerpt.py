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
_FEWEST_DOCUMENTS, _MOST_DOCUMENTS, _JOB_DOCUMENTS = 6, 100, 2000
_BEFORE_VERBS = ("to", "will", "can", "may", "we", "you", "they", "he", "she", "it", "who", "which", "not")
_AFTER_VERBS = ("the", "a", "an", "your", "our", "their", "its", "his", "her", "this", "you", "us", "it")


@dataclass(frozen=True)
class Excerpt:
    """The unclustered documents make one more group, the last."""

    rows: Integers  # (documents,) rows of the corpus
    groups: Integers  # (documents,)
    hosts: Integers  # (documents,) ascending within a group
    sizes: Integers  # (groups,) documents here
    weights: NDArray[np.float64]  # (groups,) how many of its documents each one here stands for

    documents: Integers  # (words,)
    forms: NDArray[np.int32]
    in_title: NDArray[np.bool_]

    # (words + 1,) a last, blank word gives every phrase a neighbour on each side:
    terms: NDArray[np.int32]
    gaps: NDArray[np.uint8]
    roles: NDArray[np.uint8]
    in_query: NDArray[np.bool_]
    leads_verb: NDArray[np.bool_]
    follows_verb: NDArray[np.bool_]
    is_glued: NDArray[np.bool_]  # to the word before: no phrase may start or end between them


def take_excerpt(
    corpus: Corpus, among: Integers, groups_of_rows: Integers, parameters: Parameters
) -> Excerpt:
    count = int(groups_of_rows.max()) + 2
    all_groups = np.where(groups_of_rows == UNCLUSTERED, count - 1, groups_of_rows)
    full_sizes = np.bincount(all_groups, minlength=count)
    sizes = np.minimum(full_sizes, min(max(_JOB_DOCUMENTS // count, _FEWEST_DOCUMENTS), _MOST_DOCUMENTS))
    weights = full_sizes / np.maximum(sizes, 1)
    groups, ranks = _runs(sizes)
    spread = (np.cumsum(full_sizes) - full_sizes)[groups] + (ranks * weights[groups]).astype(np.intp)
    rows = among[np.argsort(all_groups, kind="stable")[spread]]
    hosts = _hosts(corpus, rows)
    by_host = np.lexsort((hosts, groups))
    rows, hosts = rows[by_host], hosts[by_host]

    lead = min(_LEAD_WORDS, _LEAD_WORDS * _JOB_DOCUMENTS // len(rows))
    titles = corpus.title_lengths[rows]
    lengths = np.minimum(np.diff(corpus.offsets)[rows], np.minimum(titles, _LONGEST_TITLE) + lead)
    documents, places = _runs(lengths)
    tokens = corpus.offsets[rows][documents] + places
    terms, forms = np.append(corpus.tokens[tokens], np.int32(0)), corpus.token_forms[tokens]
    gaps = np.append(corpus.gaps[tokens], np.uint8(Gap.BREAK))

    languages = list(set(corpus.languages))
    whole_query = find_phrases(
        terms, gaps, {_without_article(phrase, corpus) for phrase in corpus.query_phrases}
    )
    is_glued = np.isin(gaps, (Gap.HYPHEN, Gap.SLASH, Gap.UNDERSCORE))
    is_glued[1:] |= whole_query[1:] & whole_query[:-1] & (gaps[1:] != Gap.BREAK)
    roles = np.append(corpus.roles[terms[:-1]], np.uint8(Role.NONE))
    roles[(is_glued | np.roll(is_glued, -1)) & (roles > Role.DETAIL)] = Role.DETAIL  # "drive-in"
    banned = phrase_terms([*parameters.banned_labels, *parameters.stop_words], languages, corpus.term_ids)
    roles[find_phrases(terms, gaps, banned)] = Role.NONE
    return Excerpt(
        rows=rows,
        groups=groups,
        hosts=hosts,
        sizes=sizes,
        weights=weights,
        documents=documents,
        terms=terms,
        forms=forms,
        gaps=gaps,
        roles=roles,
        in_title=places < titles[documents],
        in_query=np.append(corpus.is_query[terms[:-1]], False) & (whole_query | (roles != Role.CONNECTOR)),
        leads_verb=_is_one_of(_BEFORE_VERBS, terms, corpus),
        follows_verb=_is_one_of(_AFTER_VERBS, terms, corpus),
        is_glued=is_glued,
    )


def _hosts(corpus: Corpus, rows: Integers) -> Integers:
    """A number for each row's host. A document without a URL is a host of its own."""
    numbers: dict[str | int, int] = {}
    hosts = (corpus.hosts[row] or row for row in rows.tolist())
    return np.array([numbers.setdefault(host, len(numbers)) for host in hosts], np.intp)


def _is_one_of(words: tuple[str, ...], terms: NDArray[np.int32], corpus: Corpus) -> NDArray[np.bool_]:
    listed = np.zeros(len(corpus.terms) + 1, np.bool_)
    if corpus.language == "en":
        listed[[corpus.term_ids.get(word, -1) for word in words]] = True
    return listed[terms]


def _runs(lengths: Integers) -> tuple[Integers, Integers]:
    """For runs of these lengths laid end to end: each element's run, and its place in it."""
    runs = np.repeat(np.arange(len(lengths)), lengths)
    return runs, np.arange(len(runs)) - (np.cumsum(lengths) - lengths)[runs]


def _without_article(query: tuple[int, ...], corpus: Corpus) -> tuple[int, ...]:
    has_article = len(query) > 1 and query[0] == corpus.term_ids.get("the")
    return query[1:] if has_article else query
