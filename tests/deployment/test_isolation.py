"""A costly clustering runs in a child process, which is killed alone."""

import signal
from contextlib import contextmanager, suppress

import psutil

from tests.deployment.sites import assert_whole, snippets
from tests.deployment.stack import SHORT_LEASE
from tests.support.processes import eventually
from tests.support.service import clustering_process
from webcluster.queue import LARGEST_QUICK_JOB

LARGE = {"documents": snippets(LARGEST_QUICK_JOB + 1), "features": "lexical"}


@contextmanager
def held_clustering(stack):
    """A job whose clustering can't store its result, and the child process that runs it."""
    with stack.connect() as obstacle:
        obstacle.execute("LOCK TABLE assignments IN SHARE MODE")
        job_id = stack.submit(**LARGE)
        eventually(lambda: stack.sql("SELECT 1 FROM pg_stat_activity WHERE wait_event_type = 'Lock'"))
        yield job_id, clustering_process(stack.workers[0])


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def test_a_clustering_that_is_cancelled_hangs_or_is_killed_takes_no_other_job_with_it(stack, site):
    worker = stack.start_worker()
    bystander = site.submit(stack)

    # Stopped before it can lock its job's row, which a cancellation would wait for.
    cancelled = stack.submit(**LARGE)
    child = eventually(lambda: clustering_process(worker))
    child.suspend()
    eventually(lambda: stack.sql("SELECT 1 FROM tasks WHERE step = 'cluster' AND lease IS NOT NULL"))
    stack.post(f"/jobs/{cancelled}/cancel")
    eventually(lambda: has_ended(child), what="the cancelled clustering's end")
    assert "died or hung" not in worker.output

    with held_clustering(stack) as (job_id, child):
        assert child.nice() > psutil.Process(worker.pid).nice()
        child.suspend()
    eventually(lambda: has_ended(child), what="the hung clustering's end")
    eventually(lambda: "(1 of 3 times)" in worker.output)
    eventually(lambda: clustering_process(worker)).send_signal(
        signal.SIGKILL
    )  # as Linux does when memory runs out

    assert_whole(stack.ended(job_id))
    site.release()
    assert_whole(stack.ended(bystander))
    assert set(site.times_asked) == {1}
    assert f"job={job_id} its process died or hung (2 of 3 times)" in worker.output


def test_a_clustering_ends_with_its_worker_and_is_done_again(stack):
    worker = stack.start_worker(SHORT_LEASE)
    with held_clustering(stack) as (job_id, child):
        worker.kill()
        eventually(lambda: has_ended(child), what="the orphan's end")
    stack.start_worker(SHORT_LEASE)

    assert_whole(stack.ended(job_id))
    assert stack.metric("jobs_total succeeded") == 1


def test_a_small_job_that_is_costly_gets_a_child_too_and_a_light_one_does_not(stack):
    worker = stack.start_worker(queues="quick")
    assert_whole(stack.run(documents=snippets(), features="lexical"))
    assert not clustering_process(worker)

    job = stack.run(documents=snippets(201), features="lexical", algorithm="kmeans", k=2)
    assert clustering_process(worker)
    assert_whole(job)
    assert set(job["timings"]) == {"queued", "reading", "clustering"}
