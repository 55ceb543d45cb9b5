"""A job is cancelled or erased in mid-run."""

import time

import pytest

from tests.deployment.sites import HeldSite, assert_whole, snippets
from tests.support.processes import eventually
from tests.support.web import Web
from webcluster.queue import LARGEST_QUICK_JOB
from webcluster.store.tables import metadata


@pytest.fixture(params=[(12, 1), (LARGEST_QUICK_JOB + 1, 8)], ids=["small", "in pieces"])
def running_job(request, stack):
    """A job that has saved some pages and waits for the rest."""
    pages, hosts = request.param
    stack.start_worker()
    with Web(hosts) as web:
        site = HeldSite(web, prompt=0, held=pages, hosts=hosts)
        job_id = stack.submit(urls=site.urls, features="lexical")
        site.answer_first(stack, job_id, 4)
        yield job_id, site


def assert_worker_moves_on(stack, site):
    def has_gone_quiet():
        # A piece may take the connections that another frees, in the moment before it stops too.
        asked = site.times_asked
        time.sleep(0.5)
        return not site.waiting and site.times_asked == asked

    eventually(has_gone_quiet, what="the worker's hanging up")
    asked = site.times_asked
    site.release()
    assert_whole(stack.run(documents=snippets(), features="lexical"))
    assert site.times_asked == asked
    assert stack.sql("SELECT * FROM tasks") == []
    assert " error " not in stack.workers[0].output


def test_a_cancelled_job_stops_fetching_and_stays_cancelled(stack, running_job):
    job_id, site = running_job
    cancelled = stack.post(f"/jobs/{job_id}/cancel").json()

    assert_worker_moves_on(stack, site)
    assert (cancelled["status"], cancelled["clusters"]) == ("cancelled", [])
    assert stack.job(job_id) == cancelled


def test_an_erased_job_stops_fetching_and_leaves_no_row(stack, running_job):
    job_id, site = running_job
    assert stack.delete(f"/jobs/{job_id}").status_code == 204

    assert_worker_moves_on(stack, site)
    assert stack.get(f"/jobs/{job_id}").status_code == 404
    for table in metadata.tables.values():
        if "job_id" in table.c:
            assert stack.sql(f"SELECT * FROM {table.name} WHERE job_id = %s", job_id) == []
