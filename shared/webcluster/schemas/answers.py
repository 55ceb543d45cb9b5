"""What the service answers."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from webcluster.parameters import Granularity
from webcluster.schemas.requests import Search, Site

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]
JobKind = Literal["cluster", "retry", "gather", "assign", "update"]
EditKind = Literal["name", "label", "merge", "move", "undo"]
UNFINISHED: tuple[Status, ...] = ("queued", "running")


class _Answer(BaseModel):
    model_config = ConfigDict(defer_build=True)  # a short command uses few of them


class Listable(_Answer, Mapping[str, Any]):
    """An answer that comes in lists. It is a mapping too, so that a list of them makes a data frame."""

    def __getitem__(self, name: str) -> Any:
        return vars(self)[name]

    def __iter__(self) -> Iterator[str]:  # type: ignore[override]
        return iter(vars(self))

    def __len__(self) -> int:
        return len(vars(self))


class Progress(_Answer):
    stage: Literal["queued", "searching", "discovering", "reading", "clustering", "done"]
    done: int
    total: int = Field(description="While a site is being discovered, the pages found so far.")


class ClusterChange(_Answer):
    new: bool = Field(description="The parent job had no such cluster.")
    added: int = Field(description="How many of its documents are new.")
    removed: int = Field(description="How many of its documents have gone.")


class Cluster(Listable):
    id: int = Field(description="Unique in the job, at every level of the tree.")
    label: str
    keywords: list[str]
    size: int
    documents: list[int] = Field(
        description="Positions in the request, the most typical first; those of the subclusters too."
    )
    ids: list[int | str | None] | None = Field(
        default=None, description="Your own ids in the order of `documents`, if the job's documents have any."
    )
    summary: str | None = Field(default=None, description="With `naming: model`, a sentence about it.")
    change: ClusterChange | None = Field(default=None, description="In an update: what changed.")
    subclusters: list["Cluster"] = Field(
        default=[], description="Largest first. They don't overlap, and need not cover this cluster."
    )


class ChangedCluster(Listable):
    id: int
    label: str
    size: int
    added: int
    removed: int


class Change(_Answer):
    """How an update differs from its parent. The lists name clusters at every level."""

    added: int = Field(description="How many documents are new.")
    removed: int = Field(description="How many have gone; `/jobs/{id}/removed` lists them.")
    new_clusters: list[ChangedCluster]
    grown_clusters: list[ChangedCluster] = Field(description="The parent's clusters that got new documents.")
    gone_clusters: list[ChangedCluster] = Field(description="Those that have no documents left.")


class InputReport(_Answer):
    """How a file was read."""

    format: str
    fields: dict[str, str] = Field(default={}, description="The column or key used for each of our fields.")
    fetched: int = Field(default=0, description="How many pages have been fetched and read.")


class RankedWord(Listable):
    word: str
    average_count: float
    documents: int
    score: float


class Delivery(_Answer):
    id: str = Field(description="The `webhook-id` header of every attempt.")
    state: Literal["waiting", "pending", "delivered", "failed"]
    attempts: int
    next_attempt_at: datetime | None
    last_error: str | None


class JobSummary(Listable):
    id: str
    status: Status
    kind: JobKind
    name: str | None = None
    parent: str | None = Field(description="The job that this one builds on, even if that has been erased.")
    query: str | None
    revision: int = Field(default=0, description="Rises by one with each edit or undo.")
    source: Literal["list", "search", "site"] = "list"
    search: Search | None = None
    site: Site | None = None
    gathered: list[str] | None = Field(
        default=None,
        description="In a gather: the labels of the clusters taken, or an empty list if it took everything.",
    )
    topics: list[str] = Field(default=[], description="The labels of its three largest clusters.")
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
    last_edit: str | None = Field(default=None, description="What an undo would take back.")
    change: Change | None = Field(default=None, description="In an update: what changed.")
    new_documents: list[int] = Field(default=[], description="In an update: those that its parent lacked.")
    input: InputReport | None = None
    k: int | None = Field(default=None, description="As asked for, like the next three.")
    granularity: Granularity = "normal"
    max_clusters: int | None = None
    min_cluster_size: int | None = None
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


class JobPage(_Answer):
    total: int
    jobs: list[JobSummary]


class Document(Listable):
    index: int
    id: int | str | None
    url: str | None
    title: str
    snippet: str = Field(description="The start of its text.")
    cluster: int | None = Field(description="Its cluster at the top level.")
    path: list[int] = Field(default=[], description="The ids of its clusters, from the top down.")
    is_new: bool | None = Field(default=None, description="In an update: whether the parent job lacked it.")
    score: float | None = Field(description="From 0 to 1: how typical it is of its cluster.")
    duplicate_of: int | None
    reason: str | None = Field(description="Why it, or its page, could not be read.")
    memberships: list[float] | None = Field(description="With `em`: its share in each of the job's clusters.")
    x: float | None = Field(description="Its place on a map of the job, from 0 to 1.")
    y: float | None
    parent_index: int | None = Field(description="Its index in the job that it was gathered from or updates.")


class DocumentPage(_Answer):
    total: int
    documents: list[Document]


class RemovedDocument(Listable):
    parent_index: int
    id: int | str | None
    url: str | None
    title: str
    cluster: int | None = Field(description="The top-level cluster that held it.")
    path: list[int]


class RemovedPage(_Answer):
    total: int
    documents: list[RemovedDocument]


class Edit(Listable):
    revision: int = Field(description="The job's revision after it.")
    kind: EditKind
    description: str
    undone: bool
    made_at: datetime


class EditPage(_Answer):
    total: int
    edits: list[Edit] = Field(description="Newest first.")


class Vector(Listable):
    index: int
    dense: list[float] = Field(description="The encoder's part; empty without one.")
    terms: dict[str, float] = Field(description="The weight of each of its words.")
    estimated: bool = Field(default=False, description="`dense` was estimated from its words, not encoded.")


class VectorPage(_Answer):
    total: int
    features: str | None
    vectors: list[Vector]


class BackendName(_Answer):
    name: str
    kind: str


class BackendList(_Answer):
    backends: list[BackendName]


class Caller(_Answer):
    """Whose key is in use, and what the service offers them."""

    owner: str | None = Field(description="The key's name; null where the service has no keys.")
    naming: bool = Field(description="Whether `naming: model` is available.")
    max_request_bytes: int


class Problem(_Answer):
    """RFC 9457."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str
    field: str | None = Field(
        default=None, description="For an ambiguous file: the field to set in `fields`."
    )
    choices: list[str] | None = Field(default=None, description="The columns or keys that it could be.")
