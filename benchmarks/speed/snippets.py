"""Jobs of 100 search results: in process, over HTTP, and built on a finished job."""

import json

import webcluster
from benchmarks.speed.baselines import tfidf_kmeans
from benchmarks.speed.checkouts import deployed_baseline
from benchmarks.speed.harness import (
    DEPLOYMENTS,
    Caller,
    Stopwatch,
    as_request,
    deployed,
    duration,
    heading,
    row,
)
from benchmarks.suites import load_suite
from webcluster.engine.encoders.onnx import OnnxEncoder
from webcluster.settings import Settings

_FOREIGN_LISTS = 5
_FOLLOW_UPS = ("two largest clusters gathered", "ten stored results assigned", "ten new results assigned")


def run(data):
    requests = [as_request(case) for case in load_suite(data, "ambient")]
    foreign = {suite: _hundreds(data, suite) for suite in ("turkish", "german", "chinese")}
    encoder = OnnxEncoder(Settings().model)
    with_vectors = [_with_vectors(request, encoder) for request in requests]
    heading("100 snippets", "Time", "Beside", "Its time", "Ratio")
    _in_process(requests)
    for name in DEPLOYMENTS:
        with deployed(name) as service, deployed_baseline(name) as baseline:
            caller = Caller(service)
            _over_http(name, caller, baseline and Caller(baseline), zip(requests, with_vectors, strict=True))
            for suite, lists in foreign.items():
                _in_another_language(f"{suite}, {name}", caller, lists)


def _in_process(requests):
    timed = Stopwatch()
    for request in requests:
        with timed("lexical"):
            webcluster.cluster(request["documents"], query=request["query"], features="lexical")
        with timed("TfidfVectorizer + KMeans"):
            tfidf_kmeans(_texts(request))
    _compare("in process", timed, "lexical", "TfidfVectorizer + KMeans")


def _over_http(name, caller, baseline, pairs):
    timed = Stopwatch()
    for request, with_vectors in pairs:
        bodies = {
            "lexical": request | {"features": "lexical"},
            "own vectors": with_vectors,
            "default": request,
        }
        for kind, body in bodies.items():
            job = _time_afresh(timed, kind, caller, body)
            if baseline and kind != "own vectors":
                _time_afresh(timed, f"the baseline's {kind}", baseline, body)
        with timed("all seen before"):
            caller.job(request)
        stored = request["documents"][-10:]
        follow_ups = (
            ("gather", {"clusters": [cluster["id"] for cluster in job["clusters"][:2]]}),
            ("assign", {"documents": stored}),
            ("assign", {"documents": [hit | {"title": f"New: {hit['title']}"} for hit in stored]}),
        )
        for kind, (route, body) in zip(_FOLLOW_UPS, follow_ups, strict=True):
            with timed(kind):
                caller.job(body, f"/jobs/{job['id']}/{route}")
    for kind in ("default", "lexical") if baseline else ():
        _compare(name, timed, kind, f"the baseline's {kind}")
    for kind in ("default", "own vectors", "all seen before"):
        _compare(name, timed, kind, "lexical")
    for kind in _FOLLOW_UPS:
        _compare(name, timed, kind, "default")


def _in_another_language(name, caller, requests):
    timed = Stopwatch()
    caller.job(requests[0])  # loads the multilingual model
    for request in requests:
        _time_afresh(timed, "lexical", caller, request | {"features": "lexical"})
        _time_afresh(timed, "default", caller, request)
    _compare(name, timed, "default", "lexical")


def _time_afresh(timed, kind, caller, request):
    """With nothing cached, and without the time that the client takes to write its JSON."""
    body = json.dumps(request).encode()
    caller.forget()
    with timed(kind):
        return caller.job(body)


def _compare(where, timed, kind, other):
    ours, theirs = timed[kind], timed[other]
    row(f"{kind}, {where}", duration(ours), other, duration(theirs), f"{ours / theirs:.2f}x its time")


def _hundreds(data, suite):
    """The first 100 results of the suite's longest lists, cut to the length of snippets."""
    longest = sorted(load_suite(data, suite), key=lambda case: -len(case.documents))[:_FOREIGN_LISTS]
    return [
        request
        | {"documents": [hit | {"snippet": hit["snippet"][:160]} for hit in request["documents"][:100]]}
        for request in map(as_request, longest)
    ]


def _with_vectors(request, encoder):
    hits = zip(request["documents"], encoder.encode(_texts(request)).tolist(), strict=True)
    return request | {"documents": [hit | {"vector": vector} for hit, vector in hits]}


def _texts(request):
    return [f"{document['title']} {document['snippet']}" for document in request["documents"]]
