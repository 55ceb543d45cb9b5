"""Times in a response's headers."""

from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz

from urllib3 import Retry
from urllib3.exceptions import InvalidHeader

_LONGEST_WAIT_SECONDS = 365 * 24 * 3600
_RETRY = Retry(retry_after_max=_LONGEST_WAIT_SECONDS)


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that the server asks us to wait, if it does."""
    value = headers.get("Retry-After", "")
    # urllib3 would compare a date with our clock, which may differ from the server's.
    if (until := http_date(value)) and (sent := http_date(headers.get("Date", ""))):
        value = f"{max(0, until - sent):.0f}"
    try:
        return float(_RETRY.parse_retry_after(value))
    except (InvalidHeader, ValueError):
        return None


def http_date(value: str) -> float | None:
    try:
        parts = parsedate_tz(value)
        return parts and float(mktime_tz(parts))
    except (ValueError, OverflowError):
        return None
