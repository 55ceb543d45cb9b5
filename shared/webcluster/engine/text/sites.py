"""The names of sites, and their removal from the ends of titles."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from webcluster.engine.types import Document
from webcluster.urls import host_of

_SEPARATOR = re.compile(r"( [-–—·•»«:/~]{1,2} | ?[|｜] ?|(?<=[^\x00-\u2e7f])[-_]|: )")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_HOME_PAGE = re.compile(r"(?:\w+://)?[^/]*/?")
_REGISTRIES = frozenset(["co", "com", "org", "net", "ac", "gov", "edu", "gen", "or", "ne"])
_LONGEST_NAME = 60
_WITNESSES = 100  # documents that are searched for mentions of a name
_LEAD = 400


def site_of(url: str | None) -> str:
    """The name that the site registered: "bbc" for news.bbc.co.uk. "" without one."""
    labels = host_of(url).split(".")[:-1] if url else []
    if len(labels) > 1 and labels[-1] in _REGISTRIES:
        labels.pop()
    return labels[-1].replace("-", "") if labels and not labels[-1].isdigit() else ""


def squashed(text: str) -> str:
    """The text as a host name would spell it."""
    return _NOT_ALPHANUMERIC.sub("", text.lower())


def without_site_names(documents: Sequence[Document], query: str | None) -> list[Document]:
    """The documents without the "| Daily Planet" or "Daily Planet:" of their titles."""
    parts = {row: split for row, d in enumerate(documents) if len(split := _SEPARATOR.split(d.title)) > 1}
    sites = {row: site_of(documents[row].url) for row in parts}
    subject = squashed(query or "")
    step = len(documents) // _WITNESSES + 1
    witnesses = [
        "\n".join([d.text[:_LEAD], *(parts[row][2:-1] if row in parts else [d.title])]).lower()
        for row, d in list(enumerate(documents))[::step]
    ]
    changed = set()
    for end in -1, -1, 0:  # "Title - Section - Site" has two suffixes
        bearers = defaultdict(list)
        for row, split in parts.items():
            if len(split) > 1 and len(split[end]) <= _LONGEST_NAME:
                bearers[split[end].strip(" .…").lower()].append(row)
        for name, rows in bearers.items():
            letters = squashed(name)
            if subject and subject in letters:
                continue
            if not _is_template(name, rows, end, documents, parts, witnesses):
                rows = [row for row in rows if _names_site(letters, sites[row], documents[row])]
            for row in rows:
                parts[row] = parts[row][:-2] if end else parts[row][2:]
            changed.update(rows)
    return [
        replace(document, title="".join(parts[row]).strip()) if row in changed else document
        for row, document in enumerate(documents)
    ]


def _names_site(letters: str, site: str, document: Document) -> bool:
    """Whether the letters spell the site's name, or what it abbreviates. A home page is about its site."""
    letters, site = letters.removeprefix("www").removeprefix("the"), site.removeprefix("the")
    if len(site) < 3 or letters[:1] != site[0] or _HOME_PAGE.fullmatch(document.url or ""):
        return False
    remaining = iter(letters)
    is_abbreviation = len(letters) <= 2 * len(site) + 1 and all(letter in remaining for letter in site)
    return is_abbreviation or letters.startswith(site)


def _is_template(
    name: str,
    rows: list[int],
    end: int,
    documents: Sequence[Document],
    parts: dict[int, list[str]],
    witnesses: Sequence[str],
) -> bool:
    """Whether different titles share the name though the texts do not speak of it, as of a subject."""
    if len(rows) < 2 or (end and parts[rows[0]][-2] == ": "):
        return False
    bearers = [documents[row] for row in rows[:: len(rows) // _WITNESSES + 1]]
    after_bar = bool(end) and all("|" in parts[row][-2] for row in rows)
    one_host = len({host_of(bearer.url or "") for bearer in bearers}) == 1
    if len({bearer.title for bearer in bearers}) < (2 if end and (one_host or after_bar) else 3):
        return False
    if not end and not any(bearer.text for bearer in bearers):
        return False
    own_mentions = sum(name in bearer.text[:_LEAD].lower() for bearer in bearers)
    mentions = max(own_mentions, sum(name in witness for witness in witnesses))
    if end:
        return 2 * mentions < len(bearers) or (after_bar and one_host and mentions == own_mentions)
    # A subject leads a title more often than a site does, and texts may name it only in part.
    words = [word for word in name.split() if len(word) > 3] or [name]
    echoes = sum(any(word in bearer.text[:_LEAD].lower() for word in words) for bearer in bearers)
    return 4 * max(mentions, echoes) < len(bearers)
