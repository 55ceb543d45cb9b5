"""What a job found: saving it, and reading it back a page at a time."""

import json
import struct
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

from sqlalchemy import Connection, Select, Table, func, insert, select

from webcluster.export import ExportRow
from webcluster.schemas import Document, Vector, VectorPage
from webcluster.store.database import BATCH, Record
from webcluster.store.documents import REASON, SHOWN_TITLE, TEXT
from webcluster.store.tables.documents import documents
from webcluster.store.tables.results import assignments, clusters, results, vectors
from webcluster.urls import without_credentials

_SNIPPET_LENGTH = 300
Rows = Iterable[dict[str, Any]]


def save(
    connection: Connection,
    job_id: str,
    report: dict[str, Any],
    terms: Sequence[str] = (),
    cluster_rows: Rows = (),
    assignment_rows: Rows = (),
    vector_rows: Rows = (),
) -> None:
    """`report` holds those fields of schemas.Job that have no column."""
    connection.execute(insert(results), {"job_id": job_id, "report": report, "terms": list(terms)})
    _insert(connection, clusters, job_id, cluster_rows)
    _insert(connection, assignments, job_id, assignment_rows)
    _insert(connection, vectors, job_id, vector_rows)


def _insert(connection: Connection, table: Table, job_id: str, rows: Rows) -> None:
    remaining = iter(rows)
    while batch := [{"job_id": job_id, **row} for row in islice(remaining, BATCH)]:
        connection.execute(insert(table), batch)


def report_of(connection: Connection, job_id: str) -> dict[str, Any]:
    return connection.scalar(select(results.c.report).where(results.c.job_id == job_id)) or {}


def document_page(connection: Connection, job_id: str, offset: int, limit: int) -> list[Document]:
    statement = _placed_documents(job_id, offset, limit).add_columns(
        documents.c.parent_position.label("parent_index"),
        func.substr(TEXT, 1, _SNIPPET_LENGTH).label("snippet"),
        *assignments.c["duplicate_of", "memberships", "x", "y"],
    )
    return [
        Document.model_validate({**row._asdict(), "index": row.position, **_identity(row)})
        for row in connection.execute(statement)
    ]


def export_page(connection: Connection, job_id: str, offset: int, limit: int) -> list[ExportRow]:
    statement = (
        _placed_documents(job_id, offset, limit)
        .outerjoin(clusters, (clusters.c.job_id == job_id) & (clusters.c.id == assignments.c.cluster))
        .add_columns(documents.c.cells, clusters.c.label)
    )
    return [
        ExportRow(
            cells=row.cells,
            title=row.title,
            cluster=row.cluster,
            label=row.label,
            score=row.score,
            reason=row.reason,
            **_identity(row),
        )
        for row in connection.execute(statement)
    ]


def _placed_documents(job_id: str, offset: int, limit: int) -> Select[*tuple[Any, ...]]:
    last = offset + limit - 1
    placed = (assignments.c.job_id == job_id) & (assignments.c.position == documents.c.position)
    return (
        select(
            *documents.c["position", "given_id", "url"],
            SHOWN_TITLE.label("title"),
            REASON.label("reason"),
            *assignments.c["cluster", "score"],
        )
        .select_from(documents.outerjoin(assignments, placed & assignments.c.position.between(offset, last)))
        .where(documents.c.job_id == job_id, documents.c.position.between(offset, last))
        .order_by(documents.c.position)
    )


def _identity(row: Record) -> dict[str, Any]:
    return {"id": row.given_id and json.loads(row.given_id), "url": row.url and without_credentials(row.url)}


def vector_page(connection: Connection, job_id: str, offset: int, limit: int) -> VectorPage:
    result = connection.execute(select(results).where(results.c.job_id == job_id)).first()
    if result is None:
        return VectorPage(total=0, features=None, vectors=[])
    own = vectors.c.job_id == job_id
    rows = connection.execute(
        select(vectors).where(own).order_by(vectors.c.position).offset(offset).limit(limit)
    ).all()
    return VectorPage(
        total=connection.execute(select(func.count()).where(own)).scalar_one(),
        features=result.report.get("features"),
        vectors=[
            Vector(
                index=row.position,
                dense=_unpack("f", row.dense),
                terms={
                    result.terms[term]: weight
                    for term, weight in zip(
                        _unpack("i", row.term_ids), _unpack("f", row.term_weights), strict=True
                    )
                },
            )
            for row in rows
        ],
    )


def _unpack(code: str, packed: bytes) -> list[Any]:
    return list(struct.unpack(f"<{len(packed) // 4}{code}", packed))
