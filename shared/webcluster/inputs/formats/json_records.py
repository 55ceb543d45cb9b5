"""Reads JSON and JSON Lines: lists of URLs or documents, search replies, feeds and bookmarks."""

import re
from collections.abc import Iterable
from itertools import islice
from typing import Any

from webcluster.inputs.addresses import checked, linked_pages
from webcluster.inputs.bounds import MAX_COLUMNS, MAX_VALUES, require_at_most, up_to_limit
from webcluster.inputs.columns import are_titles, no_links
from webcluster.inputs.entries import Entry, Fields, InputError, Listing
from webcluster.inputs.envelopes import records_within, with_url_key
from webcluster.inputs.formats.bookmarks import (
    PINBOARD_FIELDS,
    is_browser_bookmarks,
    is_pinboard,
    read_browser_bookmarks,
)
from webcluster.inputs.formats.json_feed import JSON_FEED_FIELDS, is_json_feed, json_feed_entries
from webcluster.inputs.formats.text import numbered_lines
from webcluster.inputs.job_requests import listed_in_request
from webcluster.inputs.json_text import JsonError, load_json
from webcluster.inputs.names import is_aside
from webcluster.inputs.records import Record, absent_paths, cell_of, entry_of, keys_on_offer, paths_read
from webcluster.search.replies import is_reply, read_reply

# A Markdown link or a footnote starts with "[" too.
_JSON_START = re.compile(r"""\s*+(?:\{|\[\s*+(?:["'“\[{\]]|null|\Z))""")
_LEADING_COMMENTS = re.compile(r"(?:\s*+(?://[ \t]|#)[^\r\n]*+)*+")
_SAMPLED_LINES = 20


def is_json(text: str) -> bool:
    """Whether it is meant as JSON, valid or not."""
    return _JSON_START.match(_without_leading_comments(text)) is not None or _is_json_lines(text)


def read_json(text: str, fields: Fields) -> Listing:
    try:
        value = load_json(_without_leading_comments(text), allow_nan=True)
    except JsonError:
        if not _is_json_lines(text):
            raise
        require_at_most(MAX_VALUES, sum(map(text.count, ",[{")), "JSON values")
        lines = up_to_limit(numbered_lines(text))
        values = {f"line {number}": _value_or_fault(line) for number, line in lines}
        if all(isinstance(value, dict) and is_reply(value) for value in values.values()):
            return read_reply(list(values.values()), fields)  # a search's pages, one a line
        return _read_items(values.items(), fields, "jsonl")
    return _read_value(value, fields)


def _without_leading_comments(text: str) -> str:
    return _LEADING_COMMENTS.sub(lambda comments: "\n" * comments[0].count("\n"), text, count=1)


def _is_json_lines(text: str) -> bool:
    lines = [line for _, line in islice(numbered_lines(text), _SAMPLED_LINES)]
    if len(lines) < 2 or lines[0].startswith("[") or lines[0] == "{":
        return False
    is_object = [line.startswith("{") and line.endswith(("}", "},")) for line in lines]
    return (is_object[0] and lines[0].endswith("}")) or 2 * sum(is_object) >= len(lines)


def _value_or_fault(line: str) -> Any:
    try:
        return load_json(line.removesuffix(","), allow_nan=True)
    except JsonError as error:
        return error


def _read_value(value: Any, fields: Fields) -> Listing:
    if is_browser_bookmarks(value):
        return read_browser_bookmarks(value)
    if is_json_feed(value):
        return linked_pages("json-feed", JSON_FEED_FIELDS, json_feed_entries(value), "item")
    if is_reply(value):
        return read_reply(value, fields)
    items, path = listed_in_request(value), ""
    if items is None:
        path, items, fields = records_within(value, fields) or ("", _unless_envelope(value), fields)
    if is_reply(items):
        listing = read_reply(items, fields)
    else:
        numbered = enumerate(up_to_limit(items if isinstance(items, list) else [items]), 1)
        listing = _read_items(((f"item {n}", item) for n, item in numbered), fields, "json")
    if path:
        listing.fields = {field: f"{path}.{key}" for field, key in listing.fields.items()}
    if isinstance(value, dict) and isinstance(query := value.get("query"), str):
        listing.query = query.strip() or None
    return listing


def _unless_envelope(value: Any) -> Any:
    """One object is one document, unless it has no text and its list of records is empty or of no use."""
    if isinstance(value, dict) and not ((entry := entry_of(value)).snippet or entry.text):
        lists = (child for key, child in value.items() if isinstance(child, list) and not is_aside(key))
        if any(all(isinstance(item, dict) for item in items) for items in lists):
            return []
    return value


def _read_items(items: Iterable[tuple[str, Any]], fields: Fields, format: str) -> Listing:
    places, values = [], []
    for place, value in items:
        places.append(place)
        values.append(value)
    records: list[Record] = [
        value if isinstance(value, dict) else {"url": value} if isinstance(value, str) else {}
        for value in values
    ]
    columns = list(dict.fromkeys(key for record in records for key in record))
    require_at_most(MAX_COLUMNS, len(columns), "different keys")
    require_at_most(MAX_VALUES, len(columns) * len(records), "cells")
    for field, path in absent_paths(records, fields).items():
        raise InputError(f'fields.{field}: no item has "{path}"; they have: {keys_on_offer(records)}')

    listing = Listing([], format)
    if records and is_pinboard(records[0]):
        listing.format, listing.fetch, fields = "pinboard", "always", PINBOARD_FIELDS | dict(fields)
    mapped, fields = fields, with_url_key(records, fields)
    listing.entries = [_entry(*item, fields) for item in zip(places, values, records, strict=True)]
    listing.fields = {field: ", ".join(paths) for field, paths in paths_read(records, fields).items()}
    if columns and not any(entry.url or entry.snippet or entry.text for entry in listing.entries):
        titles = [entry.title for entry in listing.entries]
        if not any(titles) or not ("title" in mapped or are_titles(listing.fields.get("title", ""), titles)):
            raise no_links(columns)
    if columns not in ([], ["url"]):
        listing.columns = [key for key in columns if key != listing.fields.get("vector")]
        for entry, record in zip(listing.entries, records, strict=True):
            entry.cells = [cell_of(record.get(column)) for column in listing.columns]
    return listing


def _entry(place: str, value: Any, record: Record, fields: Fields) -> Entry:
    if isinstance(value, JsonError):
        return Entry(problem=f"{place}: not valid JSON at column {value.column}: {value.cause}")
    if isinstance(value, str):
        return checked(Entry(url=value), place)
    if isinstance(value, dict):
        return checked(entry_of(record, fields), place)
    return Entry(problem=f"{place}: neither a URL nor an object")
