"""Jobs of 100 search results: in process, over HTTP, and built on a finished job."""

import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from functools import cache

import webcluster
from benchmarks.speed.baselines import tfidf_kmeans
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


def run(data):
    requests = [as_request(case) for case in load_suite(data, "ambient")]
    heading("100 snippets", "Time", "Baseline", "Its time", "Result")
    timed = Stopwatch()
    for request in requests * 2:
        with timed("ours"):
            _in_process(request, "lexical")
        with timed("theirs"):
            tfidf_kmeans(_texts(request))
    _compare("lexical, in process", timed["ours"], "TfidfVectorizer + KMeans", timed["theirs"])
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _keep_to_one_core) as one_core:
        one_core.submit(_encode, ["Loads the model."]).result()
        for name in DEPLOYMENTS:
            with deployed(name) as service:
                _over_http(name, Caller(service), requests, one_core)


def _over_http(name, caller, requests, one_core):
    timed = Stopwatch()
    for request in requests:
        with timed("encoder"):
            one_core.submit(_encode, _texts(request)).result()
        for features in ("lexical", "auto"):
            caller.forget()
            with timed(f"{features} here"):
                _in_process(request, features)
            with timed(features):
                job = caller.job(request | {"features": features})
        path = f"/jobs/{job['id']}"
        with timed("repeated"):
            caller.job(request)
        with timed("its two largest clusters gathered"):
            caller.job({"clusters": [cluster["id"] for cluster in job["clusters"][:2]]}, f"{path}/gather")
        with timed("ten stored results assigned"):
            caller.job({"documents": request["documents"][-10:]}, f"{path}/assign")
        with timed("ten new results assigned"):
            news = [
                document | {"title": f"New: {document['title']}"} for document in request["documents"][-10:]
            ]
            caller.job({"documents": news}, f"{path}/assign")
    _compare(f"default, {name}", timed["auto"], "the encoder alone on one core", timed["encoder"])
    for features, shown in (("auto", "default"), ("lexical", "lexical")):
        over, here = timed[features], timed[f"{features} here"]
        row(
            f"{shown}, {name}",
            duration(over),
            "the same in process",
            duration(here),
            f"{duration(over - here)} more",
        )
    for again in (
        "repeated",
        "its two largest clusters gathered",
        "ten stored results assigned",
        "ten new results assigned",
    ):
        faster = f"{timed['auto'] / timed[again]:.1f}x faster"
        row(f"{again}, {name}", duration(timed[again]), "the first run", duration(timed["auto"]), faster)


def _compare(name, ours, baseline, theirs):
    row(name, duration(ours), baseline, duration(theirs), f"{ours / theirs:.2f}x its time")


def _in_process(request, features):
    return webcluster.cluster(request["documents"], query=request["query"], features=features)


def _texts(request):
    return [f"{document['title']} {document['snippet']}" for document in request["documents"]]


def _keep_to_one_core():
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:1])


@cache
def _encoder():
    return OnnxEncoder(Settings().model)


def _encode(texts):
    _encoder().encode(texts)
