"""One owner's work leaves room for another's, and for its own of another kind."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from tests.deployment.sites import HeldSite, assert_whole, snippets
from tests.deployment.stack import SETTINGS, metrics_of
from tests.support.processes import eventually
from tests.support.servers import Redis, running
from tests.support.service import start_production, start_service
from tests.support.web import Web
from webcluster.queue import QUEUES
from webcluster_worker import cpu_turns


@pytest.fixture
def web():
    with Web(hosts=QUEUES["quick"].most_of_one_owner) as started:
        yield started


@pytest.fixture
def shared(tmp_path, postgres):
    with (
        running(Redis) as redis,
        start_production(tmp_path, redis, postgres, workers=1, api_keys="ann:a,bob:b", **SETTINGS) as service,
    ):
        yield service


def test_jobs_that_wait_for_a_slow_site_hold_only_their_owners_share(shared, web):
    ann, bob = shared.with_token("a"), shared.with_token("b")
    limits = QUEUES["quick"]
    site = HeldSite(web, prompt=0, held=limits.most_of_one_owner + 1)
    slow = [ann.submit(urls=[url], features="lexical") for url in site.urls]
    wait_until_running(ann, limits.of_one_owner, of=len(slow))

    assert_whole(bob.run(documents=snippets(), features="lexical"))
    assert_other_work_passes(ann, web)
    wait_until_running(ann, limits.of_one_owner, of=len(slow))

    site.release()
    assert_whole(ann.ended(slow[-1]))


def test_an_owners_jobs_pass_its_own_that_wait_for_any_number_of_slow_sites(tmp_path, web):
    limits = QUEUES["quick"]
    most = limits.of_one_owner + limits.for_other_waits
    with start_service(tmp_path, **SETTINGS) as service:
        one_site = HeldSite(web, prompt=0, held=limits.of_one_owner + 1)
        slow = [service.submit(urls=[url], features="lexical") for url in one_site.urls]
        wait_until_running(service, limits.of_one_owner, of=len(slow))
        assert_other_work_passes(service, web)

        many_sites = HeldSite(web, prompt=0, held=limits.most_of_one_owner, hosts=limits.most_of_one_owner)
        slow += [service.submit(urls=[url], features="lexical") for url in many_sites.urls]
        wait_until_running(service, most, of=len(slow))
        assert_whole(service.run(documents=snippets(), features="lexical"))
        eventually(lambda: service.job(slow[-1])["status"] == "queued")
        assert many_sites.times_asked[-1] == 0

        for site in (one_site, many_sites):
            site.release()
        for job_id in slow:
            assert_whole(service.ended(job_id))


def wait_until_running(api, count, of):
    """Every job has been tried, and all but `count` are back in line."""

    def is_settled():
        metrics = metrics_of(api)
        return metrics["running_tasks"] == count and metrics["queue_depth quick"] == of - count

    eventually(is_settled)


def assert_other_work_passes(api, web):
    assert_whole(api.run(documents=snippets(), features="lexical"))
    assert api.post("/service/cluster", {"documents": snippets()}).ok
    assert_whole(api.run(urls=HeldSite(web, prompt=2, held=0, hosts=2).urls[1:], features="lexical"))


def test_an_owner_with_a_backlog_computes_on_two_threads_and_lets_a_lone_job_pass(monkeypatch):
    monkeypatch.setattr(cpu_turns, "_LONGEST_COURTESY_SECONDS", 60)
    turns, started, may_end = cpu_turns.CpuTurns(), [], threading.Semaphore(0)

    def compute(number):
        with turns.take("ann"):
            started.append(number)
            may_end.acquire(timeout=60)

    with ThreadPoolExecutor(6) as pool:
        jobs = [pool.submit(compute, number) for number in range(6)]
        eventually(lambda: len(turns._lines.get("ann", ())) == 6 and len(started) == 2)
        with turns.take("bob"):
            may_end.release(6)
            eventually(lambda: sum(job.done() for job in jobs) >= 2)
            time.sleep(0.1)
            assert len(started) == 2
    assert len(started) == 6


def test_a_turn_that_never_ends_is_passed_over(monkeypatch):
    monkeypatch.setattr(cpu_turns, "_SECONDS_BETWEEN_LOOKS", 0)
    turns, clock = cpu_turns.CpuTurns(), SimpleNamespace(monotonic=lambda: now)
    monkeypatch.setattr(cpu_turns, "time", clock)
    now = 0

    def pass_a_second():
        nonlocal now
        now += 1

    with turns.take("ann"), turns.take("ann"), turns.take("ann", pass_a_second):
        assert now == cpu_turns._LONGEST_TURN_SECONDS
