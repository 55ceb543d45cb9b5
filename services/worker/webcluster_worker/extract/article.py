"""Finds the text that a page is about, among its menus, notices and teasers."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from resiliparse.extract.html2text import extract_plain_text
from resiliparse.parse.html import HTMLTree

from webcluster.cleaning import plain_text
from webcluster_worker.extract.tidying import lines_of

_PARAGRAPH_LENGTH = 100
# With less than this in paragraphs, the main-text pass may have missed the article.
_CONVINCING_LENGTH = 600
_MAX_CRUMB_LENGTH = 30
_SENTENCE_ENDS = tuple('.!?。！？"”')

_CONSENT_DIALOGS = [
    "#onetrust-consent-sdk",
    "#CybotCookiebotDialog",
    "#didomi-host",
    "#cookie-law-info-bar",
    "#cookie-notice",
    "#cookie-banner",
    ".cookie-banner",
    ".cc-window",
]
_MAX_NOTICE_LENGTH = 500
_COOKIE_NOTICE = re.compile(
    r"\b(?:we|site|website|partners) uses? (?:\w+ )?cookies|\b(?:our|the) use of cookies"
    r"|(?:verwende[nt]|nutz(?:t|en)) cookies|utilis(?:e|ons) des cookies|utiliza(?:mos)? cookies",
    re.IGNORECASE,
)

# The content of <iframe> and its like would come out as raw markup.
_NEVER_TEXT = ["iframe", "noembed", "noframes", *_CONSENT_DIALOGS]
_text_of = partial(
    extract_plain_text, list_bullets=False, alt_texts=False, comments=False, skip_elements=_NEVER_TEXT
)


def article_lines(tree: HTMLTree, headline: str, *, too_deep: bool) -> list[str]:
    """One line for each block. The main-text pass takes quadratic time in depth, so `too_deep` skips it."""
    lines = [] if too_deep else _readable(_text_of(tree, main_content=True))
    if _length(_paragraphs(lines)) < _CONVINCING_LENGTH:
        lines = _second_look(tree, lines)
    return _without_preamble(lines, headline)


def _second_look(tree: HTMLTree, main: list[str]) -> list[str]:
    everything = _readable(_text_of(tree))
    enough = max(2 * _length(_paragraphs(main)), _length(main) // 2)
    for candidate in _hiding_places(tree, everything):
        if _length(paragraphs := _paragraphs(candidate)) > enough:
            return paragraphs if _length(paragraphs) >= _CONVINCING_LENGTH else candidate
    if _length(main) < _PARAGRAPH_LENGTH:  # the main-text pass takes a bare list for a menu
        unframed = _readable(_text_of(tree, skip_elements=[*_NEVER_TEXT, "nav", "header", "footer", "aside"]))
        return max(main, unframed, key=_length) or everything
    return main


def _hiding_places(tree: HTMLTree, everything: list[str]) -> Iterator[list[str]]:
    """Where an article can be that the main-text pass missed, likeliest first."""
    yield everything
    assert tree.document
    for script in tree.document.query_selector_all('script[type="application/ld+json"]'):
        with suppress(ValueError, RecursionError):
            for body in _article_bodies(json.loads(script.text or "", strict=False)):
                yield lines_of(plain_text(body))
    if not _paragraphs(everything):  # the page's scripts would reveal it
        yield _readable(_text_of(tree, noscript=True, hidden_elements=True))


def _article_bodies(data: object) -> Iterator[str]:
    if isinstance(data, dict):
        if isinstance(body := data.get("articleBody"), str):
            yield body
        data = list(data.values())
    if isinstance(data, list):
        for item in data:
            yield from _article_bodies(item)


def _readable(text: str) -> list[str]:
    return [
        line
        for line in lines_of(text)
        if not ("ookies" in line and len(line) < _MAX_NOTICE_LENGTH and _COOKIE_NOTICE.search(line))
    ]


def _without_preamble(lines: list[str], headline: str) -> list[str]:
    """Drops the menu items, dates and buttons above an article: an encoder reads only a text's start."""
    if _length(_paragraphs(lines)) < max(_CONVINCING_LENGTH, _length(lines) / 2):
        return lines  # a list or a table, whose short lines are its content
    if headline in lines:
        above, below = lines[: lines.index(headline)], lines[lines.index(headline) :]
        if _length(_paragraphs(above)) < min(_CONVINCING_LENGTH, _length(_paragraphs(below)) / 4):
            lines = below
    start = next(n for n, line in enumerate(lines) if len(line) >= _PARAGRAPH_LENGTH)
    return [line for line in lines[:start] if line == headline or not _is_crumb(line)] + lines[start:]


def _is_crumb(line: str) -> bool:
    return len(line) <= _MAX_CRUMB_LENGTH and not line.endswith(_SENTENCE_ENDS)


def _paragraphs(lines: list[str]) -> list[str]:
    return [line for line in lines if len(line) >= _PARAGRAPH_LENGTH]


def _length(lines: list[str]) -> int:
    return sum(map(len, lines))
