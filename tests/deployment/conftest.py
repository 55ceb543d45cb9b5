from contextlib import closing

import pytest

from tests.deployment.sites import HeldSite
from tests.deployment.stack import Stack
from tests.support.servers import Postgres, Redis, running


@pytest.fixture(scope="session")
def _stack(tmp_path_factory):
    # Servers of its own, since these tests crash them.
    with (
        running(Redis) as redis,
        running(Postgres) as postgres,
        closing(Stack(tmp_path_factory.mktemp("stack"), redis, postgres)) as stack,
    ):
        stack.command("migrate")
        stack.server.start()
        yield stack


@pytest.fixture
def stack(_stack):
    """The API, Redis and PostgreSQL, with no worker yet."""
    yield _stack
    _stack.reset()


@pytest.fixture
def site(web):
    return HeldSite(web)
