"""Carrot2's REST protocol, so that its clients work by changing the address."""

import time
from http import HTTPStatus
from typing import get_args

from flask import Blueprint, Response, jsonify, request

from webcluster.cleaning import plain_text
from webcluster.schemas import UNFINISHED, Job, JobOptions
from webcluster.store import erasure
from webcluster.store.jobs import NewJob
from webcluster_api.access import owner
from webcluster_api.carrot2.messages import (
    LANGUAGES,
    TEMPLATES,
    Algorithm,
    Carrot2Answer,
    Carrot2Error,
    Carrot2Offer,
    Carrot2Query,
    Carrot2Request,
    Carrot2ServiceInfo,
)
from webcluster_api.carrot2.translation import Translation
from webcluster_api.problems import Refusal, as_refusal
from webcluster_api.state import service
from webcluster_api.submission import accept, awaited, with_entries
from webcluster_api.validation import route, validated

blueprint = Blueprint("carrot2", __name__)

_SECONDS_ALLOWED = 600
# Should this process die before it erases the job, the workers do.
_SAFETY_TTL = 60
_ERRORS = dict.fromkeys((400, 401, 403, 413, 429, 503), Carrot2Error)


@blueprint.get("/service/list", strict_slashes=False)
@route("Carrot2", {200: Carrot2Offer, **_ERRORS})
def carrot2_list() -> Carrot2Offer:
    """List the algorithms, languages and templates that /service/cluster accepts."""
    return Carrot2Offer(
        algorithms={name: list(LANGUAGES) for name in get_args(Algorithm)}, templates=TEMPLATES
    )


@blueprint.post("/service/cluster", strict_slashes=False)
@route("Carrot2", {200: Carrot2Answer, **_ERRORS})
def carrot2_cluster(query: Carrot2Query, json: Carrot2Request) -> Carrot2Answer:
    """Cluster documents within the request, as Carrot2's server does. Nothing stays stored."""
    started = time.monotonic()
    translation = Translation(json, query.template)
    answer, seconds = Carrot2Answer(clusters=[]), 0.0
    if any(plain_text(entry.title) or plain_text(entry.text) for entry in translation.entries):
        job = _run(translation)
        answer.clusters, seconds = translation.clusters(job.clusters), job.timings["clustering"]
    # As in Carrot2, the parameter needs no value.
    if request.args.get("serviceInfo", "false").lower() in ("", "true", "yes"):
        answer.serviceInfo = Carrot2ServiceInfo(
            clusteringTimeMillis=int(1000 * seconds),
            requestHandlingTimeMillis=int(1000 * (time.monotonic() - started)),
        )
    return answer


# For clients that can be given nothing but an address. The key in it has been checked like any other.
# After a `path`, Werkzeug matches a final slash only if it is spelt out.
@blueprint.get("/key/<path:key>/service/list")
@blueprint.get("/key/<path:key>/service/list/")
def list_with_key(key: str) -> Response:
    return carrot2_list()


@blueprint.post("/key/<path:key>/service/cluster")
@blueprint.post("/key/<path:key>/service/cluster/")
def cluster_with_key(key: str) -> Response:
    return carrot2_cluster()


def _run(translation: Translation) -> Job:
    options = validated(JobOptions, translation.options() | {"fetch": "never", "ttl": _SAFETY_TTL})
    job = NewJob(owner(), options, total=len(translation.entries), transient=True)
    accept(job, with_entries(job, translation.entries))
    try:
        return _ended(job.id)
    finally:
        erasure.erase(service().database, [job.id])


def _ended(job_id: str) -> Job:
    started = time.monotonic()
    job = awaited(job_id, _SECONDS_ALLOWED)
    if job.status in UNFINISHED:
        why = (
            "took too long"
            if time.monotonic() - started >= _SECONDS_ALLOWED
            else "found the service too busy"
        )
        raise Refusal(503, f"The request {why}. Try again, or use POST /jobs.", {"Retry-After": "5"})
    if job.error:
        raise Refusal(422, job.error)
    return job


@blueprint.errorhandler(Exception)
def _answer_error(error: Exception) -> tuple[Response, int, dict[str, str]]:
    refusal = as_refusal(error)
    body = Carrot2Error(
        type="BAD_REQUEST" if refusal.status < 500 else "UNHANDLED_ERROR", message=refusal.detail
    )
    status = HTTPStatus.BAD_REQUEST if refusal.status == HTTPStatus.UNPROCESSABLE_ENTITY else refusal.status
    return jsonify(body.model_dump()), status, refusal.headers
