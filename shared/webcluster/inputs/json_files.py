"""Reads JSON and JSON Lines files: lists of URLs or documents, search replies and browsers' bookmarks."""

import json
import re
from collections.abc import Iterable
from itertools import islice
from typing import Any

from webcluster.inputs.addresses import checked
from webcluster.inputs.bookmarks import json_bookmarks
from webcluster.inputs.bounds import MAX_COLUMNS, MAX_VALUES, require_at_most, up_to_limit
from webcluster.inputs.entries import Entry, InputError, Listing
from webcluster.inputs.json_text import JsonError, load_json
from webcluster.inputs.lines import numbered_lines
from webcluster.inputs.records import entry_of
from webcluster.inputs.results import error_of, hits_of, read_results
from webcluster.schemas import JobRequest

# A Markdown link or a footnote starts with "[" too.
_JSON_START = re.compile(r"""\s*+(?:\{|\[\s*+(?:["'“\[{\]]|null|\Z))""")
_LEADING_COMMENTS = re.compile(r"(?:\s*+(?://[ \t]|#)[^\r\n]*+)++")
_SAMPLED_LINES = 20


def read_json(text: str) -> Listing | None:
    """None if the text is not meant as JSON."""
    if comments := _LEADING_COMMENTS.match(text):
        text = "\n" * comments[0].count("\n") + text[comments.end() :]
    if not _JSON_START.match(text):
        return _read_json_lines(text) if _is_json_lines(text) else None
    try:
        value = load_json(text, nan_as_null=True)
    except JsonError:
        if _is_json_lines(text):
            return _read_json_lines(text)
        raise
    return _listing_of(value)


def _is_json_lines(text: str) -> bool:
    lines = [line for _, line in islice(numbered_lines(text), _SAMPLED_LINES)]
    if len(lines) < 2 or lines[0].startswith("[") or lines[0] == "{":
        return False
    is_object = [line.startswith("{") and line.endswith(("}", "},")) for line in lines]
    return (is_object[0] and lines[0].endswith("}")) or 2 * sum(is_object) >= len(lines)


def _read_json_lines(text: str) -> Listing:
    require_at_most(MAX_VALUES, sum(map(text.count, ",[{")), "JSON values")
    lines = up_to_limit(numbered_lines(text))
    return _listing_of_items((f"line {number}", _value_or_fault(line)) for number, line in lines)


def _value_or_fault(line: str) -> Any:
    try:
        return load_json(line.removesuffix(","), nan_as_null=True)
    except JsonError as error:
        return Entry(problem=f"not valid JSON at column {error.column}: {error.cause}")


def _listing_of(value: Any) -> Listing:
    match value:
        case [{"_source": _}, *_]:
            return Listing(read_results(value), is_search=True)
        case list():
            return _listing_of_items((f"item {n}", item) for n, item in enumerate(up_to_limit(value), 1))
        case {"roots": dict()} | {"children": list(), "type": "text/x-moz-place-container"}:
            return json_bookmarks(value)
        case {"urls": list(items)} | {"documents": list(items)}:
            _refuse_job_fields(value)
            listing = _listing_of(items)
        case {"results": dict(response)}:
            _refuse_job_fields(value)
            listing = Listing(read_results(response), is_search=True)
        case _ if hits_of(value) is not None or error_of(value):
            listing = Listing(read_results(value), is_search=True)
        case _:
            return _listing_of_items([("line 1", value)])
    if isinstance(query := value.get("query"), str):
        listing.query = query.strip() or None
    return listing


def _refuse_job_fields(request: dict[str, Any]) -> None:
    """A listing has no room for a job's other fields, and dropping them would change the result."""
    given = [name for name in JobRequest.model_fields if name != "query" and request.get(name) is not None]
    if len(given) > 1:
        raise InputError(
            f"{', '.join(given)}: a whole job request must be plain UTF-8 JSON with one source of documents"
        )


def _listing_of_items(items: Iterable[tuple[str, Any]]) -> Listing:
    entries, records = [], []
    for place, item in items:
        if isinstance(item, dict):
            require_at_most(MAX_COLUMNS, len(item), "different keys")
        if isinstance(item, Entry):
            entry = Entry(problem=f"{place}: {item.problem}")
        elif isinstance(item, (str, dict)):
            entry = checked(Entry(url=item) if isinstance(item, str) else entry_of(item), place)
        else:
            entry = Entry(problem=f"{place}: neither a URL nor an object")
        entries.append(entry)
        records.append(item if isinstance(item, dict) else {"url": item} if isinstance(item, str) else {})
    columns = list(dict.fromkeys(key for record in records for key in record))
    if columns in ([], ["url"]):
        return Listing(entries)
    require_at_most(MAX_COLUMNS, len(columns), "different keys")
    require_at_most(MAX_VALUES, len(columns) * len(records), "cells")
    for entry, record in zip(entries, records, strict=True):
        entry.cells = [_cell_of(record.get(column)) for column in columns]
    return Listing(entries, columns=columns)


def _cell_of(value: Any) -> str:
    return "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
