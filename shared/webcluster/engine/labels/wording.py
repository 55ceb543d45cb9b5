"""How a phrase is written, and whether it reads as a name."""

import re
from collections import defaultdict

from webcluster.engine.labels.excerpt import Excerpt
from webcluster.engine.text.corpus import Corpus
from webcluster.engine.text.sites import site_name, squashed
from webcluster.engine.text.stems import bare, capitalised
from webcluster.engine.text.words import Gap

_LONGEST_ACRONYM = 5
_WITNESSES = 10  # occurrences that are read
_INITIALS = re.compile(r"\b[^\W\d]\.[^\W\d]$")
# English words in small letters that are likely verbs: "Hawaii considers ban".
_INNER_VERB = re.compile(r" [a-z]{2,20}(?:[^suia' ]s|ed|ing) ")
_SHOUTED = re.compile(r"[A-Z]{5}[A-Z-]*")
_YEAR = re.compile(r"(?:19|20)\d\d")
# Endings of verbs, adjectives and adverbs: a name ends with a noun.
_NOT_A_NOUN = {
    "en": re.compile(
        r"(?:[a-z]{2}[^e\W]ed|[a-z]{3}[^ip\W]ly|ous|ful|less|[a-z]{2}[ai]ble|ical|[a-z]{3}[^rtu]est)$"
    ),
    "de": re.compile(r"^[a-zäöü]"),
    "ru": re.compile(r"(?:ый|[кн]ий|ая|ое|ые|ых|ым|ую|ого|ому|[аяие]ть|[аяе]ет|[ау]ют|ся|сь)$"),
    "tr": re.compile(
        r"(?:yor|[dt][ıiuü]r|[ae]rak|erek|m[ae]kt[ae]|[ıi]lan|[ıi]len|unan|veren|eden|yapan|n[ıiuü]n|[ae]r[ıi]n|[ıiuü]n[ıi]|[ıi]n[ıi]z[ıi]|[dt][ıiuü]ğ[ıiuü])$"
    ),
}


class Wording:
    def __init__(self, corpus: Corpus, excerpt: Excerpt, query: str | None) -> None:
        self._corpus = corpus
        self._rows: list[int] = excerpt.rows[excerpt.documents].tolist()
        self._forms: list[int] = excerpt.forms.tolist()
        self._gaps: list[int] = excerpt.gaps.tolist()
        self._terms = excerpt.terms
        # A site that is named after the query is one of its meanings.
        sites = {row: site_name(corpus.hosts[row]) for row in excerpt.rows.tolist()}
        subject = squashed(query or "")
        self._sites = {row: "" if subject and subject in site else site for row, site in sites.items()}

    def spell(self, starts: list[int], length: int) -> str:
        """The phrase as its documents most often write it."""
        forms, gaps, language = self._corpus.forms, self._gaps, self._language(starts)
        votes: defaultdict[str, float] = defaultdict(float)
        for start in starts[:: len(starts) // _WITNESSES + 1]:
            text = forms[self._forms[start]]
            for at in range(start + 1, start + length):
                text += Gap.WRITTEN[gaps[at]] + forms[self._forms[at]]
            # A phrase that stands free is in its plain case and number: "Cars", though "car dealer".
            vote = (1.5 if gaps[start] == Gap.BREAK else 1) * (2 if gaps[start + length] == Gap.BREAK else 1)
            if language == "en" and text[-1] == "s" and text[-2:-1] not in "'’":
                vote *= 2  # a group is many things
            elif language == "tr" and length == 1:
                vote *= 0.6 ** len(text)  # alone, a word should shed its suffixes
            votes[text] += vote * (0.3 if text.isupper() else 1)
        if len(votes) > 1:
            text = _elect(votes)
        if text.isupper() and len(text) > _LONGEST_ACRONYM:
            text = self._quietly(text, starts[0], length)
        if _INITIALS.search(text):
            return text + "."
        return text if text.isascii() and "'" not in text else bare(text, language)

    def _quietly(self, shouted: str, start: int, length: int) -> str:
        """A phrase in capitals, as other documents write its words, or else as a heading."""
        spellings = (self._corpus.spellings[term] for term in self._terms[start : start + length].tolist())
        usual = {spelling.upper(): spelling for spelling in spellings if not spelling.isupper()}
        return " ".join(
            usual.get(word) or (word.title() if _SHOUTED.fullmatch(word) else word)
            for word in shouted.split(" ")
        )

    def heading(self, text: str, starts: list[int]) -> str:
        """The text with a capital, unless its first word has its own way: iPhone, eBay."""
        return capitalised(text, self._language(starts)) if text.split()[0].islower() else text

    def fitness(self, text: str, starts: list[int]) -> float:
        """From 0 to 1: lower for what is no noun phrase, or names the site that it was found on."""
        language, words = self._language(starts) or "en", text.split()
        pattern, last = _NOT_A_NOUN.get(language), words[-1]
        fitness = 0.4 if pattern and pattern.search(last) else 1.0
        if last.endswith("ing") and last.islower():
            fitness *= 0.7
        if len(text) < 3 and text.isascii() and not text.isupper():
            fitness *= 0.3
        if len(words) > 1 and _YEAR.fullmatch(last):
            fitness *= 0.5
        if len(words) > 2 and language == "en":
            fitness *= 0.5 if _INNER_VERB.search(text) else 1
            if last.islower():  # many words in small letters are likelier a piece of a sentence than a term
                fitness *= 0.7 ** max(0, sum(map(str.islower, words)) - 2)
        # A subject such as "Atari" has a site too, but is also spoken of elsewhere.
        on_own_site = self._share_on_own_site(text, starts)
        return fitness * (1 - on_own_site if on_own_site < 0.6 else 0.01)

    def _share_on_own_site(self, text: str, starts: list[int]) -> float:
        letters, named = squashed(text), 0
        for start in (witnesses := starts[:: len(starts) // _WITNESSES + 1]):
            if (site := self._sites[self._rows[start]]) and site in letters:
                words = text.lower().split()
                named += site in words or site == letters or (len(site) > 5 and len(words) > 1)
        return named / len(witnesses)

    def _language(self, starts: list[int]) -> str | None:
        return self._corpus.languages[self._rows[starts[0]]]


def _elect(votes: dict[str, float]) -> str:
    """The commonest inflection, in its commonest case."""
    caseless: defaultdict[str, float] = defaultdict(float)
    for text, vote in votes.items():
        caseless[text.lower()] += vote
    return max(votes, key=lambda text: (caseless[text.lower()], votes[text]))
