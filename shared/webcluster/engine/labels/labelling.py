"""Chooses each group's label and keywords."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import NDArray

from webcluster.engine.labels.excerpt import Excerpt, take_excerpt
from webcluster.engine.labels.phrases import score_phrases
from webcluster.engine.labels.wording import Wording
from webcluster.engine.text.corpus import Corpus, Role
from webcluster.engine.types import UNCLUSTERED, Partition, Topic
from webcluster.parameters import Parameters

_FEWEST_KEYWORDS, _MOST_KEYWORDS = 3, 6
_LONGEST_KEYWORD = 3  # words
_LONGEST_LABEL = 50  # characters
_ROOT_LENGTH = 5  # what related words share though their stems differ: Australia, Australian
_MOST_CANDIDATES = 200  # of each group
_NAMELESS = "Other topics"

Terms = frozenset[int]  # a phrase's, without the query and connectors: labels that share these are alike


@dataclass(frozen=True)
class Label:
    text: str
    keywords: list[str]


def label_topics(
    corpus: Corpus,
    topics: Sequence[Topic],
    embedding: object | None,
    parameters: Parameters,
    fixed: Mapping[int, Label] | None = None,
) -> list[Label]:
    """A label for each topic, unlike its siblings' and ancestors'. Those in `fixed`, by index, keep theirs."""
    labels = dict(fixed or {})
    families: defaultdict[int | None, list[int]] = defaultdict(list)
    for number, topic in enumerate(topics):
        families[topic.parent].append(number)
    groups = np.zeros(len(corpus.documents), np.intp)
    for parent, siblings in families.items():
        among = np.arange(len(groups)) if parent is None else np.sort(topics[parent].rows)
        groups[among] = UNCLUSTERED
        for group, number in enumerate(siblings):
            groups[topics[number].rows] = group
        taken = [labels[number].text for number in siblings if number in labels]
        while parent is not None:
            taken.append(labels[parent].text)
            parent = topics[parent].parent
        labeller = _Labeller(
            corpus, take_excerpt(corpus, among, groups[among], parameters), parameters, taken
        )
        # The group with the strongest claim to a phrase chooses first.
        for group in sorted(range(len(siblings)), key=labeller.claim, reverse=True):
            if siblings[group] not in labels:
                labels[siblings[group]] = labeller.label(group)
    return [labels[number] for number in range(len(topics))]


def label_groups(corpus: Corpus, partition: Partition, parameters: Parameters) -> list[Label]:
    groups = range(int(partition.groups.max(initial=UNCLUSTERED)) + 1)
    topics = [Topic(None, np.flatnonzero(partition.groups == group)) for group in groups]
    return label_topics(corpus, topics, None, parameters)


class _Labeller:
    """Walks down each group's phrases, best first. Only those that it looks at become Python objects."""

    def __init__(self, corpus: Corpus, excerpt: Excerpt, parameters: Parameters, taken: list[str]) -> None:
        self._stems = corpus.terms
        self._phrases = phrases = score_phrases(excerpt)
        self._wording = Wording(corpus, excerpt, parameters.query)
        is_own = ~excerpt.in_query & (excerpt.roles != Role.CONNECTOR)
        self._terms: list[int] = np.where(is_own, excerpt.terms, -1).tolist()
        self._taken: set[Terms | str] = {
            " ".join(text.casefold().split()) for text in [*parameters.banned_labels, *taken]
        }
        self._nameless = (f"{_NAMELESS} {number}" if number > 1 else _NAMELESS for number in count(1))

        def ranked(chosen: NDArray[np.bool_]) -> list[NDArray[np.intp]]:
            kept = order[chosen[order]]
            return np.split(kept, np.searchsorted(phrases.groups[kept], np.arange(1, len(excerpt.sizes))))

        # One sort of whole numbers orders by group, score and number, the same on every machine.
        size = max(len(phrases.scores), 1)
        ranks = (phrases.groups << 24) - (phrases.scores * 1e6).astype(np.intp)  # no score reaches 16
        order = np.sort(ranks * size + np.arange(len(ranks))) % size
        self._for_labels = ranked(phrases.scores > 0)
        # Words that met only once may have met by chance.
        longest = np.where(phrases.documents > 1, _LONGEST_KEYWORD, 2)
        self._for_keywords = ranked((phrases.scores > 0) & (phrases.lengths <= longest) & ~phrases.has_query)

    def claim(self, group: int) -> float:
        return float(self._phrases.scores[self._for_labels[group][:1]].sum())

    def label(self, group: int) -> Label:
        text, terms = self._best_phrase(group) or (self._without_words(), frozenset())
        self._taken.update([terms, text.casefold()])
        return Label(text, self._keywords(group, terms) or [text])

    def _best_phrase(self, group: int) -> tuple[str, Terms] | None:
        best, best_score = None, 0.0
        for number, terms in self._walk(self._for_labels[group]):
            if (score := self._phrases.scores.item(number)) <= best_score:  # wording only lowers a score
                break
            if terms not in self._taken:
                text, starts = self._spell(number)
                score *= self._wording.fitness(text, starts)
                if score > best_score and len(text) <= _LONGEST_LABEL and text.casefold() not in self._taken:
                    best, best_score = (self._wording.heading(text, starts), terms), score
        return best

    def _without_words(self) -> str:
        """For a group that has no word of its own, such as one of empty documents."""
        return next(name for name in self._nameless if name.casefold() not in self._taken)

    def _keywords(self, group: int, label: Terms) -> list[str]:
        """Words and short names that repeat neither the label nor one another."""
        used = self._roots(label)
        keywords: list[str] = []
        seen_once = self._phrases.documents[self._for_keywords[group]] == 1
        for (number, terms), is_rare in zip(self._walk(self._for_keywords[group]), seen_once, strict=False):
            if len(keywords) >= (_FEWEST_KEYWORDS if is_rare else _MOST_KEYWORDS):
                break
            if used.isdisjoint(roots := self._roots(terms)):
                text, starts = self._spell(number)
                if self._wording.fitness(text, starts) > 0.5:
                    used |= roots
                    keywords.append(text)
        return keywords

    def _walk(self, numbers: NDArray[np.intp]) -> Iterator[tuple[int, Terms]]:
        phrases = self._phrases
        for number in numbers[:_MOST_CANDIDATES].tolist():
            start = phrases.starts.item(phrases.bounds.item(number))
            yield number, frozenset(self._terms[start : start + phrases.lengths.item(number)]) - {-1}

    def _spell(self, number: int) -> tuple[str, list[int]]:
        phrases = self._phrases
        starts = phrases.starts[phrases.bounds.item(number) : phrases.bounds.item(number + 1)].tolist()
        return self._wording.spell(starts, phrases.lengths.item(number)), starts

    def _roots(self, terms: Terms) -> set[str]:
        return {self._stems[term][:_ROOT_LENGTH] for term in terms}
