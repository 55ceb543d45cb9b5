"""Tells what a response holds. Servers often name the wrong type, so the bytes come first."""

import codecs
import re
from enum import Enum, auto
from typing import NamedTuple

from webcluster_worker.fetch.outcomes import Unread

NOT_A_PAGE = Unread("unsupported", "The URL leads to a file that is not HTML, PDF or plain text.")

SNIFFED_BYTES = 1024
GZIP_MAGIC = b"\x1f\x8b\x08"
_PROMPT_SECONDS = 5
_STARTS_AS_HTML = re.compile(
    rb"\s*(?:<\?xml[^>]*>\s*)?<(?:!--|(?:!doctype\s+html|html|head|body|title|meta|script|h1|div|p|table)[\s>])",
    re.IGNORECASE,
)
_PDF_HEADER = re.compile(rb"^\s*%PDF-\d", re.MULTILINE)
_CONTROL_BYTES = bytes([*range(9), 11, *range(14, 27), *range(28, 32)])
_MARKUP_TYPES = re.compile(r"text/html|application/xhtml\+xml|(?:text|application)/(?:(?:rss|atom)\+)?xml")
_TEXT_TYPES = re.compile(r"text/(?!css|javascript|event-stream).*|.*(?:octet-stream|unknown|pdf)|\*/\*|[^/]*")
_REFRESH = re.compile(
    r"""\s*(\d{1,9})[\d.]*\s*[;,\s]\s*(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.*))""", re.I | re.S
)


class Format(Enum):
    HTML = auto()
    PDF = auto()
    TEXT = auto()
    OTHER = auto()


def sniff(body: bytes, content_type: str | None) -> Format:
    """Needs only the first SNIFFED_BYTES of the body."""
    start = body[:SNIFFED_BYTES].removeprefix(codecs.BOM_UTF8)
    content_type = (content_type or "").lower()
    media_type = re.split("[;,]", content_type)[0].strip()
    is_wide = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or "utf-16" in content_type
    if media_type != "image/svg+xml" and _STARTS_AS_HTML.match(start.translate(None, b"\0\xfe\xff")):
        return Format.HTML
    if _PDF_HEADER.search(start):
        return Format.PDF
    # One byte in ten of compressed data is a control character; text has a stray one at most.
    if not is_wide and len(start) - len(start.translate(None, _CONTROL_BYTES)) > 2 + len(start) // 20:
        return Format.OTHER
    if _MARKUP_TYPES.fullmatch(media_type):
        return Format.HTML
    return Format.TEXT if _TEXT_TYPES.fullmatch(media_type) else Format.OTHER


class Refresh(NamedTuple):
    location: str
    seconds: int

    @property
    def is_prompt(self) -> bool:
        """It comes before anybody could read the page."""
        return self.seconds <= _PROMPT_SECONDS


def parse_refresh(value: str) -> Refresh | None:
    """A Refresh header or meta tag, if it names a place to go."""
    match = _REFRESH.match(value)
    location = match and (match[2] or match[3] or match[4] or "").strip()
    return Refresh(location, int(match[1])) if match and location else None
