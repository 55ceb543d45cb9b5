"""The migrations."""

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import text

from webcluster.settings import SettingsError
from webcluster.store import schema
from webcluster.store.tables import metadata


def test_the_migrations_build_the_tables_that_the_code_expects(database):
    with pytest.raises(SettingsError, match="webcluster migrate"):
        schema.require_current(database)
    for _ in range(2):
        schema.migrate(database)
    schema.require_current(database)
    options = {"include_name": lambda name, *_: not (name or "").startswith("search_words")}
    with database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection, opts=options), metadata) == []


def test_a_database_from_a_newer_version_is_left_alone(database):
    schema.migrate(database)
    with database.write() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = 'future'"))
    with pytest.raises(SettingsError, match="newer"):
        schema.migrate(database)
