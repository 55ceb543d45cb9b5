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
# Shares of a cluster that a name describes:
_FEW = 0.35  # below this, it gives way to a name for more
_ENOUGH = 0.45  # below this, others join it
_CLEAR = 0.55  # below this, a subtopic's name is joined by its siblings'
_MOST = 0.7  # what a list of subtopics must reach
_GAIN = 0.15  # what each further name in a list must add

_RUNNER_UP = 0.25  # of the first name's score, for a further one
_SOUND_FIT = 0.42  # for a name that is not the first choice
_LONGEST_LIST = 3
# What may stand before an English noun: a short name, or one word, and no plural.
_ATTRIBUTE = re.compile(r"(?:[A-Z]\S*(?: [A-Z]\S*){1,2}|\S+)(?<![a-rt-z]s)")


@dataclass(frozen=True)
class Name:
    text: str
    terms: Terms
    is_list: bool = False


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

    def is_free(option: Option) -> bool:
        return not taken.holds(Name(option.candidate.text, option.candidate.terms))

    free = list(filter(is_free, options))
    subtopics = [(topic, option) for topic, option in subtopics if is_free(option)]
    if not free:
        spare = (Name(each.text, each.terms) for each in sample.candidates() if each.fitness > GRAMMATICAL)
        nameless = (Name(f"{_NAMELESS} {n}" if n > 1 else _NAMELESS, frozenset()) for n in count(1))
        return next(name for name in chain(spare, nameless) if not taken.holds(name))
    if (share := _reach(free[0], options)) < _FEW:  # better a plain name for many than a vivid one for a few
        free.sort(key=lambda option: option.share < max(_FEW, 1.5 * share) or not _is_sound(option))
    best = free[0].candidate
    names = []
    if best.is_plain_noun and sample.language == "en":
        names += _qualified(Name(best.text, best.terms), sample, taken.ancestors)
    lists = []
    share = _reach(free[0], options)
    if share < _ENOUGH or (best.is_vague and not names):
        lists = [_largest_subtopics(sample, subtopics), _complements(sample, free)]
    elif share < _CLEAR and best.terms and any(best.terms == o.candidate.terms for _, o in subtopics):
        lists = [_largest_subtopics(sample, subtopics)]  # it is one subtopic's name
    names = [_joined(chosen, sample) for chosen in lists if len(chosen) > 1] + names
    allowed = (name for name in names if not any(phrase <= name.terms for phrase in taken.bans.phrases))
    return next((name for name in allowed if not taken.holds(name)), Name(best.text, best.terms))


def _reach(option: Option, options: Sequence[Option]) -> float:
    """The share of the cluster that has the phrase, or a part such as "bookmark" of "bookmark manager"."""
    terms = option.candidate.terms
    parts = (
        each for each in options if each.candidate.terms and each.candidate.terms < terms and _is_sound(each)
    )
    return max([option.share, *(part.share for part in parts)])


def _is_sound(option: Option) -> bool:
    name = option.candidate
    return name.is_subject or (option.fit >= _SOUND_FIT and name.fitness > GRAMMATICAL and not name.is_vague)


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


def _complements(sample: Sample, options: list[Option]) -> list[Option]:
    """The best name, and those that describe most of what it leaves out."""
    if options[0].candidate.fitness <= GRAMMATICAL:
        return []
    chosen, covered = options[:1], options[0].coverage
    # Each fits only a part, so the fit to the whole counts less here.
    scores = [option.candidate.score * option.fit for option in options]
    while len(chosen) < _LONGEST_LIST and (covered.mean() < _ENOUGH or len(chosen) == 1):
        gains = [
            (gain * scores[place], place)
            for place, option in enumerate(options)
            if scores[place] >= _RUNNER_UP * scores[0]
            and (gain := (option.coverage - covered).clip(0).mean()) >= _GAIN
            and _is_sound(option)
            and _may_join(option, chosen, sample)
        ]
        if not gains:
            break
        chosen.append(options[max(gains)[1]])
        covered = np.maximum(covered, chosen[-1].coverage)
    return chosen if covered.mean() >= _FEW else []


def _may_join(option: Option, chosen: list[Option], sample: Sample) -> bool:
    new, roots = option.candidate, sample.roots(option.candidate.terms)
    return (
        len(_joined([*chosen, option], sample).text) <= LONGEST_LABEL
        and all(roots.isdisjoint(sample.roots(each.candidate.terms)) for each in chosen)
        and all(new.text.casefold() not in each.candidate.text.casefold() for each in chosen)
    )


def _joined(options: list[Option], sample: Sample) -> Name:
    text = listed([option.candidate.text for option in options], sample.language)
    return Name(text, frozenset(chain.from_iterable(option.candidate.terms for option in options)), True)
