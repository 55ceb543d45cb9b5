"""Undoes a response's compression, up to the cap on size."""

from contextlib import suppress
from io import BytesIO

from urllib3 import HTTPResponse
from urllib3.exceptions import DecodeError

from webcluster_worker.fetch.formats import GZIP_MAGIC
from webcluster_worker.fetch.outcomes import MAX_BODY_BYTES

_MAX_LAYERS = 3


def unpack(body: bytes, content_encoding: str) -> bytes:
    """The plain body; longer than MAX_BODY_BYTES, and cut short, if it does not fit.

    A layer at a time, because servers name a compression that they did not apply, and apply gzip
    without naming it.
    """
    codings = content_encoding.split(",")
    for _ in range(_MAX_LAYERS):
        named = codings.pop().strip() if codings else ""
        coding = "gzip" if body.startswith(GZIP_MAGIC) else named
        if coding and len(body) <= MAX_BODY_BYTES:
            with suppress(DecodeError):
                layer = HTTPResponse(BytesIO(body), {"Content-Encoding": coding}, preload_content=False)
                body = layer.read(MAX_BODY_BYTES + 1) or body
    return body
