"""What is hard to bring about from outside: races, wrong clocks and hung threads."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest
from webcluster_worker.crew import Crew
from webcluster_worker.sweep import Sweep

from tests.support.processes import eventually
from webcluster.schemas import JobOptions
from webcluster.settings import Settings
from webcluster.store import jobs, schema, tasks
from webcluster.store.database import Database
from webcluster_worker import lease as lease_module

only_postgresql = pytest.mark.parametrize("settings", ["postgresql"], indirect=True)


@pytest.fixture(params=["sqlite", "postgresql"])
def settings(request, tmp_path):
    url = request.getfixturevalue("postgres").new_database() if request.param == "postgresql" else None
    return Settings(data_dir=tmp_path, database_url=url, lease_seconds=2)


@pytest.fixture
def database(settings):
    with closing(Database(settings)) as opened:
        schema.migrate(opened)
        yield opened


def queue_job(database, owner="ann"):
    job = jobs.NewJob(owner, JobOptions(), total=1)
    with database.write() as connection:
        jobs.create(connection, job, None)
        tasks.add(connection, job.id, owner, "start", "quick")
    return job.id


def claim(database, seconds=600):
    with database.write() as connection:
        return tasks.claim(connection, "quick", seconds)


def read(database, query, *arguments):
    with database.read() as connection:
        return query(connection, *arguments)


@contextmanager
def sweeping(settings, database, run):
    stopping = threading.Event()
    sweep = Sweep(settings, database, Crew(settings, database, run, stopping))
    sweep.start()
    try:
        yield
    finally:
        stopping.set()
        sweep.stop()


def test_racing_claims_get_each_task_once(database):
    queued = [queue_job(database) for _ in range(40)]
    with ThreadPoolExecutor(8) as pool:
        claimed = pool.map(lambda _: list(iter(lambda: claim(database), None)), range(8))
    assert sorted(task.job_id for share in claimed for task in share) == sorted(queued)


def test_one_owners_backlog_does_not_hold_up_another(database):
    anns = [queue_job(database, "ann") for _ in range(3)]
    bobs = queue_job(database, "bob")
    assert [claim(database).job_id for _ in range(3)] == [anns[0], bobs, anns[1]]


def test_a_machine_whose_clock_is_ahead_takes_nobody_for_dead(database, monkeypatch):
    queue_job(database)
    claim(database)
    with database.write() as connection:
        tasks.report_alive(connection, "punctual", 600)
    an_hour_ahead = time.time() + 3600
    monkeypatch.setattr(time, "time", lambda: an_hour_ahead)

    assert read(database, tasks.lapsed) == []
    assert read(database, tasks.live_workers) == ["punctual"]


def test_two_sweeps_that_find_one_death_count_it_once(database):
    queue_job(database)
    dead = claim(database, seconds=-1)
    (lapsed,) = read(database, tasks.lapsed)
    with database.write() as connection:
        assert [tasks.recover(connection, lapsed) for _ in range(2)] == [True, False]
        with pytest.raises(tasks.LeaseLost):
            tasks.hold(connection, dead)


def test_a_lapsed_lease_that_is_renewed_in_time_is_not_taken(database):
    queue_job(database)
    late = claim(database, seconds=-1)
    (lapsed,) = read(database, tasks.lapsed)
    with database.write() as connection:
        tasks.renew(connection, [late.lease], 600)
        assert not tasks.recover(connection, lapsed)


@only_postgresql
def test_work_never_starts_on_a_job_that_could_not_be_marked_running(database):
    job_id = queue_job(database)
    with database.write() as someone_else:
        jobs.lock(someone_else, job_id)
        assert claim(database) is None

    assert claim(database).job_id == job_id
    assert read(database, jobs.find, job_id).started_at


@only_postgresql
def test_leases_are_renewed_while_every_pooled_connection_is_taken(settings, database):
    queue_job(database)
    started, done = threading.Event(), threading.Event()

    def work(lease):
        started.set()
        done.wait(60)

    def leased_until():
        return taken[0].exec_driver_sql("SELECT leased_until FROM tasks").scalar_one()

    with sweeping(settings, database, work):
        assert started.wait(60)
        pool = database.engine.pool
        taken = [database.read() for _ in range(pool.size() + pool._max_overflow)]
        before = leased_until()
        eventually(lambda: leased_until() > before + 1, seconds=20, what="a renewal")
        for connection in taken:
            connection.close()
    done.set()


@pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
def test_work_that_hangs_is_given_up_and_done_again(settings, database, monkeypatch):
    job_id, tries, done = queue_job(database), [], threading.Event()
    monkeypatch.setattr(lease_module, "STALL_SECONDS", 0)

    def work(lease):
        tries.append(lease)
        if len(tries) == 1:
            monkeypatch.undo()
            done.wait(60)
        lease.write(lambda connection, job: jobs.end(connection, job, "succeeded"))

    with sweeping(settings, database, work):
        eventually(lambda: read(database, jobs.find, job_id).status == "succeeded")
    done.set()
    assert len(tries) == 2
    assert tries[0].lost
