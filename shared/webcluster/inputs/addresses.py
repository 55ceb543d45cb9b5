"""Tells a URL from other text. Whether it may be fetched is for the worker to say."""

import re

from webcluster.inputs.entries import Entry
from webcluster.limits import MAX_URL_LENGTH

# Colour codes, controls and zero-width marks come along when a URL is copied.
_INVISIBLE = re.compile(r"\x1b\[[0-9;]{0,20}m|[\x00-\x08\x0e-\x1f\u200b\u200e\u200f\u2060\ufeff]")
_WRAPPING = ' \t\r\n\xa0\u3000<>"“”‘’`'
_REST = r"(?::\d{1,5})?(?:[/?#].*)?"
_FULL = re.compile(rf"https?://(?:[^\s/@]*@)?(?:[^\s/?#:,;|<>\"@\[]+|\[[0-9a-f:.]+\]){_REST}", re.IGNORECASE)
_BARE = re.compile(
    rf"(?://)?(?:(?:[\w-]+\.)+(?:[^\W\d_]{{2,}}|xn--[\w-]+)\.?|\d+\.\d+\.\d+\.\d+|localhost|\[[0-9a-f:]+\]){_REST}",
    re.IGNORECASE,
)
_OTHER_SCHEME = re.compile(r"(?!https?:)[a-z][a-z+-]*:\S", re.IGNORECASE)


def tidy(written: str) -> str:
    if len(written) > 2 * MAX_URL_LENGTH:
        return written.strip()  # no URL, however it is tidied
    text = _INVISIBLE.sub("", written).strip(_WRAPPING)
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] == "'" else text


def is_full_url(text: str) -> bool:
    return len(text) <= MAX_URL_LENGTH and _FULL.fullmatch(text) is not None


def is_url(text: str) -> bool:
    """Also true of "example.org/a", which means https."""
    return is_full_url(text) or (len(text) <= MAX_URL_LENGTH and _BARE.fullmatch(text) is not None)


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
    else:
        cause = "not a URL"
    entry.problem = f"{place}: {cause}"
    return entry
