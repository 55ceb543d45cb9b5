"""Picks a cluster's name: the likeliest of its options that is free, or a list of its parts' names."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count, islice
from math import inf

from webcluster.engine.labels.candidates import LONGEST_LABEL, Name, Sample, Terms
from webcluster.engine.labels.lists import Part, lists
from webcluster.engine.labels.odds import probability
from webcluster.engine.labels.subjects import breadths, includes
from webcluster.engine.text.stop_words import word_lists
from webcluster.engine.types import Integers

_NAMELESS = "Other topics"
_ENOUGH = 0.4  # of a cluster, for an ancestor's name to be true of it
_SURE = 0.85  # the chance from which a name does not give way to a list
# The chance that "Bread in general" is good: if "Bread" is the best name, and if it only fits
_SAME, _TRUE = 0.4, 0.2
_MAIN = 2 / 3  # a subtopic of this much of its parent is on the same subject
_MOST_PARTS = 5  # names that lists are made from
_LEAST_PART = -0.5  # the log-odds that a subtopic's name needs to be one of them
_BROAD = 8  # a subject that includes more than this many
_SUBTOPIC = 0.5  # what a subtopic's label counts beside its parent's
_AWKWARD = 0.5  # what is left of the chance of a name that reads badly beside its siblings or parent
# What may stand before an English noun: a short name, or one word, and no plural.
_ATTRIBUTE = re.compile(r"(?:[A-Z]\S* [A-Z]\S*|\S+)(?<![a-rt-z]s)(?<![a-z]{4}ing)")


@dataclass(frozen=True)
class Subtopic:
    rows: Integers
    sample: Sample


@dataclass(frozen=True)
class Bans:
    """The excerpts hold no banned phrase, but a subject, a dictionary form or names that are joined may."""

    texts: set[str]  # case-folded
    in_text: Callable[[str], bool]
    phrases: set[Terms]


class Taken:
    """The names that some siblings may not repeat."""

    def __init__(self, ancestors: Sequence[Name], bans: Bans) -> None:
        self.ancestors = ancestors  # the nearest first
        self._bans = bans
        self._inherited: Terms = frozenset().union(*(name.terms for name in ancestors if not name.parts))
        self._used: set[str | Terms] = set(chain.from_iterable(map(_keys, ancestors)))
        self._siblings: dict[int, list[Terms]] = {}  # their own terms, under each of these

    def add(self, name: Name) -> None:
        for each in (name, *name.parts):
            self._used.update(_keys(each))
        for term in (own := name.terms - self._inherited):
            self._siblings.setdefault(term, []).append(own)

    def holds(self, name: Name) -> bool:
        return (
            not self._used.isdisjoint(_keys(name))
            or any(_repeats(name, above) for above in self.ancestors)
            or any(phrase <= name.terms for phrase in self._bans.phrases)
            or name.text.casefold() in self._bans.texts
            or self._bans.in_text(name.text)
        )

    def nameless(self) -> Name:
        """For a cluster without a word of its own. A ban on these words holds only for the bare name."""
        texts = (f"{_NAMELESS} {n}" if n > 1 else _NAMELESS for n in count(1))
        free = (
            text
            for text in texts
            if not any(text.casefold() in each for each in (self._used, self._bans.texts))
        )
        return Name(next(free), frozenset())

    def is_awkward(self, name: Name) -> bool:
        """As "Cameras" and "Digital cameras" are side by side, or "Technology" is under "Education"."""
        own, parent = name.terms - self._inherited, self.ancestors[0].subject if self.ancestors else None
        is_astray = _is_broad(name) and parent is not None and not includes(parent, name.subject)
        return is_astray or any(
            own <= other or other <= own for term in own for other in self._siblings.get(term, ())
        )


def _is_broad(name: Name) -> bool:
    return name.subject is not None and breadths().item(name.subject) > _BROAD


def _keys(name: Name) -> list[str | Terms]:
    return [name.text.casefold(), name.terms] if name.terms else [name.text.casefold()]


def _repeats(name: Name, above: Name) -> bool:
    """A piece of an ancestor's name tells nothing new, and a broad subject under it is a step back."""
    if above.parts:
        return False
    if includes(name.subject, above.subject) or (_is_broad(name) and above.subject is None):
        return True
    return bool(name.terms) and name.terms <= above.terms


def claim(sample: Sample) -> float:
    """How much the cluster stands to lose if a sibling takes its best name."""
    best = next(_names(sample), None)
    return probability(best[0]) * len(sample.rows) ** 0.5 if best else 0


def choose_name(sample: Sample, size: int, subtopics: Sequence[Subtopic], taken: Taken) -> Name:
    best, chance = None, -inf
    minor = [each for each in subtopics if len(each.rows) < _MAIN * size]
    for option in sample.options:
        if probability(option.merit) <= chance:  # what follows can only take from it
            break
        if (name := sample.name(option)) and not taken.holds(name):
            own = probability(option.merit - name.flaw) * (_AWKWARD if taken.is_awkward(name) else 1)
            if (own := own - _loss(name, minor)) > chance:
                best, chance = name, own
    if chance < _SURE:
        for odds, name in lists(_parts(sample, subtopics, taken), sample):
            if probability(odds) > chance and not taken.holds(name):
                best, chance = name, probability(odds)
    names = chain(_qualified(best, sample, taken.ancestors), [best]) if best else sample.spare_names()
    if taken.ancestors and chance < _SAME:
        names = chain(_in_general(sample, taken.ancestors[0], chance), names)
    return next((name for name in names if not taken.holds(name)), None) or taken.nameless()


def _names(sample: Sample) -> Iterator[tuple[float, Name]]:
    """With their log-odds, about the likeliest first."""
    return ((each.merit - name.flaw, name) for each in sample.options if (name := sample.name(each)))


def _loss(name: Name, subtopics: Sequence[Subtopic]) -> float:
    """How much less likely a subtopic is to get a good name, if its parent takes this one."""
    loss = 0.0
    for subtopic in subtopics:
        names = _names(subtopic.sample)
        if (best := next(names, None)) and _repeats(best[1], name):
            left = (probability(odds) for odds, other in names if not _repeats(other, name))
            loss = max(loss, probability(best[0]) - next(left, 0))
    return _SUBTOPIC * loss


def _parts(sample: Sample, subtopics: Sequence[Subtopic], taken: Taken) -> list[Part]:
    """The subtopics' best names, and the cluster's own that are good for a part of it."""
    rows = set(sample.rows.tolist())
    parts = [
        Part(name, odds, rows.intersection(subtopic.rows.tolist()))
        for subtopic in subtopics
        for odds, name in islice(_names(subtopic.sample), 1)
    ]
    parts += [
        Part(name, option.part, sample.holders(option.number))
        for option in sample.options
        if option.is_subject and option.part > 0 and (name := sample.name(option))
    ]
    good = (each for each in sorted(parts, key=lambda each: -each.odds) if each.odds > _LEAST_PART)
    free = (each for each in good if not (taken.holds(each.name) or taken.is_awkward(each.name)))
    return list(islice(free, _MOST_PARTS))


def _in_general(sample: Sample, parent: Name, chance: float) -> Iterator[Name]:
    """For the subcluster that is left when its siblings have taken the particular subjects."""
    wording = word_lists(sample.language).get("in_general")
    if (
        wording
        and not parent.parts
        and wording.format("") not in parent.text
        and len(wording.format(parent.text)) <= LONGEST_LABEL
    ):
        is_same = any(name.text.casefold() == parent.text.casefold() for _, name in islice(_names(sample), 1))
        if is_same or (chance < _TRUE and sample.share(parent) >= _ENOUGH):
            yield Name(wording.format(parent.text), frozenset())


def _qualified(noun: Name, sample: Sample, ancestors: Sequence[Name]) -> Iterator[Name]:
    """The noun after an ancestor's name that many documents have: "Excel macros" says more than "Macros"."""
    is_subject, is_acronym = noun.subject is not None, noun.text.isalpha() and noun.text.isupper()
    is_plain = noun.is_plain_noun or (is_subject and noun.text.islower() and " and " not in noun.text)
    for above in ancestors if (is_plain or is_acronym) and sample.language == "en" else ():
        is_proper_name = not above.text.islower() and above.subject is None
        if (
            not above.parts
            # "Replication logical decoding" would be a heap of words.
            and (is_proper_name or (noun.is_plain_noun and " " not in noun.text))
            and _ATTRIBUTE.fullmatch(above.text)
            and above.terms.isdisjoint(noun.terms)
            and len(above.text + noun.text) < LONGEST_LABEL
            and sample.share(above) >= _ENOUGH
        ):
            text = noun.text.lower() if is_plain else noun.text
            yield Name(f"{above.text} {text}", above.terms | noun.terms)
