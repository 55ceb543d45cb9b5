"""A job's documents and vectors, a page at a time."""

import json
import struct
from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Integer, bindparam, func, select

from webcluster.export.contents import Row
from webcluster.limits import SNIPPET_LENGTH
from webcluster.schemas import Document, RemovedDocument, RemovedPage, Vector, VectorPage
from webcluster.store.database import Record, batches
from webcluster.store.documents import CELLS, REASON, SHOWN_TITLE, TEXT
from webcluster.store.tables.documents import documents
from webcluster.store.tables.results import assignments, removed_documents, results, vectors
from webcluster.store.tree import UNCLUSTERED, Tree
from webcluster.urls import without_credentials

_SNIPPET = func.substr(TEXT, 1, SNIPPET_LENGTH).label("snippet")


def document_page(
    connection: Connection, job: Record, tree: Tree, positions: Sequence[int]
) -> list[Document]:
    """`positions` are in rising order."""
    columns = (
        documents.c.parent_position,
        _SNIPPET,
        *_assigned("duplicate_of", "memberships", "x", "y", "earlier_position"),
    )
    paths, columns_of = _paths(tree), _membership_columns(tree)
    is_update = job.kind == "update" and job.status == "succeeded"
    page = []
    for row in _placed_documents(connection, job.id, positions, *columns):
        path, shares = paths[row.cluster], row.memberships
        derived = {
            "index": row.position,
            "cluster": path[0] if path else None,
            "path": path,
            "memberships": shares and [sum(shares[n] for n in own if n < len(shares)) for own in columns_of],
            "parent_index": row.earlier_position if job.kind == "update" else row.parent_position,
            "is_new": (row.score is not None and row.earlier_position is None) if is_update else None,
        }
        page.append(Document.model_validate(row._asdict() | _identity(row) | derived))
    return page


def export_rows(connection: Connection, job_id: str, positions: Sequence[int]) -> dict[int, Row]:
    """`positions` are in rising order."""
    columns = (_SNIPPET, CELLS.label("cells"), (documents.c.title == "").label("is_untitled"))
    return {
        row.position: Row(
            row.position,
            title=row.title,
            is_title_fetched=bool(row.is_untitled and row.title),
            snippet=row.snippet,
            cells=row.cells,
            score=row.score,
            reason=row.reason,
            **_identity(row),
        )
        for row in _placed_documents(connection, job_id, positions, *columns)
    }


def removed_rows(
    connection: Connection, job_id: str, tree: Tree, positions: Sequence[int]
) -> list[dict[str, Any]]:
    """What an update of this job keeps of the documents that it no longer has."""
    paths = _paths(tree)
    paths[UNCLUSTERED] = []
    return [
        {
            "earlier_position": row.position,
            "given_id": row.given_id,
            "url": row.url and without_credentials(row.url),
            "title": row.title,
            "path": paths[tree.deepest[row.position]],
            "hit_key": row.hit_key,
        }
        for row in _placed_documents(connection, job_id, positions, documents.c.hit_key)
    ]


def _assigned(*names: str) -> list[ColumnElement[Any]]:
    """Not a join, which PostgreSQL plans as a loop over all pairs while its statistics don't know the job."""
    own = (assignments.c.job_id == documents.c.job_id, assignments.c.position == documents.c.position)
    return [select(assignments.c[name]).where(*own).correlate(documents).label(name) for name in names]


def _placed_documents(
    connection: Connection, job_id: str, positions: Sequence[int], *more: ColumnElement[Any]
) -> Iterator[Record]:
    first, last = bindparam("first", type_=Integer), bindparam("last", type_=Integer)
    statement = (
        select(
            *documents.c["position", "given_id", "url"],
            SHOWN_TITLE.label("title"),
            REASON.label("reason"),
            *_assigned("cluster", "score"),
            *more,
        )
        .where(documents.c.job_id == job_id, documents.c.position.between(first, last))
        .order_by(documents.c.position)
    )
    for batch in batches(positions):
        is_run = batch[-1] - batch[0] + 1 == len(batch)
        wanted = statement if is_run else statement.where(documents.c.position.in_(batch))
        yield from connection.execute(wanted, {"first": batch[0], "last": batch[-1]}).all()


def _paths(tree: Tree) -> dict[int | None, list[int]]:
    return {cluster_id: tree.path(cluster_id) for cluster_id in (None, *tree.nodes)}


def _membership_columns(tree: Tree) -> list[list[int]]:
    """For each top-level cluster, the ids that it stands for after merges."""
    return [
        [n for own in tree.subtree_ids(top.id) for n in (own, *(tree.nodes[own].absorbed or ()))]
        for top in tree.children(None)
    ]


def _identity(row: Record) -> dict[str, Any]:
    return {"id": row.given_id and json.loads(row.given_id), "url": row.url and without_credentials(row.url)}


def removed_page(connection: Connection, job_id: str, offset: int, limit: int) -> RemovedPage:
    own = removed_documents.c.job_id == job_id
    in_order = select(removed_documents).where(own).order_by(removed_documents.c.earlier_position)
    return RemovedPage(
        total=connection.execute(select(func.count()).where(own)).scalar_one(),
        documents=[
            RemovedDocument(
                parent_index=row.earlier_position,
                title=row.title,
                cluster=next(iter(row.path), None),
                path=row.path,
                **_identity(row),
            )
            for row in connection.execute(in_order.offset(offset).limit(limit))
        ],
    )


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
                estimated=bool(row.estimated),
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
