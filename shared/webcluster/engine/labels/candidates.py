"""Puts a cluster's options and keywords into words. That is slow, so only those that are looked at are."""

from collections.abc import Iterator
from math import log
from typing import NamedTuple

import numpy as np

from webcluster.engine.labels.excerpt import Excerpt
from webcluster.engine.labels.grammar import is_vague
from webcluster.engine.labels.meaning import Meanings
from webcluster.engine.labels.phrases import score_phrases
from webcluster.engine.labels.ranking import Option, rank_options
from webcluster.engine.labels.subject_options import SubjectOptions
from webcluster.engine.labels.subjects import general_subjects, name_stems
from webcluster.engine.labels.wording import Wording
from webcluster.engine.text.corpus import Corpus, Role
from webcluster.engine.types import Integers

LONGEST_LABEL = 50  # characters

_GRAMMATICAL = 0.5  # the fitness from which a phrase is a keyword or a label
_PER_FITNESS = 2  # log-odds for its logarithm
_FEWEST_KEYWORDS, _MOST_KEYWORDS = 3, 6
_LONGEST_KEYWORD = 3  # words
_ROOT_LENGTH = 6  # what related words share though their stems differ: Australia, Australian

Terms = frozenset[int]  # a name's, without the query and connectors: labels that share these are alike


class Name(NamedTuple):
    text: str  # as it would stand in a sentence
    terms: Terms
    flaw: float = 0  # the log-odds that its wording costs
    is_plain_noun: bool = False  # one or two words, and no proper name
    subject: int | None = None  # the general one that it is, which the documents need not hold
    parts: tuple["Name", ...] = ()  # of a list


class Candidates:
    """The phrases and subjects of all of an excerpt's groups."""

    def __init__(
        self, corpus: Corpus, excerpt: Excerpt, query: str | None, meanings: Meanings | None
    ) -> None:
        self.corpus, self.excerpt = corpus, excerpt
        self.phrases = phrases = score_phrases(excerpt)
        self.subjects = SubjectOptions(corpus, excerpt, meanings)
        self.options = rank_options(excerpt, phrases, self.subjects)
        self.bounds: list[int] = phrases.groups.searchsorted(np.arange(len(excerpt.sizes) + 1)).tolist()
        # Words that met only once may have met by chance.
        longest = np.where(phrases.documents > 1, _LONGEST_KEYWORD, 2)
        self.may_be_keyword = ((phrases.lengths <= longest) & ~phrases.has_query).data
        self._terms = np.where(phrases.is_own, excerpt.terms[phrases.words], -1).T
        self._wording = Wording(corpus, excerpt, query)
        self._worded: dict[int, Name | None] = {}

    def terms(self, phrase: int) -> Terms:
        return frozenset(self._terms[phrase].tolist()) - {-1}

    def name(self, phrase: int, language: str) -> Name | None:
        """None if it is badly worded."""
        if phrase not in self._worded:
            self._worded[phrase] = self._name(phrase, language)
        return self._worded[phrase]

    def _name(self, phrase: int, language: str) -> Name | None:
        phrases = self.phrases
        starts = phrases.starts[phrases.spans.item(0, phrase) : phrases.spans.item(1, phrase)].tolist()
        length = phrases.lengths.item(phrase)
        text, fitness = self._wording.phrase(starts, length, language)
        if fitness <= _GRAMMATICAL or len(text) > LONGEST_LABEL:
            return None
        is_plain = (
            length <= 2
            and not phrases.has_query.item(phrase)
            and self._wording.is_common(starts[0], length, language)
        )
        return Name(text, self.terms(phrase), -_PER_FITNESS * log(fitness), is_plain)


class Sample:
    """One cluster's part of an excerpt."""

    def __init__(self, candidates: Candidates, group: int) -> None:
        self._candidates, self._group = candidates, group
        excerpt = candidates.excerpt
        self.language = excerpt.languages[group]
        first = excerpt.firsts.item(group)
        self._documents = slice(first, first + excerpt.sizes.item(group))
        self.rows: Integers = excerpt.rows[self._documents]
        self.options = candidates.options[group]  # the best first
        self._phrases = range(candidates.bounds[group], candidates.bounds[group + 1])  # by support

    def name(self, option: Option) -> Name | None:
        """None if it may be no label."""
        if option.is_subject:
            return self._subject(option.number)
        name, phrases = self._candidates.name(option.number, self.language), self._candidates.phrases
        if name is None or is_vague(name.text, self.language):
            return None
        role = self._candidates.excerpt.roles.item(phrases.words.item(0, option.number))
        return None if role == Role.GENERIC and phrases.lengths.item(option.number) == 1 else name

    def spare_names(self) -> Iterator[Name]:
        """Every well-worded phrase, however vague or unlikely."""
        return filter(None, (self._candidates.name(phrase, self.language) for phrase in self._phrases))

    def holders(self, subject: int) -> set[int]:
        """The rows that it describes."""
        return set(self.rows[self._candidates.subjects.describes(subject, self._documents)].tolist())

    def share(self, name: Name) -> float:
        """Of the documents, those that a subject describes, or that have the rarest of a phrase's terms."""
        if name.subject is not None:
            return len(self.holders(name.subject)) / len(self.rows)
        excerpt = self._candidates.excerpt
        words = slice(*excerpt.documents.searchsorted([self._documents.start, self._documents.stop]).tolist())
        holders = (
            set(excerpt.documents[words][excerpt.terms[words] == term].tolist()) for term in name.terms
        )
        return min(map(len, holders), default=0) / len(self.rows)

    def keywords(self, label: Terms) -> list[str]:
        """Words and short names that repeat neither the label nor one another."""
        candidates, used = self._candidates, self.roots(label)
        keywords: list[str] = []
        for phrase in filter(candidates.may_be_keyword.__getitem__, self._phrases):
            is_shared = candidates.phrases.documents.item(phrase) > 1
            if len(keywords) >= (_MOST_KEYWORDS if is_shared else _FEWEST_KEYWORDS):
                break
            if used.isdisjoint(roots := self.roots(candidates.terms(phrase))):
                name = candidates.name(phrase, self.language)
                if name and name.text not in keywords:
                    used |= roots
                    keywords.append(name.text)
        return keywords

    def roots(self, terms: Terms) -> set[str]:
        stems = self._candidates.corpus.terms
        return {stems[term][:_ROOT_LENGTH] for term in terms}

    def _subject(self, subject: int) -> Name:
        """It has terms if the documents have its words, so that "Games" and the phrase "game" are alike."""
        term_ids = self._candidates.corpus.term_ids
        terms = [term_ids.get(stem, -1) for stem in name_stems(self.language)[subject]]
        text = general_subjects()[subject][self.language]
        return Name(text, frozenset(() if -1 in terms else terms), subject=subject)
