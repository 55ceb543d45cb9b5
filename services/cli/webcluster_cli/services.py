"""The commands that run the service or look after its database."""

import click

from webcluster.queue import QUEUES, QueueName

_KINDS_OF_WORK = [queue for queue in QUEUES if queue != "suspect"]
_host = click.option("--host", default="127.0.0.1", show_default=True, help="Beyond loopback needs API keys.")
_port = click.option(
    "--port", default=8000, show_default=True, type=click.IntRange(0, 65535), help="0 picks one."
)


def _queue_names(_context: click.Context, _option: click.Parameter, given: str) -> list[QueueName]:
    names = {name.strip() for name in given.split(",")}
    if unknown := names - set(QUEUES):
        raise click.BadParameter(
            f"there is no queue {min(unknown)!r}; choose from {', '.join(_KINDS_OF_WORK)}"
        )
    # Last tries may need much memory, so they go where the large clusterings do.
    return [queue for queue in QUEUES if queue in names or (queue == "suspect" and "heavy" in names)]


@click.command()
@_host
@_port
def serve(host: str, port: int) -> None:
    """Run the API and a worker in one process. Needs no other server."""
    from webcluster_cli import processes

    processes.serve(host, port)


@click.command()
@_host
@_port
@click.option("--processes", "count", default=2, show_default=True, type=click.IntRange(1))
def api(host: str, port: int, count: int) -> None:
    """Run the API alone, for Redis and PostgreSQL."""
    from webcluster_cli import processes

    processes.api(host, port, count)


@click.command()
@click.option(
    "--check", is_flag=True, help="Only tell, by the exit code, whether a worker on this host is alive."
)
@click.option(
    "--queues",
    "-Q",
    default=",".join(_KINDS_OF_WORK),
    show_default=True,
    callback=_queue_names,
    metavar="NAME,...",
    help="The work to take: small jobs, the reading of large ones, their clustering, webhooks.",
)
def worker(check: bool, queues: list[QueueName]) -> None:
    """Run a worker alone, for Redis and PostgreSQL."""
    from webcluster_cli import processes

    if check:
        processes.check_worker()
    else:
        processes.worker(queues)


@click.command()
def migrate() -> None:
    """Create the database's schema, or bring it up to date."""
    from webcluster.store import schema
    from webcluster_cli.startup import opened

    with opened() as (_, database):
        schema.migrate(database)
    click.echo("The schema is up to date.")


@click.command("webhook-secret")
@click.argument("name", default="default")
def webhook_secret(name: str) -> None:
    """Print the secret that signs the webhooks of the owner NAME."""
    from webcluster.store import deliveries, schema
    from webcluster_cli.startup import opened

    with opened() as (settings, database):
        if settings.api_keys and name not in (owners := sorted(dict(settings.api_keys))):
            raise click.ClickException(
                f"WEBCLUSTER_API_KEYS has no such owner; name one of {', '.join(owners)}"
            )
        (schema.migrate if settings.in_process_broker else schema.require_current)(database)
        with database.write() as connection:
            secret = deliveries.secret(connection, name)
    click.echo(secret)
