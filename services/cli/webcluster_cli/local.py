"""A service of the command's own, which lives as long as the command."""

import secrets
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from webcluster.client import Client
from webcluster.settings import DEFAULT_OWNER, IN_PROCESS_BROKER
from webcluster.store import schema
from webcluster_api import servers
from webcluster_api.app import create_app
from webcluster_cli.startup import opened
from webcluster_worker.inline import InlineWorker


@contextmanager
def local_client(kept_in: Path | None = None) -> Iterator[Client]:
    """It keeps nothing, unless it is given a folder for its database."""
    token = secrets.token_hex(16)  # keeps this machine's other users out
    with (
        TemporaryDirectory(prefix="webcluster-") as folder,
        opened(
            data_dir=kept_in or folder,
            database_url=None,
            broker_url=IN_PROCESS_BROKER,
            api_keys=f"{DEFAULT_OWNER}:{token}",
            log_level="error",
        ) as (settings, database),
    ):
        schema.migrate(database)
        listener = servers.listen(settings, "127.0.0.1", 0)
        address = servers.address_of(listener)
        with closing(InlineWorker(settings, database)):
            stop_http = servers.serve_in_threads(create_app(settings, database), listener)
            try:
                yield Client(address, token)
            finally:
                stop_http()
