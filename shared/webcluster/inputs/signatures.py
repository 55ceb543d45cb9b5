"""Tells a file's format by how it starts."""

import re
from typing import Literal

from webcluster.inputs.entries import InputError

GZIP = b"\x1f\x8b"

_SAVE_AS = "Save the list as text, CSV, XLSX, JSON or bookmarks in HTML."
_OTHER_FORMATS = {
    rb"%PDF-": "a PDF",
    rb"\{\\rtf": "rich text (RTF)",
    rb"WARC/\d|filedesc://": "a web archive (WARC)",
    rb"(?:[\w-]+:.*\n(?:[ \t].*\n)*+)*?(?i:MIME-Version):": "a saved page or an e-mail (MHTML or EML)",
    rb"mozLz4": "a Firefox backup compressed as jsonlz4",
    rb"bplist": "a property list",
    rb"SQLite format 3\0": "an SQLite database",
    rb"PAR1\x15": "a Parquet file",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "a picture",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a|\x1f\x8b": "compressed, and not by gzip alone",
    rb"(?s:.{257})ustar[\0 ]": "a tar archive",
}
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a]")
_HEAD = 4096

# "<https://example.org>" is a URL in brackets, and no tag.
_FIRST_TAG = re.compile(
    r"\s*+(?P<declaration><\?xml)?(?:(?(declaration)[^>]*+>)(?:\s++|<\?[^>]*+>|(?><!--.*?-->))*+)"
    r"<(?:!doctype\s++|[a-z]\w*+:(?=[a-z]))?(?P<name>[a-z][\w-]*+)(?=[\s>]|/>)",
    re.IGNORECASE | re.DOTALL,
)
_XML_ROOTS = {"urlset", "sitemapindex", "rss", "rdf", "feed", "opml", "posts", "xbel"}
_HTML_ROOTS = {"html", "head", "body", "meta", "netscape-bookmark-file-1"}
# An inline link, a link's definition, a code fence or front matter.
_MARKDOWN = re.compile(
    r"\]\(\s?<?https?://|^ {0,3}\[[^\[\]\n]++\]: +<?https?://|^```|\A---\r?\n\w+:", re.MULTILINE
)
_BULLETED_URL = re.compile(r"^[-*+] <?https?://", re.MULTILINE)


def refuse_other_formats(data: bytes) -> None:
    for signature, name in _OTHER_FORMATS.items():
        if re.match(signature, data[:_HEAD]):
            raise InputError(f"The file is {name}, which is not read. {_SAVE_AS}")


def workbook_format(data: bytes) -> str | None:
    if data.startswith(b"PK\x03\x04"):
        return "ods" if b"opendocument" in data[:100] else "xlsx"
    return "xls" if data.startswith(b"\xd0\xcf\x11\xe0") else None


def require_text(text: str) -> None:
    if not text.strip("\ufeff\u200b\xa0 \t\r\n\f"):
        raise InputError("It is empty. Give one address a line, or a table with a column of links.")
    start = text[:_HEAD]
    if len(_CONTROL.findall(start)) > max(8, len(start) // 20):
        raise InputError(f"The file is not text, or not in UTF-8. {_SAVE_AS}")


def markup_format(text: str) -> Literal["html", "markdown", "xml"] | None:
    """For a text that starts with a tag. A README often does, and goes on in Markdown."""
    if not (tag := _FIRST_TAG.match(text)):
        return "markdown" if text.lstrip().startswith("<!--") and is_markdown(text) else None
    name = tag["name"].lower()
    if name in _HTML_ROOTS:
        return "html"
    if name in _XML_ROOTS or tag["declaration"]:
        return "xml"
    return "markdown" if is_markdown(text) or _BULLETED_URL.search(text) else "html"


def is_markdown(text: str) -> bool:
    return _MARKDOWN.search(text) is not None
