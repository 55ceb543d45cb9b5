"""A service of the command's own, which lives as long as the command and keeps nothing."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory

from webcluster.client import Client
from webcluster.settings import DEFAULT_OWNER, IN_PROCESS_BROKER
from webcluster_api import servers
from webcluster_cli.processes import start_embedded
from webcluster_cli.startup import opened


@contextmanager
def local_client() -> Iterator[Client]:
    token = secrets.token_hex(16)  # keeps this machine's other users out
    with (
        TemporaryDirectory(prefix="webcluster-") as folder,
        opened(
            data_dir=folder,
            database_url=None,
            broker_url=IN_PROCESS_BROKER,
            api_keys=f"{DEFAULT_OWNER}:{token}",
            log_level="error",
        ) as (settings, database),
    ):
        listener = servers.listen(settings, "127.0.0.1", 0)
        address = servers.address_of(listener)
        stop = start_embedded(settings, database, listener, warm_up=False)
        try:
            yield Client(address, token)
        finally:
            stop()
