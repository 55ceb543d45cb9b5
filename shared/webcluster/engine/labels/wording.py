"""How a phrase is written, and whether it reads as a name."""

import re
from collections import defaultdict

from webcluster.engine.labels.excerpt import Excerpt
from webcluster.engine.text.corpus import Corpus
from webcluster.engine.text.sites import site_of, squashed
from webcluster.engine.text.stems import bare, capitalised
from webcluster.engine.text.words import Gap

_WITNESSES = 12  # occurrences that are read
# Endings of verbs, adjectives and adverbs: a name ends with a noun.
_NOT_A_NOUN = {
    "en": re.compile(
        r"(?:[a-z]{2}[^e\W]ed|[a-z]{3}[^ip\W]ly|ous|ful|less|[a-z]{2}[ai]ble|ical|[a-z]{3}[^rtu]est)$"
    ),
    "de": re.compile(r"^[a-zäöü]"),
    "ru": re.compile(r"(?:ый|[кн]ий|ая|ое|ые|ых|ым|ую|ого|ому|[аяие]ть|[аяе]ет|[ау]ют|ся|сь|[аи]ли?)$"),
    "tr": re.compile(r"(?:yor|[dt][ıiuü]r|[ae]rak|erek|m[ae]kt[ae]|[ıi]lan|[ıi]len|unan|veren|eden|yapan)$"),
}


class Wording:
    def __init__(self, corpus: Corpus, excerpt: Excerpt, query: str | None) -> None:
        self._corpus = corpus
        self._query = squashed(query or "")
        self._rows: list[int] = excerpt.rows[excerpt.documents].tolist()
        self._forms: list[int] = excerpt.forms.tolist()
        self._gaps: list[int] = excerpt.gaps.tolist()
        self._sites: dict[int, str] = {}

    def spell(self, starts: list[int], length: int) -> str:
        """The phrase as its documents most often write it."""
        forms, gaps = self._corpus.forms, self._gaps
        votes: defaultdict[str, float] = defaultdict(float)
        for start in starts[:: len(starts) // _WITNESSES + 1]:
            text = forms[self._forms[start]]
            for at in range(start + 1, start + length):
                text += Gap.WRITTEN[gaps[at]] + forms[self._forms[at]]
            # A phrase that opens a sentence is likelier to be in its plain case, not a genitive.
            votes[text] += (1.5 if gaps[start] == Gap.BREAK else 1) * (0.4 if text.isupper() else 1)
        text = max(votes, key=votes.__getitem__)
        return text if text.isascii() and "'" not in text else bare(text, self._language(starts))

    def heading(self, text: str, starts: list[int]) -> str:
        """The text with a capital, unless its first word has its own way: iPhone, eBay."""
        return capitalised(text, self._language(starts)) if text.split()[0].islower() else text

    def fitness(self, text: str, starts: list[int]) -> float:
        """From 0 to 1: lower for what is no noun phrase, or names the site that it was found on."""
        pattern = _NOT_A_NOUN.get(self._language(starts) or "en")
        last = text.rpartition(" ")[2]
        fitness = 0.4 if pattern and pattern.search(last) else 1.0
        if last.endswith("ing") and last.islower():
            fitness *= 0.7
        return fitness * (0.05 if self._names_site(text, starts) else 1)

    def _names_site(self, text: str, starts: list[int]) -> bool:
        letters, words = squashed(text), text.lower().split()
        sites = [self._site(self._rows[start]) for start in starts[:: len(starts) // _WITNESSES + 1]]
        named = sum(
            site in words or site == letters or (len(site) > 5 and len(words) > 1 and site in letters)
            for site in sites
            if site
        )
        return 3 * named >= 2 * len(sites)

    def _site(self, row: int) -> str:
        """The row's site, unless it is named after the query, and so is itself one of its meanings."""
        if row not in self._sites:
            site = site_of(self._corpus.documents[row].url)
            self._sites[row] = "" if self._query and self._query in site else site
        return self._sites[row]

    def _language(self, starts: list[int]) -> str | None:
        return self._corpus.languages[self._rows[starts[0]]]
