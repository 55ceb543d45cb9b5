"""URLs as people write them. Quick enough for 100,000 in a request, and never raising on garbage."""

import re

from ada_url import join_url

_WITHOUT_HOST = re.compile(r"\s*(?:mailto|javascript|data|tel|sms|urn):", re.IGNORECASE)
# "example.org:8080/x" and "user:secret@example.org" start like a scheme, but have none.
_SCHEME = re.compile(
    rf"https?:|{_WITHOUT_HOST.pattern}|[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$)|[^/?#]*@)",
    re.IGNORECASE,
)
# Like a browser, take any run of slashes after http: and end the authority at a backslash too.
_AUTHORITY = re.compile(
    r"\s*(?:https?:[/\\]*|[a-z][a-z0-9+.-]*://|//)?(?P<credentials>[^/\\?#]*@)?"
    r"(?P<host>\[[^/\\?#\]]*\]|[^/\\?#:]*)(?P<port>:[^/\\?#]*)?",
    re.IGNORECASE,
)
_PORT = re.compile(r":\d*\s*")


def with_scheme(url: str) -> str:
    """The URL trimmed; one without a scheme means https."""
    url = url.strip()
    if not url or _SCHEME.match(url):
        return url
    return "https://" + url.removeprefix("//")


def host_of(url: str) -> str:
    """The host in lower case, without port, brackets or a final dot; "" if the URL has none."""
    return _host_and_port(url)[0]


def site_of(url: str) -> str:
    """What the cap on connections counts by: the host, with its port unless that is the web's own."""
    host, port = _host_and_port(url)
    return host if port in ("", ":80", ":443") else host + port


def without_credentials(url: str) -> str:
    """The URL without "user:password@", for responses and logs."""
    # A Windows user name holds a backslash, which must not end the search here.
    authority = _AUTHORITY.match(url.replace("\\", "_")) if "@" in url else None
    if not authority or _WITHOUT_HOST.match(url):
        return url
    if authority["port"] and not _PORT.fullmatch(authority["port"]):
        # No port reads like that: it is the start of a password that holds a bare "/", "?" or "#".
        start = authority.start("credentials" if authority["credentials"] else "host")
        if (end := url.find("@", authority.end())) >= 0:
            return url[:start] + url[end + 1 :]
    if authority["credentials"]:
        return url[: authority.start("credentials")] + url[authority.end("credentials") :]
    return url


def _host_and_port(url: str) -> tuple[str, str]:
    is_usual = url.startswith(("https://", "http://"))
    url = url.rstrip() if is_usual else with_scheme(url)
    authority = _AUTHORITY.match(url)
    if not authority or not (is_usual or _has_authority(url)):
        return "", ""
    return authority["host"].strip("[]").rstrip(".").lower(), authority["port"] or ""


def _has_authority(url: str) -> bool:
    scheme, _, rest = url.partition(":")
    return rest.startswith("//") or scheme.lower() in ("http", "https")


def resolve(base: str, link: str) -> str | None:
    """Where a link on the page at `base` leads, as in a browser; None if it is no URL."""
    try:
        return join_url(base, link)
    except ValueError:
        return None
