"""Removes the sentences that pages share because of a template: menus, cookie notices, footers.

Pages also share sentences because they share a subject, or are copies. What tells these apart is the
rest of each page: it echoes a subject's words, and has nothing to do with a template's.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from collections.abc import Set as AbstractSet
from dataclasses import replace
from functools import cached_property
from itertools import chain
from statistics import median

import numpy as np

from webcluster.engine.text.corpus import Role
from webcluster.engine.text.language import commonest, detect_language
from webcluster.engine.text.stop_words import word_roles
from webcluster.engine.text.words import UNSPACED
from webcluster.engine.types import Document

_END = re.compile(r"([.!?|\n。！？](?:(?<=[\n。！？])|(?=\s)|$))")
_WORD = re.compile(rf"[{UNSPACED}]{{2}}|[^\W\d_{UNSPACED}]{{3,}}")
_SHORTEST = 8  # characters of a sentence
_MENTION = 30  # characters around the query: a sentence this short is about it
_SNIPPET = 300  # characters: two longer texts of one host are enough to show its template
_SAMPLE = 8  # pages that are read to judge a passage, with it and without it
_LEAD = 1000  # characters that are read of each
_FRAGMENT = 30  # characters: no more than a date or a byline
_STEM = 5
_ECHO = 0.1  # how much oftener a subject's words occur on the pages that bear it than on others
_OWN_WORDS = 3  # a page with fewer words of its own is a copy, not a user of a template


def without_boilerplate(
    documents: Sequence[Document], hosts: Sequence[str], query: str | None
) -> list[Document]:
    shared = _shared_sentences(documents)
    passages = defaultdict(list)  # sentences that are always found together
    for sentence, rows in shared.items():
        if not (query and len(sentence) < len(query) + _MENTION and query.lower() in sentence.lower()):
            passages[tuple(rows)].append(sentence)
    judge = _Judge(documents, hosts, shared)
    removed: defaultdict[int, set[str]] = defaultdict(set)
    for bearers, sentences in passages.items():
        if judge.is_template(sentences, bearers):
            for row in bearers:
                removed[row].update(sentences)
    return [
        replace(document, text=_without(document.text, removed[row])) if row in removed else document
        for row, document in enumerate(documents)
    ]


def _sentences(text: str) -> Iterator[str]:
    return map(str.strip, _END.split(text)[::2])


def _without(text: str, unwanted: AbstractSet[str]) -> str:
    pieces = [*_END.split(text), ""]
    kept = (
        end.strip(".!?|。！？") if sentence.strip() in unwanted else sentence + end
        for sentence, end in zip(pieces[::2], pieces[1::2], strict=True)
    )
    return "\n".join(filter(None, map(str.strip, "".join(kept).split("\n"))))


def _shared_sentences(documents: Sequence[Document]) -> dict[str, list[int]]:
    """The rows of every sentence that stands in several. Hashes keep the others out of memory."""
    sizes = []

    def hashes(document: Document) -> set[int]:
        found = {hash(sentence) for sentence in _sentences(document.text) if len(sentence) >= _SHORTEST}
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
        for sentence in dict.fromkeys(_sentences(documents[row].text)):
            if hash(sentence) in repeated:
                rows[sentence].append(row)
    return dict(rows)


class _Judge:
    def __init__(
        self, documents: Sequence[Document], hosts: Sequence[str], shared: dict[str, list[int]]
    ) -> None:
        self._documents, self._hosts, self._shared = documents, hosts, shared
        self._own: dict[int, set[str]] = {}

    def is_template(self, sentences: list[str], bearers: tuple[int, ...]) -> bool:
        text = " ".join(sentences)
        if len(bearers) == 2 and not self._could_be_template_of_two(len(text), *bearers):
            return False
        words = self._words(text[: 3 * _LEAD])
        if not words:
            return False
        sample = bearers[:: -(-len(bearers) // _SAMPLE)]
        if self._titles_tell_of(words, sample):
            return False
        rests = [self._rest(row, sentences) for row in sample]
        everywhere = set.intersection(*rests)
        if median(len(rest - words - everywhere) for rest in rests) < _OWN_WORDS:
            return False
        others = [self._rest(row, sentences) for row in self._others(bearers)]
        return _rate(words, rests) - _rate(words, others) < _ECHO

    def _could_be_template_of_two(self, length: int, first: int, second: int) -> bool:
        size = min(len(self._documents[first].text), len(self._documents[second].text))
        on_one_host = self._hosts[first] and self._hosts[first] == self._hosts[second]
        return (bool(on_one_host) and size > _SNIPPET) or length > max(_SNIPPET, size / 2)

    def _titles_tell_of(self, words: set[str], rows: Sequence[int]) -> bool:
        titles = [self._words(self._documents[row].title) for row in rows]
        is_site_name = len(titles[0]) <= 2 and titles.count(titles[0]) == len(titles)
        telling = sum(len(title & words) >= max(2, 0.6 * len(title)) for title in titles)
        return 2 * telling > len(rows) and not is_site_name

    def _others(self, bearers: tuple[int, ...]) -> list[int]:
        size = len(self._documents)
        spread = range(0, size, -(-size // (2 * _SAMPLE)))
        return sorted(set(spread).difference(bearers))

    def _rest(self, row: int, passage: list[str]) -> set[str]:
        """The words of a page's title and own sentences; or, if it has none, of all but the passage."""
        document = self._documents[row]
        if row not in self._own:
            own = " ".join(sentence for sentence in _sentences(document.text) if sentence not in self._shared)
            self._own[row] = self._words(f"{document.title} {own[:_LEAD]}") if len(own) > _FRAGMENT else set()
        if self._own[row]:
            return self._own[row]
        return self._words(f"{document.title} {_without(document.text[: 3 * _LEAD], set(passage))}")

    def _words(self, text: str) -> set[str]:
        return {word[:_STEM] for word in _WORD.findall(text.lower()) if word not in self._stop_words}

    @cached_property
    def _stop_words(self) -> set[str]:
        sample = self._documents[:: len(self._documents) // _SAMPLE + 1]
        roles = word_roles(commonest([detect_language(document.text) for document in sample]))
        return {word for word, role in roles.items() if role >= Role.CONNECTOR}


def _rate(words: set[str], pages: Sequence[set[str]]) -> float:
    """The share of the words that a page has, on average."""
    return sum(len(words & page) for page in pages) / (len(words) * len(pages)) if pages else 0.0
