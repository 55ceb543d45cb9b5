"""Picks a cluster's name from its ranked options: the best that is free, or a list where one won't do."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, count

import numpy as np

from webcluster.engine.labels.candidates import GRAMMATICAL, LONGEST_LABEL, Sample, Terms
from webcluster.engine.labels.ranking import Option
from webcluster.engine.labels.wording import listed
from webcluster.engine.types import Topic

_NAMELESS = "Other topics"
_SURE = 4  # the score from which a name for a part of its cluster stands alone
_PARTNER = 0.08  # of the first name's score, for a second
_RARE = 0.5  # a name in a list is at most half as common in the other clusters
# Shares of a cluster that a name describes:
_ENOUGH = 0.45  # below this, others join it
_MOST = 0.7  # likewise for one word; also what a list of subtopics must reach
_GAIN = 0.1  # what a second name must add

_LONGEST_LIST = 3
# What may stand before an English noun: a short name, or one word, and no plural.
_ATTRIBUTE = re.compile(r"(?:[A-Z]\S*(?: [A-Z]\S*){1,2}|\S+)(?<![a-rt-z]s)(?<![a-z]{4}ing)")


@dataclass(frozen=True)
class Name:
    text: str
    terms: Terms
    is_list: bool = False
    is_subject: bool = False  # a general one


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
        """Also for a piece of an ancestor's name, which tells nothing new."""
        text = name.text.casefold()
        is_piece = any(
            name.terms and name.terms <= above.terms and not above.is_list for above in self.ancestors
        )
        return is_piece or text in self.bans.texts or not self._used.isdisjoint([text, name.terms])


def choose_name(
    sample: Sample, options: Sequence[Option], subtopics: Sequence[tuple[Topic, Option]], taken: Taken
) -> Name:
    """`subtopics` come with their own best option."""
    # Under "Video conferences", "Technology" would be a step back.
    may_be_general = all(above.is_list or above.is_subject for above in taken.ancestors)

    def is_free(option: Option) -> bool:
        if option.candidate.is_subject and not may_be_general:
            return False
        return not taken.holds(Name(option.candidate.text, option.candidate.terms))

    free = list(filter(is_free, options))
    subtopics = [(topic, option) for topic, option in subtopics if is_free(option)]
    if not free:
        spare = (Name(each.text, each.terms) for each in sample.candidates() if each.fitness > GRAMMATICAL)
        nameless = (Name(f"{_NAMELESS} {n}" if n > 1 else _NAMELESS, frozenset()) for n in count(1))
        return next(name for name in chain(spare, nameless) if not taken.holds(name))
    best = free[0]
    name = Name(best.candidate.text, best.candidate.terms, is_subject=best.candidate.is_subject)
    names = []
    if best.candidate.is_plain_noun and sample.language == "en":
        names += _qualified(name, sample, taken.ancestors)
    lists = []
    is_word = best.candidate.is_one_word
    if best.share < (_MOST if is_word else _ENOUGH) and best.score < _SURE and not best.candidate.is_subject:
        lists = [_largest_subtopics(sample, subtopics), _pair(sample, free, _GAIN)]
    elif is_word and best.candidate.is_plain_noun and not names:
        lists = [_pair(sample, free, 0)]  # "Date and time zone" predicts more than "Date"
    names = [_joined(chosen, sample) for chosen in lists if len(chosen) > 1] + names
    allowed = (name for name in names if not any(phrase <= name.terms for phrase in taken.bans.phrases))
    return next((name for name in allowed if not taken.holds(name)), name)


def _is_sound(option: Option) -> bool:
    name = option.candidate
    return name.fitness > GRAMMATICAL and name.rarity > _RARE and not name.is_vague


def _qualified(noun: Name, sample: Sample, ancestors: Sequence[Name]) -> list[Name]:
    """The noun after an ancestor's name that many documents have: "Excel macros" says more than "Macros"."""
    return [
        Name(f"{above.text} {noun.text.lower()}", above.terms | noun.terms)
        for above in ancestors
        if not above.is_list
        and _ATTRIBUTE.fullmatch(above.text)
        and above.terms.isdisjoint(noun.terms)
        and len(above.text + noun.text) < LONGEST_LABEL
        and sample.coverage(above.terms).mean() >= _ENOUGH
    ]


def _largest_subtopics(sample: Sample, subtopics: Sequence[tuple[Topic, Option]]) -> list[Option]:
    """Their names, if they make up most of the topic."""
    chosen: list[Option] = []
    covered = 0.0
    for topic, option in sorted(subtopics, key=lambda pair: -len(pair[0].rows))[:_LONGEST_LIST]:
        if (
            covered < _MOST
            and option.share >= _ENOUGH
            and _is_sound(option)
            and _may_join(option, chosen, sample)
        ):
            chosen.append(option)
            covered += np.isin(sample.rows, topic.rows).mean()
    return chosen if covered >= _MOST else []


def _pair(sample: Sample, options: Sequence[Option], gain: float) -> list[Option]:
    """The best name, and a second that several documents have and that describes this much more of them."""
    best = options[0]
    partners = [
        each
        for each in options[1:]
        if each.score >= _PARTNER * best.score
        and np.count_nonzero(each.coverage == 1) > 1
        and (each.coverage - best.coverage).clip(0).mean() >= gain
        and _is_sound(each)
        and _may_join(each, [best], sample)
    ]
    if not partners or best.candidate.fitness <= GRAMMATICAL:
        return []
    shares = [np.maximum(each.coverage, best.coverage).mean() for each in partners]
    return [best, partners[np.argmax(np.square(shares) * [each.score for each in partners])]]


def _may_join(option: Option, chosen: list[Option], sample: Sample) -> bool:
    new, roots = option.candidate, sample.roots(option.candidate.terms)
    return (
        len(_joined([*chosen, option], sample).text) <= LONGEST_LABEL
        and all(new.is_subject == each.candidate.is_subject for each in chosen)
        and not (new.has_query and any(each.candidate.has_query for each in chosen))
        and bool(new.terms or new.is_subject)
        and all(roots.isdisjoint(sample.roots(each.candidate.terms)) for each in chosen)
        and all(new.text.casefold() not in each.candidate.text.casefold() for each in chosen)
    )


def _joined(options: list[Option], sample: Sample) -> Name:
    text = listed([option.candidate.text for option in options], sample.language)
    return Name(text, frozenset(chain.from_iterable(option.candidate.terms for option in options)), True)
