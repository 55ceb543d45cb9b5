from contextlib import closing

import pytest

from webcluster.settings import Settings
from webcluster.store import schema
from webcluster.store.database import Database


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, tmp_path):
    url = request.getfixturevalue("postgres").new_database() if request.param == "postgresql" else None
    opened = Database(Settings(data_dir=tmp_path, database_url=url))
    yield opened
    opened.close()


@pytest.fixture
def store(database):
    schema.migrate(database)
    return database


@pytest.fixture
def sqlite_store(tmp_path):
    with closing(Database(Settings(data_dir=tmp_path))) as database:
        schema.migrate(database)
        yield database
