"""A URL as a browser understands it."""

import re
from base64 import b64encode
from dataclasses import dataclass, replace
from urllib.parse import unquote_to_bytes

from ada_url import join_url, normalize_url

from webcluster.limits import MAX_URL_LENGTH
from webcluster.urls import with_scheme
from webcluster_worker.network.errors import NetworkError, invalid_url

_NORMAL_FORM = re.compile(
    r"(?P<scheme>https?)://(?:(?P<credentials>[^/@]*)@)?"
    r"(?P<authority>(?P<host>\[[^]]+]|[^/:]+)(?::(?P<port>\d+))?)(?P<path>/[^#]*)"
)
_DEFAULT_PORTS = {"http": 80, "https": 443}


@dataclass(frozen=True, slots=True)
class Origin:
    scheme: str
    host: str  # ASCII; a numeric address has its one usual spelling
    port: int


@dataclass(frozen=True, slots=True, repr=False)
class Target:
    url: str  # without credentials or fragment
    origin: Origin
    path: str  # with the query
    credentials: str | None

    @classmethod
    def parse(cls, url: str, base: str | None = None) -> "Target":
        """By the WHATWG URL standard, which also covers international names and "0x7f.1"."""
        if len(url) > MAX_URL_LENGTH:
            raise NetworkError("bad_url", f"The URL is longer than {MAX_URL_LENGTH:,} characters.")
        try:
            normal = join_url(base, url) if base else normalize_url(with_scheme(url))
        except ValueError:
            raise invalid_url() from None
        parts = _NORMAL_FORM.match(normal)
        if not parts:
            raise NetworkError("bad_url", "Only http and https URLs are fetched.")
        scheme = parts["scheme"]
        origin = Origin(scheme, parts["host"].strip("[]"), int(parts["port"] or _DEFAULT_PORTS[scheme]))
        return cls(
            f"{scheme}://{parts['authority']}{parts['path']}", origin, parts["path"], parts["credentials"]
        )

    def follow(self, location: str) -> "Target":
        """Where a redirect leads. Credentials stay with their origin, or go up to its https twin."""
        target = self.parse(location, self.url)
        upgraded = (self.origin.port, target.origin) == (80, Origin("https", self.origin.host, 443))
        if target.credentials is None and (target.origin == self.origin or upgraded):
            return replace(target, credentials=self.credentials)
        return target

    @property
    def authorization(self) -> str | None:
        if self.credentials is None:
            return None
        user, _, password = self.credentials.partition(":")
        return "Basic " + b64encode(unquote_to_bytes(f"{user}:{password}")).decode()
