"""The client's calls, one for each of the API's routes."""

import time
import uuid
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal
from urllib.parse import quote

from pydantic import BaseModel

from webcluster.client.bodies import job_request, json_request
from webcluster.client.errors import InvalidWebhook, JobFailed, Unreachable
from webcluster.client.transport import Transport
from webcluster.schemas import (
    UNFINISHED,
    Caller,
    ClusterChoice,
    Document,
    DocumentPage,
    Edit,
    EditPage,
    ExportFormat,
    Job,
    JobPage,
    JobSummary,
    RemovedDocument,
    RemovedPage,
    Vector,
    VectorPage,
)

JobOrId = JobSummary | str
Urls = Iterable[str] | None

_PAGE_SIZE = 1_000
_LONG_POLL = 30  # below the idle limit of common proxies
_PAUSE = 0.25
_OUTAGE_ENDURED = 60


class WebhookEvent(BaseModel):
    type: Literal["job.succeeded", "job.failed", "job.cancelled"]
    timestamp: str
    data: dict[str, Any]


class Client(Transport):
    """Every method that takes a job also takes its id. Other keywords are the request's fields."""

    def cluster(self, urls: Urls = None, *, timeout: float | None = None, **fields: Any) -> Job:
        """Submits a job and returns it once it has succeeded."""
        return self.wait(self.submit(urls, **fields), timeout)

    def submit(self, urls: Urls = None, **fields: Any) -> Job:
        """Starts a job. Submitting again under the same `idempotency_key` returns the same job."""
        return self._start("/jobs", urls=urls, **fields)

    def get(self, job: JobOrId, wait: float = 0) -> Job:
        """The job as it is now, or when it ends within `wait` seconds."""
        return self._call(Job, "GET", _path(job), params={"wait": wait or None})

    def wait(self, job: JobOrId, timeout: float | None = None) -> Job:
        """The job once it has succeeded. Raises JobFailed, or TimeoutError while the job runs on."""
        *_, last = self.watch(job, timeout)
        if last.status != "succeeded":
            raise JobFailed(last)
        return last

    def watch(self, job: JobOrId, timeout: float | None = None, every: float = _LONG_POLL) -> Iterator[Job]:
        """The job's state about `every` seconds, and at once when it ends. Outlasts a server's restart."""
        heard = time.monotonic()
        deadline = heard + (float("inf") if timeout is None else timeout)
        while True:
            asked = time.monotonic()
            try:
                state = self.get(job, wait=round(max(0, min(every, _LONG_POLL, deadline - asked)), 3))
            except Unreachable:
                if asked - heard > _OUTAGE_ENDURED:
                    raise
            else:
                heard = time.monotonic()
                yield state
                if state.status not in UNFINISHED:
                    return
            if time.monotonic() >= deadline:
                raise TimeoutError(f"job {_id(job)} has not ended after {timeout:g} s")
            # A server with too many waiting clients answers early.
            time.sleep(max(0, asked + _PAUSE - time.monotonic()))

    def jobs(self) -> Iterator[JobSummary]:
        """Your jobs, newest first."""
        seen = set()  # a job submitted meanwhile pushes the others on to the next page
        for job in self._pages(JobPage, "/jobs", "jobs"):
            if job.id not in seen:
                seen.add(job.id)
                yield job

    def me(self) -> Caller:
        return self._call(Caller, "GET", "/me")

    def documents(self, job: JobOrId, cluster: ClusterChoice | None = None) -> Iterator[Document]:
        """All, or those of one cluster at any level, or the "unclustered"."""
        return self._pages(DocumentPage, _path(job, "documents"), "documents", cluster=cluster)

    def removed(self, job: JobOrId) -> Iterator[RemovedDocument]:
        """The documents that an update no longer has."""
        return self._pages(RemovedPage, _path(job, "removed"), "documents")

    def vectors(self, job: JobOrId) -> Iterator[Vector]:
        return self._pages(VectorPage, _path(job, "vectors"), "vectors")

    def export(
        self,
        job: JobOrId,
        format: ExportFormat = "csv",
        *,
        cluster: ClusterChoice | None = None,
        documents: Iterable[int] | None = None,
    ) -> bytes:
        """The content of a CSV file, a workbook or a report: of all, a cluster, or these positions."""
        request = json_request({"format": format, "cluster": cluster, "documents": documents})
        return self._request("POST", _path(job, "export"), **request).content

    def gather(self, job: JobOrId, clusters: Iterable[int] = (), **fields: Any) -> Job:
        """Starts a job that clusters anew the documents of these clusters, and with `unclustered` those."""
        return self._start(_path(job, "gather"), clusters=clusters, **fields)

    def assign(self, job: JobOrId, urls: Urls = None, **fields: Any) -> Job:
        """Starts a job that places new documents in this job's clusters."""
        return self._start(_path(job, "assign"), urls=urls, **fields)

    def update(self, job: JobOrId, urls: Urls = None, **fields: Any) -> Job:
        """Starts a job with today's whole list or, with none, this job's URLs, site or search again."""
        return self._start(_path(job, "update"), urls=urls, **fields)

    def retry(self, job: JobOrId, **fields: Any) -> Job:
        """Starts a job that fetches what this one skipped and clusters everything again."""
        return self._start(_path(job, "retry"), **fields)

    def rename_job(self, job: JobOrId, name: str, *, revision: int | None = None) -> Job:
        """Like every edit, it is refused if the same thing has changed since `revision`."""
        return self._edit("PATCH", _path(job), name=name, revision=revision)

    def rename(self, job: JobOrId, cluster: int, label: str, *, revision: int | None = None) -> Job:
        return self._edit("PATCH", _path(job, "clusters", cluster), label=label, revision=revision)

    def merge(self, job: JobOrId, cluster: int, others: Iterable[int], *, revision: int | None = None) -> Job:
        """The others join this cluster, which keeps its id and label."""
        return self._edit(
            "POST", _path(job, "clusters", cluster, "merge"), clusters=others, revision=revision
        )

    def move(
        self, job: JobOrId, cluster: ClusterChoice, documents: Iterable[int], *, revision: int | None = None
    ) -> Job:
        """Moves the documents at these positions to this cluster, or to the "unclustered"."""
        place = [cluster] if cluster == "unclustered" else ["clusters", cluster]
        return self._edit("POST", _path(job, *place, "documents"), documents=documents, revision=revision)

    def undo(self, job: JobOrId, *, revision: int | None = None) -> Job:
        """Takes back the latest edit that still stands."""
        return self._edit("POST", _path(job, "undo"), revision=revision)

    def edits(self, job: JobOrId) -> Iterator[Edit]:
        """Newest first."""
        return self._pages(EditPage, _path(job, "edits"), "edits")

    def cancel(self, job: JobOrId) -> Job:
        return self._call(Job, "POST", _path(job, "cancel"))

    def descendants(self, job: JobOrId) -> Iterator[JobSummary]:
        """The gathers, retries and updates made from it, which keep their own copies of its text."""
        return self._pages(JobPage, _path(job, "descendants"), "jobs")

    def delete(self, job: JobOrId, *, descendants: bool = False) -> None:
        self._request("DELETE", _path(job), params={"descendants": "true" if descendants else None})

    @staticmethod
    def verify_webhook(secret: str, body: bytes | str, headers: Mapping[str, str]) -> WebhookEvent:
        """The event in a webhook call, given the body exactly as it came. Raises InvalidWebhook."""
        from standardwebhooks import Webhook, WebhookVerificationError

        try:
            return WebhookEvent.model_validate(Webhook(secret.strip()).verify(body, dict(headers.items())))
        except WebhookVerificationError as error:
            raise InvalidWebhook(str(error)) from None

    def _pages(self, page_type: type[BaseModel], path: str, name: str, **filters: Any) -> Iterator[Any]:
        offset = 0
        while True:
            page: Any = self._call(
                page_type, "GET", path, params={"offset": offset, "limit": _PAGE_SIZE, **filters}
            )
            items = getattr(page, name)
            yield from items
            offset += len(items)
            if not items or offset >= page.total:
                return

    def _start(self, path: str, /, idempotency_key: str | None = None, **fields: Any) -> Job:
        request = job_request(fields)
        request["headers"]["Idempotency-Key"] = idempotency_key or uuid.uuid4().hex
        return self._call(Job, "POST", path, **request)

    def _edit(self, method: str, path: str, **fields: Any) -> Job:
        return self._call(Job, method, path, once=True, **json_request(fields))


def _id(job: JobOrId) -> str:
    return job if isinstance(job, str) else job.id


def _path(job: JobOrId, *below: object) -> str:
    return "/".join(("/jobs", *(quote(str(part), safe="") for part in (_id(job), *below))))
