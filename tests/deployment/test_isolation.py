"""A costly clustering runs in a child process, which is killed alone."""

import random
import signal
from contextlib import contextmanager, suppress
from itertools import product

import psutil
import pytest

from tests.deployment.sites import HeldSite, assert_whole, snippets
from tests.deployment.stack import SHORT_LEASE
from tests.support.processes import eventually
from tests.support.service import clustering_process
from webcluster.parameters import Parameters
from webcluster.queue import LARGEST_QUICK_JOB
from webcluster_worker.steps.cost import is_slow_method

LOWEST_PRIORITY = 19
LARGE = {"documents": snippets(LARGEST_QUICK_JOB + 1), "features": "lexical"}


@contextmanager
def held_clustering(stack, path="/jobs", request=LARGE):
    """A job whose clustering can't store its result, and the child process that runs it."""
    with stack.connect() as obstacle:
        obstacle.execute("LOCK TABLE assignments IN SHARE MODE")
        job_id = stack.submit(path, **request)
        stack.wait_until_blocked_at("assignments")
        yield job_id, clustering_process(stack.workers[0])


@contextmanager
def before_clustering(stack, web, documents=LARGE["documents"], **fields):
    """A large job that waits for its last page, and the idle child process that will cluster it."""
    last = HeldSite(web, prompt=0, held=1)
    job_id = stack.submit(documents=[*documents, {"url": last.urls[0]}], features="lexical", **fields)
    last.wait_until_asked(1)
    yield job_id, clustering_process(stack.workers[0])
    last.release()


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def assert_unharmed(stack, bystander, site):
    site.release()
    assert_whole(stack.ended(bystander))
    assert set(site.times_asked) == {1}


def test_a_clustering_that_is_cancelled_hangs_or_is_killed_takes_no_other_job_with_it(stack, web, site):
    worker = stack.start_worker()
    bystander = site.submit(stack)

    # Stopped before it can lock its job's row, which a cancellation would wait for.
    with before_clustering(stack, web) as (cancelled, child):
        child.suspend()
    eventually(lambda: stack.sql("SELECT 1 FROM tasks WHERE step = 'cluster' AND lease IS NOT NULL"))
    stack.post(f"/jobs/{cancelled}/cancel")
    eventually(lambda: has_ended(child), what="the cancelled clustering's end")
    assert "died or hung" not in worker.output

    for how in (signal.SIGSTOP, signal.SIGKILL):
        with held_clustering(stack) as (job_id, child):
            assert child.nice() >= min(psutil.Process(worker.pid).nice() + 1, LOWEST_PRIORITY)
            child.send_signal(how)
        assert_whole(stack.ended(job_id))
        assert has_ended(child)
        assert f"job={job_id} its process died or hung (1 of 3 times)" in worker.output

    assert_unharmed(stack, bystander, site)


def test_a_clustering_that_runs_out_of_memory_takes_no_other_job_with_it(stack, web, site):
    stack.start_worker()
    bystander = site.submit(stack)
    pick, words = random.Random(0), ["".join(letters) for letters in product("bdgklm", repeat=4)]
    distinct = [{"snippet": " ".join(pick.sample(words, 8))} for _ in range(4_999)]
    method = {"algorithm": "agglomerative", "k": 2}
    # So that the child has loaded its libraries, and the limit falls on the clustering itself.
    assert_whole(stack.run(documents=distinct[:1_000], features="lexical", **method))

    # The similarities of 5,000 documents take 100 MB or more.
    with before_clustering(stack, web, distinct, **method) as (job_id, child):
        child.rlimit(psutil.RLIMIT_AS, [child.memory_info().vms + 80 * 2**20] * 2)
    assert "ran out of memory" in stack.ended(job_id)["error"]
    eventually(lambda: has_ended(child), what="the end of the child that ran out of memory")

    assert_unharmed(stack, bystander, site)
    assert_whole(stack.run(**LARGE))


def test_a_clustering_ends_with_its_worker_and_is_done_again(stack):
    worker = stack.start_worker(SHORT_LEASE)
    with held_clustering(stack) as (job_id, child):
        worker.kill()
        eventually(lambda: has_ended(child), what="the orphan's end")
    stack.start_worker(SHORT_LEASE)

    assert_whole(stack.ended(job_id))
    assert stack.metric("jobs_total succeeded") == 1


def test_a_small_job_that_is_costly_gets_a_child_too_and_a_light_one_does_not(stack):
    worker = stack.start_worker()
    light = {"documents": snippets(), "features": "lexical"}
    assert_whole(stack.run(f"/jobs/{stack.run(**light)['id']}/update", documents=snippets(7)))
    assert not clustering_process(worker)

    long_list = stack.run(documents=snippets(3_001), features="lexical")
    for path, request in [
        ("/jobs", light | {"documents": snippets(201), "algorithm": "kmeans", "k": 2}),
        ("/jobs", light | {"stop_words": ["a" * 1_000] * 2_501}),
        (f"/jobs/{long_list['id']}/update", {"documents": snippets()}),
    ]:
        with held_clustering(stack, path, request) as (job_id, child):
            child.kill()  # which only a job that runs there notices
        assert_whole(job := stack.ended(job_id))
        assert f"job={job_id} its process died or hung" in worker.output
        assert set(job["timings"]) == {"queued", "reading", "clustering"}


@pytest.mark.parametrize(
    ("fields", "count", "is_slow"),
    [
        ({"k": 400}, 500, False),
        ({"algorithm": "em", "options": {"seed": 1}}, 200, False),
        ({"algorithm": "em"}, 201, True),
        ({"similarity": "euclidean"}, 201, True),
        ({"algorithm": "em", "options": {"starts": 100}}, 50, True),
        ({"similarity": "zero-aware"}, 50, True),
    ],
)
def test_a_method_is_slow_whether_it_is_named_or_implied(fields, count, is_slow):
    assert is_slow_method(Parameters(**fields), count) == is_slow
