"""Runs jobs through the production deployment while its parts are killed, and checks that each ends once.

python -m benchmarks.soak [--jobs 1000] [--clients 20] [--faults 20] [--seed 0]

Needs redis-server and PostgreSQL's programs. Exits with 1 if a check fails.
"""

import json
import random
import statistics
import tempfile
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass

import click
import psutil
import redis
import requests

from tests.deployment.sites import snippets, text_of
from tests.deployment.stack import metrics_of
from tests.support.processes import eventually
from tests.support.servers import Postgres, Redis, running
from tests.support.service import start_production
from tests.support.web import Web, page, reply
from webcluster.queue import LARGEST_QUICK_JOB

DOCUMENTS_A_JOB = 12
LARGE_EVERY = 50  # jobs; these are read in pieces and clustered in a child process
STUCK_AFTER_SECONDS = 180
MEMORY_GROWTH_ALLOWED = 1.1
FAULTS = ["worker killed"] * 3 + ["worker stopped", "API killed", "Redis emptied", "PostgreSQL crashed"]


@dataclass(frozen=True)
class Sample:
    megabytes: float
    threads: int
    files: int


class Soak:
    """The first worker is never touched, so that its memory shows what the whole run leaves behind."""

    def __init__(self, service, broker, postgres, web, jobs):
        self.service, self.broker, self.postgres, self.web, self.jobs = service, broker, postgres, web, jobs
        self.samples = []  # of the first worker, one for each job that was seen to its end
        self._witness = psutil.Process(service.workers[0].pid)
        self._submitted = 0
        self._allowed = 0  # jobs are let in a stretch at a time, so that every fault meets some
        self._changed = threading.Condition()
        web.add("/hook", reply())
        web.add("/page", self._serve_page)

    def run_job(self, number):
        """As a careful client would: it repeats a request under one key until it gets an answer."""
        with self._changed:
            self._changed.wait_for(lambda: number < self._allowed)
            self._submitted += 1
            self._changed.notify_all()
        numbers = range(number * DOCUMENTS_A_JOB, (number + 1) * DOCUMENTS_A_JOB)
        documents = [
            {"url": self.web.url(f"/page?n={n}")} if number % 2 else {"snippet": text_of(n)} for n in numbers
        ]
        if number % LARGE_EVERY == 1:
            documents += snippets(LARGEST_QUICK_JOB)
        body = {"documents": documents, "webhook_url": self.web.url("/hook")}
        started, job = time.monotonic(), None
        while not (job and job["finished_at"]) and time.monotonic() - started < STUCK_AFTER_SECONDS:
            try:
                if job:
                    answer = self.service.get(f"/jobs/{job['id']}?wait=10")
                else:
                    answer = self.service.post("/jobs", body, headers={"Idempotency-Key": str(number)})
            except requests.RequestException:
                answer = None
            if answer is None or answer.status_code == 503:
                time.sleep(0.25)
            elif job and answer.status_code == 404:
                break
            else:
                answer.raise_for_status()
                job = answer.json()
        memory = self._witness.memory_info().rss / 1e6
        self.samples.append(Sample(memory, self._witness.num_threads(), self._witness.num_fds()))
        return job and job["id"], time.monotonic() - started

    def inject(self, faults, chance):
        stretch = self.jobs // (len(faults) + 1)
        try:
            for number, fault in enumerate(faults):
                due = number * stretch + chance.randint(1, stretch)
                with self._changed:
                    self._allowed = due + stretch
                    self._changed.notify_all()
                    self._changed.wait_for(lambda due=due: self._submitted >= due)
                self._bring_down_and_up(fault, pause=chance.uniform(0, 2))
        finally:
            with self._changed:
                self._allowed = self.jobs
                self._changed.notify_all()

    def _bring_down_and_up(self, fault, pause):
        worker, api = self.service.workers[1], self.service.server
        process, bring_down = {
            "worker killed": (worker, worker.kill),
            "worker stopped": (worker, worker.stop),
            "API killed": (api, api.close),
            "Redis emptied": (self.broker, self.broker.kill),
            "PostgreSQL crashed": (self.postgres, self.postgres.crash),
        }[fault]
        starts = worker.output.count("worker is running")
        bring_down()
        time.sleep(pause)
        process.start()
        if process is worker:
            eventually(lambda: worker.output.count("worker is running") > starts, what="the worker's start")

    def _serve_page(self, request):
        number = int(request.query["n"])
        request.pause(0.01 * (number % 5))
        request.reply(page(f"Leaflet {number}", text_of(number)))


def checks(soak, job_ids):
    """Rows of what was counted, its value, and whether that is as it must be."""
    service = soak.service
    with suppress(AssertionError):
        eventually(lambda: metrics_of(service)["pending_deliveries"] == 0)
    answers = [service.get(f"/jobs/{job_id}") for job_id in job_ids if job_id]
    jobs = [answer.json() for answer in answers if answer.ok]
    succeeded = [job for job in jobs if job["status"] == "succeeded"]
    counted = sum(value for name, value in metrics_of(service).items() if name.startswith("jobs_total"))
    messages = defaultdict(set)
    for call in soak.web.asked("/hook"):
        messages[json.loads(call.body)["data"]["id"]].add((call.headers["webhook-id"], call.body))
    must_be_none = {
        "Lost": soak.jobs - len(jobs),
        "Stuck": sum(not job["finished_at"] for job in jobs),
        "Failed": sum(job["status"] == "failed" for job in jobs),
        "Stored twice": service.get("/jobs").json()["total"] - len(jobs),
        "Ended twice": int(counted) - sum(bool(job["finished_at"]) for job in jobs),
        "Results that miss or repeat a document": sum(not is_whole(job) for job in succeeded),
        "Jobs without exactly one webhook message": sum(len(messages[job["id"]]) != 1 for job in jobs),
    }
    quarter = len(soak.samples) // 4
    early, late = soak.samples[quarter : 2 * quarter], soak.samples[-quarter:]
    rows = [(name, count, count == 0) for name, count in must_be_none.items()]
    for name, field in (("memory, MB", "megabytes"), ("threads", "threads"), ("open files", "files")):
        before, after = (statistics.median(getattr(s, field) for s in part) for part in (early, late))
        flat = field != "megabytes" or after <= before * MEMORY_GROWTH_ALLOWED
        rows.append((f"Worker's {name}: second quarter, last quarter", f"{before:.0f}, {after:.0f}", flat))
    return rows


def is_whole(job):
    placed = [n for cluster in job["clusters"] for n in cluster["documents"]] + job["unclustered"]
    return sorted(placed) == list(range(job["progress"]["total"]))


def costs(soak, waits):
    """What the faults cost, within what is promised."""
    fetches = Counter(request.path for request in soak.web.asked("/page"))
    with redis.Redis.from_url(soak.broker.url) as client:
        keys = client.dbsize()
    return {
        "Seconds from submit to result: median, longest": f"{statistics.median(waits):.1f}, {max(waits):.1f}",
        "Tasks taken over from a dead worker": soak.service.logs.count("its worker died"),
        "Pages fetched again": f"{fetches.total() - len(fetches)} of {len(fetches):,}",
        "Webhooks sent again": len(soak.web.asked("/hook")) - soak.jobs,
        "Redis keys at the end": keys,
    }


@click.command()
@click.option("--jobs", default=1000, show_default=True, type=click.IntRange(8))
@click.option("--clients", default=20, show_default=True, type=click.IntRange(1))
@click.option("--faults", "fault_count", default=20, show_default=True, type=click.IntRange(0))
@click.option("--seed", default=0, show_default=True)
def main(jobs, clients, fault_count, seed):
    if fault_count >= jobs:
        raise click.UsageError("give fewer faults than jobs")
    chance = random.Random(seed)
    faults = (FAULTS * fault_count)[:fault_count]
    chance.shuffle(faults)
    with (
        tempfile.TemporaryDirectory(prefix="webcluster-soak-") as folder,
        running(Redis) as broker,
        running(Postgres) as postgres,
        Web() as web,
        start_production(folder, broker, postgres) as service,
        ThreadPoolExecutor(clients) as pool,
    ):
        soak, started = Soak(service, broker, postgres, web, jobs), time.monotonic()
        outcomes = pool.map(soak.run_job, range(jobs))
        soak.inject(faults, chance)
        job_ids, waits = zip(*outcomes, strict=True)
        run = f"{jobs:,}, {clients}, {time.monotonic() - started:.0f}"
        kinds = ", ".join(f"{count} {fault}" for fault, count in Counter(faults).most_common())
        checked = checks(soak, job_ids)
        rows = [("Jobs, clients, seconds", run), ("Faults", kinds or "none")]
        rows += [(name, value if passed else f"{value} **FAILED**") for name, value, passed in checked]
        rows += costs(soak, waits).items()
    click.echo("| Measure | Result |\n|---|---|")
    for name, value in rows:
        click.echo(f"| {name} | {value} |")
    raise SystemExit(not all(passed for *_, passed in checked))


if __name__ == "__main__":
    main()
