"""Reads an RSS or Atom feed that stands in a list for its site, as in a list of subscriptions."""

from webcluster.cleaning import plain_text
from webcluster.inputs.entries import InputError
from webcluster.inputs.formats.feeds import atom_entries, rss_entries
from webcluster.inputs.formats.xml_tree import name_of, parse_xml, text_in
from webcluster.limits import SNIPPET_LENGTH
from webcluster_worker.extract.soft_errors import vetted
from webcluster_worker.extract.tidying import page_of_text
from webcluster_worker.fetch.outcomes import Unread, WebPage


def read_feed(body: bytes) -> WebPage | Unread:
    """Its title, and each item's title and opening."""
    try:
        root = parse_xml(body)
    except InputError:
        return Unread("unreadable", "The feed is damaged or cut short.")
    is_rss = name_of(root) != "feed"
    title = text_in(root.find("{*}channel/{*}title" if is_rss else "{*}title"))
    lines = (
        plain_text(part)[:SNIPPET_LENGTH]
        for item in (rss_entries if is_rss else atom_entries)(root)
        for part in (item.title, item.snippet)
    )
    return vetted(page_of_text("\n".join(lines), plain_text(title)))
