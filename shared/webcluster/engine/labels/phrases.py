"""Scores every phrase of every group as a label: common inside, rare outside, and whole."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from webcluster.engine.labels.excerpt import Excerpt
from webcluster.engine.text.corpus import Role
from webcluster.engine.text.words import Gap
from webcluster.engine.types import Integers

Scores = NDArray[np.float64]

_LONGEST = 6
_TITLE_WEIGHT = 0.6  # added for a document that has the phrase in its title
_CHANCE = 0.7  # taken from every count of documents: one sighting says little
_BY_LENGTH = np.array([0, 1.0, 1.0, 1.0, 0.9, 0.8, 0.65])
_BY_SUBSTANCE = ([0, 0.3, 0.6, 1, 1.3, 2, 3, 5], [0, 0.2, 0.4, 1, 1.3, 1.6, 1.6, 1.2])
_SUBSTANCE = np.array([1.0, 0.3, 0.3, 0, 0])  # by Role
_WITH_QUERY = 1.3  # "Atari Jaguar" says more than "Atari"


@dataclass(frozen=True)
class Phrases:
    """A candidate is a phrase within a group. Occurrences are sorted by candidate."""

    groups: Integers  # (candidates,)
    lengths: Integers
    scores: Scores  # 0 for what can be no label
    documents: Integers  # how many have it
    bounds: Integers  # (candidates + 1,) into `starts`
    starts: Integers  # (occurrences,) words of the excerpt


def score_phrases(excerpt: Excerpt) -> Phrases:
    starts, lengths, phrases = _occurrences(excerpt)
    keys = phrases * len(excerpt.sizes) + excerpt.groups[excerpt.documents[starts]]
    order = np.argsort(keys * len(excerpt.terms) + starts)
    starts, lengths, keys = starts[order], lengths[order], keys[order]
    is_first = np.diff(keys, prepend=-1) != 0
    firsts, candidates = np.flatnonzero(is_first), np.cumsum(is_first) - 1
    phrase, groups = np.divmod(keys[firsts], len(excerpt.sizes))
    ends = starts + lengths

    # A title precedes its text, so a document's first occurrence tells whether the title has the phrase.
    opens_document = is_first | (np.diff(excerpt.documents[starts], prepend=-1) != 0)
    documents = np.bincount(candidates[opens_document], minlength=len(firsts))
    titles = np.bincount(candidates[opens_document & excerpt.in_title[starts]], minlength=len(firsts))
    coverage = (documents - _CHANCE) * (1 + _TITLE_WEIGHT * titles / documents) / excerpt.sizes[groups]
    estimated = documents * excerpt.weights[groups]
    precision = estimated / np.bincount(phrase, estimated)[phrase]
    merit = coverage * precision

    found = np.full((_LONGEST + 2, len(excerpt.terms) + 1), -1)  # the candidate by length and start
    found[lengths, starts] = candidates
    uses = np.bincount(candidates)
    wholeness = np.bincount(candidates, _wholeness(excerpt, starts, ends, found, documents)) / uses
    # A phrase also speaks for the documents that have only its best word.
    best_word = _best_word(excerpt, starts[firsts], lengths[firsts], np.append(merit, 0)[found[1]])
    merit = merit**0.7 * np.maximum(best_word, merit) ** 0.3
    scores = merit * wholeness * _shape(excerpt, starts[firsts], ends[firsts])
    return Phrases(groups, lengths[firsts], scores, documents, np.append(firsts, len(starts)), starts)


def _occurrences(excerpt: Excerpt) -> tuple[Integers, Integers, Integers]:
    """Start, length and phrase id of each run of words that neither begins nor ends with a stop word."""
    terms = excerpt.terms.astype(np.intp)
    can_edge = excerpt.roles <= Role.DETAIL
    goes_on = np.append((excerpt.gaps != Gap.BREAK) & (excerpt.roles <= Role.CONNECTOR), False)
    term_count = next_id = int(terms.max(initial=0)) + 1
    starts = np.flatnonzero(can_edge)
    ids = terms[starts]
    found = [(starts, np.ones_like(starts), ids)]
    for length in range(2, _LONGEST + 1):
        longer = goes_on[starts + length - 1]
        starts = starts[longer]
        lasts = starts + length - 1
        distinct, ids = np.unique(ids[longer] * term_count + terms[lasts], return_inverse=True)
        ends_well = can_edge[lasts]
        found.append((starts[ends_well], np.full(ends_well.sum(), length), ids[ends_well] + next_id))
        next_id += len(distinct)
    starts, lengths, ids = map(np.concatenate, zip(*found, strict=True))
    return starts, lengths, ids


def _wholeness(
    excerpt: Excerpt, starts: Integers, ends: Integers, found: Integers, documents: Integers
) -> Scores:
    """From 0 to 1 for each occurrence: how far it stands by itself, and is no piece of a longer phrase."""
    lengths = ends - starts
    repeats = np.append(documents - _CHANCE, 0)
    own = repeats[found[lengths, starts]]
    # "Panthera" is a piece if "onca" always follows. The query may be left out more readily.
    need = np.append(np.where(excerpt.in_query, 0.4, 0.85), 0)
    before = repeats[found[lengths + 1, starts - 1]] / own * need[starts - 1]
    after = repeats[found[lengths + 1, starts]] / own * need[ends]
    # Nouns end a run of words; adjectives and first names don't.
    is_word = np.append(excerpt.roles <= Role.GENERIC, False)
    runs_on = np.append(excerpt.gaps != Gap.BREAK, False)
    unfinished = runs_on[ends] & is_word[ends]
    unopened = runs_on[starts] & is_word[starts - 1] & ~excerpt.in_query[starts - 1]
    is_glued = np.append(excerpt.is_glued, False)
    is_cut = is_glued[starts] | is_glued[ends]
    wholeness: Scores = (1 - np.maximum(before, after)) * (1 - 0.55 * unfinished) * (1 - 0.15 * unopened)
    return np.where(is_cut, 0.0, wholeness)


def _best_word(excerpt: Excerpt, starts: Integers, lengths: Integers, merit_at: Scores) -> Scores:
    merit_at = merit_at[:-1] * ((excerpt.roles == Role.SUBJECT) & ~excerpt.in_query)
    best: Scores = merit_at[starts + np.minimum(np.arange(_LONGEST)[:, None], lengths - 1)].max(axis=0)
    return best


def _shape(excerpt: Excerpt, starts: Integers, ends: Integers) -> Scores:
    """How well a phrase of these kinds of word reads as a name."""

    def total(values: NDArray[np.float64] | NDArray[np.bool_]) -> Scores:
        running = np.concatenate([[0.0], np.cumsum(values)])
        return (running[ends] - running[starts]).round(6)

    roles, in_query = excerpt.roles, excerpt.in_query
    has_query = total(in_query & (roles != Role.CONNECTOR)) > 0
    substance = total(_SUBSTANCE[roles] * ~in_query)
    # A number makes a name of the query, as in "Fahrenheit 451", but is none alone.
    numbered = has_query & (roles[ends - 1] == Role.DETAIL) & ~in_query[ends - 1]
    substance = np.where(numbered, np.maximum(substance, 1.1), substance)
    shape: Scores = np.interp(substance, *_BY_SUBSTANCE) * _BY_LENGTH[ends - starts]
    shape *= np.where(has_query, _WITH_QUERY, 1) * 0.85 ** total((roles == Role.CONNECTOR) & ~in_query)
    opens_with_detail = (roles[starts] == Role.DETAIL) & ~in_query[starts]
    shape[opens_with_detail & ~np.append(excerpt.is_glued, False)[starts + 1]] *= 0.5
    shape[total(roles <= Role.GENERIC) + has_query == 0] *= 0.1
    return shape
