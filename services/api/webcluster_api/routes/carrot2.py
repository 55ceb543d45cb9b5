"""Carrot2's REST protocol, so that its clients work by changing the address."""

import time
from http import HTTPStatus
from typing import Annotated, Any, Literal

from flask import Blueprint, Response, jsonify, request
from pydantic import BaseModel, Field

from webcluster.cleaning import plain_text
from webcluster.inputs.entries import Entry
from webcluster.limits import MAX_DOCUMENTS
from webcluster.parameters import AlgorithmName, Input, Phrase
from webcluster.schemas import UNFINISHED, Job, JobOptions
from webcluster.store import erasure
from webcluster.store.jobs import NewJob
from webcluster_api.access import owner
from webcluster_api.problems import Refusal, as_refusal
from webcluster_api.state import service
from webcluster_api.submission import accept, awaited, with_entries
from webcluster_api.validation import route, validated

blueprint = Blueprint("carrot2", __name__, url_prefix="/service")

_ALGORITHMS: dict[str, AlgorithmName] = {
    "Lingo": "auto",
    "STC": "auto",
    "Bisecting K-Means": "bisecting-kmeans",
}
_LANGUAGES = {
    "Arabic": "ar", "Armenian": "hy", "Brazilian": "pt", "Bulgarian": "bg", "Chinese-Simplified": "zh",
    "Chinese-Traditional": "zh", "Croatian": "hr", "Czech": "cs", "Danish": "da", "Dutch": "nl",
    "English": "en", "Estonian": "et", "Finnish": "fi", "French": "fr", "Galician": "gl", "German": "de",
    "Greek": "el", "Hindi": "hi", "Hungarian": "hu", "Indonesian": "id", "Irish": "ga", "Italian": "it",
    "Japanese": "ja", "Korean": "ko", "Latvian": "lv", "Lithuanian": "lt", "Norwegian": "no",
    "Polish": "pl", "Portuguese": "pt", "Romanian": "ro", "Russian": "ru", "Spanish": "es",
    "Swedish": "sv", "Thai": "th", "Turkish": "tr",
}  # fmt: skip
_SECONDS_ALLOWED = 600
# Should this process die before it erases the job, the workers do.
_SAFETY_TTL = 60

Count = Annotated[int, Field(ge=1, le=1000)]


class Carrot2Parameters(BaseModel):
    """Carrot2's other parameters tune algorithms that don't run here, and are ignored."""

    queryHint: Phrase | None = None
    desiredClusterCount: Count | None = Field(default=None, description="Lingo: the number of clusters.")
    maxClusters: Count | None = Field(default=None, description="STC: the most clusters returned.")
    clusterCount: Count | None = Field(default=None, description="Bisecting K-Means: the number of clusters.")


class Carrot2Request(Input):
    algorithm: Literal["Lingo", "STC", "Bisecting K-Means"] = "Lingo"
    language: str | None = Field(default=None, description='A name from /service/list, such as "English".')
    parameters: Carrot2Parameters = Field(default_factory=Carrot2Parameters)
    documents: list[dict[str, str | list[str] | None]] = Field(
        default=[], max_length=MAX_DOCUMENTS, fail_fast=True
    )


class Carrot2Cluster(BaseModel):
    labels: list[str]
    documents: list[int]
    score: float
    clusters: list[Any] = []


class Carrot2Answer(BaseModel):
    clusters: list[Carrot2Cluster]


class Carrot2Offer(BaseModel):
    algorithms: dict[str, list[str]]
    templates: dict[str, Any] = {}


class Carrot2Error(BaseModel):
    type: Literal["BAD_REQUEST", "UNHANDLED_ERROR"]
    message: str


_ERRORS = dict.fromkeys((400, 401, 403, 413, 429, 503), Carrot2Error)


@blueprint.get("/list")
@route("Carrot2", {200: Carrot2Offer, **_ERRORS})
def carrot2_list() -> Carrot2Offer:
    """List the algorithm and language names that /service/cluster accepts."""
    return Carrot2Offer(algorithms={name: list(_LANGUAGES) for name in _ALGORITHMS})


@blueprint.post("/cluster")
@route("Carrot2", {200: Carrot2Answer, **_ERRORS})
def carrot2_cluster(json: Carrot2Request) -> Carrot2Answer:
    """Cluster documents within the request, as Carrot2's server does. Nothing stays stored."""
    if json.language is not None and json.language not in _LANGUAGES:
        raise Refusal(422, 'language: give a name from /service/list, such as "English"')
    if request.args.get("template"):
        raise Refusal(422, "template: there are none; give the algorithm and language in the request")
    entries = [_entry(document) for document in json.documents]
    if not any(plain_text(entry.title) or plain_text(entry.text) for entry in entries):
        return Carrot2Answer(clusters=[])
    counts = json.parameters
    # Lingo takes its count as a hint, and its default of 30 would grind a short list into single documents.
    is_fine = (counts.desiredClusterCount or 0) > max(5, len(entries) // 4)
    options = {
        "query": json.parameters.queryHint or None,
        "k": None if is_fine else counts.desiredClusterCount or counts.clusterCount,
        "granularity": "fine" if is_fine else None,
        "algorithm": _ALGORITHMS[json.algorithm],
        "language": json.language and _LANGUAGES[json.language],
        "fetch": "never",
        "ttl": _SAFETY_TTL,
    }
    job = NewJob(owner(), validated(JobOptions, options), total=len(entries), transient=True)
    accept(job, with_entries(job, entries))
    try:
        clusters = _ended(job.id).clusters
    finally:
        erasure.erase(service().database, [job.id])
    return Carrot2Answer(
        clusters=[
            Carrot2Cluster(
                labels=[found.label], documents=found.documents, score=100 * found.size / len(entries)
            )
            for found in clusters[: counts.maxClusters or counts.desiredClusterCount]
        ]
    )


def _entry(document: dict[str, str | list[str] | None]) -> Entry:
    """Carrot2 reads every field as text. A title and a URL are of more use as what they are."""
    fields = {
        name.lower(): value if isinstance(value, str) else "\n".join(value)
        for name, value in document.items()
        if value
    }
    return Entry(url=fields.pop("url", None), title=fields.pop("title", ""), text="\n".join(fields.values()))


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
