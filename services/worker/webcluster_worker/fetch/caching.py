"""What a response's headers say about time: how long it stays fresh (RFC 9111), and when to come back."""

import re
import time
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz
from math import inf

_DIRECTIVE = re.compile(r'([\w-]+)(?:\s*=\s*("[^"]*"|[^\s,;]*))?')
_SECONDS = re.compile(r"[0-9]+(?:\.[0-9]+)?")
_TEMPORARY_REDIRECTS = (302, 303, 307)


def fresh_for(status: int, headers: Mapping[str, str]) -> float:
    """Seconds for which a private cache may reuse the response; infinite where the server sets no end."""
    directives = _DIRECTIVE.findall(headers.get("Cache-Control", headers.get("Pragma", "")).lower())
    # With a value, no-cache restricts only the headers that it names.
    if any(name == "no-store" or (name == "no-cache" and not value) for name, value in directives):
        return 0.0
    if "*" in map(str.strip, headers.get("Vary", "").split(",")):
        return 0.0
    now = time.time()
    sent = _date(headers.get("Date", "")) or now
    if max_ages := [_seconds(value.strip('"')) or 0.0 for name, value in directives if name == "max-age"]:
        lifetime = min(max_ages)
    elif "Expires" in headers:
        lifetime = (_date(headers["Expires"]) or sent) - sent
    else:
        return 0.0 if status in _TEMPORARY_REDIRECTS else inf
    age = max(_seconds(headers.get("Age", "").partition(",")[0]) or 0.0, now - sent)
    return max(0.0, lifetime - age)


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that the server asks us to wait, if it does."""
    value = headers.get("Retry-After", "")
    if (seconds := _seconds(value)) is not None:
        return seconds
    if (until := _date(value)) is None:
        return None
    # By the server's own clock, which may differ from ours.
    return max(0.0, until - (_date(headers.get("Date", "")) or time.time()))


def _seconds(value: str) -> float | None:
    return min(float(value), 2.0**31) if _SECONDS.fullmatch(value.strip()) else None


def _date(value: str) -> float | None:
    try:
        parts = parsedate_tz(value)
        return parts and float(mktime_tz(parts))
    except (ValueError, OverflowError):
        return None
