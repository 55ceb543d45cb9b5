"""The commands that run the service or look after its database."""

import click

_host = click.option("--host", default="127.0.0.1", show_default=True, help="Beyond loopback needs API keys.")
_port = click.option(
    "--port", default=8000, show_default=True, type=click.IntRange(0, 65535), help="0 picks one."
)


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
def worker(check: bool) -> None:
    """Run a worker alone, for Redis and PostgreSQL."""
    from webcluster_cli import processes

    (processes.check_worker if check else processes.worker)()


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
