"""Makes rows of the documents that a job is given."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from webcluster.inputs.cleaned import cleaned, is_to_be_fetched
from webcluster.inputs.entries import Entry
from webcluster.schemas import FetchPolicy
from webcluster.store.database import digest
from webcluster.store.given_vectors import packed_vectors
from webcluster.store.texts import NewTexts
from webcluster.urls import with_scheme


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
    entry = cleaned(entry)
    url, problem, cells, wanted = entry.url, entry.problem, entry.cells, is_to_be_fetched(entry, fetch)
    if not (wanted or problem or entry.title or entry.text or entry.vector):
        problem = 'It has no text, and fetch is "never".' if url else "It has neither text nor a URL."
    return {
        "given_id": None if entry.id is None else json.dumps(entry.id),
        "url": url,
        "page_key": page_key(owner, url) if url and wanted else None,
        "ready": False,
        "problem": problem,
        "title": entry.title,
        "text_key": texts.key_of(entry.text) if entry.text else None,
        "cells_key": None if cells is None else texts.key_of(json.dumps(cells, ensure_ascii=False)),
    }
