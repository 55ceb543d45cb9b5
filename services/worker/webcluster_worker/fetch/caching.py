"""How long a response stays fresh, and how to ask later whether it has changed (RFC 9111)."""

import json
import re
import time
import zlib
from collections.abc import Mapping
from math import inf

from webcluster_worker.network.header_times import http_date

_DIRECTIVE = re.compile(r'([\w-]+)(?:\s*=\s*("[^"]*"|[^\s,;]*))?')
_SECONDS = re.compile(r"[0-9]+(?:\.[0-9]+)?")
_TEMPORARY_REDIRECTS = (302, 303, 307)
_CONDITIONS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}
_MAX_VALIDATOR_LENGTH = 500


def fresh_for(status: int, headers: Mapping[str, str]) -> float:
    """Seconds for which a private cache may reuse the response; infinite where the server sets no end."""
    directives = _DIRECTIVE.findall(headers.get("Cache-Control", headers.get("Pragma", "")).lower())
    # With a value, no-cache restricts only the headers that it names.
    if any(name == "no-store" or (name == "no-cache" and not value) for name, value in directives):
        return 0.0
    if "*" in map(str.strip, headers.get("Vary", "").split(",")):
        return 0.0
    now = time.time()
    sent = http_date(headers.get("Date", "")) or now
    if max_ages := [_seconds(value.strip('"')) or 0.0 for name, value in directives if name == "max-age"]:
        lifetime = min(max_ages)
    elif "Expires" in headers:
        lifetime = (http_date(headers["Expires"]) or sent) - sent
    else:
        return 0.0 if status in _TEMPORARY_REDIRECTS else inf
    age = max(_seconds(headers.get("Age", "").partition(",")[0]) or 0.0, now - sent)
    return max(0.0, lifetime - age)


def validator_of(url: str, headers: Mapping[str, str]) -> str | None:
    """It is tied to the URL that answered, since a redirect may lead elsewhere next time."""
    conditions = {
        condition: value
        for name, condition in _CONDITIONS.items()
        if 0 < len(value := headers.get(name, "")) <= _MAX_VALIDATOR_LENGTH and value.isprintable()
    }
    return json.dumps([zlib.crc32(url.encode()), conditions]) if conditions else None


def conditions_for(url: str, validator: str | None) -> dict[str, str]:
    """The headers that make a request conditional."""
    checksum, conditions = json.loads(validator) if validator else (None, {})
    return dict(conditions) if checksum == zlib.crc32(url.encode()) else {}


def _seconds(value: str) -> float | None:
    return min(float(value), 2.0**31) if _SECONDS.fullmatch(value.strip()) else None
