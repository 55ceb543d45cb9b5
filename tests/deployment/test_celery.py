"""What operators see of the work in Celery, how they divide it, and how the broker is reached."""

import json
import subprocess
import sys

import pytest
import redis
import trustme

from tests.deployment.sites import assert_whole, snippets
from tests.support.processes import Process, eventually, free_port
from tests.support.servers import program
from tests.support.web import reply
from webcluster import broker
from webcluster.queue import LARGEST_QUICK_JOB, Message
from webcluster.settings import Settings


def test_celerys_own_command_shows_a_running_jobs_id(stack, site):
    stack.start_worker()
    job_id = site.submit(stack)
    inspect = [sys.executable, "-m", "celery", "-b", stack.redis.url, "inspect", "active", "--json"]
    (node,) = stack.active_tasks()
    inspect += ["--destination", node, "--timeout", "60"]  # it would wait for only a second
    (tasks,) = json.loads(subprocess.run(inspect, capture_output=True, check=True).stdout).values()

    shown = [(task["name"], task["args"][0], task["delivery_info"]["routing_key"]) for task in tasks]
    assert shown == [("webcluster.start", job_id, "quick")]


def test_each_kind_of_work_waits_for_a_worker_of_its_queue(stack, web):
    hook = web.add("/hook", reply())
    urls = [{"url": web.add("/page", reply(b"A leaflet on bees", "text/plain"))}]
    job_id = stack.submit(documents=snippets(LARGEST_QUICK_JOB) + urls, features="lexical", webhook_url=hook)

    stack.start_worker(queues="quick,bulk")
    eventually(lambda: stack.job(job_id)["progress"]["stage"] == "clustering")
    stack.run(documents=snippets(), features="lexical")
    eventually(lambda: (stack.metric("queue_depth heavy"), stack.metric("running_tasks")) == (1, 0))

    stack.start_worker(queues="heavy")
    assert stack.ended(job_id)["status"] == "succeeded"
    with redis.Redis.from_url(stack.redis.url) as client:
        eventually(lambda: client.llen("webhooks") == 1)
    assert not web.asked("/hook")

    stack.start_worker(queues="webhooks")
    eventually(lambda: stack.job(job_id)["webhook"]["state"] == "delivered")
    assert_whole(stack.job(job_id))


def test_celerys_variables_do_not_override_the_setting(stack, monkeypatch):
    for name in ("CELERY_BROKER_URL", "CELERY_BROKER_WRITE_URL"):
        monkeypatch.setenv(name, stack.redis.url.replace("/0", "/1"))
    publisher = broker.Publisher(broker.connect(Settings(broker_url=stack.redis.url)))
    publisher.publish([Message("start", "quick", "job", 1)])
    with redis.Redis.from_url(stack.redis.url) as client:
        eventually(lambda: client.llen("quick") == 1)


def test_a_broker_over_tls_must_show_a_trusted_certificate_for_its_name(tmp_path):
    authority, port = trustme.CA(), free_port()
    authority.cert_pem.write_to_path(trusted := tmp_path / "authority.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(
        pem := tmp_path / "redis.pem"
    )
    tls = ["--tls-port", port, "--tls-cert-file", pem, "--tls-key-file", pem, "--tls-auth-clients", "no"]
    command = [program("redis-server"), "--bind", "127.0.0.1", "--port", 0, "--save", "", *tls]
    server = Process(command, tmp_path / "redis.log", ready=lambda: "Ready to accept" in server.output)
    try:
        server.start()
        good = Settings(broker_url=f"rediss://127.0.0.1:{port}/0?ssl_ca_certs={trusted}")
        assert broker.Publisher(broker.connect(good)).broker_is_up()
        assert broker.redis_client(good).ping()
        for url in (f"rediss://127.0.0.1:{port}/0", f"rediss://localhost:{port}/0?ssl_ca_certs={trusted}"):
            assert not broker.Publisher(broker.connect(Settings(broker_url=url))).broker_is_up()
            with pytest.raises(redis.ConnectionError, match="certificate verify failed"):
                broker.redis_client(Settings(broker_url=url)).ping()
    finally:
        server.close()
