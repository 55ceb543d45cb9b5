"""The service under load: several workers on one job, several owners, killed clusterings, and polling."""

import http.client
import itertools
import statistics
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks.speed.harness import (
    DEPLOYMENTS,
    Caller,
    Stopwatch,
    as_request,
    deployed,
    distinct_snippets,
    duration,
    heading,
    row,
)
from benchmarks.speed.site import site
from benchmarks.suites import load_suite
from tests.support.processes import eventually
from tests.support.samples import EXAMPLE
from tests.support.service import clustering_process

_URLS, _DELAY_MS, _CONNECTIONS = 2_000, 400, 48
_POLLERS, _POLL_SECONDS = 8, 8
_LOAD_SECONDS = 20


def workers(data):
    """Few connections a worker, so that fetching binds before this machine's cores do."""
    heading(
        f"{_URLS:,} URLs, {_DELAY_MS} ms each, {_CONNECTIONS} connections a worker",
        "Time",
        "Speed-up",
        "A small job behind it",
        "That job alone",
    )
    timed = Stopwatch()
    with site(data) as (url, _):
        request = {"urls": [url(f"/{n}?delay={_DELAY_MS}", n) for n in range(_URLS)], "features": "lexical"}
        for count in (1, 2):
            with (
                deployed("production", count, fetch_connections=_CONNECTIONS) as service,
                ThreadPoolExecutor() as pool,
            ):
                caller = Caller(service)
                with timed((count, "alone")):
                    caller.job(EXAMPLE)
                caller.forget()
                with timed(count):
                    large = pool.submit(Caller(service).job, request)
                    time.sleep(2)
                    with timed((count, "behind")):
                        caller.job(EXAMPLE)
                    assert not large.result()["skipped"]
            small = duration(timed[count, "behind"]), duration(timed[count, "alone"])
            row(
                f"{count} worker{'s' * (count > 1)}",
                duration(timed[count]),
                f"{timed[1] / timed[count]:.2f}x",
                *small,
            )


def joining(data):
    """The second worker is started once the job is under way, so its start-up counts against it."""
    heading(f"{2 * _URLS:,} URLs, one worker at first", "Time", "Speed-up")
    timed = Stopwatch()
    with site(data) as (url, _):
        urls = [url(f"/{n}?delay={_DELAY_MS}", n) for n in range(2 * _URLS)]
        for name in ("no worker joins", "one joins after 2 s"):
            with deployed("production", fetch_connections=_CONNECTIONS) as service:
                if name != "no worker joins":
                    threading.Timer(2, service.process("worker").start).start()
                with timed(name):
                    assert not Caller(service).job({"urls": urls, "features": "lexical"})["skipped"]
            row(name, duration(timed[name]), f"{timed['no worker joins'] / timed[name]:.2f}x")


def fairness(data):
    """One owner's small job, run again and again until the other's load ends or its time is up."""
    heading("100 snippets beside another owner's", "Median", "Longest", "Longest delay", "Runs")
    small = as_request(load_suite(data, "ambient")[0])
    texts = [document["snippet"] for document in distinct_snippets(data, 20_000)]
    long_texts = [{"text": " ".join(texts[n : n + 100])} for n in range(0, 20_000, 40)]
    with site(data) as (url, _), deployed("production", api_keys="default:a,other:b") as service:
        loads = {
            "100 jobs of 70 URLs on one slow site": [
                {"urls": [url(f"/{job * 70 + n}?delay=3000", 0) for n in range(70)]} for job in range(100)
            ],
            "200 jobs of 200 snippets": [
                {"documents": [{"text": text} for text in texts[n : n + 200]]} for n in range(0, 20_000, 100)
            ],
            "24 jobs of 500 long texts": [{"documents": long_texts, "features": "lexical"}] * 24,
            "3 jobs of 20,000 snippets": [
                {"documents": distinct_snippets(data, 20_000, seed)} for seed in range(3)
            ],
        }
        caller, other = Caller(service), service.with_token("b")
        alone = statistics.median(_time_job(caller, small) for _ in range(9))
        row("nothing", duration(alone), "", "", 9)
        for name, requests in loads.items():
            load = [other.submit(**request) for request in requests]
            times, ends_at = [], time.monotonic() + _LOAD_SECONDS
            while not times or (time.monotonic() < ends_at and not other.job(load[-1])["finished_at"]):
                times.append(_time_job(caller, small))
            figures = statistics.median(times), max(times), max(0, max(times) - alone)
            row(name, *map(duration, figures), len(times))
            for job_id in reversed(load):
                other.delete(f"/jobs/{job_id}")


def killing(data):
    """From the event until the process that clusters 50,000 snippets is gone."""
    heading("A large clustering", "Its process is gone after")
    request = {"documents": distinct_snippets(data, 50_000), "features": "lexical"}
    with deployed("production") as service:
        events = {
            "is cancelled": lambda job_id, _: service.post(f"/jobs/{job_id}/cancel"),
            "is deleted": lambda job_id, _: service.delete(f"/jobs/{job_id}"),
            "hangs": lambda _, child: child.suspend(),
        }
        for name, event in events.items():
            job_id = service.submit(**request)
            child = eventually(lambda: _busy_child(service.workers[0]))
            started = time.perf_counter()
            threading.Thread(target=event, args=(job_id, child)).start()
            eventually(lambda child=child: not child.is_running())
            row(name, duration(time.perf_counter() - started))


def _busy_child(worker):
    child = clustering_process(worker)
    return child if child and child.cpu_times().user > 2 else None  # past its start-up


def _time_job(caller, request):
    started = time.perf_counter()
    caller.job(request)
    seconds = time.perf_counter() - started
    caller.forget()
    return seconds


def polling(data):
    requests = [as_request(case) for case in load_suite(data, "ambient")]
    heading(f"{_POLLERS} clients polling", "Requests a second", "Median", "99th percentile", "Jobs a second")
    for name in DEPLOYMENTS:
        with deployed(name) as service:
            path = f"/jobs/{service.run(**EXAMPLE)['id']}"
            for state, jobs in (("idle", []), ("while jobs run", requests)):
                stop = threading.Event()
                threading.Timer(_POLL_SECONDS, stop.set).start()
                with ThreadPoolExecutor(_POLLERS + 1) as pool:
                    finished = pool.submit(_keep_busy, Caller(service), jobs, stop)
                    pollers = [pool.submit(_poll, service.port, path, stop) for _ in range(_POLLERS)]
                times = [seconds for poller in pollers for seconds in poller.result()]
                middle, tail = statistics.median(times), statistics.quantiles(times, n=100)[98]
                rates = f"{len(times) / _POLL_SECONDS:.0f}", f"{finished.result() / _POLL_SECONDS:.1f}"
                row(f"{name}, {state}", rates[0], duration(middle), duration(tail), rates[1])


def _keep_busy(caller, requests, stop):
    done = 0
    for request in itertools.takewhile(lambda _: not stop.is_set(), itertools.cycle(requests)):
        caller.job(request)
        caller.forget()
        done += 1
    return done


def _poll(port, path, stop):
    connection, times = http.client.HTTPConnection("127.0.0.1", port), []
    while not stop.is_set():
        started = time.perf_counter()
        connection.request("GET", path)
        answer = connection.getresponse()
        assert answer.read()
        assert answer.status == 200
        times.append(time.perf_counter() - started)
    connection.close()
    return times
