"""Submitting, following, stopping and erasing jobs."""

import logging

from flask import Blueprint

from webcluster.schemas import BackendList, BackendName, Caller, Job, JobPage, JobRequest
from webcluster.store import erasure, job_views, jobs
from webcluster_api.access import owner
from webcluster_api.routes.queries import Erase, JobPaging, Paging, SubmitHeaders, SubmitQuery, Wait
from webcluster_api.sources import backend_kinds, submit
from webcluster_api.state import service
from webcluster_api.submission import Answer, awaited, own_job, reading
from webcluster_api.validation import route

blueprint = Blueprint("jobs", __name__)
log = logging.getLogger(__name__)


@blueprint.post("/jobs")
@route("Jobs", {200: Job, 202: Job}, 413, 429)
def submit_job(query: SubmitQuery, headers: SubmitHeaders, json: JobRequest) -> Answer:
    """Start a job.

    The body is a JSON request, or a file of links: a list, a table, bookmarks, a feed or a sitemap.
    With a file, the optional fields are query parameters.
    """
    return submit(query, headers, json)


@blueprint.get("/jobs")
@route("Jobs", {200: JobPage})
def list_jobs(query: JobPaging) -> JobPage:
    """List your jobs, newest first."""
    with service().database.snapshot() as connection:
        return job_views.page(connection, owner(), query.status, query.offset, query.limit)


@blueprint.get("/jobs/<job:job_id>")
@route("Jobs", {200: Job}, 404)
def get_job(job_id: str, query: Wait) -> Job:
    """Get a job's progress or result."""
    return awaited(job_id, query.wait)


@blueprint.post("/jobs/<job:job_id>/cancel")
@route("Jobs", {200: Job}, 404)
def cancel_job(job_id: str) -> Job:
    """Stop a job. One that has ended stays as it is."""
    with service().database.write() as connection:
        job = own_job(connection, job_id, lock=True)
        jobs.end(connection, job, "cancelled")
    log.info("asked to stop while %s", job.status)
    return awaited(job_id, wait=0)


@blueprint.delete("/jobs/<job:job_id>")
@route("Jobs", {204: None}, 404)
def delete_job(job_id: str, query: Erase) -> tuple[str, int]:
    """Erase a job with its text and vectors, stopping it first."""
    with service().database.read() as connection:
        own_job(connection, job_id)
    erasure.erase(service().database, [job_id], query.descendants)
    log.info("erased")
    return "", 204


@blueprint.get("/jobs/<job:job_id>/descendants")
@route("Jobs", {200: JobPage}, 404)
def list_descendants(job_id: str, query: Paging) -> JobPage:
    """List the gathers, retries and updates made from a job, which keep their own copies of its text."""
    with reading(job_id) as (connection, _):
        return job_views.descendants(connection, job_id, query.offset, query.limit)


@blueprint.get("/backends")
@route("Jobs", {200: BackendList})
def list_backends() -> BackendList:
    """List the search backends that you may use."""
    return BackendList(backends=[BackendName(name=name, kind=kind) for name, kind in backend_kinds().items()])


@blueprint.get("/me")
@route("Jobs", {200: Caller})
def get_caller() -> Caller:
    """Tell whose key is in use."""
    settings = service().settings
    return Caller(
        owner=owner() if settings.api_keys else None,
        naming=bool(settings.naming_url),
        max_request_bytes=settings.max_request_bytes,
    )
