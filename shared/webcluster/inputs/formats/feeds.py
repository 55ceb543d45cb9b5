"""The items of RSS 0.9 to 2.0 and of Atom."""

from collections.abc import Iterator

from webcluster.inputs.addresses import absolute, is_full_url
from webcluster.inputs.entries import Entry
from webcluster.inputs.formats.xml_tree import Element, children, text_in


def rss_entries(root: Element) -> Iterator[Entry]:
    site = _first_text(next(children(root, "channel"), root), "link")
    for item in root.iter("{*}item"):
        # A guid is the item's address unless it says otherwise.
        guids = (text_in(guid) for guid in children(item, "guid") if guid.get("isPermaLink") != "false")
        link = _first_text(item, "link") or next(filter(is_full_url, guids), "")
        yield Entry(
            url=absolute(site, link),
            title=_first_text(item, "title"),
            snippet=max(map(text_in, children(item, "encoded")), key=len, default="")
            or _first_text(item, "description"),
        )


def atom_entries(root: Element) -> Iterator[Entry]:
    site = _page_link(root, "")
    for entry in children(root, "entry"):
        yield Entry(
            url=_page_link(entry, site),
            title=_first_text(entry, "title"),
            snippet=_first_text(entry, "content")
            or _first_text(entry, "summary")
            or text_in(entry.find("{*}group/{*}description")),  # a video's
        )


def _first_text(parent: Element, name: str) -> str:
    """Extensions reuse names, as in <atom:link/> and <itunes:title>, so the feed's own come first."""
    elements = sorted(children(parent, name), key=lambda element: element.prefix != parent.prefix)
    return next(filter(None, map(text_in, elements)), "")


def _page_link(parent: Element, site: str) -> str:
    links = (link for link in children(parent, "link") if link.get("rel", "alternate") == "alternate")
    link = min(links, key=lambda link: "html" not in link.get("type", "html"), default=None)
    return "" if link is None else absolute(absolute(site, link.base or "") or site, link.get("href", ""))
