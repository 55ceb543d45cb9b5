"""The words that labels are chosen from: the openings of a sample of some sibling clusters' documents."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import compress, repeat

import numpy as np
from numpy.typing import NDArray

from webcluster.engine.text.corpus import Corpus, Role
from webcluster.engine.text.language import detect_language
from webcluster.engine.text.matching import find_phrases, phrase_terms
from webcluster.engine.text.stop_words import calendar_words, english_markers, listed_words, word_lists
from webcluster.engine.text.words import Gap
from webcluster.engine.types import Integers
from webcluster.parameters import Parameters

Flags = NDArray[np.bool_]

_OPENING_WORDS, _LEAD_WORDS = 35, 80
_LONGEST_TITLE = 40
_KATAKANA = re.compile("[\u30a1-\u30ff]+")
_STRAYS = 5  # documents
_QUOTE_REACH = 3  # words on each side of "the" or "with" that are taken for English too


@dataclass(frozen=True)
class Excerpt:
    """Each cluster is a group. The parent's other documents make one more group, the last."""

    rows: Integers  # (documents,) rows of the corpus, group after group, the most typical first
    groups: Integers  # (documents,)
    repeats_host: Integers  # (documents,) the first document of its group on the same host
    sizes: Integers  # (groups,) documents here
    weights: NDArray[np.float64]  # (groups,) how many of its documents each one here stands for
    languages: list[str]  # (groups,) that of most of its documents
    is_one_site: bool  # most of the list is
    common_languages: set[str]  # of the whole list: a few strays are not worth loading a dictionary for

    documents: Integers  # (words,)
    forms: NDArray[np.int32]
    in_title: Flags
    is_late: Flags  # after the title and the text's opening
    is_foreign: Flags  # not in its group's language
    head_first: Flags  # in a language that puts adjectives after their noun

    # (words + 1,) a last, blank word gives every phrase a neighbour on each side:
    terms: NDArray[np.int32]
    gaps: NDArray[np.uint8]
    roles: NDArray[np.uint8]
    in_query: Flags
    leads_noun: Flags
    leads_verb: Flags
    follows_verb: Flags
    is_glued: Flags  # to the word before: no phrase may start or end between them


class Reader:
    """Takes excerpts of one corpus."""

    def __init__(self, corpus: Corpus, parameters: Parameters) -> None:
        self._corpus = corpus
        self._usual = corpus.language or "en"
        speakers = Counter(corpus.languages)
        spoken = list(speakers)
        self.common_languages = {
            self._usual,
            *(code for code in spoken if code and speakers[code] > _STRAYS),
        }
        # Where no language has most of the list, English is the one that its reader is likeliest to know.
        has_most = 2 * speakers[corpus.language] > len(corpus.languages)
        self._fallback = self._usual if has_most or "en" not in speakers else "en"
        self.banned = phrase_terms(
            [*parameters.banned_labels, *parameters.stop_words], spoken, corpus.term_ids
        )
        self._query = {_without_article(phrase, corpus) for phrase in corpus.query_phrases}
        pages = Counter(corpus.hosts)
        self._whole_sites = {"", *(host for host in pages if 2 * pages[host] > len(corpus.hosts))}
        self._is_one_site = len(self._whole_sites) > 1
        # Of each form, and of the blank word that ends an excerpt
        forms = [*corpus.forms, ""]
        kinds = np.fromiter(map(_kinds(self._usual).get, map(str.lower, forms), repeat(0)), np.uint8)
        (
            self._leads_noun,
            self._leads_verb,
            self._follows_verb,
            self._is_noun,
            self._is_filler,
            self._is_calendar,
            self._is_english,
        ) = np.unpackbits(kinds[None], axis=0, count=7, bitorder="little").view(np.bool_)
        self._is_acronym = np.fromiter(map(str.isupper, forms), np.bool_)
        self._is_acronym[self._is_acronym] = [
            len(form) > 2 for form in compress(forms, self._is_acronym.tolist())
        ]
        # The segmenter cuts a loan word that it doesn't know into pieces.
        self._is_katakana = np.zeros(len(forms), np.bool_)
        if "ja" in spoken:
            self._is_katakana[:] = list(map(bool, map(_KATAKANA.fullmatch, forms)))

    def excerpt(self, members: Sequence[Integers], most: int) -> Excerpt:
        """Of up to `most` of each group's rows, spread evenly over them."""
        corpus = self._corpus
        full_sizes = np.array(list(map(len, members)))
        sizes = np.minimum(full_sizes, most)
        weights = full_sizes / np.maximum(sizes, 1)
        groups, ranks = _runs(sizes)
        spread = (np.cumsum(full_sizes) - full_sizes)[groups] + (ranks * weights[groups]).astype(np.intp)
        rows = np.concatenate(members)[spread]
        spoken = np.array([corpus.languages[row] or self._usual for row in rows.tolist()])
        parts = [
            slice(end - size, end)
            for size, end in zip(sizes.tolist(), np.cumsum(sizes).tolist(), strict=True)
        ]
        languages = [self._language_of_most(spoken[part].tolist(), rows[part]) for part in parts]

        titles = corpus.title_lengths[rows]
        lengths = corpus.offsets[rows + 1] - corpus.offsets[rows]
        documents, places = _runs(np.minimum(lengths, np.minimum(titles, _LONGEST_TITLE) + _LEAD_WORDS))
        tokens = corpus.offsets[rows][documents] + places
        terms, forms = (
            np.append(corpus.tokens[tokens], np.int32(0)),
            np.append(corpus.token_forms[tokens], -1),
        )
        gaps = np.append(corpus.gaps[tokens], np.uint8(Gap.BREAK))

        whole_query = find_phrases(terms, gaps, self._query)
        is_glued = (gaps == Gap.HYPHEN) | (gaps == Gap.SLASH) | (gaps == Gap.UNDERSCORE)
        # "SPI" names all of SPI_connect and SPI_finish.
        is_glued &= ~(
            shifted(self._is_acronym[forms], 1) & ~self._is_acronym[forms] & (gaps == Gap.UNDERSCORE)
        )
        is_glued[1:] |= whole_query[1:] & whole_query[:-1] & (gaps[1:] != Gap.BREAK)
        is_glued[1:] |= (
            self._is_katakana[forms[1:]] & self._is_katakana[forms[:-1]] & (gaps[1:] == Gap.NOTHING)
        )
        roles = np.append(corpus.roles[terms[:-1]], np.uint8(Role.NONE))
        is_english = self._is_english[forms[:-1]] & (spoken != "en")[documents]
        roles[(is_glued | shifted(is_glued, -1)) & (roles > Role.DETAIL)] = Role.DETAIL  # "drive-in"
        roles[self._is_noun[forms]] = Role.GENERIC
        roles[self._is_filler[forms] & ~whole_query] = Role.NONE
        is_number = roles == Role.DETAIL
        roles[self._is_calendar[forms] & (shifted(is_number, 1) | shifted(is_number, -1))] = Role.NONE
        roles[find_phrases(terms, gaps, self.banned)] = Role.NONE
        in_title = places < titles[documents]
        is_foreign = (spoken != np.array(languages)[groups])[documents]
        if self._is_one_site:  # a translated manual has its titles translated before its texts
            is_foreign &= ~in_title
        is_foreign |= _near(is_english, documents)
        head_first = np.array([word_lists(language).get("head_first", False) for language in languages])
        return Excerpt(
            rows=rows,
            groups=groups,
            repeats_host=self._first_on_host(rows, groups),
            sizes=sizes,
            weights=weights,
            languages=languages,
            is_one_site=self._is_one_site,
            common_languages=self.common_languages,
            documents=documents,
            forms=forms[:-1],
            in_title=in_title,
            is_late=places >= titles[documents] + _OPENING_WORDS,
            is_foreign=is_foreign,
            head_first=head_first[groups][documents],
            terms=terms,
            gaps=gaps,
            roles=roles,
            in_query=np.append(corpus.is_query[terms[:-1]], False)
            & (whole_query | (roles != Role.CONNECTOR)),
            leads_noun=self._leads_noun[forms],
            leads_verb=self._leads_verb[forms],
            follows_verb=self._follows_verb[forms],
            is_glued=is_glued,
        )

    def _language_of_most(self, languages: list[str], rows: Integers) -> str:
        """Where none has most of the documents, the list's language."""
        language, speakers = next(iter(Counter(languages).most_common(1)), ("", 0))
        if self._is_one_site and len(self.common_languages) > 1 and language == "en":
            # A partly translated site: its titles are translated before its texts.
            titles = " ".join(self._corpus.documents[row].title for row in rows.tolist())
            translated = detect_language(titles)
            return translated if translated in self.common_languages - {"en"} else self._fallback
        return language if 2 * speakers > len(languages) else self._fallback

    def _first_on_host(self, rows: Integers, groups: Integers) -> Integers:
        """Each page stands alone if it has no URL, or if most of the list is from its site."""
        firsts: dict[tuple[int, str | int], int] = {}
        names = [self._corpus.hosts[row] for row in rows.tolist()]
        own = (name if name not in self._whole_sites else place for place, name in enumerate(names))
        hosts = zip(groups.tolist(), own, strict=True)
        return np.array([firsts.setdefault(host, document) for document, host in enumerate(hosts)], np.intp)


@cache
def _kinds(language: str) -> dict[str, int]:
    """A bit for each list that a word is in, so that a corpus's words are looked up only once."""
    keys = ("before_nouns", "before_verbs", "after_verbs", "nouns", "fillers")
    lists = [
        *(listed_words(language, key) for key in keys),
        calendar_words(language),
        english_markers(language),
    ]
    kinds: defaultdict[str, int] = defaultdict(int)
    for bit, words in enumerate(lists):
        for word in words:
            kinds[word] |= 1 << bit
    return dict(kinds)


def shifted(flags: Flags, by: int) -> Flags:
    """As np.roll, which is slow on short arrays."""
    return np.concatenate([flags[-by:], flags[:-by]])


def _near(flags: Flags, documents: Integers) -> Flags:
    near, at = np.zeros_like(flags), np.flatnonzero(flags)[:, None]
    around = (at + np.arange(-_QUOTE_REACH, _QUOTE_REACH + 1)).clip(0, len(flags) - 1)
    near[around[documents[around] == documents[at]]] = True
    return near


def _runs(lengths: Integers) -> tuple[Integers, Integers]:
    """For runs of these lengths laid end to end: each element's run, and its place in it."""
    runs = np.repeat(np.arange(len(lengths)), lengths)
    return runs, np.arange(len(runs)) - (np.cumsum(lengths) - lengths)[runs]


def _without_article(query: tuple[int, ...], corpus: Corpus) -> tuple[int, ...]:
    has_article = len(query) > 1 and query[0] == corpus.term_ids.get("the")
    return query[1:] if has_article else query
