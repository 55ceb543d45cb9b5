"""Chooses each group's label and keywords."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, islice

import numpy as np

from webcluster.engine.labels.excerpt import Excerpt, take_excerpt
from webcluster.engine.labels.phrases import Phrases, score_phrases
from webcluster.engine.labels.wording import Wording
from webcluster.engine.text.corpus import Corpus, Role
from webcluster.engine.types import UNCLUSTERED, Partition
from webcluster.parameters import Parameters

_KEYWORDS = 6
_LONGEST_KEYWORD = 3  # words
_LONGEST_LABEL = 50  # characters
_CANDIDATES = 80  # of each group
_NAMELESS = "Other topics"


@dataclass(frozen=True)
class Label:
    text: str
    keywords: list[str]


@dataclass(slots=True)
class _Candidate:
    score: float
    terms: frozenset[int]  # without the query and connectors: labels that share these are alike
    starts: list[int]
    length: int
    has_query: bool


def label_groups(corpus: Corpus, partition: Partition, parameters: Parameters) -> list[Label]:
    """A label for each group, no two alike."""
    group_count = int(partition.groups.max(initial=UNCLUSTERED)) + 1
    if not group_count:
        return []
    excerpt = take_excerpt(corpus, partition.groups, parameters)
    ranking = _Ranking(excerpt, score_phrases(excerpt))
    wording = Wording(corpus, excerpt, parameters.query)
    banned = {" ".join(text.casefold().split()) for text in parameters.banned_labels}
    taken: set[frozenset[int] | str] = {*banned}
    labels = {}
    # The group with the strongest claim to a phrase chooses first.
    for group in sorted(range(group_count), key=ranking.best_score, reverse=True):
        text, terms = _best_label(ranking.candidates(group), wording, taken) or (
            _nameless(taken),
            frozenset(),
        )
        taken.update([terms, text.casefold()])
        keywords = list(islice(_keywords(ranking.candidates(group), wording, terms), _KEYWORDS))
        labels[group] = Label(text, keywords or [text])
    return [labels[group] for group in range(group_count)]


def _best_label(
    candidates: Iterator[_Candidate], wording: Wording, taken: set[frozenset[int] | str]
) -> tuple[str, frozenset[int]] | None:
    best, best_score = None, 0.0
    for candidate in candidates:
        if candidate.score <= best_score:  # wording only lowers a score
            break
        if candidate.terms in taken:
            continue
        text = wording.heading(wording.spell(candidate.starts, candidate.length), candidate.starts)
        score = candidate.score * wording.fitness(text, candidate.starts)
        if score > best_score and len(text) <= _LONGEST_LABEL and text.casefold() not in taken:
            best, best_score = (text, candidate.terms), score
    return best


def _nameless(taken: set[frozenset[int] | str]) -> str:
    """For a group that has no word of its own, such as one of empty documents."""
    names = (f"{_NAMELESS} {number}" if number > 1 else _NAMELESS for number in count(1))
    return next(name for name in names if name.casefold() not in taken)


def _keywords(candidates: Iterator[_Candidate], wording: Wording, label: frozenset[int]) -> Iterator[str]:
    """Words and short names that repeat neither the label nor one another."""
    used = set(label)
    for candidate in candidates:
        if (
            candidate.length <= _LONGEST_KEYWORD
            and not candidate.has_query
            and used.isdisjoint(candidate.terms)
        ):
            text = wording.spell(candidate.starts, candidate.length)
            if wording.fitness(text, candidate.starts) > 0.1:
                used |= candidate.terms
                yield text


class _Ranking:
    """Each group's best candidates. Only those that are looked at become Python objects."""

    def __init__(self, excerpt: Excerpt, phrases: Phrases) -> None:
        usable = np.flatnonzero(phrases.scores > 0)
        # One sort for both orders: a score lies between 0 and 10.
        order = usable[np.argsort(phrases.groups[usable] * 10 - phrases.scores[usable], kind="stable")]
        self._order = order
        self._firsts: list[int] = np.searchsorted(
            phrases.groups[order], np.arange(len(excerpt.sizes))
        ).tolist()
        self._phrases = phrases
        counts = ~excerpt.in_query & (excerpt.roles != Role.CONNECTOR)
        self._terms: list[int] = np.where(counts, excerpt.terms, -1).tolist()
        self._in_query: list[bool] = (excerpt.in_query & (excerpt.roles != Role.CONNECTOR)).tolist()

    def best_score(self, group: int) -> float:
        first = self._firsts[group]
        return self._phrases.scores.item(self._order[first]) if first < self._firsts[group + 1] else 0.0

    def candidates(self, group: int) -> Iterator[_Candidate]:
        phrases = self._phrases
        for number in self._order[self._firsts[group] : self._firsts[group + 1]][:_CANDIDATES].tolist():
            starts = phrases.starts[phrases.bounds.item(number) : phrases.bounds.item(number + 1)].tolist()
            length = phrases.lengths.item(number)
            words = slice(starts[0], starts[0] + length)
            terms = frozenset(self._terms[words]) - {-1}
            yield _Candidate(phrases.scores.item(number), terms, starts, length, any(self._in_query[words]))
