"""Scores every phrase of every group as a label: common inside, rare outside, and whole."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from webcluster.engine.labels.excerpt import Excerpt, shifted
from webcluster.engine.text.corpus import Role
from webcluster.engine.text.words import Gap
from webcluster.engine.types import Integers

Scores = NDArray[np.float64]

_LONGEST = 6  # words
_IN_TITLE = 1.6  # what a document counts when its title has the phrase; its text counts 1
_LATE = 0.75  # and when only its text does, after the opening words
_SAME_HOST = 0.4  # a host's further pages count less: they may repeat its slogan
CHANCE = 0.7  # taken from every count of documents: one sighting says little
_BY_SUBJECT_WORDS = np.array([0.15, 1.0, 1.4, 1.4, 1.1, 0.8, 0.5])
_WITH_QUERY = 1.3  # "Atari Jaguar" says more than "Atari"
_WIDESPREAD = 0.3  # of a group's documents
_TEMPLATE = 0.35  # a site's repeated headings and sample code recur in its texts, but not in its titles
_FOREIGN = 0.05  # for a phrase that is never met in its group's language
_PER_FILLER = 0.9  # for each word that is neither a subject nor the query


@dataclass(frozen=True)
class Phrases:
    """A candidate is a phrase within a group. Occurrences are sorted by candidate."""

    groups: Integers  # (candidates,)
    lengths: Integers
    scores: Scores  # 0 for what can be no label
    documents: Integers  # how many have it
    rarity: Scores  # from 1 if no other group has it, to nearly 0 if they use it as often
    has_query: NDArray[np.bool_]
    bounds: Integers  # (candidates + 1,) into `starts`
    starts: Integers  # (occurrences,) words of the excerpt


def score_phrases(excerpt: Excerpt) -> Phrases:
    starts, lengths, phrases = _occurrences(excerpt)
    keys = phrases * len(excerpt.sizes) + excerpt.groups[excerpt.documents[starts]]
    order = np.argsort(keys * len(excerpt.terms) + starts)
    starts, lengths, keys = starts[order], lengths[order], keys[order]
    is_first = _changes(keys)
    firsts, candidates = np.flatnonzero(is_first), np.cumsum(is_first) - 1
    phrase, groups = np.divmod(keys[firsts], len(excerpt.sizes))
    start, length, sizes = starts[firsts], lengths[firsts], excerpt.sizes[groups]  # of each candidate
    found = np.full((_LONGEST + 2, len(excerpt.terms) + 1), -1)  # the candidate by length and start
    found[lengths, starts] = candidates

    documents, votes = _votes(excerpt, starts, candidates)
    own_share, rarity = _distinctness(excerpt, phrase, groups, documents)
    merit = (votes - CHANCE) / sizes * own_share * rarity
    # A phrase also speaks for the documents that have only its best word. An identifier is one word.
    best_word = _best_word(excerpt, start, length, np.append(merit, 0)[found[1]])
    is_identifier = _total(excerpt.gaps == Gap.UNDERSCORE, start, length) > 0
    merit = merit**0.7 * np.maximum(best_word * ~is_identifier, merit) ** 0.3
    # A phrase of one document says little about its group, and a long one even less.
    alone = np.flatnonzero((documents == 1) & (sizes > 1))
    merit[alone] *= 0.8 / sizes[alone] * 0.7 ** (length[alone] - 1)

    def mean(of_occurrences: NDArray[np.generic]) -> Scores:
        return np.bincount(candidates, of_occurrences.astype(float)) / np.bincount(candidates)

    standing = mean(
        _wholeness(excerpt, starts, lengths, found, documents) * _nounness(excerpt, starts, lengths)
    )
    # A name is the same in every language, so half of its occurrences may well be foreign.
    standing *= np.clip(2 * mean(~excerpt.is_foreign[starts]), _FOREIGN, 1)
    if excerpt.is_one_site:
        stands_free = (excerpt.gaps[starts] == Gap.BREAK) & (excerpt.gaps[starts + lengths] == Gap.BREAK)
        in_no_title = mean(excerpt.in_title[starts]) == 0
        standing[in_no_title | is_identifier] *= _TEMPLATE
        standing[in_no_title & (mean(stands_free) == 1)] *= _TEMPLATE

    has_query = _total(excerpt.in_query, start, length) > 0
    shape = _shape(excerpt, start, length, has_query)
    # A full name earns its bonus by being widespread; else a plain word describes the group better.
    shape = np.minimum(shape, 1 + (shape - 1).clip(0) * (documents / sizes / _WIDESPREAD))
    scores = merit * standing * shape

    bounds = np.append(firsts, len(starts))
    return Phrases(groups, length, scores, documents, rarity, has_query, bounds, starts)


def _votes(excerpt: Excerpt, starts: Integers, candidates: Integers) -> tuple[Integers, Scores]:
    """How many documents have each candidate, and what they count together."""
    # A title precedes its text, so a document's first occurrence tells whether the title has the phrase.
    bearers = excerpt.documents[starts]
    firsts = np.flatnonzero(_changes(candidates) | _changes(bearers))
    starts, candidates, hosts = starts[firsts], candidates[firsts], excerpt.repeats_host[bearers[firsts]]
    by_host = np.full(len(starts), _SAME_HOST)
    by_host[np.unique(candidates * len(excerpt.rows) + hosts, return_index=True)[1]] = 1
    by_place = np.where(excerpt.in_title[starts], _IN_TITLE, np.where(excerpt.is_late[starts], _LATE, 1))
    return np.bincount(candidates), np.bincount(candidates, by_place * by_host).astype(float)


def _changes(values: Integers) -> NDArray[np.bool_]:
    changes = np.ones(len(values), np.bool_)
    changes[1:] = values[1:] != values[:-1]
    return changes


def _occurrences(excerpt: Excerpt) -> tuple[Integers, Integers, Integers]:
    """Start, length and phrase id of each run of words that neither begins nor ends with a stop word."""
    terms = excerpt.terms.astype(np.intp)
    can_edge = excerpt.roles <= Role.DETAIL
    goes_on = (excerpt.gaps != Gap.BREAK) & (excerpt.roles <= Role.CONNECTOR)
    term_count = next_id = int(terms.max()) + 1
    starts = np.flatnonzero(can_edge)
    ids = terms[starts]
    found = [(starts, np.ones_like(starts), ids)]
    for length in range(2, _LONGEST + 1):
        longer = goes_on[starts + length - 1]
        starts = starts[longer]
        lasts = starts + length - 1
        distinct, ids = np.unique(ids[longer] * term_count + terms[lasts], return_inverse=True)
        whole = np.flatnonzero(can_edge[lasts])
        found.append((starts[whole], np.full(len(whole), length), ids[whole] + next_id))
        next_id += len(distinct)
    starts, lengths, ids = map(np.concatenate, zip(*found, strict=True))
    return starts, lengths, ids


def _distinctness(
    excerpt: Excerpt, phrases: Integers, groups: Integers, documents: Integers
) -> tuple[Scores, Scores]:
    """The group's share of each phrase's documents, and how much more seldom the others use it."""
    sizes = excerpt.sizes * excerpt.weights
    inside = documents * excerpt.weights[groups]
    everywhere = np.bincount(phrases, inside)[phrases]
    relative_rate = (everywhere - inside) / inside * (sizes / np.maximum(sizes.sum() - sizes, 1))[groups]
    return inside / everywhere, 1 - 0.95 * np.minimum(relative_rate, 1)


def _wholeness(
    excerpt: Excerpt, starts: Integers, lengths: Integers, found: Integers, documents: Integers
) -> Scores:
    """From 0 to 1 for each occurrence: "Panthera" is only a piece if "onca" always follows."""
    repeats = np.append(documents - 0.9, 0)
    own, ends = repeats[found[lengths, starts]], starts + lengths
    # The neighbour may stand behind connectors: "Battle" of the "Coral Sea".
    places = np.arange(len(excerpt.terms))
    is_word = excerpt.roles != Role.CONNECTOR
    previous = np.maximum.accumulate(np.where(is_word, places, -1))[starts - 1]
    following = np.minimum.accumulate(np.where(is_word, places, len(places))[::-1])[::-1][ends]
    before = repeats[found[np.clip(ends - previous, 0, _LONGEST + 1), previous]]
    after = repeats[found[np.minimum(following + 1 - starts, _LONGEST + 1), starts]]
    need = np.where(excerpt.in_query, 0.5, 0.85)  # the query is left out more readily
    wholeness: Scores = 1 - np.maximum(before * need[previous], after * need[following]) / own
    return np.where(excerpt.is_glued[starts] | excerpt.is_glued[ends], 0.0, wholeness)


def _nounness(excerpt: Excerpt, starts: Integers, lengths: Integers) -> Scores:
    """From 0 to 1 for each occurrence. Nouns end a run of words; adjectives and first names don't."""
    runs_on = excerpt.gaps != Gap.BREAK
    is_word = excerpt.roles <= Role.GENERIC
    as_first = np.where(runs_on & shifted(is_word & ~excerpt.in_query, 1), 0.85, 1)
    as_first[runs_on & shifted(excerpt.leads_verb, 1)] = 0.4
    as_next = np.where(runs_on & is_word, 0.55, 1)
    as_next[runs_on & (excerpt.roles == Role.CONNECTOR)] = 0.9
    as_next[runs_on & excerpt.follows_verb] = 0.3
    # Where adjectives follow their noun, it is the start that tells.
    opens = ~runs_on | shifted(excerpt.leads_noun | (excerpt.roles == Role.CONNECTOR), 1)
    head_first = np.where(opens, 1, 0.5)[starts] * as_next[starts + lengths] ** 0.5
    nounness: Scores = np.where(
        excerpt.head_first[starts], head_first, as_first[starts] * as_next[starts + lengths]
    )
    return nounness


def _best_word(excerpt: Excerpt, starts: Integers, lengths: Integers, merit_at: Scores) -> Scores:
    """The highest merit among each phrase's own words."""
    merit_at = merit_at[:-1] * ((excerpt.roles == Role.SUBJECT) & ~excerpt.in_query)
    places = np.minimum(np.arange(_LONGEST)[:, None], lengths - 1)
    best: Scores = merit_at[starts + places].max(axis=0)
    return best


def _shape(excerpt: Excerpt, starts: Integers, lengths: Integers, has_query: NDArray[np.bool_]) -> Scores:
    """How well a phrase of these kinds of word reads as a name."""
    roles, lasts = np.where(excerpt.in_query, Role.NONE, excerpt.roles), starts + lengths - 1
    subjects = _total(roles == Role.SUBJECT, starts, lengths)
    generic = _total(roles == Role.GENERIC, starts, lengths)
    fillers = _total((roles != Role.SUBJECT) & ~excerpt.in_query & ~excerpt.is_glued, starts, lengths)
    # A number is no name alone, but makes one of the query: "Fahrenheit 451", "F/A-18 Hornet".
    opens_with_detail = roles[starts] == Role.DETAIL
    is_code = opens_with_detail & excerpt.is_glued[starts + 1]
    numbered = is_code | ((roles[lasts] == Role.DETAIL) & excerpt.in_query[lasts - 1])
    subjects = np.maximum(subjects, numbered & has_query)
    shape: Scores = _BY_SUBJECT_WORDS[subjects] * (_PER_FILLER ** np.arange(_LONGEST + 1))[fillers]
    shape[has_query] *= _WITH_QUERY
    shape[opens_with_detail & ~is_code] *= 0.5
    shape[(roles[starts] == Role.GENERIC) & (roles[starts + 1] == Role.CONNECTOR)] *= 0.3  # "Site of kayaks"
    shape[(subjects == 0) & (generic > 1)] *= 4  # "World Order"
    shape[subjects + generic == 0] = 0
    return shape


def _total(chosen: NDArray[np.bool_], starts: Integers, lengths: Integers) -> Integers:
    """How many of each phrase's words are chosen."""
    running = np.cumsum(chosen, dtype=np.intp)
    counts: Integers = running[starts + lengths - 1] - running[starts] + chosen[starts]
    return counts
