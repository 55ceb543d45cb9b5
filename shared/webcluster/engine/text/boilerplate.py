"""Removes the sentences that pages share because of a template: menus, cookie notices, footers.

Pages also share sentences because they share a subject, or are copies. What tells these apart is the
rest of each page: it echoes a subject's words, and has nothing to do with a template's.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from statistics import median

import numpy as np

from webcluster.engine.text.language import detect_language
from webcluster.engine.text.stop_words import word_roles
from webcluster.engine.text.words import UNSPACED
from webcluster.engine.types import Document
from webcluster.urls import host_of

_ENDS = (". ", "! ", "? ", " | ", "。", "！", "？")
_WORD = re.compile(rf"[{UNSPACED}]{{2}}|[^\W\d_{UNSPACED}]{{3,}}")
_SHORTEST = 8  # characters of a sentence
_MENTION = 30  # characters around the query: a sentence this short is about it
_SNIPPET = 300  # characters: two longer texts of one host are enough to show its template
_SAMPLE = 8  # pages that are read to judge a passage, with it and without it
_LEAD = 1000  # characters that are read of each
_STEM = 5
_ECHO = 0.1  # how much oftener a subject's words occur on the pages that bear it than on others
_OWN_WORDS = 3  # a page with fewer words of its own is a copy, not a user of a template


def without_boilerplate(documents: Sequence[Document], query: str | None) -> list[Document]:
    shared = _shared_sentences(documents)
    passages = defaultdict(list)  # sentences that are always found together
    for sentence, rows in shared.items():
        if not (query and len(sentence) < len(query) + _MENTION and query.lower() in sentence.lower()):
            passages[tuple(rows)].append(sentence)
    judge = _Judge(documents, shared)
    removed: defaultdict[int, set[str]] = defaultdict(set)
    for bearers, sentences in passages.items():
        if judge.is_template(sentences, bearers):
            for row in bearers:
                removed[row].update(sentences)
    return [
        replace(document, text=_without(document.text, removed[row])) if row in removed else document
        for row, document in enumerate(documents)
    ]


def _sentences(text: str) -> list[str]:
    for end in _ENDS:
        text = text.replace(end, end + "\n")
    return text.split("\n")


def _keys(text: str) -> Iterator[str]:
    return map(str.strip, _sentences(text))


def _without(text: str, unwanted: set[str]) -> str:
    lines = ("".join(s for s in _sentences(line) if s.strip() not in unwanted) for line in text.split("\n"))
    return "\n".join(filter(None, map(str.strip, lines)))


def _shared_sentences(documents: Sequence[Document]) -> dict[str, list[int]]:
    """The rows of every sentence that stands in several. Counted by hash, to keep the others out of memory."""
    sizes = []

    def hashes(document: Document) -> set[int]:
        found = {hash(sentence) for sentence in _keys(document.text) if len(sentence) >= _SHORTEST}
        sizes.append(len(found))
        return found

    found = np.fromiter(chain.from_iterable(map(hashes, documents)), np.int64)
    ordered = np.sort(found)
    repeated = set(ordered[1:][ordered[1:] == ordered[:-1]].tolist())
    if not repeated:
        return {}
    sharing = np.repeat(np.arange(len(documents)), sizes)[np.isin(found, list(repeated))]
    rows = defaultdict(list)
    for row in np.unique(sharing).tolist():
        for sentence in dict.fromkeys(_keys(documents[row].text)):
            if hash(sentence) in repeated:
                rows[sentence].append(row)
    return dict(rows)


class _Judge:
    def __init__(self, documents: Sequence[Document], shared: dict[str, list[int]]) -> None:
        self._documents = documents
        self._shared = shared
        self._own: dict[int, set[str]] = {}
        self._stop_words = word_roles(None)

    def is_template(self, sentences: list[str], bearers: tuple[int, ...]) -> bool:
        text = " ".join(sentences)
        sample = bearers[:: -(-len(bearers) // _SAMPLE)]
        if len(bearers) == 2 and not self._could_be_template_of_two(len(text), bearers):
            return False
        self._stop_words = word_roles(detect_language(text))
        words = self._words(text[: 3 * _LEAD])
        if not words:
            return True
        titles = [self._words(self._documents[row].title) for row in sample]
        if 2 * sum(len(title & words) >= max(2, 0.6 * len(title)) for title in titles) > len(sample):
            if len(titles[0]) > 2 or titles.count(titles[0]) < len(titles):  # not just the site's name
                return False
        rests = [self._rest(row, sentences) for row in sample]
        everywhere = set.intersection(*rests)
        if median(len(rest - words - everywhere) for rest in rests) < _OWN_WORDS:
            return False
        others = [self._rest(row, sentences) for row in self._others(bearers)]
        return _rate(words, rests) - _rate(words, others) < _ECHO

    def _could_be_template_of_two(self, length: int, bearers: tuple[int, ...]) -> bool:
        first, second = (self._documents[row] for row in bearers)
        on_one_host = bool(first.url) and host_of(first.url or "") == host_of(second.url or "")
        return (on_one_host and len(first.text) > _SNIPPET) or length > max(_SNIPPET, len(first.text) / 2)

    def _others(self, bearers: tuple[int, ...]) -> list[int]:
        size = len(self._documents)
        spread = range(0, size, -(-size // (2 * _SAMPLE)))
        return sorted(set(spread).difference(bearers))

    def _rest(self, row: int, passage: list[str]) -> set[str]:
        """The words of a page's title and own sentences; or, if it has none, of all but the passage."""
        document = self._documents[row]
        if row not in self._own:
            own = " ".join(key for key in _keys(document.text) if key not in self._shared)
            self._own[row] = self._words(f"{document.title} {own[:_LEAD]}") if len(own) > 30 else set()
        if self._own[row]:
            return self._own[row]
        return self._words(f"{document.title} {_without(document.text[: 3 * _LEAD], set(passage))}")

    def _words(self, text: str) -> set[str]:
        return {word[:_STEM] for word in _WORD.findall(text.lower()) if word not in self._stop_words}


def _rate(words: set[str], pages: Sequence[set[str]]) -> float:
    """The share of the words that a page has, on average."""
    return sum(len(words & page) for page in pages) / (len(words) * len(pages)) if pages else 0.0
