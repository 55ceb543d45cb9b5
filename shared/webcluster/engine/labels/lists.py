"""Names a cluster that has no one subject with a list: "Sports and politics"."""

from collections.abc import Iterator, Sequence
from itertools import chain, combinations
from math import log
from typing import NamedTuple

from webcluster.engine.labels.candidates import LONGEST_LABEL, Name, Sample
from webcluster.engine.labels.odds import LISTS, probability
from webcluster.engine.labels.subjects import includes
from webcluster.engine.text.stop_words import word_lists

_LONGEST = 3  # names
_GAIN = 0.2  # the share of a cluster that each name must add
_MOST = 0.7  # of a cluster, that they must describe together


class Part(NamedTuple):
    name: Name
    odds: float  # that it is a good name for its rows, as a logarithm
    rows: set[int]


def lists(parts: Sequence[Part], sample: Sample) -> Iterator[tuple[float, Name]]:
    """Each with the log-odds that it is a good label. The name of the largest part stands first."""
    size, conjunction = len(sample.rows), word_lists(sample.language).get("and", ", ")
    # "Food and drink and music" can be read in two ways.
    parts = [each for each in parts if conjunction not in each.name.text and " & " not in each.name.text]
    parts.sort(key=lambda each: -len(each.rows))
    for chosen in chain.from_iterable(combinations(parts, n) for n in range(2, _LONGEST + 1)):
        names, odds, rows = zip(*chosen, strict=True)
        if (described := len(set.union(*rows))) < _MOST * size:
            continue
        gain = described - max(len(set.union(*others)) for others in combinations(rows, len(rows) - 1))
        if gain < _GAIN * size or not all(_may_join(*pair, sample) for pair in combinations(names, 2)):
            continue
        name = _joined(names, sample.language)
        if len(name.text) <= LONGEST_LABEL:
            (merit,) = LISTS.odds(
                log_chance_of_names=sum(map(log, map(probability, odds))) / len(odds),
                least_gain=gain / size,
                overlap=(sum(map(len, rows)) - described) / size,
                is_of_subjects=all(each.subject is not None for each in names),
                log_size=log(size),
            ).flat
            yield merit, name


def _may_join(one: Name, other: Name, sample: Sample) -> bool:
    return (
        _kind(one) == _kind(other)
        and not (includes(one.subject, other.subject) or includes(other.subject, one.subject))
        and one.text.casefold() not in other.text.casefold()
        and other.text.casefold() not in one.text.casefold()
        and sample.roots(one.terms).isdisjoint(sample.roots(other.terms))
    )


def _kind(name: Name) -> tuple[bool, bool]:
    """A general subject, a common noun or a proper name. "Ford Motor and web site" reads as an accident."""
    return name.subject is not None, name.is_plain_noun


def _joined(names: tuple[Name, ...], language: str) -> Name:
    texts = [name.text.lower() if name.is_plain_noun and language == "en" else name.text for name in names]
    comma = word_lists(language).get("comma", ", ")
    text = comma.join(texts[:-1]) + word_lists(language).get("and", comma) + texts[-1]
    return Name(text, frozenset().union(*(name.terms for name in names)), parts=names)
