"""Each other way in and out, small and large, beside the same clustering in process."""

import csv
import io
import subprocess

import webcluster
from benchmarks.speed.harness import (
    DEPLOYMENTS,
    Caller,
    Stopwatch,
    deployed,
    distinct_snippets,
    duration,
    heading,
    row,
)
from tests.support.service import WEBCLUSTER

_SIZES = (100, 5_000)
_LEXICAL = {"features": "lexical"}


def run(data):
    columns = {}
    for name in DEPLOYMENTS:
        with deployed(name) as service:
            for size in _SIZES:
                columns[f"{name}, {size:,}"] = _time_all(service, distinct_snippets(data, size, seed=1))
    heading("Lexical unless marked", *columns)
    for feature in next(iter(columns.values())):
        row(feature, *(times[feature] for times in columns.values()))


def _time_all(service, documents):
    caller, client, timed = Caller(service), webcluster.Client(service.url), Stopwatch()
    table = io.StringIO()
    csv.writer(table).writerows([("title", "snippet"), *(document.values() for document in documents)])
    file = service.folder / "documents.csv"
    file.write_text(table.getvalue())
    hits = {"hits": {"hits": [{"_id": n, "_source": document} for n, document in enumerate(documents)]}}
    command = [WEBCLUSTER, "run", file, "--features", "lexical"]
    path = f"/jobs/{service.run(documents=documents, **_LEXICAL)['id']}"
    stored = {"search": {"backend": "stored", "size": 100}, "query": "the", **_LEXICAL}
    features = {
        "`webcluster.cluster`": lambda: webcluster.cluster(documents, **_LEXICAL),
        "`documents`": lambda: caller.job({"documents": documents, **_LEXICAL}),
        "`results`": lambda: caller.job({"results": hits, **_LEXICAL}),
        "a CSV body": lambda: caller.job(file.read_bytes(), "/jobs?features=lexical"),
        "`stored` search for 100 hits": lambda: caller.job(stored),
        "`retry`": lambda: caller.job({}, f"{path}/retry"),
        "`assign` ten": lambda: caller.job({"documents": documents[:10]}, f"{path}/assign"),
        "list documents": lambda: caller.call("GET", f"{path}/documents?limit=10000"),
        "export": lambda: caller.call("GET", f"{path}/export"),
        "`Client`": lambda: client.delete(client.cluster(documents=documents, **_LEXICAL).id),
        "`run --server`": lambda: subprocess.run(
            [*command, "--server", service.url], check=True, capture_output=True
        ),
        "`run`": lambda: subprocess.run(command, check=True, capture_output=True),
        "`webcluster.cluster`, default features": lambda: webcluster.cluster(documents),
        "Carrot2, default features": lambda: caller.call(
            "POST", "/service/cluster", {"documents": documents}
        ),
    }
    for feature, use in features.items():
        for _ in range(1 if len(documents) > 1000 else 3):
            with timed(feature):
                use()
            caller.forget()
    for job in service.get("/jobs").json()["jobs"]:
        service.delete(f"/jobs/{job['id']}")
    return {feature: duration(timed[feature]) for feature in features}
