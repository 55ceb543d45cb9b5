from datetime import datetime

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from tests.support.processes import eventually
from tests.support.samples import TWO_TOPICS
from tests.support.service import start_service
from tests.support.web import Web, hang, reply

QUICK = {"documents": TWO_TOPICS, "features": "lexical"}


@pytest.fixture(scope="module")
def impatient(tmp_path_factory):
    with start_service(tmp_path_factory.mktemp("hooks"), webhook_backoff=0.000001) as service:
        yield service


def settled(service, job_id):
    return eventually(
        lambda: (hook := service.job(job_id)["webhook"])["state"] in ("delivered", "failed") and hook
    )


def test_each_ending_is_announced_with_a_signature_that_verifies(deployment, web):
    hook, never = web.add("/hook", reply(status=204)), web.add("/never", hang)
    ids = {
        "succeeded": deployment.submit(**QUICK, webhook_url=hook),
        "failed": deployment.submit(urls=[web.url("/gone")], webhook_url=hook),
        "cancelled": deployment.submit(urls=[never], webhook_url=hook),
    }
    assert deployment.job(ids["cancelled"])["webhook"]["state"] == "waiting"
    deployment.post(f"/jobs/{ids['cancelled']}/cancel")
    assert {settled(deployment, job_id)["state"] for job_id in ids.values()} == {"delivered"}
    verifier = Webhook(deployment.command("webhook-secret"))
    events = [verifier.verify(call.body, dict(call.headers)) for call in web.asked("/hook")]
    assert {event["type"]: event["data"] for event in events} == {
        f"job.{status}": {"id": job_id, "status": status} for status, job_id in ids.items()
    }
    call = web.asked("/hook")[0]
    with pytest.raises(WebhookVerificationError):
        Webhook(deployment.command("webhook-secret", "someone-else")).verify(call.body, dict(call.headers))


def test_a_failed_attempt_is_repeated_under_the_same_id(impatient, web):
    hook = web.add("/hook", lambda request: request.reply(status=500 if len(web.requests) < 3 else 200))
    delivery = settled(impatient, impatient.submit(**QUICK, webhook_url=hook))
    assert (delivery["state"], delivery["attempts"], delivery["last_error"]) == ("delivered", 3, None)
    assert {call.headers["webhook-id"] for call in web.requests} == {delivery["id"]}


def test_a_redirect_is_a_failure_and_attempts_run_out(impatient, web):
    hook = web.add("/hook", reply(status=307, Location=web.add("/elsewhere", reply())))
    delivery = settled(impatient, impatient.submit(**QUICK, webhook_url=hook))
    assert (delivery["state"], delivery["attempts"]) == ("failed", 12)
    assert "307" in delivery["last_error"]
    assert not web.asked("/elsewhere")


def test_a_slow_receiver_holds_up_nothing_else(impatient, web):
    with Web() as slow:
        slow.default = hang
        stuck = [impatient.submit(**QUICK, webhook_url=slow.url(f"/{n}")) for n in range(60)]
        impatient.ended(stuck[-1])
        assert (
            settled(impatient, impatient.submit(**QUICK, webhook_url=web.add("/hook", reply())))["attempts"]
            == 1
        )
        assert 0 < slow.open_connections <= 16
        for job_id in stuck:
            impatient.delete(f"/jobs/{job_id}")


def test_the_next_attempt_waits_for_the_receivers_retry_after(impatient, web):
    hook = web.add("/hook", reply(status=429, **{"Retry-After": "3600"}))
    job_id = impatient.submit(**QUICK, webhook_url=hook)
    job = eventually(lambda: (job := impatient.job(job_id))["webhook"]["last_error"] and job)
    pause = datetime.fromisoformat(job["webhook"]["next_attempt_at"]) - datetime.fromisoformat(
        job["finished_at"]
    )
    assert 3600 <= pause.total_seconds() < 3700
    assert job["webhook"]["attempts"] == 1
