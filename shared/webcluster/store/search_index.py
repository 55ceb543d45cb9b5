"""Keeps the full-text index: FTS5's or PostgreSQL's own.

An entry is one version of one document; its places are the jobs' documents that hold it. Workers index jobs
soon after they succeed, and a search first indexes whatever they have not reached.
"""

import time
from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy import Connection, bindparam, column, delete, insert, select, table, update

from webcluster.store import texts
from webcluster.store.bulk import insert_rows
from webcluster.store.database import Database, Record, batches, digest
from webcluster.store.documents import FETCHED_AT, IN_RANGE, READABLE, SHOWN_TITLE, TEXT_KEY
from webcluster.store.search_terms import Analyzer
from webcluster.store.shared_rows import SharedRows
from webcluster.store.tables.documents import documents, index_erasures, search_entries, search_places
from webcluster.store.tables.jobs import jobs
from webcluster.urls import without_credentials

# Few enough that other jobs' writes hardly wait for the transaction.
_DOCUMENTS_AT_ONCE = 200
_PAGES_MERGED_AT_ONCE = 500
# On average, erasures have FTS5's index rewritten no faster than this: about a megabyte a minute.
_PAGES_REWRITTEN_A_SECOND = 5

_ENTRIES = SharedRows(search_entries.c.key, [search_places.c.entry_key], search_entries.c.id)
_UNINDEXED = (
    select(*jobs.c["id", "owner", "total", "unindexed_from", "supplied_at"])
    .where(jobs.c.unindexed_from.is_not(None))
    .limit(_DOCUMENTS_AT_ONCE)
)
_UNINDEXED_OF_OWNER = _UNINDEXED.where(jobs.c.owner == bindparam("owner"))
_DOCUMENTS = select(
    *documents.c["position", "url"],
    SHOWN_TITLE.label("title"),
    TEXT_KEY.label("text_key"),
    FETCHED_AT.label("fetched_at"),
).where(IN_RANGE, READABLE)
_ADVANCE = (
    update(jobs)
    .where(jobs.c.id == bindparam("job"), jobs.c.unindexed_from == bindparam("first"))
    .values(unindexed_from=bindparam("next"))
)
_LISTED = search_entries.c.key.in_(bindparam("keys", expanding=True))
_KNOWN = select(search_entries.c.key).where(_LISTED)
# No foreign key ties words to their entry: PostgreSQL would keep its plan from when the table was empty.
_WORDS = {"sqlite": table("search_words", column("rowid")), "postgresql": table("search_words", column("id"))}
_WORDLESS = {
    dialect: select(*search_entries.c["id", "key"]).where(
        _LISTED, select(words).where(words.c[0] == search_entries.c.id).scalar_subquery().is_(None)
    )
    for dialect, words in _WORDS.items()
}
_ADD_WORDS = {
    "sqlite": "INSERT INTO search_words (rowid, title, text) VALUES (?, ?, ?)",
    "postgresql": "INSERT INTO search_words (id, words) "
    "VALUES (%s, setweight(to_tsvector('simple', %s), 'A') || to_tsvector('simple', %s))",
}
_DROP_PLACES = (
    delete(search_places)
    .where(search_places.c.job_id == bindparam("job"), search_places.c.position >= bindparam("first"))
    .returning(search_places.c.entry_key)
)
_ERASED_AT = select(index_erasures.c.erased_at)


@dataclass(frozen=True)
class PreparedEntries:
    """Documents that are ready to be indexed. The slow part is done, so that the transaction is short."""

    parts: list[tuple[Record, int, dict[bytes, Record]]]  # a job, where its part ends, its documents by entry
    found: dict[bytes, tuple[str, Record]]  # by entry: the owner, and one of the documents
    words: dict[bytes, tuple[str, str]]  # by entry that was not in the index: the terms of title and text


def index_some(database: Database) -> bool:
    """False if nothing was left to index."""
    with database.read() as connection:
        batch = next_batch(connection)
    if batch:
        with database.write() as connection:
            save(connection, batch)
    return batch is not None


def next_batch(connection: Connection, owner: str | None = None) -> PreparedEntries | None:
    waiting = connection.execute(_UNINDEXED_OF_OWNER if owner else _UNINDEXED, {"owner": owner}).all()
    if not waiting:
        return None
    parts, room = [], _DOCUMENTS_AT_ONCE
    # In a fixed order, so that two workers can't deadlock on the jobs' rows.
    for job in sorted(waiting, key=lambda job: job.id):
        end = min(job.total, job.unindexed_from + room)
        rows = connection.execute(_DOCUMENTS, {"job": job.id, "first": job.unindexed_from, "last": end - 1})
        parts.append((job, end, {_entry_key(job.owner, row): row for row in rows}))
        if not (room := room - (end - job.unindexed_from)):
            break
    found = {key: (job.owner, row) for job, _, rows in parts for key, row in rows.items()}
    known = set(connection.scalars(_KNOWN, {"keys": list(found)}))
    return PreparedEntries(
        parts, found, _words(connection, {key: found[key] for key in found.keys() - known})
    )


def save(connection: Connection, batch: PreparedEntries) -> None:
    """A job that another worker has indexed or erased meanwhile is left out."""
    places = [
        {
            "job_id": job.id,
            "position": row.position,
            "entry_key": key,
            "dated": row.fetched_at or job.supplied_at,
        }
        for job, end, rows in batch.parts
        if _advance(connection, job, end)
        for key, row in rows.items()
    ]
    keys = list({place["entry_key"] for place in places})
    _ENTRIES.hold(connection, [{"key": key, "identity": _identity(key, batch.found[key][1])} for key in keys])
    insert_rows(connection, search_places, places)
    if new := connection.execute(_WORDLESS[connection.dialect.name], {"keys": keys}).all():
        # An entry may have been erased since the batch was read.
        late = _words(connection, {key: batch.found[key] for _, key in new if key not in batch.words})
        words = batch.words | late
        connection.exec_driver_sql(
            _ADD_WORDS[connection.dialect.name], [(entry_id, *words[key]) for entry_id, key in new]
        )


def remove(connection: Connection, firsts: Mapping[str, int]) -> list[bytes]:
    """Unindexes each job's documents from a position on. Returns the entries that went with them."""
    keys = {
        key
        for job_id, first in firsts.items()
        for key in connection.scalars(_DROP_PLACES, {"job": job_id, "first": first})
    }
    gone = _ENTRIES.release(connection, keys)
    words = _WORDS[connection.dialect.name]
    for batch in batches(gone):
        connection.execute(delete(words).where(words.c[0].in_([entry.id for entry in batch])))
    if gone and connection.dialect.name == "sqlite" and connection.scalar(_ERASED_AT) is None:
        connection.execute(insert(index_erasures), {"erased_at": time.time()})
    return [entry.key for entry in gone]


def rewrite_some(database: Database) -> bool:
    """FTS5 only marks an erased entry's hashes; they stay until its index is merged. False if none is due."""
    with database.read() as connection:
        if (erased_at := connection.scalar(_ERASED_AT)) is None:
            return False
        pages = connection.exec_driver_sql("SELECT count(*) FROM search_words_idx").scalar_one()
    if time.time() < erased_at + pages / _PAGES_REWRITTEN_A_SECOND:
        return False
    with database.write() as connection:
        before = connection.exec_driver_sql("SELECT total_changes()").scalar_one()
        connection.exec_driver_sql(
            f"INSERT INTO search_words (search_words, rank) VALUES ('merge', -{_PAGES_MERGED_AT_ONCE})"
        )
        # FTS5's documented sign that there was nothing left to merge.
        if is_done := connection.exec_driver_sql("SELECT total_changes()").scalar_one() - before < 2:
            connection.execute(delete(index_erasures))
    if is_done:
        database.scrub()
    return not is_done


def _entry_key(owner: str, document: Record) -> bytes:
    return digest(owner, document.url or "", document.title, (document.text_key or b"").hex())


def _identity(key: bytes, document: Record) -> bytes:
    return digest(without_credentials(document.url)) if document.url else key


def _advance(connection: Connection, job: Record, end: int) -> bool:
    moved = {"job": job.id, "first": job.unindexed_from, "next": end if end < job.total else None}
    return bool(connection.execute(_ADVANCE, moved).rowcount)


def _words(connection: Connection, found: Mapping[bytes, tuple[str, Record]]) -> dict[bytes, tuple[str, str]]:
    """By entry key, the terms of each owner's document's title and text."""
    loaded = texts.load(connection, {row.text_key for _, row in found.values() if row.text_key})
    analyzers = {owner: Analyzer(owner) for owner in {owner for owner, _ in found.values()}}
    return {
        key: (analyzers[owner].terms(row.title), analyzers[owner].terms(loaded.get(row.text_key, "")))
        for key, (owner, row) in found.items()
    }
