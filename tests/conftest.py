import gc
import os

import pytest
from hypothesis import settings

from tests.support.servers import Postgres, Redis, running
from tests.support.service import start_production, start_service
from tests.support.web import Web

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

URL_TIMEOUT = 300  # a page that a test holds back must not time out meanwhile


def pytest_collection_finish():
    """A full collection of all that has been imported would stall the servers that run on threads."""
    gc.freeze()


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    with start_service(tmp_path_factory.mktemp("serve"), url_timeout=URL_TIMEOUT) as started:
        yield started


@pytest.fixture(scope="session")
def postgres():
    with running(Postgres) as server:
        yield server


@pytest.fixture(scope="session")
def production(tmp_path_factory, postgres):
    with (
        running(Redis) as redis,
        start_production(
            tmp_path_factory.mktemp("production"), redis, postgres, url_timeout=URL_TIMEOUT
        ) as started,
    ):
        yield started


@pytest.fixture(params=["service", "production"])
def deployment(request):
    """Runs the test against each deployment."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def web():
    with Web() as started:
        yield started


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"CI allows no skips: {report.longrepr}"
    return report
