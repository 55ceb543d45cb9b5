"""The client's calls, one for each of the API's routes."""

import json
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, Literal, Self, TypeVar, Unpack
from urllib.parse import quote, urlsplit

import requests
from pydantic import BaseModel, ValidationError
from requests.adapters import HTTPAdapter
from urllib3 import Retry

from webcluster.client.errors import ApiError, InvalidWebhook, JobFailed, Unreachable
from webcluster.client.fields import HandlingFields, JobFields, SubmitFields
from webcluster.schemas import (
    UNFINISHED,
    Document,
    DocumentPage,
    Job,
    JobPage,
    JobSummary,
    Problem,
    Vector,
    VectorPage,
)

JobOrId = JobSummary | str
Model = TypeVar("Model", bound=BaseModel)

_PAGE_SIZE = 1_000
_LONG_POLL = 30  # below the idle limit of common proxies
_PAUSE = 0.25
_OUTAGE_ENDURED = 60
_GATEWAY_ERRORS = (502, 503, 504)


class WebhookEvent(BaseModel):
    type: Literal["job.succeeded", "job.failed", "job.cancelled"]
    timestamp: str
    data: dict[str, Any]


class Client:
    """Every method that takes a job also takes its id."""

    def __init__(
        self, url: str = "http://127.0.0.1:8000", token: str | None = None, timeout: float = 120
    ) -> None:
        self.url = (url if "://" in url else f"http://{url}").rstrip("/")
        self._token = token.strip() if token else None
        if self._token and not (self._token.isascii() and self._token.isprintable()):
            raise ValueError("token: it must be one line of ASCII")
        self._timeout = timeout
        self._session = requests.Session()
        self._session.auth = self._authorize  # so that .netrc is not consulted
        self._session.trust_env = urlsplit(self.url).hostname not in ("127.0.0.1", "::1", "localhost")
        # Any request may be repeated, since each POST carries an Idempotency-Key.
        retry = Retry(
            3,
            allowed_methods=None,
            status_forcelist=_GATEWAY_ERRORS,
            backoff_factor=0.2,
            raise_on_status=False,
            respect_retry_after_header=False,
        )
        for scheme in ("http://", "https://"):
            self._session.mount(scheme, HTTPAdapter(max_retries=retry))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._session.close()

    def cluster(
        self,
        urls: Sequence[str] | None = None,
        *,
        timeout: float | None = None,
        **fields: Unpack[SubmitFields],
    ) -> Job:
        """Submits a job and returns it once it has succeeded."""
        return self.wait(self.submit(urls, **fields), timeout)

    def submit(
        self,
        urls: Sequence[str] | None = None,
        *,
        idempotency_key: str | None = None,
        **fields: Unpack[SubmitFields],
    ) -> Job:
        """Starts a job. Submitting again under the same key returns the same job."""
        given = {name: value for name, value in {"urls": urls, **fields}.items() if value is not None}
        if (file := given.pop("file", None)) is None:
            return self._post("/jobs", given, idempotency_key)
        if not isinstance(file, bytes):
            raise TypeError("file: give the file's content, as from Path.read_bytes()")
        parameters = {name: _query_value(value) for name, value in given.items()}
        return self._post("/jobs", file, idempotency_key, parameters)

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

    def documents(self, job: JobOrId) -> Iterator[Document]:
        return self._pages(DocumentPage, _path(job, "documents"), "documents")

    def vectors(self, job: JobOrId) -> Iterator[Vector]:
        return self._pages(VectorPage, _path(job, "vectors"), "vectors")

    def export(self, job: JobOrId) -> bytes:
        """The content of a CSV file with a row for each document."""
        return self._request("GET", _path(job, "export"), params={"format": "csv"}).content

    def gather(
        self, job: JobOrId, clusters: Sequence[int], *, unclustered: bool = False, **fields: Unpack[JobFields]
    ) -> Job:
        """Starts a job that clusters anew the documents of these clusters."""
        return self._post(_path(job, "gather"), {"clusters": clusters, "unclustered": unclustered, **fields})

    def assign(
        self,
        job: JobOrId,
        urls: Sequence[str] | None = None,
        *,
        documents: Sequence[Mapping[str, Any]] | None = None,
        **fields: Unpack[HandlingFields],
    ) -> Job:
        """Starts a job that places new documents in this job's clusters."""
        return self._post(_path(job, "assign"), {"urls": urls, "documents": documents, **fields})

    def retry(self, job: JobOrId, **fields: Unpack[JobFields]) -> Job:
        """Starts a job that fetches what this one skipped and clusters everything again."""
        return self._post(_path(job, "retry"), dict(fields))

    def cancel(self, job: JobOrId) -> Job:
        return self._post(_path(job, "cancel"), {})

    def delete(self, job: JobOrId) -> None:
        self._request("DELETE", _path(job))

    @staticmethod
    def verify_webhook(secret: str, body: bytes | str, headers: Mapping[str, str]) -> WebhookEvent:
        """The event in a webhook call, given the body exactly as it came. Raises InvalidWebhook."""
        from standardwebhooks import Webhook, WebhookVerificationError

        try:
            return WebhookEvent.model_validate(Webhook(secret.strip()).verify(body, dict(headers.items())))
        except WebhookVerificationError as error:
            raise InvalidWebhook(str(error)) from None

    def _pages(
        self, page_type: type[JobPage | DocumentPage | VectorPage], path: str, name: str
    ) -> Iterator[Any]:
        offset = 0
        while True:
            page: Any = self._call(page_type, "GET", path, params={"offset": offset, "limit": _PAGE_SIZE})
            items = getattr(page, name)
            yield from items
            offset += len(items)
            if not items or offset >= page.total:
                return

    def _post(
        self, path: str, body: bytes | dict[str, Any], key: str | None = None, parameters: Any = None
    ) -> Job:
        content_type = "application/octet-stream" if isinstance(body, bytes) else "application/json"
        data = body if isinstance(body, bytes) else json.dumps(body, default=_plain).encode()
        headers = {"Content-Type": content_type, "Idempotency-Key": key or uuid.uuid4().hex}
        return self._call(Job, "POST", path, data=data, headers=headers, params=parameters)

    def _call(self, answer_type: type[Model], method: str, path: str, **arguments: Any) -> Model:
        response = self._request(method, path, **arguments)
        try:
            return answer_type.model_validate_json(response.content)
        except ValidationError as error:
            raise Unreachable(f"{self._shown_url()} does not answer as a webcluster server does") from error

    def _request(self, method: str, path: str, **arguments: Any) -> requests.Response:
        try:
            # Following a redirect would turn a POST into a GET.
            response = self._session.request(
                method, self.url + path, timeout=(10, self._timeout), allow_redirects=False, **arguments
            )
        except requests.exceptions.SSLError as error:
            raise Unreachable(f"{self._shown_url()} failed the TLS check; see REQUESTS_CA_BUNDLE") from error
        except requests.RequestException as error:
            raise Unreachable(
                f"no answer from {self._shown_url()}; is `webcluster serve` running there?"
            ) from error
        if response.status_code < 300:
            return response
        detail = f"redirected to {response.headers['Location']}" if response.is_redirect else response.reason
        with suppress(ValidationError):
            detail = Problem.model_validate_json(response.content).detail
        if response.status_code in _GATEWAY_ERRORS:
            raise Unreachable(
                f"{self._shown_url()} is out of service: {detail} (HTTP {response.status_code})"
            )
        retry_after = response.headers.get("Retry-After", "")
        raise ApiError(response.status_code, detail, int(retry_after) if retry_after.isdecimal() else None)

    def _authorize(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        if self._token:
            request.headers["Authorization"] = f"Bearer {self._token}"
        return request

    def _shown_url(self) -> str:
        scheme, _, rest = self.url.partition("://")
        return f"{scheme}://{rest.rpartition('@')[2]}"


def _id(job: JobOrId) -> str:
    return job if isinstance(job, str) else job.id


def _path(job: JobOrId, *below: str) -> str:
    return "/".join(("/jobs", quote(_id(job), safe=""), *below))


def _plain(value: Any) -> Any:
    """JSON for the mappings and sequences that are not dicts and lists, such as a pandas column."""
    return dict(value) if isinstance(value, Mapping) else list(value)


def _query_value(value: Any) -> Any:
    return json.dumps(value, default=_plain) if isinstance(value, (bool, Mapping)) else value
