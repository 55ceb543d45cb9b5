"""Picks a cluster's name from its options: the likeliest that is free, or a list of its parts' names."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, combinations, count
from math import prod
from typing import NamedTuple

import numpy as np

from webcluster.engine.labels.candidates import GRAMMATICAL, LONGEST_LABEL, Candidate, Sample, Terms
from webcluster.engine.labels.odds import Odds, probability
from webcluster.engine.labels.options import Option
from webcluster.engine.labels.subjects import breadths, includes
from webcluster.engine.labels.wording import listed
from webcluster.engine.types import Integers

_NAMELESS = "Other topics"
_ENOUGH = 0.45  # of a cluster, for an ancestor's name to be true of it
_LONGEST_LIST, _MOST_PARTS = 3, 6
_GAIN = 0.2  # the share of a cluster that each name of a list must add
_LEAST_PHRASE, _LEAST_SUBJECT = -0.5, -1.3  # the log-odds from which each may stand in a list
_LIST = 3  # the odds of parts are fitted to one name at a time, and understate a list's
_MOST = 0.6  # of a cluster: a name for less may give way to a list
_CONTENDERS = 3
_SUBTOPIC = 0.5  # what a subtopic's label counts beside its parent's
# What may stand before an English noun: a short name, or one word, and no plural.
_ATTRIBUTE = re.compile(r"(?:[A-Z]\S* [A-Z]\S*|\S+)(?<![a-rt-z]s)(?<![a-z]{4}ing)")


class Name(NamedTuple):
    text: str
    terms: Terms
    is_list: bool = False
    subject: int | None = None  # the general one that it is


@dataclass(frozen=True)
class Subtopic:
    rows: Integers
    options: Sequence[Option]  # the best first; at least one


@dataclass(frozen=True)
class Bans:
    """The excerpts hold no banned phrase, but names that are put together may make one."""

    texts: set[str]  # case-folded
    phrases: set[Terms]


class Taken:
    """The names that some siblings may not repeat."""

    def __init__(self, ancestors: Sequence[Name], bans: Bans) -> None:
        self.ancestors = ancestors  # the nearest first
        self.bans = bans
        self._used: set[str | Terms] = set()
        for name in ancestors:
            self.add(name)

    def add(self, name: Name) -> None:
        self._used.update(filter(None, [name.text.casefold(), name.terms]))

    def holds(self, name: Name) -> bool:
        text = name.text.casefold()
        return (
            text in self._used
            or name.terms in self._used
            or text in self.bans.texts
            or any(phrase <= name.terms for phrase in self.bans.phrases)
            or any(_repeats(name, above) for above in self.ancestors)
        )


def _repeats(name: Name, above: Name) -> bool:
    """A piece of an ancestor's name tells nothing new, and a broad subject under it is a step back."""
    if above.is_list:
        return False
    is_broad = name.subject is not None and breadths()[name.subject] > 1
    if _includes(name, above) or (is_broad and above.subject is None):
        return True
    return bool(name.terms) and name.terms <= above.terms


def choose_name(
    sample: Sample, options: Sequence[Option], subtopics: Sequence[Subtopic], taken: Taken
) -> Name:
    free = [each for each in options if not taken.holds(_name(each))]
    if not free:
        spare = (Name(each.text, each.terms) for each in sample.candidates() if each.fitness > GRAMMATICAL)
        nameless = (Name(f"{_NAMELESS} {n}" if n > 1 else _NAMELESS, frozenset()) for n in count(1))
        return next(name for name in chain(spare, nameless) if not taken.holds(name))
    best = max(free[:_CONTENDERS], key=lambda each: probability(each.merit) - _loss(each, subtopics))
    names = _qualified(best, sample, taken.ancestors)
    if best.odds.whole < 0 or best.share < _MOST:
        parts = [_as_part(sample, each) for each in subtopics if not taken.holds(_name(each.options[0]))]
        names = chain(_lists(sample, parts, free, best.merit), names)
    return next((name for name in names if not taken.holds(name)), _name(best))


def _loss(option: Option, subtopics: Sequence[Subtopic]) -> float:
    """How much less likely a subtopic is to get a good name, if its parent takes this one."""
    name, loss = _name(option), 0.0
    for subtopic in subtopics:
        left = (each.odds.whole for each in subtopic.options if not _repeats(_name(each), name))
        loss = max(loss, probability(subtopic.options[0].odds.whole) - probability(next(left, -np.inf)))
    return _SUBTOPIC * loss


def _name(option: Option) -> Name:
    return Name(option.candidate.text, option.candidate.terms, subject=option.candidate.subject)


def _qualified(option: Option, sample: Sample, ancestors: Sequence[Name]) -> Iterator[Name]:
    """The noun after an ancestor's name that many documents have: "Excel macros" says more than "Macros"."""
    noun = option.candidate
    is_plain_subject = noun.subject is not None and noun.text.islower() and " and " not in noun.text
    for above in ancestors if (noun.is_plain_noun or is_plain_subject) and sample.language == "en" else ():
        if (
            not (above.is_list or (is_plain_subject and above.subject is not None))
            and _ATTRIBUTE.fullmatch(above.text)
            and above.terms.isdisjoint(noun.terms)
            and len(above.text + noun.text) < LONGEST_LABEL
            and sample.coverage([above.terms])[0].mean() >= _ENOUGH
        ):
            yield Name(f"{above.text} {noun.text.lower()}", above.terms | noun.terms)


def _as_part(sample: Sample, subtopic: Subtopic) -> Option:
    """A subtopic's best name, as an option for its parent."""
    rows, best = set(subtopic.rows.tolist()), subtopic.options[0]
    coverage = np.array([row in rows for row in sample.rows.tolist()], np.float32)
    return replace(best, coverage=coverage, share=float(coverage.mean()), odds=Odds(-np.inf, best.odds.whole))


def _lists(sample: Sample, subtopics: list[Option], own: list[Option], best: float) -> Iterator[Name]:
    """Those that are likelier to be good than the `best` name's log-odds, the likeliest first.

    A list is good if each name is good for a part of the cluster, and the parts make up most of it.
    """
    to_beat = probability(best)
    # A lone word that few documents have is too often a stray, unless it is known to name a subject.
    names = subtopics + [each for each in own if each.candidate.has_cue or not each.candidate.is_one_word]
    sound = (
        each
        for each in names
        if each.share >= _GAIN
        and each.odds.part > (max(_LEAST_PHRASE, best) if each.candidate.subject is None else _LEAST_SUBJECT)
    )
    parts = sorted(sound, key=lambda each: -each.odds.part)[:_MOST_PARTS]
    found = []
    for chosen in chain.from_iterable(combinations(parts, n) for n in range(2, _LONGEST_LIST + 1)):
        chance = _LIST * prod(probability(each.odds.part) for each in chosen)
        if chance <= to_beat or not all(_may_join(*pair, sample) for pair in combinations(chosen, 2)):
            continue
        # The second best and the best description of each document
        second, first = np.sort([each.coverage for each in chosen], axis=0)[-2:]
        gain = min((each.coverage - second).clip(0).mean() for each in chosen)
        chance *= float(first.mean()) ** 2
        if gain >= max(_GAIN, second.mean()) and chance > to_beat:
            found.append((chance, sorted(chosen, key=lambda each: -each.share)))
    for _, largest_first in sorted(found, key=lambda pair: -pair[0]):
        text = listed([_in_a_sentence(each.candidate, sample) for each in largest_first], sample.language)
        if len(text) <= LONGEST_LABEL:
            yield Name(
                text, frozenset().union(*(each.candidate.terms for each in largest_first)), is_list=True
            )


def _in_a_sentence(name: Candidate, sample: Sample) -> str:
    return name.text.lower() if name.is_plain_noun and sample.language == "en" else name.text


def _may_join(first: Option, second: Option, sample: Sample) -> bool:
    one, other = first.candidate, second.candidate
    return (
        not (_includes(one, other) or _includes(other, one))
        and one.text.casefold() not in other.text.casefold()
        and other.text.casefold() not in one.text.casefold()
        and sample.roots(one.terms).isdisjoint(sample.roots(other.terms))
    )


def _includes(broad: Candidate | Name, narrow: Candidate | Name) -> bool:
    return (
        broad.subject is not None
        and narrow.subject is not None
        and includes()[broad.subject, narrow.subject] > 0
    )
