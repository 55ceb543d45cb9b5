"""New jobs that build on a finished one."""

from flask import Blueprint
from sqlalchemy import Connection

from webcluster.parameters import Input, Parameters
from webcluster.schemas import (
    UNFINISHED,
    AssignRequest,
    GatherRequest,
    Job,
    JobOptions,
    Search,
    given_options,
)
from webcluster.store import documents, jobs, results
from webcluster.store.database import Record
from webcluster.store.jobs import NewJob
from webcluster_api.access import owner
from webcluster_api.problems import Refusal
from webcluster_api.routes.queries import SubmitHeaders, Wait
from webcluster_api.sources import submit
from webcluster_api.state import service
from webcluster_api.submission import Answer, accept, answer, own_job
from webcluster_api.validation import route, validated

blueprint = Blueprint("follow_ups", __name__)

_follow_up = route("Follow-ups", {200: Job, 202: Job}, 404, 409, 413, 429)
_METHOD = {"features", "algorithm", "similarity"}
# A copy of a job's text must not outlive the `ttl` that its owner set, unless they say so.
_PASSED_ON = {*Parameters.model_fields, "ttl"}


@blueprint.post("/jobs/<job:job_id>/retry")
@_follow_up
def retry_job(job_id: str, query: Wait, headers: SubmitHeaders, json: JobOptions) -> Answer:
    """Fetch only what a job could not read, and cluster everything again."""
    with service().database.read() as connection:
        parent = own_job(connection, job_id)
    if parent.status in UNFINISHED:
        raise Refusal(409, f"The job is still {parent.status}. Wait for it to end, or cancel it.")
    if "fetch" in json.model_fields_set and json.fetch != JobOptions.model_validate(parent.options).fetch:
        raise Refusal(422, "fetch: a retry fetches what its parent did; submit a new job to change that")
    job = NewJob(
        owner(),
        _inherited(parent, _PASSED_ON | {"fetch", "webhook_url"}, json),
        parent.total,
        kind="retry",
        search=Search.model_validate(parent.search) if parent.search and not parent.total else None,
        headings=parent.headings,
        parent_id=job_id,
        assign_to=parent.assign_to,
    )

    def fill(connection: Connection) -> None:
        own_job(connection, job_id, lock=True)
        documents.copy_for_retry(connection, job_id, job.id)

    return answer(accept(job, fill, headers.idempotency_key), query.wait)


@blueprint.post("/jobs/<job:job_id>/gather")
@_follow_up
def gather_clusters(job_id: str, query: Wait, headers: SubmitHeaders, json: GatherRequest) -> Answer:
    """Cluster the chosen clusters' documents anew, from what is stored."""
    with service().database.read() as connection:
        parent = _succeeded(connection, job_id)
        sizes = {cluster.id: len(cluster.documents) for cluster in jobs.clusters_of(connection, job_id)}
        unclustered = results.report_of(connection, job_id).get("unclustered", []) if json.unclustered else []
    chosen = set(json.clusters)
    if unknown := chosen - sizes.keys():
        raise Refusal(422, f"clusters: the job has no cluster {min(unknown)}; use the ids in its `clusters`")
    job = NewJob(
        owner(),
        _inherited(parent, _PASSED_ON - {"k", "granularity"}, json),
        total=sum(sizes[cluster] for cluster in chosen) + len(unclustered),
        kind="gather",
        headings=parent.headings,
        parent_id=job_id,
    )

    def fill(connection: Connection) -> None:
        own_job(connection, job_id, lock=True)
        documents.copy_for_gather(connection, job_id, job.id, chosen, json.unclustered)

    return answer(accept(job, fill, headers.idempotency_key), query.wait)


@blueprint.post("/jobs/<job:job_id>/assign")
@_follow_up
def assign_documents(job_id: str, query: Wait, headers: SubmitHeaders, json: AssignRequest) -> Answer:
    """Place new documents in a job's clusters, whose ids and labels stay as they are."""
    with service().database.read() as connection:
        parent = _succeeded(connection, job_id)
    inherited = given_options(_inherited(parent, _PASSED_ON | {"fetch"}, json))
    return submit(
        query, headers, json, inherited, kind="assign", parent_id=job_id, assign_to=parent.assign_to or job_id
    )


def _succeeded(connection: Connection, job_id: str) -> Record:
    job = own_job(connection, job_id)
    if job.status != "succeeded":
        raise Refusal(409, f"The job is {job.status}; only one that has succeeded has clusters.")
    return job


def _inherited(parent: Record, names: set[str], request: Input) -> JobOptions:
    given = given_options(request)
    if _METHOD & given.keys():
        names = names - {"algorithm", "similarity", "options"}
    if "granularity" in given or given.get("algorithm") == "dbscan":
        names = names - {"k"}
    return validated(
        JobOptions, {name: value for name, value in parent.options.items() if name in names} | given
    )
