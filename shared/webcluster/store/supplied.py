"""Cleans and checks the documents that a job is given, and makes rows of them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from webcluster.cleaning import plain_text, storable
from webcluster.inputs.entries import Entry
from webcluster.limits import MAX_TEXT_LENGTH, MAX_TITLE_LENGTH, MAX_URL_LENGTH
from webcluster.schemas import FetchPolicy
from webcluster.store.database import digest
from webcluster.store.given_vectors import packed_vectors
from webcluster.store.texts import NewTexts
from webcluster.urls import with_scheme, without_credentials

# Markup shrinks when it is cleaned, so more is cleaned than will be kept; but not without bound.
_MARKUP_ALLOWANCE = 25


@dataclass(frozen=True)
class NewDocuments:
    rows: list[dict[str, Any]]
    texts: NewTexts


def rows_for(
    job_id: str, owner: str, entries: Sequence[Entry], fetch: FetchPolicy, first: int = 0
) -> NewDocuments:
    """Call it before the transaction, which should be short."""
    texts = NewTexts(owner)
    rows = [
        {"job_id": job_id, "position": position, "vector": vector, **_row(owner, entry, fetch, texts)}
        for position, (entry, vector) in enumerate(zip(entries, packed_vectors(entries), strict=True), first)
    ]
    return NewDocuments(rows, texts)


def page_key(owner: str, url: str) -> bytes:
    return digest(owner, with_scheme(url).partition("#")[0])


def _row(owner: str, entry: Entry, fetch: FetchPolicy, texts: NewTexts) -> dict[str, Any]:
    title = " ".join(_clean(entry.title, MAX_TITLE_LENGTH).split())
    text = _clean(f"{entry.snippet}\n{entry.text}", MAX_TEXT_LENGTH)
    url = storable(entry.url or "").strip() or None
    problem = entry.problem and storable(entry.problem)
    if url and len(url) > MAX_URL_LENGTH:
        url, problem = url[:MAX_URL_LENGTH], f"The URL is longer than {MAX_URL_LENGTH:,} characters."
    wanted = url and not problem and (fetch == "always" or (fetch == "missing" and not text))
    if not (wanted or problem or title or text):
        problem = 'It has no text, and fetch is "never".' if url else "It has neither text nor a URL."
    cells = entry.cells and [_clean_cell(cell, entry.url) for cell in entry.cells]
    return {
        "given_id": None if entry.id is None else json.dumps(_clean_id(entry.id)),
        "url": url,
        "page_key": page_key(owner, url) if url and wanted else None,
        "ready": False,
        "problem": problem,
        "title": title,
        "text_key": texts.key_of(text) if text else None,
        "cells_key": None if cells is None else texts.key_of(json.dumps(cells, ensure_ascii=False)),
    }


def _clean(text: str, length: int) -> str:
    return plain_text(text[: length * _MARKUP_ALLOWANCE])[:length]


def _clean_id(given: str | int) -> str | int:
    return storable(given) if isinstance(given, str) else given


def _clean_cell(cell: Any, url: str | None) -> Any:
    """Numbers and the like keep their type, for the export."""
    if isinstance(cell, dict):
        return {name: _clean_cell(part, url) for name, part in cell.items()}
    if not isinstance(cell, str):
        return cell
    return storable(cell.replace(url, without_credentials(url)) if url and "@" in url else cell)
