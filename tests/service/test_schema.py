"""The migrations, and the cost of the queries."""

from types import SimpleNamespace

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import event, text

from webcluster.engine.features.encoder import OnnxEncoder
from webcluster.settings import Settings, SettingsError
from webcluster.store import schema, tasks
from webcluster.store.database import Database
from webcluster.store.tables import metadata
from webcluster_api.app import create_app
from webcluster_worker.lease import Lease
from webcluster_worker.reading import Reader
from webcluster_worker.steps.context import Tools
from webcluster_worker.steps.run import run_task


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, tmp_path):
    url = request.getfixturevalue("postgres").new_database() if request.param == "postgresql" else None
    opened = Database(Settings(data_dir=tmp_path, database_url=url))
    yield opened
    opened.close()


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


def test_the_number_of_statements_does_not_grow_with_the_documents(database, tmp_path):
    schema.migrate(database)
    settings = Settings(data_dir=tmp_path)
    asleep = SimpleNamespace(wake=lambda *_: None)
    client = create_app(settings, database, asleep).test_client()
    tools = Tools(settings, Reader(settings), OnnxEncoder(settings.model), {}, asleep)
    statements = []
    event.listen(database.engine, "before_cursor_execute", lambda *call: statements.append(call[2]))

    def count(documents):
        statements.clear()
        job = client.post(
            "/jobs", json={"documents": [{"text": f"The bread number {n}"} for n in documents]}
        ).json
        with database.write() as connection:
            task = tasks.claim(connection, "quick", 60)
        run_task(tools, Lease(database, task))
        assert client.get(f"/jobs/{job['id']}").json["features"] == "semantic"
        client.get(f"/jobs/{job['id']}/documents")
        return len([statement for statement in statements if "LISTEN" not in statement])

    assert count(range(10)) == count(range(10, 310))
    client.application.extensions["webcluster"].waiting_room.close()
