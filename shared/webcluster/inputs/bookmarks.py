"""Reads browsers' bookmarks, other links saved as HTML, and sitemaps."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from webcluster.inputs.addresses import checked
from webcluster.inputs.bounds import require_at_most, up_to_limit
from webcluster.inputs.entries import Entry, Listing
from webcluster.inputs.parsers import parse_apart

# Twenty for each of the most bookmarks that a job takes; Beautiful Soup needs seconds for this many.
_MAX_TAGS = 2_000_000
# "<https://example.org>" is a URL in brackets.
_MARKUP_START = re.compile(r"\s*+<(?:[!?]|[a-z][a-z0-9]*+[\s>])", re.IGNORECASE)


def is_markup(text: str) -> bool:
    return _MARKUP_START.match(text) is not None


def html_bookmarks(markup: str) -> Listing:
    require_at_most(_MAX_TAGS, markup.count("<") + markup.count("="), "HTML tags and attributes")
    return _listing_of(parse_apart("links", markup.encode()))


def json_bookmarks(tree: dict[str, Any]) -> Listing:
    """Chrome's `Bookmarks` file or a Firefox backup."""
    return _listing_of(_links_under(list(tree["roots"].values()) if "roots" in tree else [tree]))


def _links_under(nodes: list[Any]) -> Iterator[tuple[str, str]]:
    for node in nodes:
        match node:
            case {"children": list(children)}:
                yield from _links_under(children)
            case {"url": str(url)} | {"uri": str(url)}:
                yield url, str(node.get("name") or node.get("title") or "")


def _listing_of(links: Iterable[tuple[str, str]]) -> Listing:
    # Neither a jump within the page nor one of Firefox's own "place:" folders is something the user saved.
    saved = up_to_limit(link for link in links if link[0] and not link[0].startswith(("#", "place:")))
    return Listing(
        [checked(Entry(url=url, title=title.strip()), f"link {n}") for n, (url, title) in enumerate(saved, 1)]
    )
