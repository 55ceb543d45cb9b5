"""One owner's work leaves room for another's."""

import pytest

from tests.deployment.sites import HeldSite, assert_whole, snippets
from tests.deployment.stack import SETTINGS, metrics_of
from tests.support.processes import eventually
from tests.support.servers import Redis, running
from tests.support.service import start_production
from webcluster.queue import QUEUES


@pytest.fixture
def shared(tmp_path, postgres):
    with (
        running(Redis) as redis,
        start_production(tmp_path, redis, postgres, workers=1, api_keys="ann:a,bob:b", **SETTINGS) as service,
    ):
        yield service


def test_jobs_that_wait_for_a_slow_site_hold_only_their_owners_share(shared, web):
    ann, bob = shared.with_token("a"), shared.with_token("b")
    places, share = QUEUES["quick"].places, QUEUES["quick"].of_one_owner
    site = HeldSite(web, prompt=0, held=places + 1)
    slow = [ann.submit(urls=[url], features="lexical") for url in site.urls]
    eventually(lambda: metrics_of(ann)["running_tasks"] == share)

    assert_whole(bob.run(documents=snippets(), features="lexical"))
    assert metrics_of(ann)["queue_depth quick"] == len(slow) - share

    site.release()
    assert_whole(ann.ended(slow[-1]))
