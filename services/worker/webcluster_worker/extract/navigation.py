"""Recognises pagers, language switchers and menus by their links and their shape."""

import re
from collections.abc import Iterator
from functools import cache

from resiliparse.parse.html import ElementNode

from webcluster_worker.extract.blocks import (
    CONTROLS,
    SENTENCE_ENDS,
    ancestors,
    select,
    text_of,
    unlinked_text,
)
from webcluster_worker.extract.phrases import listed, words

NAVIGATING_LINKS = (
    'a:is([accesskey], [hreflang], [lang], [rel~="prev"], [rel~="previous"], [rel~="next"], [rel~="up"])'
)
MAX_LABEL_LENGTH = 30
MAX_BAR_LENGTH = 1_000

# A bar's words outside its links: "Languages:", or in a table the titles of the neighbouring pages.
_MAX_UNLINKED_LENGTH = 60
_MAX_UNLINKED_TABLE_LENGTH = 300
_LEAST_MENU_LINKS = 3
_ONLY_SEPARATORS = re.compile(r"(?:[^:：]{1,30}[:：])?[^\w,、，]*")


def shows_navigation(lines: list[str]) -> bool:
    """Whether the extracted lines hint at a pager or a language switcher."""
    found: set[str] = set()
    for line in lines:
        if len(line) > _MAX_UNLINKED_TABLE_LENGTH:
            continue
        if is_link_label(line):
            found.add(words(line))
        elif ":" in line and is_link_label(line.partition(":")[2]):  # a switcher with one language
            return True
        elif not line.endswith(SENTENCE_ENDS):
            parts = words(line).split()
            if not _link_labels().isdisjoint(parts[:1] + parts[-1:]):
                found.update(_link_labels().intersection(parts))
    return len(found) > 1


def is_link_label(text: str) -> bool:
    """Whether it is all of "Next", "Back to top", "Deutsch" or their like."""
    return len(text) <= MAX_LABEL_LENGTH and words(text) in _link_labels()


@cache
def _link_labels() -> frozenset[str]:
    return listed("pager") | listed("language")


def bars(navigating: list[ElementNode]) -> Iterator[ElementNode]:
    signs = set(navigating)
    seen: set[ElementNode] = set()
    return (bar for link in navigating if (bar := _bar_around(link, signs, seen)) is not None)


def _bar_around(link: ElementNode, signs: set[ElementNode], seen: set[ElementNode]) -> ElementNode | None:
    """The pager or language switcher that the link is part of. None for a link within a sentence."""
    bar = None
    for block in ancestors(link):
        if block in seen:
            break
        seen.add(block)
        if len(text_of(block)) > MAX_BAR_LENGTH or block.query_selector("h1, h2"):
            break
        links = select(block, CONTROLS)
        if sum(other in signs for other in links) > 1:
            table = block.closest("table") if block.tag in ("tr", "tbody") else None
            if table and table not in seen:
                seen.add(table)
                if len(unlinked_text(table)) <= _MAX_UNLINKED_TABLE_LENGTH:
                    return table
            unlinked = unlinked_text(block)
            return block if len(unlinked) <= _MAX_UNLINKED_LENGTH and not unlinked.endswith(".") else bar
        if len(links) > 1 or not _ONLY_SEPARATORS.fullmatch(unlinked_text(block)):
            break
        if block.tag in ("p", "div", "li"):
            bar = block
    return bar


def is_menu(row: ElementNode) -> bool:
    """Short links side by side, with nothing but bars or arrows between them."""
    links = select(row, "a[href]")
    return (
        _LEAST_MENU_LINKS <= len(links) <= MAX_BAR_LENGTH
        and all(len(text_of(link)) <= MAX_LABEL_LENGTH for link in links)
        and _ONLY_SEPARATORS.fullmatch(unlinked_text(row)) is not None
    )
