"""Tells a URL from other text. Whether it may be fetched is for the worker to say."""

import re
from collections.abc import Iterable

from webcluster.inputs.bounds import up_to_limit
from webcluster.inputs.entries import Entry, Fields, Listing
from webcluster.limits import MAX_URL_LENGTH
from webcluster.urls import resolve

# Controls and zero-width marks come along when a URL is copied.
_INVISIBLE = re.compile(r"[\x00-\x08\x0e-\x1f\u200b\u200e\u200f\u2060\ufeff]")
_WRAPPING = ' \t\r\n\xa0\u3000<>"“”‘’`'
_REST = r"(?::\d{1,5})?(?:[/?#].*)?"
_FULL = re.compile(rf"https?://(?:[^\s/@]*@)?(?:[^\s/?#:,;|<>\"@\[]+|\[[0-9a-f:.]+\]){_REST}", re.IGNORECASE)
_BARE = re.compile(
    rf"(?://)?(?:(?:[\w-]+\.)+(?:[^\W\d_]{{2,}}|xn--[\w-]+)\.?|\d+\.\d+\.\d+\.\d+|localhost|\[[0-9a-f:]+\]){_REST}",
    re.IGNORECASE,
)
# These look like host names, but no top-level domain has such a name.
_FILE_NAME = re.compile(
    r"[^/?#]*\.(?:[sx]?html?|php|aspx?|jsp|pdf|txt|[ct]sv|docx?|xlsx?|pptx?|json|xml|jpe?g|png|gif|svg|webp"
    r"|css|js|log|exe|gz|mp[34])(?:[?#].*)?",
    re.IGNORECASE,
)
_OTHER_SCHEME = re.compile(r"(?!https?:)[a-z][a-z+-]*:\S", re.IGNORECASE)
# A cell that is all one link: a spreadsheet's formula, Markdown or HTML.
_WRITTEN_LINK = re.compile(
    r"""=HYPERLINK\("(https?://[^"]++)"[,;)].*|\[[^\]]*+\]\((https?://\S+)\)"""
    r"""|<a href="(https?://[^"]++)"[^<]*+</a>""",
    re.IGNORECASE,
)
_NEXT_URL = re.compile(r"[\s,;|](?=https?://)")


def tidy(written: str) -> str:
    if len(written) > 2 * MAX_URL_LENGTH:
        return written.strip()  # no URL, however it is tidied
    text = _INVISIBLE.sub("", written).strip(_WRAPPING)
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] == "'" else text


def urls_in_cell(cell: str) -> list[str]:
    """Anything but a link or a run of URLs is returned whole, as the only item."""
    if link := _WRITTEN_LINK.fullmatch(cell.strip()):
        return [link[link.lastindex or 0]]
    if (cell := tidy(cell)).count("://") < 2 or not cell.startswith("http"):
        return [cell]
    return [url.rstrip(" \t\r\n,;|") for url in _NEXT_URL.split(cell)]


def is_full_url(text: str) -> bool:
    return len(text) <= MAX_URL_LENGTH and _FULL.fullmatch(text) is not None


def is_url(text: str) -> bool:
    """Also true of "example.org/a", which means https."""
    if len(text) > MAX_URL_LENGTH:
        return False
    return is_full_url(text) or bool(_BARE.fullmatch(text) and not _FILE_NAME.fullmatch(text))


def absolute(base: str, link: str) -> str:
    """A full URL stays as it was written, for the export."""
    return link if not link or is_full_url(link) else resolve(base, link) or link


def checked(entry: Entry, place: str) -> Entry:
    """The entry, with a problem that names its place if there is neither text nor a page to fetch."""
    url = tidy(entry.url or "")
    entry.url = url[:MAX_URL_LENGTH] or None
    if is_url(url) or entry.snippet.strip() or entry.text.strip() or (entry.title.strip() and not url):
        return entry
    if not url:
        cause = "no URL and no text"
    elif len(url) > MAX_URL_LENGTH:
        cause = f"longer than a URL may be ({MAX_URL_LENGTH:,} characters)"
    elif _OTHER_SCHEME.match(url):
        cause = "not an http or https URL"
    elif url.startswith(("/", "./", "../")):
        cause = "a path without its site's address"
    else:
        cause = "not a URL"
    entry.problem = f"{place}: {cause}"
    return entry


def linked_pages(format: str, fields: Fields, entries: Iterable[Entry], place: str = "link") -> Listing:
    """For the formats whose words are notes on a page: they stand in only if it can't be read."""
    numbered = enumerate(up_to_limit(entries), 1)
    found = [entry if entry.problem else checked(entry, f"{place} {number}") for number, entry in numbered]
    return Listing(found, format, dict(fields), fetch="always")
