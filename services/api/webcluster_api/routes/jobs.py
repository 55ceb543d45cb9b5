"""Submitting, following, stopping and erasing jobs."""

import logging

from flask import Blueprint

from webcluster.inputs.entries import InputError, Listing, TooManyDocuments
from webcluster.inputs.files import read_listing
from webcluster.inputs.results import read_results
from webcluster.schemas import (
    STORED,
    BackendList,
    BackendName,
    Job,
    JobOptions,
    JobPage,
    JobRequest,
    Search,
    given_options,
)
from webcluster.store import erasure, job_views, jobs
from webcluster.store.jobs import NewJob
from webcluster_api.access import owner
from webcluster_api.bodies import upload
from webcluster_api.problems import Refusal
from webcluster_api.routes.queries import JobPaging, SubmitHeaders, SubmitQuery, Wait
from webcluster_api.state import service
from webcluster_api.submission import Answer, accept, answer, awaited, entries_of, own_job, with_entries
from webcluster_api.validation import route, validated

blueprint = Blueprint("jobs", __name__)
log = logging.getLogger(__name__)


@blueprint.post("/jobs")
@route("Jobs", {200: Job, 202: Job}, 413, 429)
def submit_job(query: SubmitQuery, headers: SubmitHeaders, json: JobRequest) -> Answer:
    """Start a job.

    The body is a JSON request, or a file of links: text, CSV, TSV, XLSX, JSON, JSON Lines or bookmarks.
    With a file, the optional fields are query parameters.
    """
    listing = _listing(json) if json else read_listing(upload() or b"")
    fields = {"query": listing.query} | (given_options(json) if json else {}) | given_options(query)
    job = NewJob(
        owner(),
        validated(JobOptions, fields),
        total=len(listing.entries),
        search=_allowed(json.search) if json and json.search else None,
        headings=listing.columns,
    )
    return answer(accept(job, with_entries(job, listing.entries), headers.idempotency_key), query.wait)


@blueprint.get("/jobs")
@route("Jobs", {200: JobPage})
def list_jobs(query: JobPaging) -> JobPage:
    """List your jobs, newest first."""
    with service().database.read() as connection:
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
    if "webhook_url" in job.options:
        service().waker.wake("webhooks")
    log.info("asked to stop while %s", job.status)
    return awaited(job_id, wait=0)


@blueprint.delete("/jobs/<job:job_id>")
@route("Jobs", {204: None}, 404)
def delete_job(job_id: str) -> tuple[str, int]:
    """Erase a job with its text and vectors, stopping it first."""
    with service().database.read() as connection:
        own_job(connection, job_id)
    erasure.erase(service().database, [job_id])
    log.info("erased")
    return "", 204


@blueprint.get("/backends")
@route("Jobs", {200: BackendList})
def list_backends() -> BackendList:
    """List the search backends that you may use."""
    return BackendList(
        backends=[BackendName(name=name, kind=kind) for name, kind in _backend_kinds().items()]
    )


def _listing(request: JobRequest) -> Listing:
    if request.results is None:
        return Listing(entries_of(request.urls, request.documents))
    fields = {str(ours): theirs for ours, theirs in (request.fields or {}).items() if theirs}
    try:
        return Listing(read_results(request.results, fields))
    except TooManyDocuments:
        raise
    except InputError as error:
        named = str(error).startswith(("results", "fields"))
        raise Refusal(422, str(error) if named else f"results: {error}") from None


def _allowed(search: Search) -> Search:
    if search.backend not in (usable := _backend_kinds()):
        raise Refusal(422, f"search.backend: there is no such backend; choose from {', '.join(usable)}")
    return search


def _backend_kinds() -> dict[str, str]:
    configured = {
        name: backend.kind for name, backend in service().backends.items() if backend.allows(owner())
    }
    return {**configured, STORED: STORED}
