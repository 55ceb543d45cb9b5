"""Opens sockets. A name is looked up once, and the address that was judged is the one connected to."""

import os
import socket
import ssl
import threading
from contextlib import suppress
from functools import cache
from ipaddress import ip_address
from itertools import zip_longest
from pathlib import Path

import certifi

from webcluster.settings import Settings
from webcluster_worker.network.deadline import Deadline
from webcluster_worker.network.errors import NetworkError, timed_out
from webcluster_worker.network.guard import is_allowed
from webcluster_worker.network.target import Origin

# How long an address may stay silent while the name has others to try.
_SECONDS_BEFORE_NEXT_ADDRESS = 2.0
_loading_certificates = threading.Lock()


def dial(origin: Origin, settings: Settings, deadline: Deadline) -> socket.socket:
    """A connected socket, with TLS for https, that `deadline` watches."""
    addresses = [a for a in _look_up(origin.host, deadline) if is_allowed(a, settings.allow_networks)]
    if not addresses:
        raise NetworkError(
            "blocked",
            "The address is not public. Whoever runs the service can list it in WEBCLUSTER_ALLOW_NETWORKS.",
        )
    sock = _connect_to_any(addresses, origin.port, deadline)
    if origin.scheme == "http":
        return sock
    with sock:  # on success the TLS socket has taken over its descriptor
        sock.settimeout(deadline.remaining())
        return tls_context(settings).wrap_socket(sock, server_hostname=origin.host.rstrip("."))


def tls_context(settings: Settings) -> ssl.SSLContext:
    """One for the process: loading the certificates costs as much as twenty handshakes."""
    roots = os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("SSL_CERT_FILE") or certifi.where()
    with _loading_certificates:
        return _trusting(Path(roots), settings.ca_bundle)


@cache
def _trusting(*bundles: Path | None) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.set_alpn_protocols(["http/1.1"])
    try:
        for bundle in filter(None, bundles):
            context.load_verify_locations(*((None, bundle) if bundle.is_dir() else (bundle,)))
    except OSError:
        raise NetworkError(
            "tls", "WEBCLUSTER_CA_BUNDLE, REQUESTS_CA_BUNDLE or SSL_CERT_FILE names no readable certificates."
        ) from None
    return context


def _look_up(host: str, deadline: Deadline) -> list[str]:
    with suppress(ValueError):
        return [str(ip_address(host))]
    found: list[str] = []
    answered = threading.Event()

    def ask() -> None:
        with suppress(OSError, UnicodeError):
            found.extend(str(info[4][0]) for info in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM))
        answered.set()

    # The system's resolver takes no timeout and cannot be interrupted, only left behind.
    threading.Thread(target=ask, name="lookup", daemon=True).start()
    deadline.wait(answered)
    if not found:
        raise NetworkError("dns", "The host name could not be found.")
    return _alternating_families(found)


def _alternating_families(addresses: list[str]) -> list[str]:
    """So that a broken IPv6 route costs one attempt, however many addresses the name has."""
    preferred = [address for address in addresses if (":" in address) == (":" in addresses[0])]
    others = [address for address in addresses if address not in preferred]
    return [address for pair in zip_longest(preferred, others) for address in pair if address]


def _connect_to_any(addresses: list[str], port: int, deadline: Deadline) -> socket.socket:
    for address in addresses[:-1]:
        with suppress(OSError):
            return _connect(
                address, port, deadline, min(deadline.remaining() / 2, _SECONDS_BEFORE_NEXT_ADDRESS)
            )
    try:
        return _connect(addresses[-1], port, deadline, deadline.remaining())
    except TimeoutError:
        raise timed_out() from None
    except ConnectionRefusedError:
        raise NetworkError("connection", "The server refused the connection.") from None
    except OSError:
        raise NetworkError("connection", "The server could not be reached.") from None


def _connect(address: str, port: int, deadline: Deadline, timeout: float) -> socket.socket:
    sock = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET)
    try:
        deadline.watch(sock)
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        sock.settimeout(timeout)
        sock.connect((address, port))
    except BaseException:
        sock.close()
        raise
    return sock
