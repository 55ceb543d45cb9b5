"""Scores every phrase of every group as a label: common inside, rare outside, and whole."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from webcluster.engine.labels.excerpt import Excerpt, Flags, shifted
from webcluster.engine.text.corpus import Role
from webcluster.engine.text.words import Gap
from webcluster.engine.types import Integers

Scores = NDArray[np.float64]

_LONGEST = 6  # words
_MOST_KEPT = 30  # phrases of each group
_TYPICAL = 3  # documents of each group: other texts give only the phrases that recur
_IN_TITLE = 1.6  # what a document counts when its title has the phrase; its text counts 1
_LATE = 0.75  # and when only its text does, after the opening words
_SAME_HOST = 0.4  # a host's further pages count less: they may repeat its slogan
_CHANCE = 0.7  # taken from every count of documents: one sighting says little
_BY_SUBJECT_WORDS = np.array([0.15, 1.0, 1.4, 1.4, 1.1, 0.8, 0.5])
_WITH_QUERY = 1.3  # "Atari Jaguar" says more than "Atari"
_WIDESPREAD = 0.3  # of a group's documents
_TEMPLATE = 0.35  # a site's repeated headings and sample code recur in its texts, but not in its titles
_FOREIGN = 0.05  # for a phrase that is never met in its group's language
_PER_FILLER = 0.9  # for each word that is neither a subject nor the query


@dataclass(frozen=True)
class Phrases:
    """The phrases with most support in each group, group after group, the best first."""

    groups: Integers
    lengths: Integers
    support: Scores  # about the share of the group that has it, less if others do too or if it reads badly
    own_share: Scores  # of the family's documents that have it, those that are the group's
    rarity: Scores  # from 1 if no other group of the family has it, to nearly 0 if they use it as often
    documents: Integers  # how many have it
    titles: Scores  # how many have it in their title
    wholeness: Scores  # from 0 to 1; 0 for a piece of a longer phrase
    has_query: Flags
    words: Integers  # (longest, phrases) where it first occurs, with the last word repeated
    is_own: Flags  # (longest, phrases) a word that is neither the query nor a connector
    fewest: Integers  # how many documents have its rarest own word
    most: Integers  # and its commonest
    spans: Integers  # (2, phrases) its occurrences in `starts`
    starts: Integers  # (occurrences,) words of the excerpt


def score_phrases(excerpt: Excerpt) -> Phrases:
    """A candidate is a phrase within a group. Occurrences are sorted by candidate."""
    starts, lengths, phrases = _occurrences(excerpt)
    keys = phrases * len(excerpt.sizes) + excerpt.groups[excerpt.documents][starts]
    order = np.argsort(keys * len(excerpt.terms) + starts)
    starts, lengths, keys = starts[order], lengths[order], keys[order]
    is_first = _changes(keys)
    firsts, candidates = is_first.nonzero()[0], is_first.cumsum() - 1
    phrase, groups = np.divmod(keys[firsts], len(excerpt.sizes))
    start, length, sizes = starts[firsts], lengths[firsts], excerpt.sizes[groups]  # of each candidate
    found = np.full((_LONGEST + 2, len(excerpt.terms) + 1), -1)  # the candidate by length and start
    found[lengths, starts] = candidates

    documents, titles, votes = _votes(excerpt, starts, candidates)
    own_share, rarity = _distinctness(excerpt, phrase, groups, documents)
    merit = (votes - _CHANCE) / sizes * own_share * rarity
    # A phrase also speaks for the documents that have only its best word. An identifier is one word.
    best_word = _best_word(excerpt, start, length, np.append(merit, 0)[found[1]])
    is_identifier = _total(excerpt.gaps == Gap.UNDERSCORE, start, length) > 0
    merit = merit**0.7 * np.maximum(best_word * ~is_identifier, merit) ** 0.3
    # A phrase of one document says little about its group, and a long one even less.
    alone = np.flatnonzero((documents == 1) & (sizes > 1))
    merit[alone] *= 0.8 / sizes[alone] * 0.7 ** (length[alone] - 1)

    uses = np.bincount(candidates)

    def mean(of_occurrences: Scores | Flags) -> Scores:
        return np.bincount(candidates, of_occurrences) / uses

    wholeness = _wholeness(excerpt, starts, lengths, found, documents)
    standing = mean(wholeness * _nounness(excerpt, starts, lengths))
    # A name is the same in every language, so half of its occurrences may well be foreign.
    standing *= (2 * mean(~excerpt.is_foreign[starts])).clip(_FOREIGN, 1)
    if excerpt.is_one_site:
        stands_free = (excerpt.gaps[starts] == Gap.BREAK) & (excerpt.gaps[starts + lengths] == Gap.BREAK)
        standing[(titles == 0) | is_identifier] *= _TEMPLATE
        standing[(titles == 0) & (mean(stands_free) == 1)] *= _TEMPLATE

    has_query = _total(excerpt.in_query, start, length) > 0
    shape = _shape(excerpt, start, length, has_query)
    # A full name earns its bonus by being widespread; else a plain word describes the group better.
    shape = np.minimum(shape, 1 + np.maximum(shape - 1, 0) * (documents / sizes / _WIDESPREAD))
    support = merit * standing * shape

    best = _best_of_each_group(groups, support)
    words = _words(start[best], length[best])
    is_own = ~excerpt.in_query[words] & (excerpt.roles[words] != Role.CONNECTOR)
    # A word that does not recur is no candidate itself, and has the phrase's counts.
    as_candidates = np.where(is_own & (found[1][words] >= 0), found[1][words], best)
    return Phrases(
        groups=groups[best],
        lengths=length[best],
        support=support[best],
        own_share=own_share[best],
        rarity=rarity[best],
        documents=documents[best],
        titles=titles[best],
        wholeness=mean(wholeness)[best],
        has_query=has_query[best],
        words=words,
        is_own=is_own,
        fewest=np.where(is_own, documents[as_candidates], sizes[best]).min(axis=0),
        most=documents[as_candidates].max(axis=0),
        spans=np.array([firsts[best], firsts[best] + uses[best]]),
        starts=starts,
    )


def _best_of_each_group(groups: Integers, support: Scores) -> Integers:
    # One sort of whole numbers orders by group, support and number, the same on every machine.
    numbers, size = (support > 0).nonzero()[0], max(len(support), 1)
    ranks = (groups[numbers] << 24) - (support[numbers] * 1e6).astype(np.intp)  # no support reaches 16
    order: Integers = np.sort(ranks * size + numbers) % size
    is_kept = np.ones(len(order), np.bool_)
    is_kept[_MOST_KEPT:] = groups[order[_MOST_KEPT:]] != groups[order[:-_MOST_KEPT]]
    return order[is_kept]


def _votes(excerpt: Excerpt, starts: Integers, candidates: Integers) -> tuple[Integers, Scores, Scores]:
    """How many documents and how many titles have each candidate, and what they count together."""
    # A title precedes its text, so a document's first occurrence tells whether the title has the phrase.
    bearers = excerpt.documents[starts]
    firsts = (_changes(candidates) | _changes(bearers)).nonzero()[0]
    starts, candidates, hosts = starts[firsts], candidates[firsts], excerpt.hosts[bearers[firsts]]
    by_host = np.full(len(starts), _SAME_HOST)
    by_host[np.unique((candidates << 32) + hosts, return_index=True)[1]] = 1
    in_title = excerpt.in_title[starts]
    by_place = np.where(in_title, _IN_TITLE, np.where(excerpt.is_late[starts], _LATE, 1))
    titles, votes = (np.bincount(candidates, each).astype(float) for each in (in_title, by_place * by_host))
    return np.bincount(candidates), titles, votes


def _changes(values: Integers) -> Flags:
    changes = np.ones(len(values), np.bool_)
    changes[1:] = values[1:] != values[:-1]
    return changes


def _occurrences(excerpt: Excerpt) -> tuple[Integers, Integers, Integers]:
    """Start, length and id of each run of words that has no stop word at an end. Families share no id."""
    terms = excerpt.terms
    can_edge = excerpt.roles <= Role.DETAIL
    goes_on = (excerpt.gaps != Gap.BREAK) & (excerpt.roles <= Role.CONNECTOR)
    may_be_alone = excerpt.in_title | (excerpt.ranks < _TYPICAL)[excerpt.documents]
    term_count, next_id = int(terms.max()) + 1, 0
    starts = can_edge.nonzero()[0]
    ids = excerpt.families[excerpt.groups][excerpt.documents[starts]]
    found = []
    for length in range(1, _LONGEST + 1):
        keys = ids * term_count + terms[starts + length - 1]
        order = keys.argsort()
        starts, ids = starts[order], _changes(keys[order]).cumsum()
        is_kept = (np.bincount(ids)[ids] > 1) | may_be_alone[starts]
        whole = (is_kept & can_edge[starts + length - 1]).nonzero()[0]
        found.append((starts[whole], np.full(len(whole), length), ids[whole] + next_id))
        next_id += len(ids)
        longer = (is_kept & goes_on[starts + length]).nonzero()[0]
        starts, ids = starts[longer], ids[longer]
    starts, lengths, ids = map(np.concatenate, zip(*found, strict=True))
    return starts, lengths, ids


def _distinctness(
    excerpt: Excerpt, phrases: Integers, groups: Integers, documents: Integers
) -> tuple[Scores, Scores]:
    """The group's share of each phrase's documents, and how much more seldom the others use it."""
    sizes = excerpt.sizes * excerpt.weights
    inside = documents * excerpt.weights[groups]
    everywhere = np.bincount(phrases, inside)[phrases]
    others = np.bincount(excerpt.families, sizes)[excerpt.families] - sizes
    relative_rate = (everywhere - inside) / inside * (sizes / np.maximum(others, 1))[groups]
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
    best: Scores = merit_at[_words(starts, lengths)].max(axis=0)
    return best


def _words(starts: Integers, lengths: Integers) -> Integers:
    return starts + np.minimum(np.arange(_LONGEST)[:, None], lengths - 1)


def _shape(excerpt: Excerpt, starts: Integers, lengths: Integers, has_query: Flags) -> Scores:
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


def _total(chosen: Flags, starts: Integers, lengths: Integers) -> Integers:
    """How many of each phrase's words are chosen."""
    running = np.cumsum(chosen, dtype=np.intp)
    counts: Integers = running[starts + lengths - 1] - running[starts] + chosen[starts]
    return counts
