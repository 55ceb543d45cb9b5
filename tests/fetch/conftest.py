import socket
from contextlib import closing

import pytest

from tests.support.web import LOOPBACK, Web
from webcluster.settings import Settings
from webcluster_worker.fetch import Reader


@pytest.fixture
def web():
    with Web() as web:
        yield web


@pytest.fixture(scope="module")
def reader():
    with closing(Reader(Settings(allow_networks=LOOPBACK))) as reader:
        yield reader


@pytest.fixture
def reader_with():
    """Makes readers with settings of their own."""
    readers = []

    def make(redis=None, **settings):
        readers.append(Reader(Settings(**{"allow_networks": LOOPBACK, **settings}), redis))
        return readers[-1]

    yield make
    for reader in readers:
        reader.close()


@pytest.fixture
def names(monkeypatch):
    """Replaces the resolver. Maps a name to its addresses, or to a function that returns them."""
    known = {}

    def getaddrinfo(host, port, **options):
        if host not in known:
            raise socket.gaierror(socket.EAI_NONAME, "not known")
        addresses = known[host]() if callable(known[host]) else known[host]
        return [(0, socket.SOCK_STREAM, 0, "", (address, 0)) for address in addresses]

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    return known


@pytest.fixture
def dialled(monkeypatch, names):
    """Replaces connecting as well, so that nothing is ever sent; lists the addresses tried."""
    addresses = []

    def connect(sock, address):
        addresses.append(address[0])
        raise ConnectionRefusedError

    monkeypatch.setattr(socket.socket, "connect", connect)
    return addresses
