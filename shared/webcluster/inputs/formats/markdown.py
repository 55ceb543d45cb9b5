"""The links in Markdown: inline, by reference, in HTML or written out. Code and pictures hold none."""

import re
from collections.abc import Iterator
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

from webcluster.inputs.addresses import is_full_url, is_url, linked_pages
from webcluster.inputs.entries import Entry, Listing
from webcluster.inputs.formats.html import links_in
from webcluster.inputs.formats.text import entries_in
from webcluster.urls import with_scheme

_AROUND_WORDS = " \t*_|-–—:"
_OPENING_ANCHOR = re.compile(r"<a\s", re.IGNORECASE)


class _Parser(MarkdownIt):
    def normalizeLink(self, url: str) -> str:
        return url  # as it was written, for the export


def parse(data: bytes) -> Listing:
    # Emphasis would cut a written-out URL at its underscores, and an indented list is seldom meant as code.
    parser = _Parser("commonmark", {"inline_definitions": True}).disable(["emphasis", "code"])
    links = list(_links(parser.parse(data.decode())))
    pages = [link for link in links if is_full_url(link.url or "") or (link.url or "").startswith("www.")]
    listing = linked_pages("markdown", {}, pages)
    if left_out := sum(not (link.url or "").startswith("#") for link in links) - len(pages):
        listing.notes.append(f"Links that are relative or lead to no web page were left out: {left_out:,}.")
    return listing


def _links(blocks: list[Token]) -> Iterator[Entry]:
    referred_to = {span.attrs.get("href") or span.attrs.get("src") for b in blocks for span in _spans(b)}
    in_heading = False
    for block in blocks:
        if block.type in ("heading_open", "heading_close"):
            in_heading = block.type == "heading_open"
        if block.type == "html_block":
            yield from (link for link in links_in(block.content) if link.title)
        elif block.type == "definition" and block.meta["url"] not in referred_to:
            yield Entry(url=block.meta["url"])
        elif block.children:
            for line in _lines(block.children):
                yield from _links_in_line(line, in_heading)


def _lines(spans: list[Token]) -> Iterator[list[Token]]:
    """A link's own text may run over several lines."""
    line: list[Token] = []
    is_in_link = False
    for span in spans:
        is_in_link = span.type == "link_open" or (is_in_link and span.type != "link_close")
        if span.type in ("softbreak", "hardbreak") and not is_in_link:
            yield line
            line = []
        else:
            line.append(span)
    yield line


def _spans(token: Token) -> Iterator[Token]:
    for child in token.children or ():
        yield child
        yield from _spans(child)


def _links_in_line(spans: list[Token], in_heading: bool) -> Iterator[Entry]:
    """A line's only link takes the words beside it as its note. A bare host counts, but not as a heading."""
    links: list[tuple[Any, list[str]]] = []
    beside: list[str] = []
    words = beside
    for span in spans:
        html = span.content if span.type == "html_inline" else ""
        if span.type == "link_open" or _OPENING_ANCHOR.match(html):
            words = []
            links.append((span.attrs.get("href") or next((a.url for a in links_in(html)), "#"), words))
        elif span.type == "link_close" or html.lower() == "</a>":
            words = beside
        elif span.type in ("text", "code_inline", "softbreak"):
            words.append(span.content or " ")
    note = "".join(beside)
    # A link around nothing but a picture is a badge.
    found = [Entry(url=str(url), title="".join(words).strip(_AROUND_WORDS)) for url, words in links if words]
    if "://" in note:
        found += [entry for entry in entries_in(note) if is_url(entry.url or "")]
    elif not links and is_url(note) and not in_heading:
        found = [Entry(url=with_scheme(note))]
    elif len(found) == 1:
        found[0].snippet = note.strip(_AROUND_WORDS)
    yield from found
