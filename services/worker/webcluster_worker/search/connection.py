"""Talks to one backend, and words its failures so that any user may see them."""

import re
import time
from base64 import b64encode
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import requests
import urllib3

from webcluster import __version__
from webcluster.backends import Backend
from webcluster.inputs.entries import InputError
from webcluster.inputs.json_text import load_json
from webcluster.inputs.results import error_of, hits_of
from webcluster_worker.search.queries import Query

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

    def ask(self, query: Query) -> Any:
        """The parsed body of a 200 answer."""
        status, body = self._exchange(query)
        reply = None
        with suppress(InputError):
            reply = load_json(body)
        if status != 200:
            raise self.failure(f"answered {status}: {self._cause_of(status, reply)}")
        if not isinstance(reply, dict) or (hits_of(reply) is None and not error_of(reply)):
            raise self.failure(f"did not answer with {self._backend.kind}'s JSON; check its kind and url")
        return reply

    def failure(self, what_it_did: str) -> SearchError:
        """Engines quote user names, keys and their nodes' addresses in their messages."""
        backend = self._backend
        hidden = [secret.get_secret_value() for secret in (backend.password, backend.api_key) if secret]
        hidden += [_authorization(backend).partition(" ")[2]]
        message = what_it_did
        for secret in sorted(filter(None, hidden), key=len, reverse=True):
            message = message.replace(secret, "…")
        message = _ADDRESS.sub("…", message[: 4 * _MAX_MESSAGE_LENGTH])
        for name in filter(None, (backend.username, urlsplit(backend.url).hostname)):
            if name != backend.kind:  # a host called "solr" gives nothing away
                message = re.sub(rf"(?<!\w){re.escape(name)}(?!\w)", "…", message)
        return SearchError(f"the search backend {message[:_MAX_MESSAGE_LENGTH]}")

    def too_slow(self) -> SearchError:
        return self.failure(
            f"took over {self._backend.timeout:g} s; ask for a smaller size or raise its timeout"
        )

    def _exchange(self, query: Query) -> tuple[int, bytes]:
        url = self._backend.url + query.path
        try:
            with self._session.post(
                url, json=query.json, data=query.form, stream=True, timeout=self._time_left()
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

    def _cause_of(self, status: int, reply: Any) -> str:
        if self._backend.kind == "searxng" and status == 403:
            return "SearXNG refuses JSON until `json` is added to `search.formats` in its settings.yml"
        if self._backend.kind == "searxng" and status == 429:
            return "SearXNG's limiter took us for a bot; add the worker to `pass_ip` in its limiter.toml"
        if status in (401, 403):
            return "its credentials are missing or wrong, or may not search this index"
        if 300 <= status < 400:
            return "redirects are not followed; set its url to where it leads"
        return error_of(reply) or ("check its url and index" if status == 404 else "no reason given")


def _authorization(backend: Backend) -> str:
    if backend.api_key:
        return f"{'ApiKey' if backend.takes_query_dsl else 'Bearer'} {backend.api_key.get_secret_value()}"
    if backend.password is not None:
        return (
            "Basic "
            + b64encode(f"{backend.username}:{backend.password.get_secret_value()}".encode()).decode()
        )
    return ""
