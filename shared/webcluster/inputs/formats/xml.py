"""Hands XML to the reader for its root element."""

from webcluster.inputs.addresses import linked_pages
from webcluster.inputs.entries import InputError, Listing
from webcluster.inputs.formats.bookmarks import PINBOARD_FIELDS, opml_entries, pinboard_entries, xbel_entries
from webcluster.inputs.formats.feeds import atom_entries, rss_entries
from webcluster.inputs.formats.sitemaps import sitemap_entries
from webcluster.inputs.formats.xml_tree import name_of, parse_xml

_RSS = ("rss", rss_entries, {"url": "link", "title": "title", "snippet": "description"})
# By root element: the format's name, its reader, and where it keeps our fields.
_FORMATS = {
    "urlset": ("sitemap", sitemap_entries, {"url": "loc"}),
    "sitemapindex": ("sitemap-index", sitemap_entries, {"url": "loc"}),
    "rss": _RSS,
    "RDF": _RSS,
    "feed": ("atom", atom_entries, {"url": "link", "title": "title", "snippet": "content, summary"}),
    "opml": ("opml", opml_entries, {"url": "htmlUrl, url, xmlUrl", "title": "text"}),
    "posts": ("pinboard", pinboard_entries, PINBOARD_FIELDS),
    "xbel": ("xbel", xbel_entries, {"url": "href", "title": "title", "snippet": "desc"}),
}


def parse(data: bytes) -> Listing:
    root = parse_xml(data, "utf-8")
    if name_of(root) not in _FORMATS:
        raise InputError(
            f"It is XML that starts with <{name_of(root)[:40]}>, and no sitemap, feed, OPML or list of"
            " bookmarks. Save the list as one of those, or as CSV."
        )
    format, entries, fields = _FORMATS[name_of(root)]
    listing = linked_pages(format, fields, entries(root), "item")
    if format == "sitemap-index":
        listing.sitemaps = [entry.url for entry in listing.entries if entry.url and not entry.problem]
        listing.entries = []
    return listing
