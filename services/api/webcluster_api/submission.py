"""Accepting a job and answering with it: the part that every route which makes a job shares."""

import hashlib
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from flask import request
from sqlalchemy import Connection
from sqlalchemy.exc import IntegrityError

from webcluster.inputs.entries import Entry
from webcluster.logs import about_job
from webcluster.methods import choose_method
from webcluster.parameters import NO_NAMING_MODEL
from webcluster.schemas import UNFINISHED, FetchPolicy, Job
from webcluster.store import borrowed_hits, documents, job_views, jobs, tasks
from webcluster.store.database import Record
from webcluster.store.jobs import Idempotency, NewJob
from webcluster_api.access import owner
from webcluster_api.bodies import upload
from webcluster_api.problems import Refusal
from webcluster_api.state import service

Answer = tuple[Job, int, dict[str, str]]
Fill = Callable[[Connection], object]

log = logging.getLogger(__name__)


def with_entries(job: NewJob, entries: Sequence[Entry], usual_fetch: FetchPolicy = "missing") -> Fill:
    """`usual_fetch` is the source's own policy, which applies unless the request names one."""
    fetch = job.options.fetch if "fetch" in job.options.model_fields_set else usual_fetch
    new = documents.rows_for(job.id, job.owner, entries, fetch)
    return partial(documents.add, new=new)


def accept(job: NewJob, fill: Fill, idempotency_key: str | None = None) -> str:
    """Commits the job with the documents that `fill` adds, queues it, and returns the job's id."""
    if job.options.naming == "model" and job.kind != "assign" and not service().settings.naming_url:
        raise Refusal(422, NO_NAMING_MODEL)
    if not job.assign_to:
        choose_method(job.options, job.total or (job.search.size if job.search else 0))
    idempotency = Idempotency(idempotency_key, _request_digest()) if idempotency_key else None
    try:
        with service().database.write() as connection:
            if earlier := _earlier_job(connection, idempotency):
                return earlier
            _refuse_if_backed_up(connection)
            _hold_sources(connection, job)
            jobs.create(connection, job, idempotency)
            borrowed_hits.pass_on(connection, job)
            fill(connection)
            tasks.add_first(connection, job)
    except IntegrityError:
        # The same request, sent twice at once: the other one won.
        with service().database.read() as connection:
            if earlier := _earlier_job(connection, idempotency):
                return earlier
        raise
    with about_job(job.id):
        log.info("accepted from %s: %d documents", job.owner, job.total)
    return job.id


def answer(job_id: str, wait: float) -> Answer:
    job = awaited(job_id, wait)
    return job, 200 if wait and job.status not in UNFINISHED else 202, {"Location": f"/jobs/{job_id}"}


def awaited(job_id: str, wait: float) -> Job:
    """The job once it has ended, or as it stands after `wait` seconds."""
    if not wait:
        return _view(job_id)
    # Each route counts apart, so that an owner's polls leave room for its Carrot2 requests.
    with service().waiting_room.seat(job_id, party=(owner(), request.endpoint)) as ended:
        # The job is read after the seat is taken, so that its end can't be missed.
        job = _view(job_id)
        if ended is None or job.status not in UNFINISHED:
            return job
        ended.wait(wait)
    return _view(job_id)


def own_job(connection: Connection, job_id: str, lock: bool = False) -> Record:
    job = (jobs.lock if lock else jobs.find)(connection, job_id)
    if job is None or job.owner != owner() or jobs.has_expired(job):
        raise no_such_job()
    return job


@contextmanager
def reading(job_id: str) -> Iterator[tuple[Connection, Record]]:
    """The caller's job as of one moment: what is read here is whole, even while it is edited or erased."""
    with service().database.snapshot() as connection:
        yield connection, own_job(connection, job_id)


def no_such_job() -> Refusal:
    return Refusal(404, "There is no such job. It may have been erased.")


def _view(job_id: str) -> Job:
    with service().database.snapshot() as connection:
        job = job_views.view(connection, owner(), job_id)
    if job is None:
        raise no_such_job()
    return job


def _hold_sources(connection: Connection, job: NewJob) -> None:
    """Locks the jobs that this one builds on. Once committed, it keeps its clusters from expiry."""
    if job.assign_to and job.assign_to != job.parent_id:
        jobs.lock(connection, job.assign_to)
    if job.parent_id:
        own_job(connection, job.parent_id, lock=True)


def _refuse_if_backed_up(connection: Connection) -> None:
    limit = service().settings.max_waiting_jobs
    if jobs.count_waiting(connection, owner()) >= limit:
        detail = f"This key already has {limit:,} unfinished jobs. Wait for some to end, or cancel them."
        raise Refusal(429, detail, {"Retry-After": "5"})


def _earlier_job(connection: Connection, idempotency: Idempotency | None) -> str | None:
    if idempotency is None or (job := jobs.find_by_key(connection, owner(), idempotency.key)) is None:
        return None
    if job.request_digest != idempotency.request_digest:
        raise Refusal(422, "Idempotency-Key: it was used for a different request. Give each request its own.")
    return str(job.id)


def _request_digest() -> bytes:
    fields = sorted((name, value) for name, value in request.args.items(multi=True) if name != "wait")
    digest = hashlib.sha256(ascii((request.path, fields)).encode())
    digest.update(upload() or request.get_data())
    return digest.digest()
