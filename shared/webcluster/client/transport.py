"""The client's requests: the key, repeats, and refusals as exceptions."""

from contextlib import suppress
from typing import Any, Self, TypeVar
from urllib.parse import urlsplit

import requests
from pydantic import BaseModel, ValidationError
from requests.adapters import HTTPAdapter
from urllib3 import Retry

from webcluster.client.errors import ApiError, Unreachable
from webcluster.schemas import Problem

Model = TypeVar("Model", bound=BaseModel)

_GATEWAY_ERRORS = (502, 503, 504)


class Transport:
    def __init__(
        self, url: str = "http://127.0.0.1:8000", token: str | None = None, timeout: float = 120
    ) -> None:
        self.url = (url if "://" in url else f"http://{url}").rstrip("/")
        self._token = token.strip() if token else None
        if self._token and not (self._token.isascii() and self._token.isprintable()):
            raise ValueError("token: it must be one line of ASCII")
        self._timeout = timeout
        self._session = self._new_session(
            Retry(
                3,
                allowed_methods=None,  # a submission too, since it carries an Idempotency-Key
                status_forcelist=_GATEWAY_ERRORS,
                backoff_factor=0.2,
                raise_on_status=False,
                respect_retry_after_header=False,
            )
        )
        # For edits: an undo whose answer was lost would, if sent again, take back a second edit.
        self._once = self._new_session(Retry(0, read=False, respect_retry_after_header=False))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._session.close()
        self._once.close()

    def _new_session(self, retry: Retry) -> requests.Session:
        session = requests.Session()
        session.auth = self._authorize  # so that .netrc is not consulted
        session.trust_env = urlsplit(self.url).hostname not in ("127.0.0.1", "::1", "localhost")
        for scheme in ("http://", "https://"):
            session.mount(scheme, HTTPAdapter(max_retries=retry))
        return session

    def _call(self, answer_type: type[Model], method: str, path: str, **arguments: Any) -> Model:
        response = self._request(method, path, **arguments)
        try:
            return answer_type.model_validate_json(response.content)
        except ValidationError as error:
            raise Unreachable(f"{self._shown_url()} does not answer as a webcluster server does") from error

    def _request(self, method: str, path: str, once: bool = False, **arguments: Any) -> requests.Response:
        try:
            # Following a redirect would turn a POST into a GET.
            response = (self._once if once else self._session).request(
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
        problem = Problem(title="", status=response.status_code, detail=detail or "")
        with suppress(ValidationError):
            problem = Problem.model_validate_json(response.content)
        if response.status_code in _GATEWAY_ERRORS:
            raise Unreachable(
                f"{self._shown_url()} is out of service: {problem.detail} (HTTP {response.status_code})"
            )
        retry_after = response.headers.get("Retry-After", "")
        seconds = int(retry_after) if retry_after.isdecimal() else None
        raise ApiError(response.status_code, problem.detail, seconds, problem.field, problem.choices)

    def _authorize(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        if self._token:
            request.headers["Authorization"] = f"Bearer {self._token}"
        return request

    def _shown_url(self) -> str:
        scheme, _, rest = self.url.partition("://")
        return f"{scheme}://{rest.rpartition('@')[2]}"
