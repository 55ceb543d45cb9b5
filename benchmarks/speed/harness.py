"""What the sections share: deployments, inputs, timing and tables."""

import json
import random
import statistics
import threading
import time
from collections import defaultdict
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import psutil
import requests

from benchmarks.suites import load_suite
from tests.support.samples import EXAMPLE
from tests.support.servers import Postgres, Redis, running
from tests.support.service import start_production, start_service

DEPLOYMENTS = ("serve", "production")


@contextmanager
def deployed(name, workers=1, **settings):
    """A warm service. Production has one worker, since a worker uses every core of its machine."""
    with TemporaryDirectory() as folder:
        if name == "serve":
            with start_service(Path(folder), **settings) as service:
                yield _warmed(service)
        else:
            with (
                running(Redis) as redis,
                running(Postgres) as postgres,
                start_production(Path(folder), redis, postgres, workers, **settings) as service,
            ):
                yield _warmed(service)


def _warmed(service):
    if keys := service.settings.get("api_keys"):
        service.headers = service.with_token(keys.split(",")[0].partition(":")[2]).headers
    for _ in range(6):
        service.delete(f"/jobs/{service.run(**EXAMPLE)['id']}")
    return service


class Caller:
    """Runs jobs over one connection, and erases them afterwards so that nothing stays cached."""

    def __init__(self, service):
        self._url, self._session, self._made = service.url, requests.Session(), []
        self._session.trust_env = False
        self._session.headers.update(service.headers)

    def call(self, method, path, body=None):
        data = json.dumps(body).encode() if isinstance(body, dict) else body
        answer = self._session.request(method, self._url + path, data=data)
        assert answer.ok, answer.text
        return answer

    def job(self, body, path="/jobs"):
        job = self.call("POST", f"{path}{'&' if '?' in path else '?'}wait=60", body).json()
        self._made.append(job["id"])
        while not job["finished_at"]:
            job = self.call("GET", f"/jobs/{job['id']}?wait=60").json()
        assert job["status"] == "succeeded", job["error"]
        return job

    def forget(self):
        while self._made:
            self.call("DELETE", f"/jobs/{self._made.pop()}")


class Stopwatch:
    """Collects times by name. Rivals are timed in turn within a round, so that drift hits them alike."""

    def __init__(self):
        self._seconds = defaultdict(list)

    @contextmanager
    def __call__(self, name):
        started = time.perf_counter()
        yield
        self._seconds[name].append(time.perf_counter() - started)

    def __getitem__(self, name):
        return statistics.median(self._seconds[name])


def as_request(case):
    documents = [{"url": d.url, "title": d.title, "snippet": d.text} for d in case.documents]
    return {"query": case.query, "fetch": "never", "documents": documents}


def distinct_snippets(data, count, seed=0):
    return labelled_snippets(data, count, seed)[0]


def labelled_snippets(data, count, seed=0):
    """New results of ordinary length, each spliced from three real ones on one subject; and the subjects."""
    subjects = defaultdict(list)
    for case in load_suite(data, "ambient") + load_suite(data, "semeval"):
        for document, label in zip(case.documents, case.labels, strict=True):
            if label:
                subjects[f"{case.query} {label}"].append(document)
    pools = {subject: pool for subject, pool in subjects.items() if len(pool) >= 10}
    chance = random.Random(seed)
    made = []
    labels = chance.choices(list(pools), weights=list(map(len, pools.values())), k=count)
    for subject in labels:
        titled, first, second = chance.sample(pools[subject], 3)
        head, tail = first.text.split(), second.text.split()
        words = head[: len(head) // 2] + tail[len(tail) // 2 :]
        made.append({"title": titled.title, "snippet": " ".join(words)})
    return made, labels


def cpu_seconds(process):
    """Of a process and its children."""
    family = [parent := psutil.Process(process.pid), *parent.children(recursive=True)]
    return sum(sum(member.cpu_times()[:2]) for member in family)


@contextmanager
def peak_memory(process):
    """Its `megabytes` is the most that a process and its children have held together, sampled every 50 ms."""
    parent, peak, done = psutil.Process(process.pid), SimpleNamespace(megabytes=0), threading.Event()

    def sample():
        while not done.wait(0.05):
            with suppress(psutil.NoSuchProcess):
                held = sum(member.memory_info().rss for member in [parent, *parent.children(recursive=True)])
                peak.megabytes = max(peak.megabytes, held >> 20)

    threading.Thread(target=sample, daemon=True).start()
    try:
        yield peak
    finally:
        done.set()


def duration(seconds):
    return (
        f"{seconds * 1000:.1f} ms"
        if seconds < 0.1
        else f"{seconds * 1000:.0f} ms"
        if seconds < 2
        else f"{seconds:.1f} s"
    )


def heading(*columns):
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
