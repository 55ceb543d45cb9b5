import pytest

from webcluster.settings import Settings
from webcluster.store.database import Database


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, tmp_path):
    url = request.getfixturevalue("postgres").new_database() if request.param == "postgresql" else None
    opened = Database(Settings(data_dir=tmp_path, database_url=url))
    yield opened
    opened.close()
