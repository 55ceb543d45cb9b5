"""The words that labels are chosen from: the openings of a sample of each cluster's documents."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, count, repeat

import numpy as np
from numpy.typing import NDArray

from webcluster.engine.labels.grammar import vague_words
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
_BITS = 1 << np.arange(8, dtype=np.uint8)[:, None]
_STRAYS = 5  # documents
_EVERYWHERE = 0.5  # of a site's pages
_QUOTE_REACH = 3  # words on each side of "the" or "with" that are taken for English too


@dataclass(frozen=True)
class Excerpt:
    """Each cluster is a group. A family is some siblings, and last their parent's other documents."""

    rows: Integers  # (documents,) rows of the corpus, group after group, the most typical first
    groups: Integers  # (documents,)
    ranks: Integers  # (documents,) the place of each in its group
    hosts: Integers  # (documents,) a page without a URL, or on most of the list's site, has one of its own
    families: Integers  # (groups,)
    is_subcluster: Flags  # (groups,) its family is less than the whole list
    firsts: Integers  # (groups,) documents
    sizes: Integers  # (groups,) documents here
    weights: NDArray[np.float64]  # (groups,) how many of its documents each one here stands for
    languages: list[str]  # (groups,) that of most of its documents
    is_one_site: bool  # most of the list is
    common_languages: frozenset[str]  # of the whole list: a few strays are not worth loading a dictionary for

    documents: Integers  # (words,)
    forms: Integers
    in_title: Flags
    is_late: Flags  # after the title and the text's opening
    is_foreign: Flags  # not in its group's language
    head_first: Flags  # in a language that puts adjectives after their noun

    # (words + 1,) a last, blank word gives every phrase a neighbour on each side:
    terms: Integers
    gaps: NDArray[np.uint8]
    roles: NDArray[np.uint8]
    in_query: Flags  # or in the name that is all over a site: "Debian" says nothing in Debian's manual
    is_weak: Flags  # a vague noun, or an adjective
    is_lower: Flags  # in its usual spelling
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
        self.common_languages = frozenset(
            [self._usual, *(code for code in speakers if code and speakers[code] > _STRAYS)]
        )
        self._languages = sorted({code or self._usual for code in speakers} | {self._usual, "en"})
        numbers = {code: self._languages.index(code or self._usual) for code in speakers}
        self._spoken = np.fromiter(map(numbers.__getitem__, corpus.languages), np.intp)
        # Where no language has most of the list, English is the one that its reader is likeliest to know.
        has_most = 2 * speakers[corpus.language] > len(corpus.languages)
        self._fallback = self._usual if has_most or "en" not in speakers else "en"
        self.banned = phrase_terms(
            [*parameters.banned_labels, *parameters.stop_words], list(speakers), corpus.term_ids
        )
        self._query = {_without_article(phrase, corpus) for phrase in corpus.query_phrases}
        hosts: defaultdict[str, int] = defaultdict(count(1).__next__, {"": 0})
        self._hosts = np.fromiter(map(hosts.__getitem__, corpus.hosts), np.intp)
        is_most = (2 * np.bincount(self._hosts) > len(self._hosts))[self._hosts] & (self._hosts > 0)
        self._is_one_site = bool(is_most.any())
        alone = np.flatnonzero(is_most | (self._hosts == 0))
        self._hosts[alone] = len(hosts) + alone
        self.is_query = corpus.is_query.copy()
        if self._is_one_site and self._usual != "de":  # where every noun has a capital
            pages = np.bincount(corpus.counts.indices)
            for term in np.flatnonzero(pages > _EVERYWHERE * len(corpus.documents)).tolist():
                is_name = corpus.spellings[term] != corpus.spellings[term].lower()
                self.is_query[term] |= is_name and corpus.roles[term] == Role.SUBJECT

    def excerpt(self, families: Sequence[Sequence[Integers]], most: Sequence[int]) -> Excerpt:
        """Of each group's rows, up to its family's `most`, spread evenly over them."""
        corpus, members = self._corpus, list(chain.from_iterable(families))
        family_of_group, _ = runs(np.array(list(map(len, families))))
        full_sizes = np.array(list(map(len, members)))
        sizes = np.minimum(full_sizes, np.array(most)[family_of_group])
        weights = full_sizes / np.maximum(sizes, 1)
        groups, ranks = runs(sizes)
        spread = (full_sizes.cumsum() - full_sizes)[groups] + (ranks * weights[groups]).astype(np.intp)
        rows = np.concatenate(members)[spread]
        spoken = self._spoken[rows]
        languages = self._languages_of_most(rows, groups, sizes)

        titles = corpus.title_lengths[rows]
        lengths = corpus.offsets[rows + 1] - corpus.offsets[rows]
        documents, places = runs(np.minimum(lengths, np.minimum(titles, _LONGEST_TITLE) + _LEAD_WORDS))
        tokens = corpus.offsets[rows][documents] + places
        terms = np.append(corpus.tokens[tokens], 0)
        forms = corpus.token_forms[tokens].astype(np.intp)
        gaps = np.append(corpus.gaps[tokens], np.uint8(Gap.BREAK))
        used, uses = distinct(forms)
        uses = np.append(uses, len(used))
        written = [*map(corpus.forms.__getitem__, used.tolist()), ""]
        kinds = np.fromiter(map(_kinds(self._usual).get, map(str.lower, written), repeat(0)), np.uint8)[uses]
        leads_noun, leads_verb, follows_verb, is_noun, is_filler, is_calendar, is_english, is_weak = (
            kinds & _BITS > 0
        )
        used_terms, term_uses = distinct(terms)
        spellings = map(corpus.spellings.__getitem__, used_terms[: len(corpus.terms)].tolist())
        is_lower = np.fromiter(chain(map(str.islower, spellings), [False]), np.bool_)[term_uses]

        whole_query = find_phrases(terms, gaps, self._query)
        is_glued = (gaps == Gap.HYPHEN) | (gaps == Gap.SLASH) | (gaps == Gap.UNDERSCORE)
        # "SPI" names all of SPI_connect and SPI_finish.
        for at in np.flatnonzero(gaps == Gap.UNDERSCORE).tolist():
            before = written[uses[at - 1]]
            is_glued[at] = len(before) < 3 or not before.isupper() or written[uses[at]].isupper()
        is_glued[1:] |= whole_query[1:] & whole_query[:-1] & (gaps[1:] != Gap.BREAK)
        if "ja" in self._languages:  # the segmenter cuts a loan word that it doesn't know into pieces
            is_katakana = np.fromiter(map(bool, map(_KATAKANA.fullmatch, written)), np.bool_)[uses]
            is_glued |= is_katakana & shifted(is_katakana, 1) & (gaps == Gap.NOTHING)
        roles = np.append(corpus.roles[terms[:-1]], np.uint8(Role.NONE))
        is_english = is_english[:-1] & (spoken != self._languages.index("en"))[documents]
        roles[(is_glued | shifted(is_glued, -1)) & (roles > Role.DETAIL)] = Role.DETAIL  # "drive-in"
        roles[is_noun] = Role.GENERIC
        roles[is_filler & ~whole_query] = Role.NONE
        is_number = roles == Role.DETAIL
        roles[is_calendar & (shifted(is_number, 1) | shifted(is_number, -1))] = Role.NONE
        roles[find_phrases(terms, gaps, self.banned)] = Role.NONE
        in_title = places < titles[documents]
        is_foreign = (spoken != np.array(list(map(self._languages.index, languages)))[groups])[documents]
        if self._is_one_site:  # a translated manual has its titles translated before its texts
            is_foreign &= ~in_title
        is_foreign |= _near(is_english, documents)
        head_first = np.array([word_lists(language).get("head_first", False) for language in languages])
        return Excerpt(
            rows=rows,
            groups=groups,
            ranks=ranks,
            hosts=self._hosts[rows],
            families=family_of_group,
            is_subcluster=(np.bincount(family_of_group, full_sizes) < len(corpus.documents))[family_of_group],
            firsts=sizes.cumsum() - sizes,
            sizes=sizes,
            weights=weights,
            languages=languages,
            is_one_site=self._is_one_site,
            common_languages=self.common_languages,
            documents=documents,
            forms=forms,
            in_title=in_title,
            is_late=places >= titles[documents] + _OPENING_WORDS,
            is_foreign=is_foreign,
            head_first=head_first[groups][documents],
            terms=terms,
            gaps=gaps,
            roles=roles,
            in_query=np.append(self.is_query[terms[:-1]], False) & (whole_query | (roles != Role.CONNECTOR)),
            is_weak=is_weak,
            is_lower=is_lower,
            leads_noun=leads_noun,
            leads_verb=leads_verb,
            follows_verb=follows_verb,
            is_glued=is_glued,
        )

    def _languages_of_most(self, rows: Integers, groups: Integers, sizes: Integers) -> list[str]:
        """Of each group. Where none has most of its documents, the list's language."""
        speakers = np.zeros((len(sizes), len(self._languages)), np.intp)
        np.add.at(speakers, (groups, self._spoken[rows]), 1)
        commonest = zip(
            speakers.argmax(axis=1).tolist(), (2 * speakers.max(axis=1) > sizes).tolist(), strict=True
        )
        languages = []
        for group, (number, has_most) in enumerate(commonest):
            language = self._languages[number]
            if self._is_one_site and len(self.common_languages) > 1 and language == "en":
                # A partly translated site: its titles are translated before its texts.
                titles = (self._corpus.documents[row].title for row in rows[groups == group].tolist())
                language = detect_language(" ".join(titles)) or ""
                has_most = language in self.common_languages - {"en"}
            languages.append(language if has_most else self._fallback)
        return languages


@cache
def _kinds(language: str) -> dict[str, int]:
    """A bit for each list that a word is in, so that a corpus's words are looked up only once."""
    keys = ("before_nouns", "before_verbs", "after_verbs", "nouns", "fillers")
    lists = [
        *(listed_words(language, key) for key in keys),
        calendar_words(language),
        english_markers(language),
        vague_words(language) | listed_words(language, "modifiers"),
    ]
    kinds: defaultdict[str, int] = defaultdict(int)
    for bit, words in enumerate(lists):
        for word in words:
            kinds[word] |= 1 << bit
    return dict(kinds)


def distinct(numbers: Integers) -> tuple[Integers, Integers]:
    """As np.unique with its inverse, for small numbers: without sorting."""
    counts = np.bincount(numbers)
    found = counts.nonzero()[0]
    counts[found] = np.arange(len(found))
    return found, counts[numbers]


def shifted(flags: Flags, by: int) -> Flags:
    """As np.roll, which is slow on short arrays."""
    return np.concatenate([flags[-by:], flags[:-by]])


def _near(flags: Flags, documents: Integers) -> Flags:
    near, at = np.zeros_like(flags), np.flatnonzero(flags)[:, None]
    around = (at + np.arange(-_QUOTE_REACH, _QUOTE_REACH + 1)).clip(0, len(flags) - 1)
    near[around[documents[around] == documents[at]]] = True
    return near


def runs(lengths: Integers) -> tuple[Integers, Integers]:
    """For runs of these lengths laid end to end: each element's run, and its place in it."""
    owners = np.arange(len(lengths)).repeat(lengths)
    return owners, np.arange(len(owners)) - (lengths.cumsum() - lengths)[owners]


def _without_article(query: tuple[int, ...], corpus: Corpus) -> tuple[int, ...]:
    has_article = len(query) > 1 and query[0] == corpus.term_ids.get("the")
    return query[1:] if has_article else query
