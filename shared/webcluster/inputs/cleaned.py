"""Cleans a supplied document, in the same way for a job and for the library."""

from typing import Any

from webcluster.cleaning import plain_text, storable
from webcluster.inputs.entries import Entry
from webcluster.limits import MAX_TEXT_LENGTH, MAX_TITLE_LENGTH, MAX_URL_LENGTH
from webcluster.schemas import FetchPolicy
from webcluster.urls import without_credentials

# Markup shrinks when it is cleaned, so more is cleaned than will be kept; but not without bound.
_MARKUP_ALLOWANCE = 25


def cleaned(entry: Entry) -> Entry:
    """Free of markup and within the limits, with its snippet at the start of its text."""
    url = storable(entry.url or "").strip() or None
    problem = entry.problem and storable(entry.problem)
    if url and len(url) > MAX_URL_LENGTH:
        url, problem = url[:MAX_URL_LENGTH], f"The URL is longer than {MAX_URL_LENGTH:,} characters."
    return Entry(
        id=storable(entry.id) if isinstance(entry.id, str) else entry.id,
        url=url,
        title=" ".join(_clean(entry.title, MAX_TITLE_LENGTH).split()),
        text=_clean(f"{entry.snippet}\n{entry.text}", MAX_TEXT_LENGTH),
        vector=entry.vector,
        cells=entry.cells and [_clean_cell(cell, entry.url) for cell in entry.cells],
        problem=problem,
    )


def is_to_be_fetched(entry: Entry, fetch: FetchPolicy) -> bool:
    """Takes a cleaned entry."""
    is_wanted = fetch == "always" or (fetch == "missing" and not entry.text)
    return bool(entry.url and not entry.problem and is_wanted)


def _clean(text: str, length: int) -> str:
    return plain_text(text[: length * _MARKUP_ALLOWANCE])[:length]


def _clean_cell(cell: Any, url: str | None) -> Any:
    """Numbers and the like keep their type, for the export."""
    if isinstance(cell, dict):
        return {name: _clean_cell(part, url) for name, part in cell.items()}
    if not isinstance(cell, str):
        return cell
    return storable(cell.replace(url, without_credentials(url)) if url and "@" in url else cell)
