"""The long-running processes: how each starts, and how it stops. Each imports only its own service."""

import os
import signal
import socket
import sys
import threading
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, NoReturn
from urllib.parse import urlsplit

import click

from webcluster import broker
from webcluster.queue import QueueName
from webcluster.settings import Settings, SettingsError
from webcluster.store import schema, workers
from webcluster.store.database import Database
from webcluster_cli.startup import opened

if TYPE_CHECKING:
    from flask import Flask

    from webcluster_worker.worker import Worker


def serve(host: str, port: int) -> None:
    from webcluster_api import servers
    from webcluster_api.app import create_app
    from webcluster_worker.worker import Worker

    with opened() as (settings, database):
        listener = servers.listen(settings, host, port)
        address = servers.address_of(listener)
        told = _catch_stop_signals()
        schema.migrate(database)
        running = Worker(settings, database)
        running.start()
        running.warm_up()
        app = create_app(settings, database, running.publisher.broker_is_up)
        stop_http = servers.serve_in_threads(app, listener)
        key = ' -H "Authorization: Bearer $TOKEN"' if settings.api_keys else ""
        click.echo(f"webcluster is listening on {address}\nOpen that in a browser, or try:")
        click.echo(f"  curl -s {address}/static/example.json | curl -s{key} '{address}/jobs?wait=60' -d @-")
        _run_until(told, running, stop_http)


def api(host: str, port: int, processes: int) -> None:
    from webcluster_api import servers
    from webcluster_api.app import create_app

    with opened() as (settings, database):
        _require_broker(settings)
        listener = servers.listen(settings, host, port)
        schema.require_current(database)
    click.echo(f"webcluster is listening on {servers.address_of(listener)}")

    def create() -> "Flask":
        database, publisher = Database(settings), broker.Publisher(broker.connect(settings))
        database.publish = publisher.publish
        return create_app(settings, database, publisher.broker_is_up)

    servers.serve_in_processes(create, listener, processes)


def worker(queues: Collection[QueueName]) -> None:
    from webcluster_worker.worker import Worker

    with opened() as (settings, database):
        _require_broker(settings)
        schema.require_current(database)
        running = Worker(settings, database, queues)
        told = _catch_stop_signals()
        running.start()
        running.warm_up()
        click.echo("webcluster worker is running")
        _run_until(told, running)


def check_worker() -> None:
    with opened() as (_, database), database.read() as connection:
        if socket.gethostname() not in (name.rpartition("-")[0] for name in workers.live(connection)):
            raise click.ClickException("no worker on this host is alive")


def _require_broker(settings: Settings) -> None:
    if settings.in_process_broker:
        raise SettingsError(
            "the in-process broker can't join an API to separate workers: "
            "set WEBCLUSTER_BROKER_URL to a redis:// URL, or run `webcluster serve`"
        )
    # Jobs are accepted without the broker, so nothing else would stop for a mistake in its address.
    try:
        _ = urlsplit(settings.broker_url.get_secret_value()).port
    except ValueError:
        raise SettingsError(
            "WEBCLUSTER_BROKER_URL: give redis://:PASSWORD@HOST:PORT/0, with the password percent-encoded"
        ) from None


def _catch_stop_signals() -> threading.Event:
    """Call it before any work is claimed, or an early stop would count against that work as a crash."""
    told = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: told.set())
    return told


def _run_until(
    told: threading.Event, worker: "Worker", stop_http: Callable[[], None] | None = None
) -> NoReturn:
    # A signal that another thread receives does not interrupt an endless wait.
    while worker.is_consuming and not told.wait(0.2):
        pass
    worker.stop()
    if stop_http:
        stop_http()
    sys.stdout.flush()
    # Work that was handed back may still be running in threads, which a normal exit would wait for.
    os._exit(0 if told.is_set() else 1)
