"""A job's documents: as they were supplied, and as they read once their pages are in."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    bindparam,
    func,
    insert,
    literal,
    null,
    select,
    update,
)

from webcluster.cleaning import plain_text, storable
from webcluster.inputs.entries import Entry
from webcluster.limits import MAX_TEXT_LENGTH, MAX_TITLE_LENGTH, MAX_URL_LENGTH
from webcluster.schemas import FetchPolicy
from webcluster.store import jobs
from webcluster.store.database import BATCH, Record, batches, digest
from webcluster.store.given_vectors import dimensions_of, packed_vectors
from webcluster.store.tables.documents import documents, pages
from webcluster.store.tables.results import assignments
from webcluster.urls import with_scheme, without_credentials

# Markup shrinks when it is cleaned, so more is cleaned than will be kept; but not without bound.
_MARKUP_ALLOWANCE = 25


def _of_page(column: ColumnElement[Any], *conditions: ColumnElement[bool]) -> ColumnElement[Any]:
    """Not a join, for which a batch of documents could be matched against all of a job's pages."""
    own = (pages.c.job_id == documents.c.job_id, pages.c.key == documents.c.page_key)
    return select(column).where(*own, *conditions).correlate(documents).scalar_subquery()


_was_read = pages.c.reason.is_(None)
TEXT = func.coalesce(_of_page(pages.c.text, _was_read), documents.c.text)
# People are shown the title that they supplied; the engine reads the page's own.
SHOWN_TITLE = func.coalesce(func.nullif(documents.c.title, ""), _of_page(pages.c.title), "")
_READ_TITLE = func.coalesce(func.nullif(_of_page(pages.c.title), ""), documents.c.title)
CELLS = documents.c.cells
REASON = func.coalesce(documents.c.problem, _of_page(pages.c.reason))
# A supplied snippet stands in for a page that could not be read; a title alone does not.
READABLE = (
    (documents.c.text != "")
    | (documents.c.page_key.is_(None) & documents.c.problem.is_(None))
    | _of_page(pages.c.fetched_at, _was_read).is_not(None)
)

_OF_JOB = documents.c.job_id == bindparam("job")
_IN_RANGE = _OF_JOB & documents.c.position.between(bindparam("first"), bindparam("last"))
# With their range too, because PostgreSQL before 17 may not look a list up in the index.
_LISTED = _IN_RANGE & documents.c.position.in_(bindparam("positions", expanding=True))
_CONTENT = select(
    *documents.c["position", "url"],
    _READ_TITLE.label("title"),
    func.substr(TEXT, 1, bindparam("characters")).label("text"),
    READABLE.label("readable"),
    REASON.label("reason"),
).order_by(documents.c.position)
_CONTENT_OF_RANGE, _CONTENT_OF_LISTED = _CONTENT.where(_IN_RANGE), _CONTENT.where(_LISTED)
_VECTORS = select(*documents.c["position", "vector"]).where(_LISTED, documents.c.vector.is_not(None))
_UNREADY = (
    select(*documents.c["position", "url", "page_key"])
    .where(_OF_JOB, ~documents.c.ready)
    .order_by(documents.c.position)
)
_MARK_READY = update(documents).where(_IN_RANGE, ~documents.c.ready).values(ready=True)


def rows_for(
    job_id: str, owner: str, entries: Sequence[Entry], fetch: FetchPolicy, first: int = 0
) -> list[dict[str, Any]]:
    """Cleans and checks what was supplied. Call it before the transaction, which should be short."""
    return [
        {"job_id": job_id, "position": position, "vector": vector, **_row(owner, entry, fetch)}
        for position, (entry, vector) in enumerate(zip(entries, packed_vectors(entries), strict=True), first)
    ]


def page_key(owner: str, url: str) -> bytes:
    return digest(owner, with_scheme(url).partition("#")[0])


def _row(owner: str, entry: Entry, fetch: FetchPolicy) -> dict[str, Any]:
    title = " ".join(_clean(entry.title, MAX_TITLE_LENGTH).split())
    text = _clean(f"{entry.snippet}\n{entry.text}", MAX_TEXT_LENGTH)
    url = storable(entry.url or "").strip() or None
    problem = entry.problem and storable(entry.problem)
    if url and len(url) > MAX_URL_LENGTH:
        url, problem = url[:MAX_URL_LENGTH], f"The URL is longer than {MAX_URL_LENGTH:,} characters."
    wanted = url and not problem and (fetch == "always" or (fetch == "missing" and not text))
    if not (wanted or problem or title or text):
        problem = 'It has no text, and fetch is "never".' if url else "It has neither text nor a URL."
    return {
        "given_id": None if entry.id is None else json.dumps(_clean_id(entry.id)),
        "url": url,
        "page_key": page_key(owner, url) if url and wanted else None,
        "ready": False,
        "problem": problem,
        "title": title,
        "text": text,
        "cells": entry.cells and [_clean_cell(cell, entry.url) for cell in entry.cells],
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


def add(connection: Connection, rows: Sequence[dict[str, Any]]) -> None:
    for batch in batches(rows):
        connection.execute(insert(documents), batch)
    if vector := next((row["vector"] for row in rows if row["vector"]), None):
        jobs.change(connection, rows[0]["job_id"], dimensions=dimensions_of(vector))


def append(connection: Connection, job: Record, entries: Sequence[Entry], fetch: FetchPolicy) -> range:
    """Adds documents to a locked job that is running, and returns their positions."""
    add(connection, rows_for(job.id, job.owner, entries, fetch, first=job.total))
    jobs.change(connection, job.id, total=job.total + len(entries))
    return range(job.total, job.total + len(entries))


def copy_for_update(connection: Connection, parent_id: str, job_id: str) -> None:
    """All of the parent's documents and none of its pages, which are to be fetched again."""
    source = select(documents).where(documents.c.job_id == parent_id)
    _copy(connection, parent_id, source, job_id, documents.c.position, documents.c.parent_position)


def copy_for_retry(connection: Connection, parent_id: str, job_id: str) -> None:
    """All of the parent's documents, with those of its pages that were read."""
    copy_for_update(connection, parent_id, job_id)
    _copy_pages(connection, parent_id, job_id, pages.c.reason.is_(None))


def copy_for_gather(
    connection: Connection, parent_id: str, job_id: str, cluster_ids: Collection[int], unclustered: bool
) -> None:
    """The chosen clusters' documents, numbered from 0, with every fetch's outcome so that none repeats."""
    chosen = assignments.c.cluster.in_(cluster_ids)
    source = (
        select(documents)
        .join(
            assignments,
            (assignments.c.job_id == parent_id) & (assignments.c.position == documents.c.position),
        )
        .where(
            documents.c.job_id == parent_id,
            chosen | assignments.c.cluster.is_(None) if unclustered else chosen,
        )
    )
    _copy(
        connection,
        parent_id,
        source,
        job_id,
        func.row_number().over(order_by=documents.c.position) - 1,
        documents.c.position,
    )
    _copy_pages(
        connection,
        parent_id,
        job_id,
        pages.c.key.in_(select(documents.c.page_key).where(documents.c.job_id == job_id)),
    )


def _copy(
    connection: Connection,
    parent_id: str,
    source: Select[Any],
    job_id: str,
    position: Any,
    parent_position: Any,
) -> None:
    changed = {
        "job_id": literal(job_id),
        "position": position,
        "parent_position": parent_position,
        "piece": null(),
        "ready": literal(False),
    }
    columns = [changed.get(column.name, column) for column in documents.c]
    connection.execute(insert(documents).from_select(documents.c.keys(), source.with_only_columns(*columns)))
    jobs.inherit(connection, parent_id, job_id)


def _copy_pages(connection: Connection, parent_id: str, job_id: str, wanted: Any) -> None:
    copies = select(
        literal(job_id), pages.c.key, *pages.c["fetched_at", "validator", "reason", "title", "text"]
    )
    connection.execute(
        insert(pages).from_select(
            ["job_id", "key", "fetched_at", "validator", "reason", "title", "text"],
            copies.where(pages.c.job_id == parent_id, wanted),
        )
    )


def unready(connection: Connection, job_id: str, piece: int | None = None) -> Sequence[Record]:
    """Position, URL and page key of what is still to be read, in the whole job or in one piece of it."""
    statement = _UNREADY if piece is None else _UNREADY.where(documents.c.piece == piece)
    return connection.execute(statement, {"job": job_id}).all()


def set_pieces(connection: Connection, job_id: str, pieces: Mapping[int, Sequence[int]]) -> None:
    for piece, positions in pieces.items():
        for listed in _listed(job_id, positions):
            connection.execute(update(documents).where(_LISTED), listed | {"piece": piece})


def mark_ready(connection: Connection, job_id: str, positions: Sequence[int]) -> int:
    """Returns how many were not ready before."""
    # As runs of neighbours: pages arrive from all over a job, so their one range would be all of it.
    grouped = groupby(enumerate(sorted(positions)), key=lambda pair: pair[1] - pair[0])
    runs = [[position for _, position in run] for _, run in grouped]
    return connection.execute(
        _MARK_READY, [{"job": job_id, "first": r[0], "last": r[-1]} for r in runs]
    ).rowcount


def content(connection: Connection, job_id: str, total: int, characters: int) -> Iterator[Record]:
    """Every document as the engine should read it, a batch in memory at a time."""
    for first in range(0, total, BATCH):
        bounds = {"job": job_id, "characters": characters, "first": first, "last": first + BATCH - 1}
        yield from connection.execute(_CONTENT_OF_RANGE, bounds).all()


def content_of(connection: Connection, job_id: str, positions: Sequence[int]) -> list[Record]:
    return [
        row
        for listed in _listed(job_id, positions)
        for row in connection.execute(_CONTENT_OF_LISTED, listed | {"characters": MAX_TEXT_LENGTH})
    ]


def given_vectors(connection: Connection, job_id: str, positions: Sequence[int]) -> dict[int, bytes]:
    """By position, the caller's own vectors as little-endian 32-bit floats."""
    return {
        position: vector
        for listed in _listed(job_id, positions)
        for position, vector in connection.execute(_VECTORS, listed)
    }


def _listed(job_id: str, positions: Sequence[int]) -> Iterator[dict[str, Any]]:
    for batch in batches(sorted(positions)):
        yield {"job": job_id, "first": batch[0], "last": batch[-1], "positions": batch}
