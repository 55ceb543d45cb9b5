"""A URL as a browser understands it."""

from base64 import b64encode
from dataclasses import dataclass, replace
from urllib.parse import unquote_to_bytes

from webcluster.limits import MAX_URL_LENGTH
from webcluster.urls import resolve, split_url, with_scheme
from webcluster_worker.network.errors import NetworkError, invalid_url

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
    credentials: str | None

    @classmethod
    def parse(cls, url: str, base: str | None = None) -> "Target":
        if len(url) > MAX_URL_LENGTH:
            raise NetworkError("bad_url", f"The URL is longer than {MAX_URL_LENGTH:,} characters.")
        parts = split_url((resolve(base, url) or "") if base else with_scheme(url))
        if not parts:
            raise invalid_url()
        if parts.scheme not in _DEFAULT_PORTS:
            raise NetworkError("bad_url", "Only http and https URLs are fetched.")
        port = _DEFAULT_PORTS[parts.scheme] if parts.port is None else parts.port
        return cls(parts.url, Origin(parts.scheme, parts.host.strip("[]"), port), parts.credentials)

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
