"""The `webcluster` command. Commands import what they need when they run, so that --help is quick."""

import click

from webcluster import __version__
from webcluster_cli import services
from webcluster_cli.evaluate import evaluate
from webcluster_cli.models import models
from webcluster_cli.run import export, run, update


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="webcluster")
def main() -> None:
    """Sort web pages and search results into labelled topics.

    Settings are environment variables that start with WEBCLUSTER_.
    """


for command in (
    run,
    update,
    export,
    evaluate,
    models,
    services.serve,
    services.api,
    services.worker,
    services.migrate,
    services.webhook_secret,
):
    main.add_command(command)
