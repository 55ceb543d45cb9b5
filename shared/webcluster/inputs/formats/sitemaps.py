"""Sitemaps and their indexes, as sitemaps.org defines them."""

from collections.abc import Iterator

from webcluster.inputs.entries import Entry
from webcluster.inputs.formats.xml_tree import Element, children, text_in


def sitemap_entries(root: Element) -> Iterator[Entry]:
    """An index gives its sitemaps. The <loc> of an image or video is no page."""
    for item in root.iterchildren("{*}url", "{*}sitemap"):
        yield Entry(url=text_in(next(children(item, "loc"), None)))
