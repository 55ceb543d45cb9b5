"""The names of sites, and their removal from the ends of titles."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from webcluster.engine.types import Document
from webcluster.urls import registered_name

_SIGN = "[-–—·•»«:/~|｜]"
# Of several signs in a row the last separates. Chinese and Japanese titles put no spaces around theirs.
_SEPARATOR = re.compile(
    rf"( {_SIGN}{{1,2}} (?!{_SIGN} )|\||｜|: (?!{_SIGN} )|-(?<=[^\x00-\u2e7f]-)|_(?<=[^\x00-\u2e7f]_))"
)
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_HOME_PAGE = re.compile(r"(?:\w+://)?[^/]*/?")
_LONGEST_NAME = 60
_WITNESSES = 100  # documents that are searched for mentions of a name
_LEAD = 400
_FEWEST_NAMESAKES = 3
_PREFIX, _SUFFIX = 0, -1


def site_name(host: str) -> str:
    """The name that the site registered: "bbc" for news.bbc.co.uk. "" without one."""
    return registered_name(host).replace("-", "")


def squashed(text: str) -> str:
    """The text as a host name would spell it."""
    return text.lower() if text.isalnum() else _NOT_ALPHANUMERIC.sub("", text.lower())


def title_parts(title: str) -> list[str]:
    """A title's parts, with the separator between each two."""
    return _SEPARATOR.split(title)


def without_site_names(
    documents: Sequence[Document], hosts: Sequence[str], query: str | None
) -> list[Document]:
    """The documents without the "| Daily Planet" or "Daily Planet:" of their titles."""
    titles = _Titles(documents, hosts)
    subject = squashed(query or "")
    shortened = titles.trim(titles.parts, _SUFFIX, subject)
    titles.trim(shortened, _SUFFIX, subject)  # "Title - Section - Site" has two
    titles.trim(titles.parts, _PREFIX, subject)
    if len(documents) >= _FEWEST_NAMESAKES:
        titles.drop_those_of_a_whole_site(subject)
    return [
        replace(document, title="".join(titles.parts[row]).strip()) if row in titles.changed else document
        for row, document in enumerate(documents)
    ]


class _Titles:
    def __init__(self, documents: Sequence[Document], hosts: Sequence[str]) -> None:
        self._documents, self._hosts = documents, hosts
        splits = (title_parts(document.title) for document in documents)
        self.parts = {row: split for row, split in enumerate(splits) if len(split) > 1}  # separators too
        self.changed: set[int] = set()

    def trim(self, rows: Iterable[int], end: int, subject: str) -> list[int]:
        """Removes sites' names from one end of these rows' titles, and returns the rows that had one."""
        bearers = defaultdict(list)
        for row in rows:
            if len(split := self.parts[row]) > 1 and len(split[end]) <= _LONGEST_NAME:
                bearers[split[end].strip(" .…").lower()].append(row)
        trimmed = []
        for name, sharing in bearers.items():
            letters = squashed(name)
            if subject and subject in letters:
                continue
            named = [
                row
                for row in sharing
                if _names_site(letters, site_name(self._hosts[row]), self._documents[row])
            ]
            trimmed += (
                sharing if 2 * len(named) >= len(sharing) or self._is_template(name, sharing, end) else named
            )
        for row in trimmed:
            self.parts[row] = self.parts[row][:-2] if end == _SUFFIX else self.parts[row][2:]
        self.changed.update(trimmed)
        return trimmed

    def drop_those_of_a_whole_site(self, subject: str) -> None:
        """Some sites give every page their own name for a title, and nothing else."""
        namesakes = defaultdict(list)
        for row, document in enumerate(self._documents):
            if row not in self.parts and document.text and 0 < len(document.title) <= _LONGEST_NAME:
                namesakes[self._hosts[row], document.title.lower()].append(row)
        for (host, name), rows in namesakes.items():
            if host and len(rows) >= _FEWEST_NAMESAKES and not (subject and subject in squashed(name)):
                leads = [self._documents[row].text[:_LEAD].lower() for row in rows[:_WITNESSES]]
                if 4 * _echoes(name, leads) < len(leads):
                    self.parts.update({row: [""] for row in rows})
                    self.changed.update(rows)

    def _is_template(self, name: str, rows: list[int], end: int) -> bool:
        """Whether different titles share the name though the texts do not speak of it, as of a subject."""
        if len(rows) < 2 or (end == _SUFFIX and self.parts[rows[0]][-2] == ": "):
            return False
        sample = rows[:: len(rows) // _WITNESSES + 1]
        leads = [self._documents[row].text[:_LEAD].lower() for row in sample]
        title_count = len({self._documents[row].title for row in sample})
        own_mentions = sum(name in lead for lead in leads)
        mentions = max(own_mentions, sum(name in witness for witness in self._witnesses))
        if end == _PREFIX:
            # A subject leads a title more often than a site does, and texts may name it only in part.
            return title_count > 2 and any(leads) and 4 * max(mentions, _echoes(name, leads)) < len(sample)
        after_bar = all("|" in self.parts[row][-2] for row in sample)
        host = self._hosts[sample[0]]
        one_host = all(self._hosts[row] == host for row in sample)
        if title_count < (2 if one_host or after_bar else 3):
            return False
        # A site may well mention itself, but then no other does.
        is_one_of_many = bool(site_name(host)) and 2 * len(rows) < len(self._documents)
        is_signature = one_host and (after_bar or is_one_of_many) and mentions == own_mentions
        return is_signature or 2 * mentions < len(sample)

    @cached_property
    def _witnesses(self) -> list[str]:
        """Some documents' leads and the middles of their titles, where a site's name seldom stands."""
        witnesses = []
        for row in range(0, len(self._documents), len(self._documents) // _WITNESSES + 1):
            document = self._documents[row]
            middle = self.parts[row][2:-1] if row in self.parts else [document.title]
            witnesses.append("\n".join([document.text[:_LEAD], *middle]).lower())
        return witnesses


def _echoes(name: str, leads: Sequence[str]) -> int:
    """How many of the texts use a word of the name."""
    words = [word for word in name.split() if len(word) > 3] or [name]
    return sum(any(word in lead for word in words) for lead in leads)


def _names_site(letters: str, site: str, document: Document) -> bool:
    """Whether the letters spell the site's name, or what it abbreviates. A home page is about its site."""
    letters, site = letters.removeprefix("www").removeprefix("the"), site.removeprefix("the")
    if len(site) < 3 or letters[:1] != site[0] or _HOME_PAGE.fullmatch(document.url or ""):
        return False
    remaining = iter(letters)
    is_close = len(letters) <= 2 * len(site) + 1 or (len(site) > 5 and site[-5:] in letters)
    is_abbreviation = is_close and all(letter in remaining for letter in site)
    return is_abbreviation or letters.startswith(site)
