"""Reads the head of a response as leniently as a browser, and within a bound."""

import re
from http.client import BadStatusLine, HTTPResponse, LineTooLong, RemoteDisconnected
from io import BufferedReader, BytesIO

_MAX_HEAD_BYTES = 256 * 1024  # as in Chromium
_MAX_KEPT_HEADERS = 90  # http.client refuses 100
_INTERIM = re.compile(rb"HTTP/\S+\s+1\d\d")
_FOLD = re.compile(rb"\r?\n[ \t]+")
_WANTED = re.compile(
    rb"(age|cache-control|connection|content-(?:encoding|length|type)|date|etag|expires|last-modified"
    rb"|location|pragma|refresh|retry-after|set-cookie|transfer-encoding|vary|x-robots-tag"
    rb"|link(?=.*canonical))[ \t]*:(.*)",
    re.IGNORECASE | re.DOTALL,
)


class LenientResponse(HTTPResponse):
    """Shows http.client only the headers that are used here.

    urllib3 leaves heads to it, and it takes "103 Early Hints" for the answer, gives up at 100 headers,
    loses every header after a malformed one, and lets a head grow to 6 MB.
    """

    def begin(self) -> None:
        stream = self.fp
        self.fp = BytesIO(_final_head(stream))  # type: ignore[assignment]
        try:
            super().begin()
        finally:
            self.fp = stream


def _final_head(stream: BufferedReader) -> bytes:
    room = _MAX_HEAD_BYTES
    lines: list[bytes] = []
    while line := stream.readline(room):
        room -= len(line)
        if not room:
            raise LineTooLong("head")
        if not line.strip(b"\r\n"):
            if lines and not _INTERIM.match(lines[0]):
                return _with_wanted_headers(b"".join(lines))
            lines = []
        elif not lines and not line.startswith(b"HTTP/"):
            raise BadStatusLine("")
        else:
            lines.append(line)
    raise RemoteDisconnected("the head has no end")


def _with_wanted_headers(head: bytes) -> bytes:
    status, *lines = (line.strip().replace(b"\r", b" ") for line in _FOLD.sub(b" ", head).split(b"\n"))
    # A repeated line says nothing new, and a repeated Transfer-Encoding would not be understood.
    headers = [b":".join(match.groups()) for line in dict.fromkeys(lines) if (match := _WANTED.match(line))]
    headers.sort(key=lambda header: header.lower().startswith(b"set-cookie"))
    return b"\r\n".join([status, *headers[:_MAX_KEPT_HEADERS], b"", b""])
