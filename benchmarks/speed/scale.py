"""How time and memory grow with the number of documents."""

import json
import re
from pathlib import Path

from benchmarks.speed.harness import Caller, Stopwatch, deployed, distinct_snippets, duration, heading, row

_SIZES = (100, 1_000, 10_000, 100_000)


def run(data):
    documents = distinct_snippets(data, max(_SIZES))
    heading("Documents", *(f"{size:,}" for size in _SIZES), "Worker's peak memory")
    for name, features in (("serve", "lexical"), ("production", "lexical"), ("serve", "auto")):
        with deployed(name) as service:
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
            peak = _peak_megabytes((service.workers or [service.server])[0].pid)
            row(f"{features}, {name}", duration(timed[_SIZES[0]]), *steps, f"{peak} MB")


def _peak_megabytes(pid):
    return int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) // 1024
