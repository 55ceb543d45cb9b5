"""Why an exchange failed, in words that never repeat a URL or what a server sent."""

import ssl
from collections.abc import Iterator
from http.client import HTTPException

from urllib3.exceptions import InvalidHeader, LocationValueError
from urllib3.exceptions import TimeoutError as PoolTimeoutError

# OpenSSL's X509_V_ERR_* codes.
_CERTIFICATE_FAULTS = {
    9: "is not valid yet",
    10: "has expired",
    62: "is for another name",
    64: "is for another name",
}
_UNTRUSTED = "is not from a trusted authority. Whoever runs the service can add one with WEBCLUSTER_CA_BUNDLE"


class NetworkError(Exception):
    """Its text is safe to show and store. `transient` says that asking again at once may work."""

    def __init__(self, kind: str, reason: str, *, transient: bool = False) -> None:
        super().__init__(reason)
        self.kind = kind
        self.transient = transient


def timed_out() -> NetworkError:
    return NetworkError("timeout", "The server took too long to answer.")


def invalid_url() -> NetworkError:
    return NetworkError("bad_url", "The URL is not valid.")


def explain(error: BaseException) -> NetworkError:
    """The cause beneath the layers in which urllib3 and requests wrap it."""
    for cause in _causes(error):
        if isinstance(cause, LocationValueError):
            return invalid_url()
        if isinstance(cause, TimeoutError | PoolTimeoutError):
            return timed_out()
        if isinstance(cause, ssl.SSLCertVerificationError):
            fault = _CERTIFICATE_FAULTS.get(cause.verify_code, _UNTRUSTED)
            return NetworkError("tls", f"The server's certificate {fault}.")
        if isinstance(cause, ConnectionError | ssl.SSLEOFError):
            break
        if isinstance(cause, ssl.SSLError):
            return NetworkError("tls", "No secure connection could be agreed with the server.")
        if isinstance(cause, HTTPException | InvalidHeader):
            return NetworkError("connection", "The server's answer is not valid HTTP.")
    return NetworkError("connection", "The server closed the connection without an answer.", transient=True)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        wrapped = (argument for argument in error.args if isinstance(argument, BaseException))
        error = next(wrapped, None) or error.__cause__ or error.__context__
