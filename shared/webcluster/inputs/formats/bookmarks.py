"""Bookmarks and subscriptions: Chrome's and Firefox's JSON, Pinboard's JSON and XML, XBEL and OPML."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from webcluster.inputs.addresses import linked_pages
from webcluster.inputs.entries import Entry, Listing
from webcluster.inputs.records import text_of

if TYPE_CHECKING:
    from webcluster.inputs.formats.xml_tree import Element

PINBOARD_FIELDS = {"url": "href", "title": "description", "snippet": "extended"}


def is_pinboard(record: Any) -> bool:
    return isinstance(record, dict) and record.keys() >= set(PINBOARD_FIELDS.values())


def is_browser_bookmarks(value: Any) -> bool:
    """Chrome's `Bookmarks` file or a Firefox backup."""
    match value:
        case {"roots": dict()} | {"children": list(), "type": "text/x-moz-place-container"}:
            return True
    return False


def read_browser_bookmarks(tree: dict[str, Any]) -> Listing:
    if isinstance(tree.get("roots"), dict):
        entries, fields = _bookmarks_under(list(tree["roots"].values())), {"url": "url", "title": "name"}
    else:
        entries, fields = _bookmarks_under([tree]), {"url": "uri", "title": "title"}
    return linked_pages("bookmarks", fields, entries)


def _bookmarks_under(nodes: list[Any]) -> Iterator[Entry]:
    for node in nodes:
        match node:
            case {"children": list(children)}:
                yield from _bookmarks_under(children)
            case {"url": str(url)} | {"uri": str(url)} if not url.startswith("place:"):  # Firefox's own
                yield Entry(url=url, title=text_of(node.get("name") or node.get("title")))


def pinboard_entries(root: Element) -> Iterator[Entry]:
    for post in root.iter("{*}post"):
        yield Entry(url=post.get("href"), title=post.get("description", ""), snippet=post.get("extended", ""))


def xbel_entries(root: Element) -> Iterator[Entry]:
    for mark in root.iter("{*}bookmark"):
        title, note = (mark.findtext(f"{{*}}{name}", "").strip() for name in ("title", "desc"))
        yield Entry(url=mark.get("href"), title=title, snippet=note)


def opml_entries(root: Element) -> Iterator[Entry]:
    """A subscription gives its site, or its feed if it names none. Outlines without either are folders."""
    for outline in root.iter("{*}outline"):
        said = {str(name).lower(): str(value) for name, value in outline.attrib.items()}
        if url := said.get("htmlurl") or said.get("url") or said.get("xmlurl"):
            title = said.get("text") or said.get("title", "")
            yield Entry(url=url, title=title, snippet=said.get("description", ""))
