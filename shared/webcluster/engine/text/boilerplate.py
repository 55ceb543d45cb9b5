"""Removes the sentences that pages share because of a template: menus, cookie notices, footers.

Pages also share sentences because they share a subject, or are copies. What tells these apart is the
rest of each page: it echoes a subject's words, and has nothing to do with a template's.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from collections.abc import Set as AbstractSet
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

import numpy as np

from webcluster.engine.text.corpus import Role
from webcluster.engine.text.language import commonest, detect_language
from webcluster.engine.text.sites import title_parts
from webcluster.engine.text.stop_words import word_roles
from webcluster.engine.text.words import UNSPACED
from webcluster.engine.types import Document

_END = re.compile(r"([.!?|\n。！？](?:(?<=[\n。！？])|(?=\s)|$))")
_WORD = re.compile(rf"[{UNSPACED}]{{2}}|[^\W\d_{UNSPACED}]{{3,}}")
_NUMBER = re.compile("[0-9][0-9]*")  # in this form, re scans for the first digit quickly
_STEM = 5  # characters

_SHORTEST_SENTENCE = 8
_MENTION = 30  # characters around the query: a sentence this short is about it
_SNIPPET = 300  # two texts must be longer than this to show a template between them
_LEAD = 1000  # characters that are read of a page's own text

_SAMPLE = 8  # pages that are read to judge a passage
_ECHO = 0.1  # the share of a subject's words that the rest of a page has
_ARTICLE_WORDS = 40
_OWN_WORDS, _OWN_SHARE = 3, 0.3  # with less that is new, a page is an edited copy of another
# These bound the time and memory of a job with countless shared passages.
_FEWEST_JUDGED, _DOCUMENTS_PER_JUDGED, _PAGES_HELD = 300, 100, 1000


def without_boilerplate(
    documents: Sequence[Document], hosts: Sequence[str], query: str | None
) -> list[Document]:
    shared, query = _shared_sentences(documents), query and _numberless(query)
    passages = defaultdict(list)  # sentences that are always found together, by the rows that bear them
    for sentence, rows in shared.items():
        if not (query and len(sentence) < len(query) + _MENTION and query.lower() in sentence.lower()):
            passages[tuple(rows)].append(sentence)
    judge = _Judge(documents, hosts, shared.keys())
    removed: defaultdict[int, list[str]] = defaultdict(list)
    most = max(_FEWEST_JUDGED, len(documents) // _DOCUMENTS_PER_JUDGED)
    for bearers, sentences in sorted(passages.items(), key=lambda item: -len(item[0]))[:most]:
        if judge.is_template(sentences, bearers):
            for row in bearers:
                removed[row] += sentences
    return [
        replace(document, text=_without(document.text, set(removed[row]))) if row in removed else document
        for row, document in enumerate(documents)
    ]


def _sentences(text: str) -> Iterator[str]:
    return map(str.strip, _END.split(_numberless(text))[::2])


def _numberless(text: str) -> str:
    """A template's dates and counts differ from page to page."""
    return _NUMBER.sub("0", text)


def _without(text: str, unwanted: AbstractSet[str]) -> str:
    pieces = [*_END.split(text), ""]
    kept = (
        end.strip(".!?|。！？") if _numberless(sentence.strip()) in unwanted else sentence + end
        for sentence, end in zip(pieces[::2], pieces[1::2], strict=True)
    )
    return "\n".join(filter(None, map(str.strip, "".join(kept).split("\n"))))


def _shared_sentences(documents: Sequence[Document]) -> dict[str, list[int]]:
    """The rows of every sentence that stands in several. Hashes keep the others out of memory."""
    sizes = []

    def hashes(document: Document) -> set[int]:
        found = {hash(part) for part in _sentences(document.text) if len(part) >= _SHORTEST_SENTENCE}
        sizes.append(len(found))
        return found

    found = np.fromiter(chain.from_iterable(map(hashes, documents)), np.int64)
    _, distinct, counts = np.unique(found, return_inverse=True, return_counts=True)
    is_shared = counts[distinct] > 1
    repeated = set(found[is_shared].tolist())
    rows = defaultdict(list)
    for row in dict.fromkeys(np.repeat(np.arange(len(documents)), sizes)[is_shared].tolist()):
        for sentence in dict.fromkeys(_sentences(documents[row].text)):
            if hash(sentence) in repeated:
                rows[sentence].append(row)
    return dict(rows)


@dataclass(frozen=True)
class _Page:
    title: set[str]
    own: set[str]  # the words of its title and of the sentences that only it has
    shared: dict[str, set[str]]  # its first shared sentences, and their words
    whole: set[str] | None  # all its words, if it shares enough to be a copy


class _Judge:
    def __init__(self, documents: Sequence[Document], hosts: Sequence[str], shared: AbstractSet[str]) -> None:
        self._documents, self._hosts, self._shared = documents, hosts, shared
        self._pages: dict[int, _Page] = {}

    def is_template(self, sentences: list[str], bearers: tuple[int, ...]) -> bool:
        text = " ".join(sentences)
        if len(bearers) == 2 and not self._could_be_template_of_two(len(text), *bearers):
            return False
        words = self._words(text[: 3 * _LEAD])
        pages = [self._page(row) for row in bearers[:: -(-len(bearers) // _SAMPLE)]]
        if not words or _titles_tell_of(words, pages):
            return False
        # The template's other parts are no evidence about this one.
        uses = Counter(chain.from_iterable(page.shared for page in pages))
        alongside = {sentence for sentence, count in uses.items() if count > 0.8 * len(pages)}
        rests = [_rest(page, alongside) for page in pages]
        if _are_copies(pages, rests):
            return False
        echo = _rate(words, rests)
        if echo < _ECHO:
            return True
        # Everyday words echo on any page.
        spread = range(0, len(self._documents), -(-len(self._documents) // (2 * _SAMPLE)))
        others = [_rest(self._page(row), alongside) for row in set(spread).difference(bearers)]
        # Where pages are made of shared sentences, the others may well be on the same subject.
        trust = 1 if any(len(page.own) > _ARTICLE_WORDS for page in pages) else 0.5
        return echo - trust * _rate(words, others) < _ECHO

    def _could_be_template_of_two(self, length: int, first: int, second: int) -> bool:
        size = min(len(self._documents[first].text), len(self._documents[second].text))
        on_one_host = bool(self._hosts[first]) and self._hosts[first] == self._hosts[second]
        return (on_one_host and size > _SNIPPET) or length > max(_SNIPPET, size / 2)

    def _page(self, row: int) -> _Page:
        if row not in self._pages:
            if len(self._pages) >= _PAGES_HELD:
                self._pages.clear()
            self._pages[row] = self._read(self._documents[row])
        return self._pages[row]

    def _read(self, document: Document) -> _Page:
        parts = title_parts(document.title)[::2]
        title = self._words(" ".join([part for part in parts if self._title_parts[part] < 2] or parts))
        sentences = list(_sentences(document.text))
        own = " ".join(sentence for sentence in sentences if sentence not in self._shared)
        shared = [sentence for sentence in sentences if sentence in self._shared]
        return _Page(
            title=title,
            own=title | self._words(own[:_LEAD]),
            shared={sentence: self._words(sentence) for sentence in shared[: 2 * _SAMPLE]},
            whole=title | self._words(document.text) if 2 * len(own) < len(document.text) else None,
        )

    def _words(self, text: str) -> set[str]:
        return {word[:_STEM] for word in _WORD.findall(text.lower()) if word not in self._stop_words}

    @cached_property
    def _title_parts(self) -> Counter[str]:
        """A part of many titles may be the site's name, which its template would seem to echo."""
        return Counter(part for document in self._documents for part in title_parts(document.title)[::2])

    @cached_property
    def _stop_words(self) -> set[str]:
        sample = self._documents[:: len(self._documents) // _SAMPLE + 1]
        roles = word_roles(commonest([detect_language(document.text) for document in sample]))
        return {word for word, role in roles.items() if role >= Role.CONNECTOR}


def _rest(page: _Page, without: AbstractSet[str]) -> set[str]:
    return page.own.union(*(words for sentence, words in page.shared.items() if sentence not in without))


def _titles_tell_of(words: set[str], pages: Sequence[_Page]) -> bool:
    titles = [page.title for page in pages]
    is_site_name = len(titles[0]) <= 2 and titles.count(titles[0]) == len(titles)
    telling = sum(len(title & words) >= max(2, 0.6 * len(title)) for title in titles)
    return 2 * telling > len(titles) and not is_site_name


def _are_copies(pages: Sequence[_Page], rests: Sequence[set[str]]) -> bool:
    """Whether most pages add next to nothing to the one before."""
    copies = sum(
        before.whole is not None and len(rest - before.whole) < max(_OWN_WORDS, _OWN_SHARE * len(rest))
        for before, rest in zip(pages, rests[1:], strict=False)
    )
    return copies > 0.75 * (len(pages) - 1)


def _rate(words: set[str], pages: Sequence[set[str]]) -> float:
    """The share of the words that a page has, on average."""
    return sum(len(words & page) for page in pages) / (len(words) * len(pages)) if pages else 0.0
