"""The API's requests and answers, shared by the server and the client."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import BaseModel, Field, StrictInt, field_validator, model_validator

from webcluster.limits import MAX_DOCUMENTS, MAX_URL_LENGTH
from webcluster.parameters import Input, Integer, Number, Parameters, Phrase, Storable

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]
JobKind = Literal["cluster", "retry", "gather", "assign"]
FetchPolicy = Literal["missing", "always", "never"]
DocumentField = Literal["id", "url", "title", "snippet", "text"]
STORED = "stored"  # the backend that searches the owner's own documents
UNFINISHED: tuple[Status, ...] = ("queued", "running")

Text = Annotated[str, Storable]
_YEAR = 365 * 24 * 3600


class DocumentInput(Input):
    id: StrictInt | Phrase | None = Field(default=None, description="Your own id; it comes back unchanged.")
    url: Text | None = None
    title: Text = ""
    snippet: Text = ""
    text: Text = ""


Urls = Annotated[list[Text], Field(min_length=1, max_length=MAX_DOCUMENTS, fail_fast=True)]
Documents = Annotated[list[DocumentInput], Field(min_length=1, max_length=MAX_DOCUMENTS, fail_fast=True)]


class Search(Input):
    backend: Phrase = Field(description='A name from the operator\'s `BACKENDS` file, or "stored".')
    size: StrictInt = Field(default=100, ge=1, le=10_000, description="How many hits to cluster.")


class Handling(Input):
    """How a job is run, as opposed to how it clusters."""

    fetch: FetchPolicy = Field(default="missing", description="Which documents' URLs are fetched.")
    fresh: bool = Field(default=False, description="Fetch every page anew, reusing no stored copy.")
    deadline: Number | None = Field(
        default=None, gt=0, le=_YEAR, description="Seconds of fetching, after which what has arrived is used."
    )
    webhook_url: Annotated[str, Field(max_length=MAX_URL_LENGTH), Storable] | None = None
    ttl: Integer | None = Field(
        default=None, ge=1, le=100 * _YEAR, description="Seconds after which the finished job is erased."
    )

    @field_validator("webhook_url")
    @classmethod
    def _is_http(cls, url: str) -> str:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("give a full http or https URL")
        return url


class JobOptions(Parameters, Handling):
    """Every optional field of a job."""


def given_options(request: Input) -> dict[str, Any]:
    """Those of a job's optional fields that the request sets, as JSON values."""
    return request.model_dump(mode="json", include=set(JobOptions.model_fields), exclude_unset=True)


def _require_one_source(request: BaseModel, *sources: str) -> None:
    given = [name for name in sources if getattr(request, name) is not None]
    if len(given) != 1:
        found = f"got {' and '.join(given)}" if given else "got none"
        raise ValueError(f"give exactly one of {', '.join(sources)} ({found})")


class JobRequest(JobOptions):
    urls: Urls | None = None
    documents: Documents | None = None
    results: dict[str, Any] | list[Any] | None = Field(
        default=None, description="A search engine's JSON response, as it came."
    )
    search: Search | None = None
    fields: dict[DocumentField, Phrase | None] | None = Field(
        default=None,
        description="Maps our field names to those in `results`, where the usual ones don't fit.",
    )

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        _require_one_source(self, "urls", "documents", "results", "search")
        if self.search and not (self.query or "").strip():
            raise ValueError("query: a search needs the words to search for")
        if self.fields and self.results is None:
            raise ValueError("fields: it applies only to results")
        return self


class GatherRequest(JobOptions):
    clusters: list[StrictInt] = Field(min_length=1, max_length=MAX_DOCUMENTS, fail_fast=True)
    unclustered: bool = Field(default=False, description="Take the unclustered documents along too.")


class AssignRequest(Handling):
    urls: Urls | None = None
    documents: Documents | None = None

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        _require_one_source(self, "urls", "documents")
        return self


class Progress(BaseModel):
    stage: Literal["queued", "searching", "reading", "clustering", "done"]
    done: int
    total: int


class Cluster(BaseModel):
    id: int
    label: str
    keywords: list[str]
    size: int
    documents: list[int] = Field(description="Positions in the request, the most typical first.")


class RankedWord(BaseModel):
    word: str
    average_count: float
    documents: int
    score: float


class Delivery(BaseModel):
    id: str = Field(description="The `webhook-id` header of every attempt.")
    state: Literal["waiting", "pending", "delivered", "failed"]
    attempts: int
    next_attempt_at: datetime | None
    last_error: str | None


class JobSummary(BaseModel):
    id: str
    status: Status
    kind: JobKind
    parent: str | None = Field(description="The job that this one retries, gathers from or assigns to.")
    query: str | None
    progress: Progress
    error: str | None
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    expires_at: datetime | None


class Job(JobSummary):
    clusters: list[Cluster] = []
    unclustered: list[int] = Field(default=[], description="Read, but like nothing else.")
    skipped: list[int] = Field(default=[], description="No text could be had.")
    language: str | None = None
    features: str | None = None
    algorithm: str | None = None
    similarity: str | None = None
    notes: list[str] = Field(
        default=[], description="Where the job did something other than you might expect."
    )
    timings: dict[str, float] = Field(default={}, description="Seconds spent in each stage.")
    ranked_words: list[RankedWord] = Field(default=[], description="The words behind `proximity` features.")
    webhook: Delivery | None = None


class JobPage(BaseModel):
    total: int
    jobs: list[JobSummary]


class Document(BaseModel):
    index: int
    id: int | str | None
    url: str | None
    title: str
    snippet: str = Field(description="The start of its text.")
    cluster: int | None
    score: float | None = Field(description="From 0 to 1: how typical it is of its cluster.")
    duplicate_of: int | None
    reason: str | None = Field(description="Why it, or its page, could not be read.")
    memberships: list[float] | None = Field(description="With `em`: its share in each of the job's clusters.")
    x: float | None = Field(description="Its place on a map of the job, from 0 to 1.")
    y: float | None
    parent_index: int | None = Field(description="Its index in the job that it was gathered from.")


class DocumentPage(BaseModel):
    total: int
    documents: list[Document]


class Vector(BaseModel):
    index: int
    dense: list[float] = Field(description="The encoder's part; empty without one.")
    terms: dict[str, float] = Field(description="The weight of each of its words.")


class VectorPage(BaseModel):
    total: int
    features: str | None
    vectors: list[Vector]


class BackendName(BaseModel):
    name: str
    kind: str


class BackendList(BaseModel):
    backends: list[BackendName]


class Problem(BaseModel):
    """RFC 9457."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str
