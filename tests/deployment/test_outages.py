"""Redis, PostgreSQL or the API goes away, and what the probes and metrics say meanwhile."""

import signal

from standardwebhooks import Webhook

from tests.deployment.sites import assert_whole, snippets
from tests.deployment.stack import SHORT_LEASE, metrics_of
from tests.support.processes import eventually
from tests.support.web import reply
from webcluster import broker
from webcluster.queue import Message
from webcluster.settings import Settings


def publish_copies(stack, message, count):
    with broker.connect(Settings(broker_url=stack.redis.url)) as app:
        for _ in range(count):
            app.send_task(
                broker.task_name(message.task), [message.job_id, message.task_id], queue=message.queue
            )


def test_messages_delivered_twice_start_nothing_twice(stack, site):
    workers = [stack.start_worker(), stack.start_worker()]
    job_id = site.submit(stack)
    message = Message("start", "quick", job_id, stack.sql("SELECT id FROM tasks")[0][0])
    publish_copies(stack, message, 20)
    stack.wait_until_messages_are_taken()
    site.release()
    job = stack.ended(job_id)
    publish_copies(stack, message, 20)
    stack.wait_until_messages_are_taken()

    assert_whole(job)
    assert stack.job(job_id) == job
    assert set(site.times_asked) == {1}
    assert stack.metric("jobs_total succeeded") == 1
    assert not any(" error " in worker.output for worker in workers)


def test_a_job_outlives_redis_restarting_empty_and_the_worker_listens_again(stack, site):
    stack.start_worker()
    job_id = site.submit(stack)
    stack.redis.kill()
    stack.redis.start()
    site.release()

    assert_whole(stack.ended(job_id))
    assert set(site.times_asked) == {1}
    assert_whole(stack.run(documents=snippets(), features="lexical"))


def test_jobs_are_accepted_while_redis_is_down_and_start_when_it_is_back(stack):
    stack.redis.kill()
    stack.start_worker()
    job_id = stack.submit(documents=snippets(), features="lexical")

    # Several rounds of republishing pass, so a worker that took work from SQL would have.
    assert stack.job(job_id, wait=3)["status"] == "queued"
    assert stack.get("/readyz").json() == {"status": "ok", "workers": 1, "broker": "down"}
    assert metrics_of(stack)["broker_up"] == 0

    stack.redis.start()
    assert_whole(stack.ended(job_id))
    assert stack.get("/readyz").json()["broker"] == "up"


def test_a_job_outlives_a_crash_of_postgresql_with_what_it_fetched_meanwhile(stack, site):
    worker = stack.start_worker(SHORT_LEASE)
    job_id = site.submit(stack)
    stack.postgres.crash()
    site.release()

    eventually(lambda: f"job={job_id} the database is unavailable" in worker.output)
    refused = stack.post("/jobs", {"documents": snippets()})
    assert (refused.status_code, refused.headers["Retry-After"]) == (503, "2")
    assert [stack.get(path).status_code for path in ("/healthz", "/readyz", "/metrics")] == [200, 503, 503]

    stack.postgres.start()
    assert_whole(stack.ended(job_id))
    assert set(site.times_asked) == {1}
    assert stack.get("/jobs").json()["total"] == 1
    assert stack.metric("fetches_total read") == len(site.urls)
    eventually(stack.answers, what="readiness")


def test_every_api_process_reports_the_whole_service_and_a_restart_loses_no_count(stack):
    request = {"json": {"documents": snippets(), "features": "lexical"}, "headers": {"Idempotency-Key": "a"}}
    job_id = stack.post("/jobs", **request).json()["id"]
    assert stack.get("/readyz").status_code == 503
    assert stack.metric("queue_depth quick") == 1
    assert stack.metric("queue_age_seconds quick") > 0

    worker = stack.start_worker(SHORT_LEASE)
    assert_whole(stack.ended(job_id))
    eventually(stack.answers, what="readiness")
    worker.kill()
    eventually(lambda: stack.get("/readyz").status_code == 503, what="the dead worker's lapse")

    before = metrics_of(stack)
    assert (before["jobs_total succeeded"], before["stage_seconds_count clustering"]) == (1, 1)
    assert (before["workers"], before["queue_depth quick"], before["running_tasks"]) == (0, 0, 0)
    stack.server.close()
    stack.server.start()
    assert all(metrics_of(stack) == before for _ in range(10))
    assert stack.post("/jobs", **request).json()["id"] == job_id


def test_a_webhook_is_delivered_under_one_id_though_everything_restarts(stack, web):
    worker = stack.start_worker()
    hook = web.add("/hook", reply(status=503))
    job_id = stack.submit(documents=snippets(), features="lexical", webhook_url=hook)
    eventually(lambda: stack.job(job_id)["webhook"]["last_error"], what="a refused attempt")
    assert worker.stop(signal.SIGINT) == 0
    stack.redis.kill()
    stack.postgres.crash()
    stack.postgres.start()
    stack.redis.start()
    assert stack.metric("pending_deliveries") == 1

    web.add("/hook", reply())
    stack.start_worker()
    eventually(lambda: stack.job(job_id)["webhook"]["state"] == "delivered")

    calls, delivery = web.asked("/hook"), stack.job(job_id)["webhook"]
    assert len(calls) == delivery["attempts"] > 1
    assert {call.headers["webhook-id"] for call in calls} == {delivery["id"]}
    verifier = Webhook(stack.sql("SELECT webhook_secret FROM owners")[0][0])
    for call in calls:
        assert verifier.verify(call.body, dict(call.headers))["data"] == {"id": job_id, "status": "succeeded"}
    assert (stack.metric("pending_deliveries"), stack.metric("deliveries_total delivered")) == (0, 1)
