"""A large job is read in pieces by several workers."""

import pytest

from tests.deployment.sites import HeldSite, assert_whole, snippets
from tests.deployment.stack import SHORT_LEASE
from tests.support.processes import eventually
from tests.support.web import Web, reply
from webcluster.queue import LARGEST_QUICK_JOB
from webcluster.settings import Settings

HOSTS = 8
CAP = Settings.model_fields["host_connections"].default


@pytest.fixture
def site():
    with Web(HOSTS) as web:
        yield HeldSite(web, prompt=0, held=LARGEST_QUICK_JOB + 1, hosts=HOSTS)


def test_a_worker_that_joins_takes_pieces_within_each_hosts_cap_and_a_small_job_overtakes(stack, site):
    stack.start_worker()
    large = stack.submit(urls=site.urls, features="lexical")
    eventually(lambda: len(site.waiting) == HOSTS * CAP, what="every host's filling up")
    assert_whole(stack.run(documents=snippets(), features="lexical"))
    assert stack.job(large)["status"] == "running"

    stack.start_worker()
    site.answer(set(site.waiting), title="Leaflet")  # the pieces give way once these are in
    eventually(lambda: len([tasks for tasks in stack.active_tasks().values() if tasks]) == 2)
    site.release()
    assert_whole(stack.ended(large))
    assert set(site.most_at_once.values()) == {CAP}
    assert set(site.times_asked) == {1}


def test_a_killed_workers_pieces_resume_where_they_were(stack, site):
    worker = stack.start_worker(SHORT_LEASE)
    large = stack.submit(urls=site.urls, features="lexical")
    saved = site.answer_first(stack, large, HOSTS * CAP)
    worker.kill()
    site.release()
    stack.start_worker(SHORT_LEASE)

    assert_whole(stack.ended(large))
    assert {site.times_asked[number] for number in saved} == {1}
    assert stack.metric("fetches_total read") == len(site.urls)
    assert stack.metric("jobs_total succeeded") == 1


def test_pieces_whose_host_has_asked_for_a_pause_give_up_their_places(stack, web):
    stack.start_worker()
    web.default = reply(status=429, **{"Retry-After": "60"})
    waiting = stack.submit(urls=[web.url(f"/{n}") for n in range(LARGEST_QUICK_JOB + 1)], features="lexical")
    postponed = "SELECT count(*) FROM tasks WHERE lease IS NULL AND not_before IS NOT NULL"
    eventually(lambda: stack.sql(postponed) == [(3,)], what="every piece's postponement")

    assert stack.metric("running_tasks") == 0
    assert_whole(stack.run(documents=snippets(LARGEST_QUICK_JOB + 1), features="lexical"))
    assert stack.job(waiting)["status"] == "running"
    assert len(web.requests) <= CAP
