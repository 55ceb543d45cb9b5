"""New jobs that build on a finished one."""

from typing import Any

from flask import Blueprint
from sqlalchemy import Connection

from webcluster.parameters import Input, Parameters, vectors_differ
from webcluster.schemas import (
    UNFINISHED,
    AssignRequest,
    GatherRequest,
    Job,
    JobOptions,
    Listed,
    Search,
    UpdateRequest,
    given_options,
)
from webcluster.store import crawls, documents, results
from webcluster.store.database import Record
from webcluster.store.jobs import NewJob
from webcluster.store.tree import UNCLUSTERED
from webcluster_api.access import owner
from webcluster_api.problems import Refusal
from webcluster_api.routes.queries import SubmitHeaders, SubmitQuery, Wait
from webcluster_api.routes.results import require_clusters
from webcluster_api.sources import allowed_search, submit
from webcluster_api.state import service
from webcluster_api.submission import Answer, accept, answer, own_job, reading
from webcluster_api.validation import route, validated

blueprint = Blueprint("follow_ups", __name__)

_follow_up = route("Follow-ups", {200: Job, 202: Job}, 404, 409, 413, 429)
_METHOD = {"features", "algorithm", "similarity"}
_COUNT = {"k", "granularity", "max_clusters"}
_CUT = {*_COUNT, "min_cluster_size"}
# A copy of a job's text must not outlive the `ttl` that its owner set, unless they say so.
_PASSED_ON = {*Parameters.model_fields, "ttl", "name", "fetch"}


@blueprint.post("/jobs/<job:job_id>/retry")
@_follow_up
def retry_job(job_id: str, query: Wait, headers: SubmitHeaders, json: JobOptions) -> Answer:
    """Fetch only what a job could not read, and cluster everything again."""
    with service().database.read() as connection:
        parent = own_job(connection, job_id)
    if parent.status in UNFINISHED:
        raise Refusal(409, f"The job is still {parent.status}. Wait for it to end, or cancel it.")
    _refuse_other_fetch(parent, json, "a retry fetches what its parent did; submit a new job to change that")
    if is_update := parent.kind == "update":
        _refuse_k(json)
    job = NewJob(
        owner(),
        validated(JobOptions, _inherited(parent, _PASSED_ON | {"webhook_url"}, json)),
        parent.total,
        kind="update" if is_update else "retry",
        headings=parent.headings,
        parent_id=job_id,
        assign_to=job_id if is_update and parent.status == "succeeded" else parent.assign_to,
        gathered=parent.gathered,
        **_live_source(parent),
    )

    def fill(connection: Connection) -> None:
        own_job(connection, job_id, lock=True)
        documents.copy_for_retry(connection, parent, job.id)
        if job.site and job.total:  # without documents, it crawls anew
            crawls.copy_log(connection, job_id, job.id)

    return answer(accept(job, fill, headers.idempotency_key), query.wait)


@blueprint.post("/jobs/<job:job_id>/gather")
@_follow_up
def gather_clusters(job_id: str, query: Wait, headers: SubmitHeaders, json: GatherRequest) -> Answer:
    """Cluster the chosen clusters' documents anew, from what is stored."""
    with reading(job_id) as (connection, parent):
        require_clusters(parent)
        tree = results.tree_of(connection, job_id)
    for cluster_id in json.clusters:
        if not tree.has_cluster(cluster_id):
            raise Refusal(422, f"clusters: {tree.why_missing(cluster_id)}")
    chosen = [tree.nodes[n] for n in (*dict.fromkeys(json.clusters), *[UNCLUSTERED] * json.unclustered)]
    total = len({position for node in chosen for position in node.documents})
    if not total:
        raise Refusal(422, "unclustered: the job has no unclustered documents; give some `clusters`")
    is_everything = total == len(tree.deepest)
    # Gathering everything with another count regroups the list, so it need not give more clusters.
    is_recut = is_everything and bool(_CUT & json.model_fields_set)
    passed_on = _PASSED_ON - (_CUT if is_recut else _COUNT)
    job = NewJob(
        owner(),
        validated(JobOptions, _inherited(parent, passed_on, json)),
        total,
        kind="gather",
        headings=parent.headings,
        parent_id=job_id,
        gathered={
            "labels": [] if is_everything else [node.label for node in chosen if node.documents],
            # The clusters that the documents came in, which the new job must outnumber.
            "count": (parent.gathered or {}).get("count", 0) if is_recut else len(set(json.clusters)),
        },
        **(_live_source(parent) if is_everything else {}),
    )

    def fill(connection: Connection) -> None:
        if own_job(connection, job_id, lock=True).revision != parent.revision:
            raise Refusal(409, "The job was edited at this very moment. Load it again, then gather.")
        subtrees = {n for cluster_id in set(json.clusters) for n in tree.subtree_ids(cluster_id)}
        documents.copy_for_gather(connection, job_id, job.id, subtrees, json.unclustered)
        if job.site:
            crawls.copy_log(connection, job_id, job.id)

    return answer(accept(job, fill, headers.idempotency_key), query.wait)


@blueprint.post("/jobs/<job:job_id>/assign")
@_follow_up
def assign_documents(job_id: str, query: Wait, headers: SubmitHeaders, json: AssignRequest) -> Answer:
    """Place new documents in a job's clusters, whose ids and labels stay as they are."""
    parent = _succeeded(job_id)
    _refuse_other_vectors(parent, json)
    inherited = _inherited(parent, _PASSED_ON - {"name"}, json)
    # An assignment lists only the clusters that got documents, so the next one goes back to the whole tree.
    whole = parent.assign_to if parent.assign_to and parent.kind != "update" else job_id
    return submit(
        query, headers, json, inherited, parent.input, kind="assign", parent_id=job_id, assign_to=whole
    )


@blueprint.post("/jobs/<job:job_id>/update")
@_follow_up
def update_job(job_id: str, query: SubmitQuery, headers: SubmitHeaders, json: UpdateRequest) -> Answer:
    """Bring a job up to date. Known documents stay where they are, and clusters keep their ids and labels.

    The body is today's whole list, as for a new job; or `{}`, to run the job's URLs, site or search again.
    """
    parent = _succeeded(job_id)
    requests = [json, query] if json else [query]
    _refuse_k(*requests)
    inherited = _inherited(parent, _PASSED_ON - {"k"} | {"deadline", "webhook_url"}, *requests)
    links: dict[str, Any] = {"kind": "update", "parent_id": job_id, "assign_to": job_id}
    if not json or json.given_sources():
        _refuse_other_vectors(parent, json)
        return submit(query, headers, json, inherited, parent.input, **links)

    options = validated(JobOptions, inherited)
    if parent.search or crawls.whole_site(parent):
        search = parent.search and allowed_search(Search.model_validate(parent.search), options)
        job = NewJob(owner(), options, 0, search=search, site=parent.site, **links)
        return answer(accept(job, lambda _: None, headers.idempotency_key), query.wait)
    _refuse_other_fetch(parent, options, "with no list, an update fetches what its parent did; send the list")
    total = crawls.listed_count(parent) or parent.total  # the pages of a listed sitemap are found again
    job = NewJob(owner(), options, total, input=parent.input, headings=parent.headings, **links)

    def fill(connection: Connection) -> None:
        own_job(connection, job_id, lock=True)
        documents.copy_for_update(connection, job_id, job.id, total)

    return answer(accept(job, fill, headers.idempotency_key), query.wait)


def _live_source(parent: Record) -> dict[str, Any]:
    """For a job with the same list, so that it can be updated. One that has documents does not run it."""
    return {
        "search": parent.search and Search.model_validate(parent.search),
        "site": crawls.whole_site(parent),
    }


def _refuse_k(*requests: JobOptions) -> None:
    if any(request.k for request in requests):
        raise Refusal(422, "k: an update adds a cluster for each new subject; limit them with max_clusters")


def _refuse_other_fetch(parent: Record, options: JobOptions, reason: str) -> None:
    if (
        "fetch" in options.model_fields_set
        and options.fetch != JobOptions.model_validate(parent.options).fetch
    ):
        raise Refusal(422, f"fetch: {reason}")


def _refuse_other_vectors(parent: Record, body: Listed | None) -> None:
    """For a plain list; the worker finds the same fault in any other source."""
    if parent.total and body and (body.urls or body.documents):
        length = len(body.documents[0].vector or ()) if body.documents else 0
        if length != (parent.dimensions or 0):
            raise Refusal(422, vectors_differ(parent.dimensions or 0, length))


def _succeeded(job_id: str) -> Record:
    with service().database.read() as connection:
        job = own_job(connection, job_id)
    require_clusters(job)
    return job


def _inherited(parent: Record, names: set[str], *requests: Input) -> dict[str, Any]:
    """The parent's fields of these names, but for those that the requests override or contradict."""
    given = {name: value for request in requests for name, value in given_options(request).items()}
    if _METHOD & given.keys():
        names = names - {"algorithm", "similarity", "options"}
    if _COUNT & given.keys() or given.get("algorithm") == "dbscan":
        names = names - {"k"}
    if "k" in given:
        names = names - {"max_clusters"}
    own = parent.options | {"name": parent.name}
    return {name: value for name, value in own.items() if name in names} | given
