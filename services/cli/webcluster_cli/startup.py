"""Reads the settings and opens the database, turning what is wrong with either into a plain message."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

import click
from pydantic import ValidationError
from sqlalchemy.exc import DBAPIError

from webcluster.backends import load_backends
from webcluster.limits import GC_THRESHOLD
from webcluster.logs import configure_logging
from webcluster.settings import Settings, SettingsError
from webcluster.store.database import Database


@contextmanager
def opened(**overrides: object) -> Iterator[tuple[Settings, Database]]:
    settings = _settings(overrides)
    configure_logging(settings)
    gc.set_threshold(GC_THRESHOLD)
    try:
        database = Database(settings)
        try:
            yield settings, database
        finally:
            database.close()
    except SettingsError as error:
        raise click.ClickException(str(error)) from None
    except DBAPIError as error:
        raise click.ClickException(f"can't use the database: {error.orig}") from None


def _settings(overrides: dict[str, object]) -> Settings:
    try:
        settings = Settings(**overrides)  # type: ignore[arg-type]
        load_backends(settings.backends)
    except ValidationError as error:
        wrong = (
            f"WEBCLUSTER_{str(e['loc'][0]).upper()}: {e['msg'].removeprefix('Value error, ')}"
            for e in error.errors()
        )
        raise click.ClickException("; ".join(wrong)) from None
    except ValueError as error:
        raise click.ClickException(str(error)) from None
    return settings
