"""The `webcluster` command. Commands import what they need when they run, so that --help is quick."""

from pkgutil import resolve_name

import click

from webcluster import __version__
from webcluster_cli import services
from webcluster_cli.models import models

# Their options are made from the request's schemas, so their modules are loaded only when one is chosen.
_LOADED_LATE = {
    "run": ("webcluster_cli.run:run", "Sort a site, a folder or a file of links into topics."),
    "update": ("webcluster_cli.run:update", "Bring a kept result up to date."),
    "export": ("webcluster_cli.run:export", "Write a kept result as a report, workbook or list."),
    "evaluate": ("webcluster_cli.evaluate:evaluate", "Score a clustering against known answers."),
}


class _Commands(click.Group):
    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        return name, resolve_name(_LOADED_LATE[name][0]) if name in _LOADED_LATE else command, rest


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="webcluster")
def main() -> None:
    """Sort web pages and search results into labelled topics.

    Settings are environment variables that start with WEBCLUSTER_.
    """


for command in (
    *(click.Command(name, help=summary) for name, (_, summary) in _LOADED_LATE.items()),
    models,
    services.serve,
    services.api,
    services.worker,
    services.migrate,
    services.webhook_secret,
):
    main.add_command(command)
