"""Brings a database to the current schema, and tells whether it is there."""

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, func, select

from webcluster.settings import SettingsError
from webcluster.store import search_index
from webcluster.store.database import Database

_MIGRATION_LOCK = 0x77656263  # any number that no other user of the database picks


def migrate(database: Database) -> None:
    config = _config()
    with database.write() as connection:
        if not database.is_sqlite:
            connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
        revision = MigrationContext.configure(connection).get_current_revision()
        _refuse_newer(revision)
        if revision is None and not database.is_sqlite:
            _require_unicode(connection)
        config.attributes["connection"] = connection
        command.upgrade(config, "head")
    if revision and revision != ScriptDirectory.from_config(config).get_current_head():
        # Now, so that the first search after an upgrade does not have to.
        while search_index.index_some(database):
            pass
        database.scrub()


def require_current(database: Database) -> None:
    with database.read() as connection:
        revision = MigrationContext.configure(connection).get_current_revision()
    _refuse_newer(revision)
    if revision != ScriptDirectory.from_config(_config()).get_current_head():
        raise SettingsError("the database's schema is missing or old: run `webcluster migrate`")


def _require_unicode(connection: Connection) -> None:
    if (encoding := connection.scalar(select(func.current_setting("server_encoding")))) != "UTF8":
        raise SettingsError(
            f"the database's encoding is {encoding}, which can't hold every language: "
            "create it with `createdb --encoding UTF8 --template template0 NAME`"
        )


def _refuse_newer(revision: str | None) -> None:
    known = {script.revision for script in ScriptDirectory.from_config(_config()).walk_revisions()}
    if revision is not None and revision not in known:
        raise SettingsError("the database was written by a newer webcluster: upgrade this one")


def _config() -> Config:
    config = Config()
    config.set_main_option("script_location", "webcluster_migrations:.")
    return config
