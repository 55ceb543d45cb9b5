"""Turns a job's query into its documents."""

from collections.abc import Callable
from functools import partial

from sqlalchemy import Connection

from webcluster.schemas import STORED, Search
from webcluster.store import documents, fulltext, jobs, search_index
from webcluster.store.database import Record
from webcluster_worker.search import SearchError, search_backend
from webcluster_worker.steps.context import JobFailure, Work

AddHits = Callable[[Connection], int]  # makes the hits the job's documents, and returns how many


def search(work: Work) -> None:
    work.lease.write(lambda connection, job: jobs.change(connection, job.id, stage="searching"))
    with work.timed("searching"):
        request = Search.model_validate(work.job.search)
        add = (_search_stored if request.backend == STORED else _search_backend)(work, request)

    def save(connection: Connection, job: Record) -> Record:
        if job.total == 0:
            jobs.change(connection, job.id, total=add(connection), stage="reading")
        return jobs.find(connection, job.id) or job

    work.job = work.lease.write(save)


def _search_stored(work: Work, request: Search) -> AddHits:
    job, retention = work.job, work.tools.settings.retention

    def index(batch: search_index.PreparedEntries, connection: Connection, _: Record) -> None:
        search_index.save(connection, batch)

    while batch := work.lease.read(partial(search_index.next_batch, owner=job.owner)):
        work.lease.write(partial(index, batch))
    hits = work.lease.read(
        partial(fulltext.search, owner=job.owner, query=job.query, size=request.size, retention=retention)
    )
    # What is stored has been read as far as its owner wanted.
    return partial(fulltext.add_hits, job=job, hits=hits, fetch=work.options.fetch == "always")


def _search_backend(work: Work, request: Search) -> AddHits:
    backend = work.tools.backends.get(request.backend)
    if backend is None or not backend.allows(work.job.owner):
        raise JobFailure(
            "The worker has no such backend: give it the same WEBCLUSTER_BACKENDS file as the API."
        )
    work.begin_wait(f"the backend {request.backend}")
    try:
        listing = search_backend(backend, work.job.query, request.size)
    except SearchError as error:
        raise JobFailure(str(error)) from None
    new = documents.rows_for(work.job.id, work.job.owner, listing.entries, work.options.fetch)

    def add(connection: Connection) -> int:
        jobs.change(connection, work.job.id, input=listing.report())
        return documents.add(connection, new)

    return add
