"""A worker dies, stops or freezes in mid-job."""

import json

from tests.deployment.sites import HeldSite, assert_whole, snippets
from tests.deployment.stack import SHORT_LEASE, freeze, thaw
from tests.support.processes import eventually
from tests.support.web import Web, reply

ONLY_THE_HELD_TWICE = [1] * 8 + [2] * 4


def test_a_killed_workers_job_ends_once_and_saved_pages_are_not_fetched_again(stack, site, web):
    worker = stack.start_worker(SHORT_LEASE)
    job_id = site.submit(stack, fresh=True, webhook_url=web.add("/hook", reply()))
    worker.kill()
    site.release()
    stack.start_worker(SHORT_LEASE)

    assert_whole(stack.ended(job_id))
    eventually(lambda: stack.job(job_id)["webhook"]["state"] == "delivered")
    assert site.times_asked == ONLY_THE_HELD_TWICE
    assert len(web.asked("/hook")) == 1
    assert stack.metric("jobs_total succeeded") == 1
    assert stack.metric("fetches_total read") == len(site.urls)


def test_sigterm_hands_the_job_back_at_once_and_counts_no_crash(stack, site):
    worker = stack.start_worker()
    job_id = site.submit(stack)

    assert worker.stop() == 0
    assert stack.sql("SELECT lease, crashes FROM tasks") == [(None, 0)]
    assert stack.get("/readyz").status_code == 503

    site.release()
    stack.start_worker()
    assert_whole(stack.ended(job_id))
    assert site.times_asked == ONLY_THE_HELD_TWICE


def test_a_frozen_worker_that_wakes_after_a_takeover_writes_nothing(stack, site):
    sleeper = stack.start_worker(SHORT_LEASE)
    job_id = site.submit(stack)
    sleepers_requests = set(site.waiting)
    freeze(sleeper)
    stack.start_worker(lease=15)  # also how long it bears with a lock that the sleeper may hold
    site.wait_until_asked(2)

    site.answer(sleepers_requests, title="Stale")
    thaw(sleeper)
    eventually(lambda: f"job={job_id} stopped" in sleeper.output)
    assert stack.job(job_id)["progress"]["done"] == site.prompt

    site.release()
    assert_whole(stack.ended(job_id))
    assert [document["title"] for document in stack.documents(job_id)] == [f"Leaflet {n}" for n in range(12)]
    assert stack.metric("jobs_total succeeded") == 1


def test_a_worker_frozen_inside_a_transaction_does_not_keep_its_locks(stack):
    sleeper = stack.start_worker(SHORT_LEASE)
    with stack.connect() as obstacle:
        # The last write of a job's ending, so the worker stops there with the job and the counters locked.
        obstacle.execute("LOCK TABLE counters")
        job_id = stack.submit(documents=snippets(), features="lexical")
        stack.wait_until_blocked_at("counters")
        freeze(sleeper)
    successor = stack.start_worker(SHORT_LEASE)

    assert_whole(stack.run(documents=snippets(), features="lexical"))
    assert_whole(stack.ended(job_id))
    assert "gone silent" in successor.output

    thaw(sleeper)
    eventually(lambda: f"job={job_id} stopped" in sleeper.output)
    assert stack.metric("jobs_total succeeded") == 2


def test_three_deaths_fail_a_job_and_spare_the_one_that_shared_the_first_two(stack, web):
    with Web() as other_web:
        sites = [HeldSite(web), HeldSite(other_web)]
        worker = stack.start_worker(SHORT_LEASE)
        jobs = {site: site.submit(stack, webhook_url=web.add("/hook", reply())) for site in sites}
        worker.kill()

        worker = stack.start_worker(SHORT_LEASE)
        for site in sites:
            site.wait_until_asked(2)
        worker.kill()

        worker = stack.start_worker(SHORT_LEASE)
        last_tries = [(False, 2), (True, 2)]
        eventually(lambda: stack.sql("SELECT lease IS NOT NULL, crashes FROM tasks ORDER BY 1") == last_tries)
        (guilty,) = eventually(lambda: [site for site in sites if site.times_asked[-1] == 3])
        (innocent,) = set(sites) - {guilty}
        worker.kill()

        innocent.release()
        stack.start_worker(SHORT_LEASE)
        failed = stack.ended(jobs[guilty])
        assert_whole(stack.ended(jobs[innocent]))

    assert failed["status"] == "failed"
    assert "died or hung 3 times" in failed["error"]
    assert innocent.times_asked == [1] * 8 + [3] * 4
    eventually(lambda: len(web.asked("/hook")) == 2)
    events = [json.loads(call.body) for call in web.asked("/hook")]
    assert {event["data"]["id"]: event["type"] for event in events} == {
        jobs[guilty]: "job.failed",
        jobs[innocent]: "job.succeeded",
    }
