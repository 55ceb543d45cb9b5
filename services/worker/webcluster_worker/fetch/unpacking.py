"""Undoes a response's compression, up to the cap on size."""

import brotli
from isal import isal_zlib  # twice as fast as zlib

from webcluster_worker.fetch.outcomes import MAX_BODY_BYTES

ACCEPT_ENCODING = "gzip, deflate, br"
GZIP_MAGIC = b"\x1f\x8b\x08"

_MAX_LAYERS = 3
_GZIP, _ZLIB, _RAW_DEFLATE = 31, 15, -15


def unpack(body: bytes, content_encoding: str) -> bytes:
    """The plain body; longer than MAX_BODY_BYTES, and cut short, if it does not fit.

    Servers name a compression that they did not apply, and apply gzip without naming it.
    """
    codings = [coding.strip() for coding in content_encoding.lower().split(",")]
    for _ in range(_MAX_LAYERS):
        coding = codings.pop() if codings else ""
        if len(body) > MAX_BODY_BYTES:
            break
        if body.startswith(GZIP_MAGIC):
            body = _inflate(body, _GZIP) or body
        elif coding == "deflate":
            body = _inflate(body, _ZLIB) or _inflate(body, _RAW_DEFLATE) or body
        elif coding == "br":
            body = _unbrotli(body) or body
    return body


def _inflate(packed: bytes, container: int) -> bytes:
    plain = b""
    try:
        while len(plain) <= MAX_BODY_BYTES:
            inflater = isal_zlib.decompressobj(container)
            plain += inflater.decompress(packed, MAX_BODY_BYTES + 1 - len(plain))
            packed = inflater.unused_data
            if not packed.startswith(GZIP_MAGIC):  # else another member follows
                break
    except isal_zlib.error:  # type: ignore[misc]  # its stub calls the class an instance
        pass
    return plain


def _unbrotli(packed: bytes) -> bytes:
    try:
        return bytes(brotli.Decompressor().process(packed, output_buffer_limit=MAX_BODY_BYTES + 1))
    except brotli.error:
        return b""
