"""A large job is read in pieces by several workers."""

import pytest

from tests.deployment.sites import HeldSite, assert_whole, snippets, text_of
from tests.deployment.stack import SHORT_LEASE
from tests.support.processes import eventually
from tests.support.web import Web
from webcluster.queue import LARGEST_QUICK_JOB
from webcluster.settings import Settings
from webcluster_worker.steps.split import PIECES_PER_WORKER

HOSTS, PROMPT_PAGES = 8, 80


@pytest.fixture
def site():
    with Web(HOSTS) as web:
        yield HeldSite(web, prompt=PROMPT_PAGES, held=LARGEST_QUICK_JOB, hosts=HOSTS)


def test_two_workers_share_it_within_each_hosts_cap_and_a_small_job_overtakes_it(stack, site):
    cap = Settings.model_fields["host_connections"].default
    stack.start_worker()
    stack.start_worker()
    large = stack.submit(urls=site.urls, features="lexical")
    eventually(
        lambda: stack.metric("running_tasks") == 2 * PIECES_PER_WORKER, what="both workers' filling up"
    )
    eventually(lambda: len(site.waiting) >= HOSTS * cap, what="every host's filling up")

    assert_whole(stack.run(documents=snippets(), features="lexical"))
    assert stack.job(large)["status"] == "running"

    site.release()
    assert_whole(stack.ended(large))
    assert set(site.most_at_once.values()) == {cap}
    assert set(site.times_asked) == {1}


def test_a_killed_workers_pieces_resume_where_they_were(stack, site):
    worker = stack.start_worker(SHORT_LEASE)
    large = stack.submit(urls=site.urls, features="lexical")
    eventually(lambda: stack.job(large)["progress"]["done"] == PROMPT_PAGES)
    worker.kill()
    site.release()
    stack.start_worker(SHORT_LEASE)

    assert_whole(stack.ended(large))
    assert set(site.times_asked[:PROMPT_PAGES]) == {1}
    assert stack.metric("fetches_total read") == len(site.urls)
    assert stack.metric("jobs_total succeeded") == 1


def test_large_jobs_that_wait_for_their_hosts_do_not_hold_up_another(stack, site):
    stack.start_worker()
    waiting = stack.submit(urls=site.urls, features="lexical")
    eventually(lambda: stack.metric("running_tasks") == PIECES_PER_WORKER)
    behind = stack.run(documents=[{"snippet": text_of(n)} for n in range(600)], features="lexical")
    assert behind["skipped"] == []
    assert stack.job(waiting)["progress"]["done"] <= PROMPT_PAGES
