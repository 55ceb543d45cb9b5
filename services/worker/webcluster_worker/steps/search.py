"""Turns a job's query into its documents."""

from functools import partial

from sqlalchemy import Connection

from webcluster.inputs.entries import Entry
from webcluster.schemas import STORED, Search
from webcluster.store import documents, fulltext, jobs
from webcluster.store.database import Record
from webcluster_worker.search import search_backend
from webcluster_worker.steps.context import JobFailure, Work


def search(work: Work) -> None:
    work.lease.write(lambda connection, job: jobs.change(connection, job.id, stage="searching"))
    with work.timed("searching"):
        request = Search.model_validate(work.job.search)
        # What is stored has been read as far as its owner wanted.
        fetch = (
            "never" if request.backend == STORED and work.options.fetch == "missing" else work.options.fetch
        )
        rows = documents.rows_for(work.job.id, work.job.owner, _hits(work, request), fetch)

    def save(connection: Connection, job: Record) -> Record:
        if job.total == 0:
            documents.add(connection, rows)
            jobs.change(connection, job.id, total=len(rows), stage="reading")
        return jobs.find(connection, job.id) or job

    work.job = work.lease.write(save)


def _hits(work: Work, request: Search) -> list[Entry]:
    owner, query = work.job.owner, work.job.query
    if request.backend == STORED:
        for job_id in work.lease.read(partial(fulltext.unindexed_jobs, owner=owner)):
            work.lease.write(partial(_index, job_id))
        return work.lease.read(partial(fulltext.search, owner=owner, query=query, size=request.size))
    backend = work.tools.backends.get(request.backend)
    if backend is None or not backend.allows(owner):
        raise JobFailure(
            "The worker has no such backend: give it the same WEBCLUSTER_BACKENDS file as the API."
        )
    return search_backend(backend, query, request.size)


def _index(job_id: str, connection: Connection, _: Record) -> None:
    fulltext.index_job(connection, job_id)
