"""The links in a saved page, or in a browser's export of its bookmarks."""

import re
import warnings
from collections.abc import Iterator

from bs4 import BeautifulSoup, Tag, UnusualUsageWarning
from bs4.filter import SoupStrainer

from webcluster.inputs.addresses import absolute, is_full_url, linked_pages
from webcluster.inputs.entries import Entry, Listing
from webcluster.limits import MAX_TITLE_LENGTH, MAX_URL_LENGTH
from webcluster.urls import resolve

_TAGS = ["a", "base", "dd", "h3", "link", "meta", "td"]
_SAVED_FROM = re.compile(r"<!-- saved from url=\(\d+\)(\S+) -->")
# Neither a jump within the page nor one of Firefox's own folders is a page that the user saved.
_NO_PAGE = ("#", "place:")
_ABSOLUTE = re.compile(r"[a-z][a-z0-9+.-]*:|//|www\.", re.IGNORECASE)
_HEAD = 2_000


def parse(data: bytes) -> Listing:
    markup = data.decode()
    is_bookmarks = "netscape-bookmark-file" in markup[:_HEAD].lower()
    listing = linked_pages(
        "bookmarks" if is_bookmarks else "html", {"url": "href", "title": "a"}, links_in(markup)
    )
    if any(entry.snippet for entry in listing.entries):
        listing.fields["snippet"] = "dd"
    return listing


def links_in(markup: str) -> Iterator[Entry]:
    """Each link with its text as the title, and the <dd> that follows it as its note."""
    with warnings.catch_warnings(action="ignore", category=UnusualUsageWarning):
        tags = BeautifulSoup(markup, "lxml", parse_only=SoupStrainer(_TAGS)).find_all(_TAGS)
    base = _base_of(tags, markup)
    number = 0
    for tag, following in zip(tags, [*tags[1:], None], strict=False):
        if tag.name == "td" and len(tag.contents) == 1 and isinstance(cell := tag.contents[0], str):
            if is_full_url(cell.strip()):  # tools export tables as HTML, and often name them .xls
                number += 1
                yield Entry(url=cell.strip())
            continue
        # One character over the limit is enough for the URL to be reported as too long.
        href = str(tag.get("href", "")).strip()[: MAX_URL_LENGTH + 1]
        if tag.name != "a" or not href or href.startswith(_NO_PAGE):
            continue
        number += 1
        entry = Entry(url=href, title=" ".join(tag.get_text().split())[:MAX_TITLE_LENGTH])
        if base:
            entry.url = absolute(base, href)
        elif not _ABSOLUTE.match(href):
            entry.problem = f"link {number}: it is relative, and the file doesn't say to which address"
        if following is not None and following.name == "dd" and not entry.problem:
            # A <dd> that is never closed holds the rest of the list, so take only its own text.
            entry.snippet = "".join(following.find_all(string=True, recursive=False)).strip()
        yield entry


def _base_of(tags: list[Tag], markup: str) -> str | None:
    """The address that relative links start from: the page's <base>, or where it says that it came from."""
    said = [found[1] for found in _SAVED_FROM.finditer(markup[:_HEAD])]
    said += [tag.get("href") for tag in tags if tag.name == "link" and "canonical" in (tag.get("rel") or ())]
    said += [tag.get("content") for tag in tags if tag.name == "meta" and tag.get("property") == "og:url"]
    address = next((url for url in map(str, said) if is_full_url(url)), None)
    base = next((str(tag["href"]) for tag in tags if tag.name == "base" and tag.has_attr("href")), "")
    return base if is_full_url(base) else address and resolve(address, base)
