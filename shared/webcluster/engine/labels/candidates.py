"""Each cluster's shortlist of phrases, by counts and grammar, and its keywords."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from webcluster.engine.labels.excerpt import Excerpt
from webcluster.engine.labels.grammar import is_vague
from webcluster.engine.labels.phrases import score_phrases
from webcluster.engine.labels.wording import Wording
from webcluster.engine.text.corpus import Corpus, Role
from webcluster.engine.types import Floats, Integers

LONGEST_LABEL = 50  # characters
GRAMMATICAL = 0.5  # the fitness from which a phrase is a keyword, or part of a list

_FEWEST_KEYWORDS, _MOST_KEYWORDS = 3, 6
_LONGEST_KEYWORD = 3  # words
_ROOT_LENGTH = 6  # what related words share though their stems differ: Australia, Australian
_MOST_READ = 40  # phrases of each cluster
_RESERVE, _SHORTLIST = 3, 5
_CONTENDER = 0.17  # of the best phrase's score

Terms = frozenset[int]  # a phrase's, without the query and connectors: labels that share these are alike


class Candidate(NamedTuple):
    text: str  # as it would stand in a sentence
    terms: Terms
    support: float  # by counts: about the share of the cluster that has it, less if others do too
    fitness: float  # from 0 to 1, by its wording
    rarity: float = 1  # from 0 to 1, in the other clusters
    is_vague: bool = False
    is_one_word: bool = False
    has_query: bool = False
    has_cue: bool = False  # a word that describes some general subject
    is_plain_noun: bool = False  # one or two words, and no name
    subject: int | None = None  # the general one that it is, which the documents need not hold

    @property
    def is_sound(self) -> bool:
        """Whether it may be a label, or part of one."""
        return self.fitness > GRAMMATICAL and not self.is_vague


class Family:
    """The phrases of some sibling clusters. Only those that are looked at become Python objects."""

    def __init__(self, corpus: Corpus, excerpt: Excerpt, query: str | None, cue_terms: set[int]) -> None:
        self.excerpt, self.cue_terms = excerpt, cue_terms
        self.stems = corpus.terms
        self.phrases = phrases = score_phrases(excerpt)
        self.wording = Wording(corpus, excerpt, query)
        is_own = ~excerpt.in_query & (excerpt.roles != Role.CONNECTOR)
        self.own_terms: list[int] = np.where(is_own, excerpt.terms, -1).tolist()
        # One sort of whole numbers orders by group, score and number, the same on every machine.
        size = max(len(phrases.scores), 1)
        ranks = (phrases.groups << 24) - (phrases.scores * 1e6).astype(np.intp)  # no score reaches 16
        order = np.sort(ranks * size + np.arange(len(ranks))) % size
        order = order[phrases.scores[order] > 0]
        self.ranked = np.split(
            order, np.searchsorted(phrases.groups[order], np.arange(1, len(excerpt.sizes)))
        )


@dataclass
class Sample:
    """One cluster's part of its family's excerpt."""

    family: Family
    group: int
    _read: dict[int, Candidate] = field(default_factory=dict)

    def __post_init__(self) -> None:
        excerpt = self.family.excerpt
        self.language = excerpt.languages[self.group]
        first, end = np.searchsorted(excerpt.groups, [self.group, self.group + 1])
        self.documents = slice(first, end)  # of the excerpt
        self.rows: Integers = excerpt.rows[first:end]
        words = slice(*np.searchsorted(excerpt.documents, [first, end]))
        self._terms, self._documents = excerpt.terms[words], excerpt.documents[words] - first
        self.has_titles = bool(excerpt.in_title[words].any())
        self._in_title = excerpt.in_title[words].view(np.int8)

    def candidates(self) -> Iterator[Candidate]:
        """By support, the best first."""
        return map(self._candidate, self.family.ranked[self.group][:_MOST_READ].tolist())

    def shortlist(self) -> list[Candidate]:
        """The best few by support that are well worded."""
        found: list[Candidate] = []
        for candidate in self.candidates():
            # Some stay in reserve, since the best may be an ancestor's name.
            if len(found) >= _RESERVE and candidate.support < _CONTENDER * found[0].support:
                break
            if candidate.is_sound:
                found.append(candidate)
                if len(found) == _SHORTLIST:
                    break
        return found

    def coverage(self, phrases: Sequence[Terms]) -> tuple[Floats, Floats]:
        """(phrases, rows) for the documents and for their titles.

        1 for one that has all of a phrase's terms, and less than its share for one that has some.
        """
        terms = list(frozenset().union(*phrases))
        found, words = np.nonzero(np.array(terms, np.int32)[:, None] == self._terms)
        held = np.zeros((2, len(terms), len(self.rows)), np.float32)
        held[0, found, self._documents[words]] = 1
        held[self._in_title[words], found, self._documents[words]] = 1
        has = np.array([[term in phrase for term in terms] for phrase in phrases], np.float32)
        shares = (has @ held / has.sum(axis=1, keepdims=True).clip(1)) ** 2
        return shares[0], shares[1]

    def keywords(self, label: Terms) -> list[str]:
        """Words and short names that repeat neither the label nor one another."""
        phrases, used = self.family.phrases, self.roots(label)
        numbers = self.family.ranked[self.group][:_MOST_READ]
        # Words that met only once may have met by chance.
        longest = np.where(phrases.documents[numbers] > 1, _LONGEST_KEYWORD, 2)
        keywords: list[str] = []
        for number in numbers[(phrases.lengths[numbers] <= longest) & ~phrases.has_query[numbers]].tolist():
            if len(keywords) >= (_FEWEST_KEYWORDS if phrases.documents[number] == 1 else _MOST_KEYWORDS):
                break
            if used.isdisjoint(roots := self.roots(self._terms_of(number))):
                candidate = self._candidate(number)
                if candidate.fitness > GRAMMATICAL and candidate.text not in keywords:
                    used |= roots
                    keywords.append(candidate.text)
        return keywords

    def roots(self, terms: Terms) -> set[str]:
        return {self.family.stems[term][:_ROOT_LENGTH] for term in terms}

    def _terms_of(self, number: int) -> Terms:
        phrases = self.family.phrases
        start = phrases.starts.item(phrases.bounds.item(number))
        return frozenset(self.family.own_terms[start : start + phrases.lengths.item(number)]) - {-1}

    def _candidate(self, number: int) -> Candidate:
        if number not in self._read:
            self._read[number] = self._read_candidate(number)
        return self._read[number]

    def _read_candidate(self, number: int) -> Candidate:
        family, phrases = self.family, self.family.phrases
        starts = phrases.starts[phrases.bounds.item(number) : phrases.bounds.item(number + 1)].tolist()
        length, has_query = phrases.lengths.item(number), phrases.has_query.item(number)
        text, fitness = family.wording.phrase(starts, length, self.language)
        terms = self._terms_of(number)
        is_generic = length == 1 and family.excerpt.roles.item(starts[0]) == Role.GENERIC
        is_plain = (
            length <= 2 and not has_query and family.wording.is_common(starts[0], length, self.language)
        )
        return Candidate(
            text,
            terms,
            phrases.scores.item(number),
            fitness if len(text) <= LONGEST_LABEL else 0,
            rarity=phrases.rarity.item(number),
            is_vague=is_generic or is_vague(text, self.language),
            is_one_word=length == 1,
            has_query=has_query,
            has_cue=not family.cue_terms.isdisjoint(terms),
            is_plain_noun=is_plain,
        )
