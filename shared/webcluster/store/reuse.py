"""Fetched pages and encoded passages, which one owner's jobs take from each other.

The owner is part of every key, so no lookup can cross from one owner to another.
"""

import time
from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, LargeBinary, Text, bindparam, func, select, update

from webcluster.store import jobs, texts
from webcluster.store.bulk import insert_rows
from webcluster.store.database import Record, batches, upsert
from webcluster.store.tables.documents import embeddings, pages

_KEYS = bindparam("keys", expanding=True, type_=LargeBinary)
_PAGE_KEYS = select(pages.c.key).where(pages.c.job_id == bindparam("job"), pages.c.key.in_(_KEYS))
_IS_FRESH = pages.c.key.in_(_KEYS) & (pages.c.fresh_until > bindparam("now"))
_FRESH_PAGES = (
    select(bindparam("job", type_=Text), *pages.c["key", "fetched_at", "validator", "title", "text_key"])
    .where(_IS_FRESH, pages.c.fetched_at > bindparam("oldest"))
    .order_by(pages.c.fetched_at.desc())
    # Until the copy is committed, the original keeps the text from being erased.
    .with_for_update(read=True, key_share=True, skip_locked=True)
)
_VECTORS = select(embeddings.c.key, embeddings.c.vector).where(embeddings.c.key.in_(_KEYS))


def save_pages(connection: Connection, rows: Sequence[dict[str, Any]]) -> None:
    """Rows of one job, each with its page's `text`."""
    if not rows or (job := jobs.find(connection, rows[0]["job_id"])) is None:
        return
    held = pages_held(connection, job.id, [row["key"] for row in rows])
    new = {row["key"]: row for row in rows if row["key"] not in held}
    page_texts = texts.NewTexts(job.owner)
    stored = [
        {column.name: row.get(column.name) for column in pages.c}
        | {"text_key": None if row.get("reason") else page_texts.key_of(row["text"])}
        for row in new.values()
    ]
    texts.hold(connection, page_texts)
    insert_rows(connection, pages, stored)


def pages_held(connection: Connection, job_id: str, keys: Sequence[bytes]) -> set[bytes]:
    """Those of the keys that the job has an outcome for."""
    return {
        key
        for batch in batches(keys)
        for key in connection.scalars(_PAGE_KEYS, {"job": job_id, "keys": batch})
    }


def copy_fresh_pages(
    connection: Connection, job_id: str, keys: Sequence[bytes], max_age: float
) -> set[bytes]:
    """Gives the job its own copy of each page that another job holds fresh, and returns their keys."""
    now = time.time()
    copy = (
        upsert(connection, pages)
        .from_select(["job_id", "key", "fetched_at", "validator", "title", "text_key"], _FRESH_PAGES)
        .on_conflict_do_nothing()
        .returning(pages.c.key)
    )
    return set(connection.scalars(copy, {"job": job_id, "keys": keys, "now": now, "oldest": now - max_age}))


def count_pages_read(connection: Connection, job_id: str) -> int:
    was_read = (pages.c.job_id == job_id, pages.c.reason.is_(None))
    return connection.execute(select(func.count()).where(*was_read)).scalar_one()


def count_pages_kept(connection: Connection, job_id: str, updated_job: str) -> int:
    """Those that an update asked for in vain, and for which the earlier copy stands in."""
    old = pages.alias()
    old_date = select(old.c.fetched_at).where(old.c.job_id == updated_job, old.c.key == pages.c.key)
    kept = (pages.c.fresh_until.is_(None), pages.c.fetched_at == old_date.scalar_subquery())
    return connection.execute(select(func.count()).where(pages.c.job_id == job_id, *kept)).scalar_one()


def validators(connection: Connection, job_id: str, keys: Sequence[bytes]) -> dict[bytes, str]:
    """For those of the pages that the job holds with one, what a conditional request sends."""
    held = select(*pages.c["key", "validator"]).where(
        pages.c.job_id == job_id, pages.c.key.in_(_KEYS), pages.c.validator.is_not(None)
    )
    return {key: value for batch in batches(keys) for key, value in connection.execute(held, {"keys": batch})}


def stored_pages(connection: Connection, job_id: str, keys: Sequence[bytes]) -> dict[bytes, Record]:
    """Title, text, validator and date of those of the pages that the job has read."""
    held = select(
        *pages.c["key", "title", "validator", "fetched_at"], texts.text_at(pages.c.text_key).label("text")
    ).where(pages.c.job_id == job_id, pages.c.key.in_(_KEYS), pages.c.reason.is_(None))
    return {page.key: page for batch in batches(keys) for page in connection.execute(held, {"keys": batch})}


def retire_pages(connection: Connection, keys: Sequence[bytes]) -> None:
    """Stops the reuse of copies that are about to be superseded."""
    connection.execute(
        update(pages).where(_IS_FRESH).values(fresh_until=None), {"keys": keys, "now": time.time()}
    )


def find_vectors(connection: Connection, keys: Sequence[bytes]) -> dict[bytes, bytes]:
    return {
        key: vector
        for batch in batches(keys)
        for key, vector in connection.execute(_VECTORS, {"keys": batch})
    }


def save_vectors(connection: Connection, job_id: str, vectors: Mapping[bytes, bytes]) -> None:
    # Sorted, so that two jobs which save the same passages can't deadlock.
    rows = [{"key": key, "job_id": job_id, "vector": vectors[key]} for key in sorted(vectors)]
    insert_rows(connection, embeddings, rows, "ON CONFLICT DO NOTHING")
