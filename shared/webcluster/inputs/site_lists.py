"""Tells a crawl whether a fetched body is a sitemap or a feed, and what it lists."""

import json
from typing import Literal, NamedTuple

from webcluster.inputs.formats.feeds import atom_entries, rss_entries
from webcluster.inputs.formats.json_feed import is_json_feed, json_feed_entries
from webcluster.inputs.formats.sitemaps import sitemap_entries
from webcluster.inputs.formats.xml_tree import name_of, parse_xml
from webcluster.urls import resolve

Kind = Literal["sitemap", "sitemap_index", "feed"]


class ListedUrls(NamedTuple):
    kind: Kind
    urls: list[str]


def listed_urls(data: bytes, base: str) -> ListedUrls | None:
    """None if it is neither. It parses in this process, so call it in the sandbox."""
    kind: Kind = "feed"
    try:
        if data.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{"):
            if not is_json_feed(feed := json.loads(data)):
                return None
            entries = json_feed_entries(feed)
        else:
            match name_of(root := parse_xml(data)):
                case "urlset":
                    kind, entries = "sitemap", sitemap_entries(root)
                case "sitemapindex":
                    kind, entries = "sitemap_index", sitemap_entries(root)
                case "rss" | "RDF":
                    entries = rss_entries(root)
                case "feed":
                    entries = atom_entries(root)
                case _:
                    return None
    except (ValueError, RecursionError):
        return None
    return ListedUrls(kind, [url for entry in entries if entry.url and (url := resolve(base, entry.url))])
