"""How time and memory grow with the number of documents."""

import json

from benchmarks.speed.harness import (
    Caller,
    Stopwatch,
    deployed,
    distinct_snippets,
    duration,
    heading,
    peak_memory,
    row,
)

_SIZES = (100, 1_000, 10_000, 100_000)


def run(data):
    documents = distinct_snippets(data, max(_SIZES))
    heading("Documents", *(f"{size:,}" for size in _SIZES), "Worker's peak memory")
    for name, features in (("serve", "lexical"), ("production", "lexical"), ("serve", "auto")):
        with deployed(name) as service, peak_memory((service.workers or [service.server])[0]) as peak:
            timed, caller = Stopwatch(), Caller(service)
            for size in _SIZES:
                body = json.dumps({"documents": documents[:size], "features": features}).encode()
                for _ in range(5 if size < 10_000 else 1):
                    caller.forget()
                    with timed(size):
                        caller.job(body)
            steps = [
                f"{duration(timed[size])} ({timed[size] / timed[size // 10]:.1f}x)" for size in _SIZES[1:]
            ]
            row(f"{features}, {name}", duration(timed[_SIZES[0]]), *steps, f"{peak.megabytes} MB")
