"""Texts move to a table of their own, once for each owner, and the search index starts afresh."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import sqlalchemy as sa
from alembic import op

_ROWS_AT_ONCE = 500
_OLD_FULL_TEXT = {
    "sqlite": ["DROP TRIGGER search_words_follow_entries", "DROP TABLE search_words"],
    "postgresql": [
        "DROP TABLE search_words",
        "DROP TEXT SEARCH CONFIGURATION webcluster",
        "DROP TEXT SEARCH DICTIONARY webcluster",
    ],
}
_FULL_TEXT = {
    "sqlite": ["CREATE VIRTUAL TABLE search_words USING fts5(title, text, tokenize = 'ascii')"],
    "postgresql": [
        "CREATE TABLE search_words (id BIGINT PRIMARY KEY, words TSVECTOR NOT NULL)",
        "CREATE INDEX search_words_by_word ON search_words USING GIN (words)",
    ],
}
_KEYS = {"documents": ("text_key", "cells_key", "hit_key"), "pages": ("text_key",)}
_HITS = sa.text(
    "SELECT owner, job_id, position, url, hit_key FROM documents JOIN jobs ON id = job_id "
    "WHERE hit_key IS NOT NULL AND url IS NOT NULL"
)
_SOURCES_OF_HITS = sa.text(
    "SELECT owner, d.url, coalesce(nullif(d.title, ''), p.title, ''), coalesce(p.text_key, d.text_key) "
    "FROM documents d JOIN jobs ON id = d.job_id "
    "LEFT JOIN pages p ON p.job_id = d.job_id AND p.key = d.page_key "
    "WHERE status = 'succeeded' AND supplied_at IS NOT NULL "
    "AND d.url IN (SELECT url FROM documents WHERE hit_key IS NOT NULL) ORDER BY supplied_at"
)
_SAVE_TEXT = sa.text("INSERT INTO texts (key, text) VALUES (:key, :text) ON CONFLICT DO NOTHING")


def upgrade() -> None:
    _replace_search_index()
    op.create_table(
        "texts",
        sa.Column("key", sa.LargeBinary(), primary_key=True),
        sa.Column("text", sa.Text(), nullable=False),
    )
    op.add_column("documents", sa.Column("vector", sa.LargeBinary()))
    op.add_column("pages", sa.Column("validator", sa.Text()))
    for table, columns in _KEYS.items():
        for column in columns:
            op.add_column(table, sa.Column(column, sa.LargeBinary()))
    _move_texts()
    if op.get_context().dialect.name == "postgresql":
        op.execute("ANALYZE jobs, documents, pages")  # or it may plan the joins below for a row or two
    _link_altered_hits()
    for table, column in (("documents", "text"), ("documents", "cells"), ("pages", "text")):
        op.drop_column(table, column)
    for table, columns in _KEYS.items():
        for column in columns:
            is_set = sa.text(f"{column} IS NOT NULL")
            name = f"{table}_by_{column.removesuffix('_key')}"
            op.create_index(name, table, [column], sqlite_where=is_set, postgresql_where=is_set)


def _replace_search_index() -> None:
    dialect = op.get_context().dialect.name
    for statement in _OLD_FULL_TEXT[dialect]:
        op.execute(statement)
    op.drop_table("search_entries")
    op.create_table(
        "search_entries",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        sa.Column("key", sa.LargeBinary(), nullable=False),
        sa.Column("identity", sa.LargeBinary(), nullable=False),
    )
    op.create_index("search_entries_by_key", "search_entries", ["key"], unique=True)
    op.create_table(
        "search_places",
        sa.Column("job_id", sa.Text(), sa.ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("position", sa.Integer(), primary_key=True),
        sa.Column("entry_key", sa.LargeBinary(), nullable=False),
        sa.Column("dated", sa.Double(), nullable=False),
    )
    op.create_index("search_places_by_entry", "search_places", ["entry_key", "dated", "job_id", "position"])
    op.create_table("index_erasures", sa.Column("erased_at", sa.Double(), primary_key=True))
    for statement in _FULL_TEXT[dialect]:
        op.execute(statement)


def _move_texts() -> None:
    """The old columns are emptied too: PostgreSQL keeps a dropped column's values in the rows."""
    jobs = op.get_bind().execute(sa.text("SELECT id, owner, supplied_at FROM jobs")).all()
    owners = {job.id: job.owner for job in jobs}
    searches = {job.id for job in jobs if job.supplied_at is None}

    for rows in _batches("documents", "position", "url, title, text, CAST(cells AS TEXT) AS cells"):
        texts: dict[bytes, str] = {}
        changes = []
        for row in rows:
            owner = owners[row.job_id]
            text_key = _keep(texts, owner, row.text or None)
            cells = row.cells and json.dumps(json.loads(row.cells), ensure_ascii=False)
            entry_key = _entry_key(owner, row.url, row.title, text_key)
            keys = {
                "text_key": text_key,
                "cells_key": _keep(texts, owner, cells),
                "hit_key": entry_key if row.job_id in searches else None,
            }
            changes.append({"job_id": row.job_id, "place": row.place, **keys})
        _save(texts, "documents", "position", changes, emptied="text = '', cells = NULL")

    for rows in _batches("pages", "key", "reason, text"):
        texts = {}
        changes = [
            {
                "job_id": row.job_id,
                "place": row.place,
                "text_key": _keep(texts, owners[row.job_id], row.text if row.reason is None else None),
            }
            for row in rows
        ]
        _save(texts, "pages", "key", changes, emptied="text = ''")


def _link_altered_hits() -> None:
    """Ties a hit that no longer matches its source (0.1.0 cleaned it twice) to its URL's latest version."""
    versions: dict[tuple[str, str], list[bytes]] = defaultdict(list)
    for owner, url, title, text_key in op.get_bind().execute(_SOURCES_OF_HITS):
        versions[owner, url].append(_entry_key(owner, url, title, text_key))
    altered = [
        {"job_id": hit.job_id, "position": hit.position, "hit_key": keys[-1]}
        for hit in op.get_bind().execute(_HITS)
        if (keys := versions.get((hit.owner, hit.url))) and hit.hit_key not in keys
    ]
    if altered:
        link = "UPDATE documents SET hit_key = :hit_key WHERE job_id = :job_id AND position = :position"
        op.get_bind().execute(sa.text(link), altered)


def _entry_key(owner: str, url: str | None, title: str, text_key: bytes | None) -> bytes:
    return _digest(owner, url or "", title, (text_key or b"").hex())


def _batches(table: str, place: str, columns: str) -> Iterator[Sequence[Any]]:
    """The table's rows in the order of its primary key, which is `job_id` and `place`."""
    after = ""
    last: dict[str, Any] = {}
    while rows := (
        op.get_bind()
        .execute(
            sa.text(
                f"SELECT job_id, {place} AS place, {columns} FROM {table} {after} "
                f"ORDER BY job_id, {place} LIMIT {_ROWS_AT_ONCE}"
            ),
            last,
        )
        .all()
    ):
        yield rows
        after = f"WHERE (job_id, {place}) > (:job_id, :place)"
        last = {"job_id": rows[-1].job_id, "place": rows[-1].place}


def _keep(texts: dict[bytes, str], owner: str, text: str | None) -> bytes | None:
    if text is None:
        return None
    texts[key := _digest(owner, text)] = text
    return key


def _save(
    texts: dict[bytes, str], table: str, place: str, changes: list[dict[str, Any]], emptied: str
) -> None:
    if texts:
        op.get_bind().execute(_SAVE_TEXT, [{"key": key, "text": text} for key, text in texts.items()])
    keys = ", ".join(f"{column} = :{column}" for column in _KEYS[table])
    statement = f"UPDATE {table} SET {keys}, {emptied} WHERE job_id = :job_id AND {place} = :place"
    op.get_bind().execute(sa.text(statement), changes)


def _digest(*parts: str) -> bytes:
    return hashlib.blake2b("\0".join(parts).encode(), digest_size=16).digest()
