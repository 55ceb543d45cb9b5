"""Erases jobs, on request or when their time is up.

A job vanishes in one transaction. A large one's rows then go a slice at a time, so that other jobs' writes
hardly wait and little free disk is needed. Should the process die, expiry finishes the work.
"""

import time
from collections.abc import Callable, Sequence
from functools import partial

from sqlalchemy import Connection, Text, bindparam, delete, select, update
from sqlalchemy.exc import OperationalError

from webcluster.schemas import UNFINISHED
from webcluster.store import erased_hits, search_index, texts
from webcluster.store import jobs as job_store
from webcluster.store.database import Database, announce_end, is_deadlock, is_disk_full
from webcluster.store.tables.documents import documents, embeddings, pages
from webcluster.store.tables.jobs import jobs
from webcluster.store.tables.queue import deliveries, tasks
from webcluster.store.tables.results import assignments, vectors

Remains = dict[str, int]  # by job, how many documents are left

_JOBS_AT_ONCE = 20
_DOCUMENTS_AT_ONCE = 500
_SECONDS_FOR_OTHER_WRITERS = 0.01

_IDS = bindparam("ids", expanding=True, type_=Text)
_user = jobs.alias("dependant")
_IS_NEEDED = (
    select(_user.c.id)
    .where(_user.c.owner == jobs.c.owner, _user.c.status.in_(UNFINISHED), _user.c.assign_to == jobs.c.id)
    .limit(1)
    .scalar_subquery()
    .is_not(None)
)
_DUE = select(jobs.c.id).where(job_store.EXPIRED, (jobs.c.status == job_store.ERASING) | ~_IS_NEEDED)
_SOME_DUE = _DUE.limit(_JOBS_AT_ONCE)
_LOCK = select(jobs.c.id).where(jobs.c.id.in_(_IDS)).order_by(jobs.c.id).with_for_update()
_HIDE = (
    update(jobs)
    .where(jobs.c.id.in_(_IDS))
    .values(status=job_store.ERASING, expires_at=0, idempotency_key=None, unindexed_from=None)
    .returning(*jobs.c["id", "total"])
)
_DROP_TASKS = delete(tasks).where(tasks.c.job_id.in_(_IDS))
_DROP_DELIVERIES = delete(deliveries).where(deliveries.c.job_id.in_(_IDS))
_DROP_DOCUMENTS = (
    delete(documents)
    .where(documents.c.job_id == bindparam("job"), documents.c.position >= bindparam("first"))
    .returning(*documents.c["text_key", "cells_key", "page_key"])
)
_DROP_PAGES = delete(pages).where(pages.c.job_id == bindparam("job")).returning(pages.c.text_key)
_DROP_JOB = delete(jobs).where(jobs.c.id == bindparam("job")).returning(jobs.c.copied_from)
_REPOINT = update(jobs).where(jobs.c.copied_from == bindparam("job")).values(copied_from=bindparam("source"))


def erase(database: Database, job_ids: Sequence[str], descendants: bool = False) -> None:
    """With `descendants`, the jobs that took copies of these jobs' documents go too."""

    def hide(connection: Connection) -> Remains:
        hidden: Remains = {}
        generation = job_ids
        while generation:
            hidden |= _hide(connection, generation)
            connection.execute(_DROP_DELIVERIES, {"ids": generation})
            generation = job_store.copies_of(connection, generation) if descendants else []
        return hidden

    _carry_out(database, hide)


def erase_expired(database: Database, retention: int | None) -> list[str]:
    """Erases some of the jobs whose time is up, but for those whose clusters an unfinished job needs."""
    times = job_store.expiry_times(retention)
    with database.read() as connection:
        if not (due := list(connection.scalars(_SOME_DUE, times))):
            return []

    def hide(connection: Connection) -> Remains:
        # Asked again under the locks, since a job may have been accepted meanwhile.
        connection.execute(_LOCK, {"ids": due})
        due[:] = connection.scalars(_DUE.where(jobs.c.id.in_(due)), times)
        connection.execute(_DROP_DELIVERIES.where(deliveries.c.state != "pending"), {"ids": due})
        return _hide(connection, due)

    _carry_out(database, hide)
    return due


def _hide(connection: Connection, job_ids: Sequence[str]) -> Remains:
    hidden = {job.id: job.total for job in connection.execute(_HIDE, {"ids": job_ids})}
    connection.execute(_DROP_TASKS, {"ids": job_ids})
    for job_id in hidden:
        announce_end(connection, job_id)
    return hidden


def _carry_out(database: Database, begin: Callable[[Connection], Remains]) -> None:
    size = _DOCUMENTS_AT_ONCE
    while True:
        try:
            with database.write() as connection:
                remains = _erase_slice(connection, begin(connection), size)
        except OperationalError as error:
            # Emptying a search's hits takes that job's lock last, where everything else takes it first.
            if is_deadlock(error.orig):
                continue
            if not (database.file and is_disk_full(error.orig) and size > 1):
                raise
            database.file.spend_reserve()
            size //= 3
            continue
        if not remains:
            break
        begin = partial(_resume, remains)
        if size < _DOCUMENTS_AT_ONCE:
            database.scrub()
        time.sleep(_SECONDS_FOR_OTHER_WRITERS)
    database.scrub()
    if database.file and size < _DOCUMENTS_AT_ONCE:
        database.file.restore_reserve()


def _resume(remains: Remains, connection: Connection) -> Remains:
    """Another process may be erasing the same jobs."""
    return {job_id: remains[job_id] for job_id in connection.scalars(_LOCK, {"ids": list(remains)})}


def _erase_slice(connection: Connection, remains: Remains, size: int) -> Remains:
    left: Remains = {}
    text_keys: set[bytes | None] = set()
    cuts = {}
    for job_id, count in remains.items():
        if size <= 0 or count > size:
            left[job_id] = count - max(0, size)
        if size > 0:
            cuts[job_id] = left.get(job_id, 0)
        size -= count + 1
    # Entries are locked before texts, each kind in one go, so that two erasures can't deadlock.
    gone = search_index.remove(connection, cuts)
    for job_id, first in cuts.items():
        text_keys |= _erase_from(connection, job_id, first)
    texts.release(connection, {key for key in text_keys if key} | erased_hits.blank(connection, gone))
    return left


def _erase_from(connection: Connection, job_id: str, first: int) -> set[bytes | None]:
    """Deletes the job's documents from `first` on, and the job with the last. Returns their text keys."""
    own = {"job": job_id, "first": first}
    dropped = connection.execute(_DROP_DOCUMENTS, own).all()
    keys = {row.text_key for row in dropped} | {row.cells_key for row in dropped}
    if first == 0:
        keys.update(connection.scalars(_DROP_PAGES, own))
        connection.execute(_REPOINT, {"job": job_id, "source": connection.scalar(_DROP_JOB, own)})
        return keys
    for table in (assignments, vectors):
        connection.execute(delete(table).where(table.c.job_id == job_id, table.c.position >= first))
    some = select(embeddings.c.key).where(embeddings.c.job_id == job_id).limit(len(dropped))
    connection.execute(delete(embeddings).where(embeddings.c.key.in_(connection.scalars(some).all())))
    their_pages = pages.c.key.in_([row.page_key for row in dropped if row.page_key])
    return keys | set(connection.scalars(_DROP_PAGES.where(their_pages), own))
