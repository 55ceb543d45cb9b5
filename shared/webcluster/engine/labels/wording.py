"""How a phrase is written, and whether it reads as a name."""

import re
from collections import defaultdict

from webcluster.engine.labels.excerpt import Excerpt
from webcluster.engine.labels.grammar import UNLIKELY, as_noun_phrase
from webcluster.engine.text.corpus import Corpus
from webcluster.engine.text.sites import site_name, squashed
from webcluster.engine.text.stems import bare, capitalised
from webcluster.engine.text.stop_words import is_written_in_latin
from webcluster.engine.text.words import Gap

_LONGEST_ACRONYM = 5
_LEAD = 1000  # characters
_WITNESSES = 6  # occurrences that are read
_INITIALS = re.compile(r"\b[^\W\d]\.[^\W\d]$")
_SHOUTED = re.compile(r"[A-Z]{5}[A-Z-]*")
_YEAR = re.compile(r"(?:19|20)\d\d")
_IDENTIFIER = re.compile(r"\w[_.][a-z]")
_GOES_ON = re.compile(",| [a-z(–—-]")  # after a full stop that ends no sentence


def heading(text: str, language: str) -> str:
    """The text with a capital, unless its first word has its own way: iPhone, pg_dump."""
    first = text.split()[0]
    return capitalised(text, language) if first.islower() and not _IDENTIFIER.search(first) else text


class Wording:
    def __init__(self, corpus: Corpus, excerpt: Excerpt, query: str | None) -> None:
        self._corpus, self._excerpt = corpus, excerpt
        # A view reads single numbers several times faster than an array does.
        self._rows = excerpt.rows[excerpt.documents].data
        self._forms, self._gaps, self._terms = excerpt.forms.data, excerpt.gaps.data, excerpt.terms.data
        self._in_title = excerpt.in_title.data
        # A site that is named after the query is one of its meanings.
        sites = {host: site_name(host) for host in {corpus.hosts[row] for row in excerpt.rows.tolist()}}
        subject = squashed(query or "")
        self._sites = {host: "" if subject and subject in site else site for host, site in sites.items()}
        self._has_sites = any(self._sites.values())

    def phrase(self, starts: list[int], length: int, language: str) -> tuple[str, float]:
        """The phrase at these words, as it would stand in a sentence, and its fitness from 0 to 1."""
        witnesses = starts[:: len(starts) // _WITNESSES + 1]
        text, start = self._spell(witnesses, length, language)
        forms = self._corpus.forms
        words = [forms[form] for form in self._forms[start : start + length]]
        fitness = self._fitness(text, start, length, language)
        fitness *= UNLIKELY**2 if self._is_abbreviated(text, witnesses) else 1
        # A subject such as "Atari" has a site too, but is also spoken of elsewhere.
        on_own_site = self._share_on_own_site(text, witnesses) if self._has_sites else 0
        fitness *= 1 - on_own_site if on_own_site < 0.6 else 0.01
        before, is_common = forms[self._forms[start - 1]], language in self._excerpt.common_languages
        text, grammar = as_noun_phrase(text, words, before, language, with_dictionary=is_common)
        return text, fitness * grammar

    def is_common(self, start: int, length: int, language: str) -> bool:
        """Whether the list mostly writes these words as it does common nouns."""
        spellings = (self._corpus.spellings[term] for term in self._terms[start : start + length])
        return all(
            word.isalpha() and word == (word.title() if language == "de" else word.lower())
            for word in spellings
        )

    def _spell(self, starts: list[int], length: int, language: str) -> tuple[str, int]:
        """The phrase as its documents most often write it, and where one does."""
        forms, gaps = self._corpus.forms, self._gaps
        texts = []
        for start in starts:
            text = forms[self._forms[start]]
            for at in range(start + 1, start + length):
                text += Gap.WRITTEN[gaps[at]] + forms[self._forms[at]]
            texts.append(text)
        places = dict(zip(texts, starts, strict=True))
        text = texts[0] if len(places) == 1 else self._vote(texts, starts, length, language)
        start = places[text]
        if text.isupper() and len(text) > _LONGEST_ACRONYM:
            text = self._quietly(text, start, length)
        elif (usual := self._corpus.spellings[self._terms[start]]).isupper() and text.startswith(
            f"{usual.lower()} "
        ):
            text = usual + text[len(usual) :]  # "rss reader"
        if _INITIALS.search(text):
            return text + ".", start
        return text if text.isascii() and "'" not in text else bare(text, language), start

    def _vote(self, texts: list[str], starts: list[int], length: int, language: str) -> str:
        """First for an inflection, then for its capitals."""
        gaps = self._gaps
        votes: defaultdict[str, float] = defaultdict(float)
        cases: defaultdict[str, float] = defaultdict(float)
        for text, start in zip(texts, starts, strict=True):
            # A phrase that stands free is in its plain case and number: "Cars", though "car dealer".
            vote = (1.5 if gaps[start] == Gap.BREAK else 1) * (2 if gaps[start + length] == Gap.BREAK else 1)
            if language == "en" and text[-1] == "s" and text[-2:-1] not in "'’":
                vote *= 2  # a group is many things
            votes[text.lower()] += vote
            # Titles and the starts of sentences put capitals on any word.
            is_telling = not self._in_title[start] and gaps[start] != Gap.BREAK
            is_shouted = text.isupper() and len(text) > _LONGEST_ACRONYM
            cases[text] += 0.1 if is_shouted else 3 if is_telling else 1
        inflection = max(votes, key=votes.__getitem__)
        return max((text for text in cases if text.lower() == inflection), key=cases.__getitem__)

    def _quietly(self, shouted: str, start: int, length: int) -> str:
        """A phrase in capitals, as other documents write its words, or else as a heading."""
        spellings = (self._corpus.spellings[term] for term in self._terms[start : start + length])
        usual = {spelling.upper(): spelling for spelling in spellings if not spelling.isupper()}
        return " ".join(
            usual.get(word) or (word.title() if _SHOUTED.fullmatch(word) else word)
            for word in shouted.split(" ")
        )

    def _fitness(self, text: str, start: int, length: int, language: str) -> float:
        fitness = 1.0
        if len(text) < 3 and text.isascii() and text.islower():
            fitness *= UNLIKELY
        if length > 1 and _YEAR.fullmatch(text[-4:]):
            fitness *= 0.5
        fitness *= 0.8 ** max(text.count(" ") - 3, 0)
        if length == 2 and self._terms[start] == self._terms[start + 1] and not text.istitle():
            fitness *= UNLIKELY
        if "'s " in text:
            fitness *= 0.6
        if "_" in text:  # a manual's pages cite one another's identifiers
            fitness *= UNLIKELY if self._excerpt.is_one_site else 0.6
        if not is_written_in_latin(language):
            # Names keep their Latin letters in any language, but a word in small ones is English.
            spellings = (self._corpus.spellings[term] for term in self._terms[start : start + length])
            if any(spelling.isascii() and spelling.islower() for spelling in spellings):
                fitness *= UNLIKELY**2
        return fitness

    def _is_abbreviated(self, text: str, witnesses: list[int]) -> bool:
        """As in "Calif., said"."""
        if not (text.istitle() and text.isalpha()) or any(
            self._gaps[at + 1] != Gap.BREAK for at in witnesses
        ):
            return False
        documents = (self._corpus.documents[self._rows[start]] for start in witnesses)
        return any(
            f"{text}. " in each.title or _GOES_ON.match(each.text[:_LEAD].partition(f"{text}.")[2])
            for each in documents
        )

    def _share_on_own_site(self, text: str, witnesses: list[int]) -> float:
        letters, named = squashed(text), 0
        for start in witnesses:
            if (site := self._sites[self._corpus.hosts[self._rows[start]]]) and site in letters:
                words = text.lower().split()
                named += site in words or site == letters or (len(site) > 5 and len(words) > 1)
        return named / len(witnesses)
