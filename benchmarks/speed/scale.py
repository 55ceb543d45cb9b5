"""Long lists: what estimating vectors saves and costs, and how time and memory grow with the length."""

import json

from benchmarks.speed.checkouts import deployed_baseline
from benchmarks.speed.harness import (
    DEPLOYMENTS,
    Caller,
    Stopwatch,
    deployed,
    distinct_snippets,
    duration,
    heading,
    labelled_snippets,
    peak_memory,
    row,
)
from benchmarks.suites import load_suite
from webcluster.engine.types import UNCLUSTERED
from webcluster.evaluation.scores import score

_SIZES = (100, 1_000, 10_000, 100_000)
_LONG_SIZES = (20_000, 100_000)
_POOLS = {
    "English": ("ambient", "semeval", "news", "sections", "questions", "software", "stories"),
    "other languages": ("german", "chinese", "mixed", "turkish"),
}


def long_lists(data):
    """On `serve`, with nothing cached. Only the spliced snippets are also given to the baseline."""
    columns = ("Time", "Baseline", "Faster by", "Peak memory", "ARI", "ARI, all encoded", "ARI, baseline")
    heading("Default features", *columns)
    for size in _LONG_SIZES:
        documents, labels = labelled_snippets(data, size)
        with deployed_baseline("serve") as service:
            before = service and _sorted(service, documents, labels)
        _compare(f"{size:,} spliced snippets", documents, labels, before)
    for name, suites in _POOLS.items():
        documents, labels = _pooled(data, suites)
        _compare(f"{len(documents):,} real texts, {name}", documents, labels, None)


def growth(data):
    documents = distinct_snippets(data, max(_SIZES))
    heading("Documents, lexical", *(f"{size:,}" for size in _SIZES), "Worker's peak memory")
    for name in DEPLOYMENTS:
        with deployed(name) as service, peak_memory((service.workers or [service.server])[0]) as peak:
            timed, caller = Stopwatch(), Caller(service)
            for size in _SIZES:
                body = json.dumps({"documents": documents[:size], "features": "lexical"}).encode()
                for _ in range(5 if size < 10_000 else 1):
                    caller.forget()
                    with timed(size):
                        caller.job(body)
            steps = [
                f"{duration(timed[size])} ({timed[size] / timed[size // 10]:.1f}x)" for size in _SIZES[1:]
            ]
            row(name, duration(timed[_SIZES[0]]), *steps, f"{peak.megabytes} MB")


def _compare(name, documents, labels, before):
    with deployed("serve") as service:
        with peak_memory(service.server) as peak:
            seconds, ari = _sorted(service, documents, labels)
        _, exact_ari = _sorted(service, documents, labels, "semantic")
    against = (duration(before[0]), f"{before[0] / seconds:.1f}x") if before else ("", "")
    scores = (f"{ari:.3f}", f"{exact_ari:.3f}", f"{before[1]:.3f}" if before else "")
    row(name, duration(seconds), *against, f"{peak.megabytes} MB", *scores)


def _sorted(service, documents, labels, features="auto"):
    """The job's seconds, and the adjusted Rand index of its top level."""
    timed, caller = Stopwatch(), Caller(service)
    caller.job({"documents": documents[:: len(documents) // 100]})  # loads the list's model
    caller.forget()
    body = json.dumps({"documents": documents, "features": features}).encode()
    with timed("job"):
        job = caller.job(body)
    groups = [UNCLUSTERED] * len(documents)
    for cluster in job["clusters"]:
        for position in cluster["documents"]:
            groups[position] = cluster["id"]
    return timed["job"], score(labels, groups).ari


def _pooled(data, suites):
    """The suites' distinct texts as one list, and the label of each."""
    labels = {
        (document.title, document.text): label and f"{suite} {case.query} {label}"
        for suite in suites
        for case in load_suite(data, suite)
        for document, label in zip(case.documents, case.labels, strict=True)
    }
    return [{"title": title, "snippet": text} for title, text in labels], list(labels.values())
