"""One owner's work leaves room for another's."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from tests.deployment.sites import HeldSite, assert_whole, snippets
from tests.deployment.stack import SETTINGS, metrics_of
from tests.support.processes import eventually
from tests.support.servers import Redis, running
from tests.support.service import start_production
from webcluster.queue import QUEUES
from webcluster_worker import cpu_turns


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
