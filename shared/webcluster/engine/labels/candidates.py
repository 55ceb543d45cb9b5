"""Each cluster's shortlist of phrases, by counts and grammar, and its keywords."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from webcluster.engine.labels.excerpt import Excerpt
from webcluster.engine.labels.grammar import is_vague
from webcluster.engine.labels.phrases import Scores, score_phrases
from webcluster.engine.labels.wording import Wording
from webcluster.engine.text.corpus import Corpus, Role
from webcluster.engine.types import Integers

LONGEST_LABEL = 50  # characters
GRAMMATICAL = 0.5  # the fitness from which a phrase is a keyword, or part of a list

_FEWEST_KEYWORDS, _MOST_KEYWORDS = 3, 6
_LONGEST_KEYWORD = 3  # words
_ROOT_LENGTH = 6  # what related words share though their stems differ: Australia, Australian
_MOST_READ = 40  # phrases of each cluster
_RESERVE, _SHORTLIST = 3, 7
_HEADINGS = 3
_HEADING, _HEADINGS_WORD = 0.04, 0.3  # a title's least support, and what it gets of its words'
_CONTENDER = 0.17  # of the best phrase's score
_VAGUE = 0.07

Terms = frozenset[int]  # a phrase's, without the query and connectors: labels that share these are alike


@dataclass(frozen=True)
class Candidate:
    text: str  # as it would stand in a sentence
    terms: Terms
    support: float  # by counts: about the share of the cluster that has it, less if others do too
    fitness: float  # from 0 to 1, by its wording
    rarity: float = 1  # from 0 to 1, in the other clusters
    is_vague: bool = False
    is_one_word: bool = False
    has_query: bool = False
    is_plain_noun: bool = False  # one or two words, and no name
    is_subject: bool = False  # a general one, which the documents need not hold

    @property
    def score(self) -> float:
        return self.support * self.fitness * (_VAGUE if self.is_vague else 1)


class Family:
    """The phrases of some sibling clusters. Only those that are looked at become Python objects."""

    def __init__(self, corpus: Corpus, excerpt: Excerpt, query: str | None) -> None:
        self.excerpt = excerpt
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
        self.rows: Integers = excerpt.rows[first:end]
        words = slice(*np.searchsorted(excerpt.documents, [first, end]))
        self._terms, self._documents = excerpt.terms[words], excerpt.documents[words] - first
        self._title_terms = np.where(excerpt.in_title[words], self._terms, -1)

    def candidates(self) -> Iterator[Candidate]:
        """By support, the best first."""
        return map(self._candidate, self.family.ranked[self.group][:_MOST_READ].tolist())

    def shortlist(self) -> list[Candidate]:
        """The best by support, up to a few that are well worded."""
        found: list[Candidate] = []
        best, good = 0.0, 0
        for candidate in self.candidates():
            # Wording only lowers a score. Some stay in reserve, since the best may be an ancestor's name.
            if good >= (_RESERVE if candidate.support < _CONTENDER * best else _SHORTLIST):
                break
            found.append(candidate)
            best = max(best, candidate.score)
            good += candidate.fitness > GRAMMATICAL and not candidate.is_vague
        return found

    def headings(self) -> list[Candidate]:
        """Short titles with telling words: a chapter's title may name all of its sections.

        Counts say little of a title, which one document has, so it must prove itself by its meaning.
        """
        phrases = self.family.phrases
        numbers = dict.fromkeys(phrases.headings[phrases.groups[phrases.headings] == self.group].tolist())
        found = (
            replace(
                each, support=max(each.support, _HEADING, _HEADINGS_WORD * phrases.word_merit.item(number))
            )
            for number in list(numbers)[:_MOST_READ]
            if (each := self._candidate(number)).fitness > GRAMMATICAL and not each.is_vague
        )
        return list(islice(found, _HEADINGS))

    def coverage(self, terms: Terms) -> Scores:
        """(rows,) 1 for a document that has all the terms, and less than its share for one that has some."""
        return self._coverage(terms, self._terms)

    def share_of_titles(self, terms: Terms) -> float:
        return float(self._coverage(terms, self._title_terms).sum()) / len(self.rows)

    def _coverage(self, terms: Terms, words: NDArray[np.int32]) -> Scores:
        shares = np.zeros(len(self.rows))
        for term in terms:
            shares[self._documents[words == term]] += 1  # once, however often it is indexed
        return (shares / max(len(terms), 1)) ** 2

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
            phrases = self.family.phrases
            starts = phrases.starts[phrases.bounds.item(number) : phrases.bounds.item(number + 1)].tolist()
            length = phrases.lengths.item(number)
            text, fitness = self.family.wording.phrase(starts, length, self.language)
            vague = is_vague(text, self.language)
            is_common = (vague and text.isalpha()) or self.family.wording.is_common(
                starts[0], length, self.language
            )
            self._read[number] = Candidate(
                text,
                self._terms_of(number),
                phrases.scores.item(number),
                fitness if len(text) <= LONGEST_LABEL else 0,
                rarity=phrases.rarity.item(number),
                is_vague=vague,
                is_one_word=length == 1,
                has_query=phrases.has_query.item(number),
                is_plain_noun=is_common
                and length <= 2
                and fitness > GRAMMATICAL
                and not phrases.has_query[number],
            )
        return self._read[number]
