"""Talks to one backend, and words its failures so that any user may see them."""

import re
import time
from base64 import b64encode
from contextlib import suppress

import requests
import urllib3

from webcluster import __version__
from webcluster.backends import Backend
from webcluster.inputs.entries import InputError
from webcluster.inputs.json_text import load_json
from webcluster.search.adapter import Hit, Json, SearchRequest
from webcluster.urls import host_of

MAX_REPLY_BYTES = 64 * 2**20
_MAX_MESSAGE_LENGTH = 500
_ADDRESS = re.compile(r"\w{1,20}://\S+|\b\d{1,3}(?:\.\d{1,3}){3}(?::\d+)?|\b[a-z][\w.-]{0,253}:\d{2,5}\b")


class SearchError(Exception):
    """The search failed. The message holds no credentials and no address."""


class _Session(requests.Session):
    def get_redirect_target(self, resp: requests.Response) -> None:
        """Follows no redirect, and so neither reads one's body nor takes credentials elsewhere."""


class Connection:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._deadline = time.monotonic() + backend.timeout
        self._session = _Session()
        self._session.trust_env = False  # no proxy and no .netrc
        self._session.verify = str(backend.ca_bundle) if backend.ca_bundle else True
        self._session.headers.update(
            {"Accept": "application/json", "User-Agent": f"webcluster/{__version__}"}
        )
        if authorization := _authorization(backend):
            self._session.headers["Authorization"] = authorization

    def close(self) -> None:
        self._session.close()

    def ask(self, request: SearchRequest) -> tuple[int, Json]:
        """The status, and the parsed body; an empty one if it is no JSON object."""
        status, body = self._exchange(request)
        with suppress(InputError):
            if isinstance(reply := load_json(body), dict):
                return status, reply
        return status, {}

    def hits_in(self, status: int, reply: Json) -> list[Hit]:
        """Raises SearchError unless the search succeeded."""
        adapter = self._backend.adapter
        if status != 200:
            raise self.failure(f"answered {status}: {self._cause_of(status, reply)}")
        if reason := adapter.failure(reply):
            raise self.failure(f"failed: {reason}")
        if (hits := adapter.hits(reply)) is None:
            raise self.failure(f"did not answer with {self._backend.kind}'s JSON; check its kind and url")
        return hits

    def failure(self, what_it_did: str) -> SearchError:
        return SearchError(f"the search backend {self.redacted(what_it_did)}")

    def redacted(self, message: str) -> str:
        """Engines quote user names, keys and their nodes' addresses in their messages."""
        backend = self._backend
        hidden = [secret.get_secret_value() for secret in (backend.password, backend.api_key) if secret]
        hidden += [_authorization(backend).partition(" ")[2]]
        for secret in sorted(filter(None, hidden), key=len, reverse=True):
            message = message.replace(secret, "…")
        message = _ADDRESS.sub("…", message[: 4 * _MAX_MESSAGE_LENGTH])
        for name in filter(None, (backend.username, host_of(backend.url))):
            if name != backend.kind:  # a host called "solr" gives nothing away
                message = re.sub(rf"(?<!\w){re.escape(name)}(?!\w)", "…", message)
        return message[:_MAX_MESSAGE_LENGTH]

    def too_slow(self) -> SearchError:
        return self.failure(
            f"took over {self._backend.timeout:g} s; ask for a smaller size or raise its timeout"
        )

    def _exchange(self, request: SearchRequest) -> tuple[int, bytes]:
        url = self._backend.url + request.path
        try:
            with self._session.post(
                url, json=request.json, data=request.form, stream=True, timeout=self._time_left()
            ) as response:
                body = bytearray()
                while chunk := response.raw.read1(2**16, decode_content=True):
                    body += chunk
                    self._time_left()
                    if len(body) > MAX_REPLY_BYTES:
                        raise self.failure(
                            f"sent over {MAX_REPLY_BYTES >> 20} MB at once; ask for fewer fields"
                        )
                return response.status_code, bytes(body)
        except requests.exceptions.SSLError:
            raise self.failure(
                "failed the TLS check; set its ca_bundle, or check that it speaks https"
            ) from None
        except (OSError, urllib3.exceptions.HTTPError):  # their messages hold the address
            self._time_left()
            raise self.failure(
                "could not be reached, or broke off; check that it runs, and its url"
            ) from None

    def _time_left(self) -> float:
        if (seconds := self._deadline - time.monotonic()) <= 0:
            raise self.too_slow() from None
        return seconds

    def _cause_of(self, status: int, reply: Json) -> str:
        if advice := self._backend.adapter.advice_by_status.get(status):
            return advice
        if status in (401, 403):
            return "its credentials are missing or wrong, or may not search this index"
        if 300 <= status < 400:
            return "redirects are not followed; set its url to where it leads"
        reason = self._backend.adapter.failure(reply)
        return reason or ("check its url and index" if status == 404 else "no reason given")


def _authorization(backend: Backend) -> str:
    if backend.api_key:
        return f"{backend.adapter.key_scheme} {backend.api_key.get_secret_value()}"
    if backend.password is not None:
        return (
            "Basic "
            + b64encode(f"{backend.username}:{backend.password.get_secret_value()}".encode()).decode()
        )
    return ""
