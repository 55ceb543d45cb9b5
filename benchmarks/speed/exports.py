"""Each format of export, small and large, beside paging through the same documents."""

import threading
from contextlib import contextmanager

import psutil

from benchmarks.speed.harness import Caller, Stopwatch, deployed, distinct_snippets, duration, heading, row

SIZES = (100, 10_000, 100_000)
_PAGE = 10_000


def run(data):
    heading("Documents", "Format", "Time", "Beside listing them", "Size", "Added memory")
    with deployed("serve") as service:
        caller = Caller(service)
        for size in SIZES:
            snippets = enumerate(distinct_snippets(data, size, seed=3))
            documents = [{"id": n, "url": f"https://example.org/{n}", **snippet} for n, snippet in snippets]
            job = caller.job({"documents": documents, "features": "lexical", "fetch": "never"})
            _time_formats(caller, psutil.Process(service.server.pid), f"/jobs/{job['id']}", size)
            caller.forget()


def _time_formats(caller, server, path, size):
    timed, rounds = Stopwatch(), range(5 if size < _PAGE else 1)
    for format in ("csv", "xlsx", "html"):
        with _memory_added(server) as added:
            for _ in rounds:
                with timed(format):
                    content = caller.call("GET", f"{path}/export?format={format}").content
        for _ in rounds:
            with timed("listing"):
                for offset in range(0, size, _PAGE):
                    caller.call("GET", f"{path}/documents?limit={_PAGE}&offset={offset}")
        ratio = f"{timed[format] / timed['listing']:.1f}x"
        megabytes = (f"{len(content) / 1e6:.2f} MB", f"{max(added) / 1e6:.0f} MB")
        row(f"{size:,}", format, duration(timed[format]), ratio, *megabytes)


@contextmanager
def _memory_added(process):
    """Samples of how far its resident memory has risen."""
    before, samples, done = process.memory_info().rss, [0], threading.Event()

    def sample():
        while not done.wait(0.02):
            samples.append(process.memory_info().rss - before)

    threading.Thread(target=sample).start()
    try:
        yield samples
    finally:
        done.set()
