"""Jobs written straight to a store, with no service."""

from sqlalchemy import func, select, text

from webcluster.inputs.entries import Entry
from webcluster.schemas import JobOptions
from webcluster.store import documents, fulltext, jobs, search_index
from webcluster.store.jobs import NewJob


def add_job(store, *texts, owner="ann", ended=True, ttl=None, **fields):
    job = NewJob(owner, JobOptions(ttl=ttl), len(texts), **fields)
    with store.write() as connection:
        jobs.create(connection, job, None)
        documents.add(connection, documents.rows_for(job.id, owner, [Entry(text=t) for t in texts], "never"))
    if ended:
        end(store, job.id)
    return job.id


def end(store, job_id):
    with store.write() as connection:
        jobs.end(connection, jobs.lock(connection, job_id), "succeeded")


def backdate(store, job_id, **times):
    with store.write() as connection:
        jobs.change(connection, job_id, **times)


def search(store, query, owner="ann", retention=None):
    while search_index.index_some(store):
        pass
    with store.read() as connection:
        return fulltext.search(connection, owner, query, 100, retention)


def texts_of(store, job_id):
    with store.snapshot() as connection:
        job = jobs.find(connection, job_id)
        return job and [row.text for row in documents.content(connection, job_id, job.total, 1000)]


def count(store, table):
    with store.read() as connection:
        return connection.scalar(select(func.count()).select_from(text(table)))


def in_files(store, word):
    return any(word.encode() in path.read_bytes() for path in store.file.path.parent.glob("*.db-wal")) or (
        word.encode() in store.file.path.read_bytes()
    )
