"""What is hard to bring about from outside: races, wrong clocks and hung threads."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.support.processes import eventually
from tests.support.web import LOOPBACK, reply
from webcluster.queue import QUEUES
from webcluster.schemas import JobOptions
from webcluster.settings import Settings
from webcluster.store import deliveries, jobs, schema, tasks, workers
from webcluster.store.database import Database
from webcluster_worker import attempts as attempts_module
from webcluster_worker import celery_app
from webcluster_worker import lease as lease_module
from webcluster_worker.attempts import Attempts
from webcluster_worker.heartbeat import Heartbeat
from webcluster_worker.steps.context import Tools
from webcluster_worker.tasks import TASKS
from webcluster_worker.worker import Worker

only_postgresql = pytest.mark.parametrize("settings", ["postgresql"], indirect=True)


@pytest.fixture(params=["sqlite", "postgresql"])
def settings(request, tmp_path):
    url = request.getfixturevalue("postgres").new_database() if request.param == "postgresql" else None
    return Settings(data_dir=tmp_path, database_url=url, lease_seconds=2)


@pytest.fixture
def database(settings):
    """Its `messages` are those published so far."""
    with closing(Database(settings)) as opened:
        schema.migrate(opened)
        opened.messages = []
        opened.publish = opened.messages.extend
        yield opened


@pytest.fixture
def attempts(settings, database):
    return Attempts(Tools(settings, encoder=None), database)


@pytest.fixture
def heartbeat(settings, database, attempts):
    return Heartbeat("worker", QUEUES, Tools(settings, encoder=None), database, attempts)


def queue_job(database, owner="ann"):
    job = jobs.NewJob(owner, JobOptions(), total=1)
    with database.write() as connection:
        jobs.create(connection, job, None)
        tasks.add_first(connection, job)
    return job.id


def claim(database, message=None, seconds=600):
    with database.write() as connection:
        claimed = tasks.claim(connection, message or database.messages[-1], seconds)
    return claimed and claimed[0]


def read(database, query, *arguments):
    with database.read() as connection:
        return query(connection, *arguments)


def succeed(work):
    work.lease.write(lambda connection, job: jobs.end(connection, job, "succeeded"))


def test_a_message_is_published_only_after_its_commit(database):
    job = jobs.NewJob("ann", JobOptions(), total=1)
    with database.write() as connection:
        jobs.create(connection, job, None)
        tasks.add_first(connection, job)
        assert database.messages == []
    assert [message.job_id for message in database.messages] == [job.id]


def test_racing_claims_get_each_task_once(database):
    queued = [queue_job(database, owner=str(n)) for n in range(20)]
    with ThreadPoolExecutor(8) as pool:
        claimed = list(
            pool.map(lambda message: claim(database, message), sorted(database.messages * 4, key=str))
        )
    assert sorted(task.job_id for task in claimed if task) == sorted(queued)


def test_an_owner_has_a_share_for_each_worker_and_the_rest_follows_in_order(database, attempts, monkeypatch):
    monkeypatch.setitem(TASKS, "start", succeed)
    share = QUEUES["quick"].of_one_owner
    anns = [queue_job(database, "ann") for _ in range(share + 3)]
    bobs = queue_job(database, "bob")
    attempts.run(database.messages[0])
    assert [message.job_id for message in database.messages] == [*anns[:share], bobs, anns[share]]

    with database.write() as connection:
        for name in ("first", "second"):
            workers.report_alive(connection, name, ["quick"], 600)
    attempts.publish_due()
    assert [message.job_id for message in database.messages[-2:]] == anns[-2:]


def test_only_a_message_that_a_free_worker_should_have_had_is_published_again(
    database, attempts, monkeypatch
):
    monkeypatch.setattr(attempts_module, "_LOST_AFTER_SECONDS", 50)
    queue_job(database)
    attempts.publish_lost(["quick"])
    with database.write() as connection:
        connection.exec_driver_sql("UPDATE tasks SET published_at = published_at - 60")
    attempts.publish_lost(["bulk"])
    assert len(database.messages) == 1
    attempts.publish_lost(["quick"])
    assert database.messages == database.messages[:1] * 2


def test_a_machine_whose_clock_is_ahead_takes_nobody_for_dead(database, monkeypatch):
    queue_job(database)
    claim(database)
    with database.write() as connection:
        workers.report_alive(connection, "punctual", QUEUES, 600)
    an_hour_ahead = time.time() + 3600
    monkeypatch.setattr(time, "time", lambda: an_hour_ahead)

    assert read(database, tasks.lapsed) == []
    assert read(database, workers.live) == ["punctual"]


def test_two_workers_that_find_one_death_count_it_once(database):
    job_id = queue_job(database)
    dead = claim(database, seconds=-1)
    with database.write() as connection:
        assert [tasks.record_crash(connection, job_id, dead.lease, if_lapsed=True) for _ in "ab"] == [1, None]
        with pytest.raises(tasks.LeaseLost):
            tasks.hold(connection, dead)


def test_a_lapsed_lease_that_is_renewed_in_time_is_not_taken(database):
    job_id = queue_job(database)
    late = claim(database, seconds=-1)
    assert read(database, tasks.lapsed) == [(job_id, late.lease)]
    with database.write() as connection:
        tasks.renew(connection, [late.lease], 600)
        assert not tasks.record_crash(connection, job_id, late.lease, if_lapsed=True)


@only_postgresql
def test_leases_are_renewed_while_every_pooled_connection_is_taken(
    database, attempts, heartbeat, monkeypatch
):
    renewals = []

    def work(_):
        pool = database.engine.pool
        taken = [database.read() for _ in range(pool.size() + pool._max_overflow)]
        for _ in range(2):
            heartbeat.renew()
            renewals.append(taken[0].exec_driver_sql("SELECT leased_until FROM tasks").scalar_one())
        for connection in taken:
            connection.close()

    monkeypatch.setitem(TASKS, "start", work)
    queue_job(database)
    attempts.run(database.messages[0])
    assert renewals[0] < renewals[1]


@pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
def test_a_thread_that_hangs_is_given_up_and_its_work_done_again(database, attempts, heartbeat, monkeypatch):
    def hang(work):
        woken.wait(60)
        work.lease.write(lambda connection, job: jobs.end(connection, job, "failed"))

    def published_again():
        for duty in (heartbeat.check_running_tasks, heartbeat.renew, heartbeat.recover_lapsed):
            duty()
        attempts.publish_due()
        return len(database.messages) == 2

    job_id, woken = queue_job(database), threading.Event()
    hung = threading.Thread(target=attempts.run, args=database.messages)
    with monkeypatch.context() as patched:
        patched.setattr(lease_module, "STALL_SECONDS", 0)
        patched.setitem(TASKS, "start", hang)
        hung.start()
        eventually(published_again)
    woken.set()
    hung.join()
    monkeypatch.setitem(TASKS, "start", succeed)
    attempts.run(database.messages[1])
    assert read(database, jobs.find, job_id).status == "succeeded"


@pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
def test_a_worker_that_receives_none_of_its_messages_says_that_it_is_not_consuming(
    settings, database, monkeypatch
):
    monkeypatch.setattr(celery_app, "start_consuming", lambda *_: threading.current_thread())
    monkeypatch.setattr(attempts_module, "_LOST_AFTER_SECONDS", -1)
    worker = Worker(settings, database, ["quick"])
    worker.start()
    try:
        assert worker.is_consuming
        queue_job(database)
        eventually(lambda: worker.republish() or not worker.is_consuming)
    finally:
        worker.stop()


@pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
def test_a_stopping_worker_leaves_a_webhook_to_the_next(settings, database, monkeypatch, web):
    settings = Settings(data_dir=settings.data_dir, allow_networks=LOOPBACK)
    receivers = []
    monkeypatch.setattr(celery_app, "start_consuming", lambda *_: threading.current_thread())
    monkeypatch.setattr(celery_app, "register_tasks", lambda _, receive: receivers.append(receive))
    monkeypatch.setattr(Worker, "republish", lambda _: None)
    job_id = queue_job(database)
    with database.write() as connection:
        job = jobs.lock(connection, job_id)
        deliveries.owe(connection, job, web.add("/hook", reply()), "failed", time.time() - 1)

    def attempts_after_a_message():
        receivers[-1](deliveries.message(job_id))
        return read(database, deliveries.view, job_id).attempts, len(web.requests)

    stopped = Worker(settings, database, ["webhooks"])
    stopped.start()
    stopped.stop()
    assert attempts_after_a_message() == (0, 0)
    successor = Worker(settings, database, ["webhooks"])
    successor.start()
    try:
        assert attempts_after_a_message() == (1, 1)
    finally:
        successor.stop()
