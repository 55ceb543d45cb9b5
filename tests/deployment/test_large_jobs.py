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


def test_a_small_job_overtakes_and_pieces_go_back_in_line_when_a_worker_joins(stack, site):
    first = stack.start_worker()
    large = stack.submit(urls=site.urls, features="lexical")
    eventually(lambda: len(site.waiting) == HOSTS * CAP, what="every host's filling up")
    assert_whole(stack.run(documents=snippets(), features="lexical"))

    def leases():
        return set(stack.sql("SELECT lease FROM tasks WHERE lease IS NOT NULL"))

    def have_given_way():
        # A piece gives way once its requests are answered. One at a time, so that no piece finishes.
        site.answer_oldest()
        return leases().isdisjoint(before)

    before = leases()
    stack.start_worker()
    eventually(lambda: "another worker has joined" in first.output)
    eventually(have_given_way)
    assert stack.sql("SELECT count(*) FROM tasks") == [(3,)]
    site.release()
    assert_whole(stack.ended(large))
    assert set(site.times_asked) == {1}


def test_a_worker_that_joins_takes_pieces_within_each_hosts_cap(stack, site):
    # A small job fills every host, so the pieces keep going back in line until the new worker gets one.
    stack.start_worker()
    small = stack.submit(urls=[f"{url}&small" for url in site.urls[: HOSTS * CAP]], features="lexical")
    eventually(lambda: len(site.waiting) == HOSTS * CAP, what="every host's filling up")
    large = stack.submit(urls=site.urls, features="lexical")

    stack.start_worker()
    eventually(lambda: len([tasks for tasks in stack.active_tasks().values() if tasks]) == 2)
    site.release()
    assert_whole(stack.ended(small))
    assert_whole(stack.ended(large))
    assert set(site.most_at_once.values()) == {CAP}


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
