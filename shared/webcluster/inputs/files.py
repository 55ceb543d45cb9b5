"""Reads a file that lists documents. Names and content types lie, so the content tells the format."""

import gzip
import io
import math
import re
import threading
import zlib
from typing import Literal

from frostwork.encoding import autodetect_encoding
from w3lib.encoding import html_to_unicode

from webcluster.cleaning import TERMINAL_CODE
from webcluster.inputs import signatures
from webcluster.inputs.bounds import MAX_UNPACKED_MB, MAX_VALUES, require_at_most
from webcluster.inputs.entries import Entry, Fields, InputError, Listing
from webcluster.inputs.formats.delimited import is_surely_table, read_delimited, separator_of
from webcluster.inputs.formats.json_records import is_json, read_json
from webcluster.inputs.formats.text import read_lines
from webcluster.inputs.formats.workbooks import read_workbook
from webcluster.inputs.isolation import Markup, read_markup

# Twenty for each of the most documents that a job takes; a parser needs seconds for this many.
_MAX_TAGS = 2_000_000
# A small upload may unpack to a thousand times its size, so few are unpacked at once.
_UNPACKING = threading.BoundedSemaphore(2)
_OPENING_FENCE = re.compile(r"(\s*+)```\w*+[ \t]*+(?=[\r\n])")
# "This XML file does not appear to have any style information", in any language, comes along when copied.
_BROWSERS_REMARK = re.compile(r"\s*+[^<\n]++\n\s*+(?=<(?:urlset|sitemapindex|rss|feed)[\s>])")


def read_listing(data: bytes, fields: Fields | None = None) -> Listing:
    """Every document in the file, in order. A malformed line is an entry with a `problem`.

    `fields` names the columns or keys to read. Raises InputError if nothing in the file can be used,
    AmbiguousInput if `fields` has to settle it, and TooManyDocuments past a stated limit.
    """
    if not data.startswith(signatures.GZIP):
        return _read(data, fields or {})
    with _UNPACKING:
        return _read(_gunzipped(data), fields or {})


def _read(data: bytes, fields: Fields) -> Listing:
    signatures.refuse_other_formats(data)
    if workbook := signatures.workbook_format(data):
        listing = read_workbook(data, fields, workbook)
    else:
        listing = _read_text(data, fields)
    if not (listing.is_search or listing.sitemaps) and all(entry.problem for entry in listing.entries):
        first = f" ({listing.entries[0].problem})" if listing.entries else ""
        raise InputError(
            f"No links were found in it{first}. Give one address a line, or a table with a column of links"
            " or of text."
        )
    if listing.fetch == "always" and (own := _fetch_for_shared_pages(listing.entries)):
        listing.fetch = own
        listing.notes.append("Most rows share their URL with others, so by default their own text is read.")
    return listing


def _fetch_for_shared_pages(entries: list[Entry]) -> Literal["missing", "never"] | None:
    """If many rows have one URL, as a product's reviews do, its page would make them all alike."""
    linked = [entry for entry in entries if entry.url]
    most = 2 * len({entry.url for entry in linked})
    if len({(e.url, e.snippet, e.text) for e in linked if e.snippet or e.text}) > most:
        return "missing"
    return "never" if len({(e.url, e.title) for e in linked if e.title}) > most else None


def _gunzipped(data: bytes) -> bytes:
    try:
        unpacked = gzip.GzipFile(fileobj=io.BytesIO(data)).read((MAX_UNPACKED_MB << 20) + 1)
    except (OSError, EOFError, zlib.error):
        raise InputError("It is a gzip file that is damaged or cut short. Download it again.") from None
    require_at_most(MAX_UNPACKED_MB, math.ceil(len(unpacked) / 2**20), "MB in it once unpacked")
    return unpacked


def _read_text(data: bytes, fields: Fields) -> Listing:
    # With a charset given, a <meta> tag that the text only mentions is not obeyed.
    _, text = html_to_unicode(f"text/plain; charset={autodetect_encoding(data)}", data)
    text = TERMINAL_CODE.sub("", text)
    signatures.require_text(text)
    require_at_most(MAX_VALUES, max(text.count("\n"), text.count("\r")), "lines")
    if (fence := _OPENING_FENCE.match(text)) and text.count("```") <= 2:  # copied from a chat or a README
        text = fence[1] + text[fence.end() :].replace("```", "")
        data = text.encode()
    if remark := _BROWSERS_REMARK.match(text):
        text = text[remark.end() :]
        data = text.encode()

    if markup := signatures.markup_format(text):
        return _read_markup(markup, html_to_unicode(None, data)[1] if markup != "markdown" else text, fields)
    if is_json(text):
        return read_json(text, fields)
    separator = separator_of(text, fields)
    if not fields and signatures.is_markdown(text) and not (separator and is_surely_table(text, separator)):
        return _read_markup("markdown", text, fields)
    if separator:
        return read_delimited(text, separator, fields)
    _refuse_fields(fields, "a plain list")
    return read_lines(text)


def _read_markup(format: Markup, text: str, fields: Fields) -> Listing:
    _refuse_fields(fields, "Markdown" if format == "markdown" else format.upper())
    require_at_most(_MAX_TAGS, text.count("<") + text.count("="), "tags and attributes")
    return read_markup(format, text)


def _refuse_fields(fields: Fields, format: str) -> None:
    if fields:
        raise InputError(f"fields: it names a table's columns or JSON keys, and this file reads as {format}")
