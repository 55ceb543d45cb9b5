"""Reads a file that lists documents. Names and content types lie, so the content tells the form."""

import re

from w3lib.encoding import html_to_unicode

from webcluster.inputs.bookmarks import html_bookmarks, is_markup
from webcluster.inputs.bounds import MAX_VALUES, require_at_most
from webcluster.inputs.delimited import read_delimited
from webcluster.inputs.entries import Fields, InputError, Listing
from webcluster.inputs.json_files import read_json
from webcluster.inputs.lines import read_lines
from webcluster.inputs.workbooks import is_workbook, read_workbook

_FORMS = "text, CSV, TSV, XLSX, JSON, JSON Lines or bookmarks as HTML"
_OTHER_FORMS = {
    b"%PDF-": "a PDF",
    b"{\\rtf": "rich text",
    b"\x1f\x8b": "compressed",
    b"mozLz4": "compressed",
    b"bplist": "a property list",
}
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a]")
_OPENING_FENCE = re.compile(r"(\s*+)```\w*+[ \t]*+(?=[\r\n])")


def read_listing(data: bytes, fields: Fields | None = None) -> Listing:
    """Every document in the file, in order. A malformed line is an entry with a `problem`.

    Raises InputError if nothing in it can be used, and TooManyDocuments past a stated limit.
    """
    listing = read_workbook(data) if is_workbook(data) else _read_text(_text_of(data))
    if not listing.is_search and all(entry.problem for entry in listing.entries):
        first = f" ({listing.entries[0].problem})" if listing.entries else ""
        raise InputError(
            f"the file lists no URL or document{first}; give one URL a line, or a table or JSON objects with"
            " a url, title, snippet or text"
        )
    return listing


def _text_of(data: bytes) -> str:
    for signature, form in _OTHER_FORMS.items():
        if data.startswith(signature):
            raise InputError(f"the file is {form}; save the list as {_FORMS}")
    _, text = html_to_unicode(None, data)
    start = text[:4096]
    if len(_CONTROL.findall(start)) > max(8, len(start) // 20):
        raise InputError(f"the file is not text; save the list as {_FORMS}, in UTF-8")
    require_at_most(MAX_VALUES, max(text.count("\n"), text.count("\r")), "lines")
    if fence := _OPENING_FENCE.match(text):  # copied from a chat or a README
        text = fence[1] + text[fence.end() :].rstrip().removesuffix("```")
    return text


def _read_text(text: str) -> Listing:
    if is_markup(text):
        return html_bookmarks(text)
    return read_json(text) or read_delimited(text) or read_lines(text)


def is_file_json(value: dict[str, object]) -> bool:
    """Whether a JSON object is a search reply, a feed or bookmarks, rather than a job request."""
    return bool(
        value.keys() & {"hits", "response", "unresponsive_engines", "number_of_results", "roots", "children"}
    )
