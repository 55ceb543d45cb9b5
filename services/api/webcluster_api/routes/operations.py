"""Health, readiness and metrics."""

import time
from collections.abc import Iterator
from itertools import accumulate
from typing import Literal

from flask import Blueprint, Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString
from pydantic import BaseModel, Field

from webcluster.queue import QUEUES, QueueName
from webcluster.store import counters, deliveries, tasks, workers
from webcluster_api.access import public
from webcluster_api.problems import Refusal
from webcluster_api.state import service
from webcluster_api.validation import route

blueprint = Blueprint("operations", __name__)

_COUNTERS = {
    "jobs": ("status", "Jobs that ended."),
    "fetches": ("outcome", "Pages that were read, reused or not read, by cause."),
    "deliveries": ("outcome", "Webhook attempts."),
}


class Health(BaseModel):
    status: Literal["ok"] = "ok"


class Readiness(Health):
    workers: int
    broker: Literal["up", "down"] = Field(
        description="While it is down, jobs are accepted, and start when it is back."
    )


@blueprint.get("/healthz")
@public
@route("Operations", {200: Health})
def health() -> Health:
    """Whether this process is alive."""
    return Health()


@blueprint.get("/readyz")
@public
@route("Operations", {200: Readiness})
def readiness() -> Readiness:
    """Whether a job could run: the database answers and a worker is alive."""
    with service().database.read() as connection:
        alive = len(workers.live(connection))
    if not alive:
        raise Refusal(503, "No worker is alive. Start one with `webcluster worker`.", {"Retry-After": "2"})
    return Readiness(workers=alive, broker="up" if service().broker_is_up() else "down")


@blueprint.get("/metrics")
def metrics() -> Response:
    registry = CollectorRegistry()
    registry.register(_FromDatabase())
    return Response(generate_latest(registry), content_type=CONTENT_TYPE_LATEST)


class _FromDatabase(Collector):
    """Every API process reports the same figures: those of the whole service."""

    def collect(self) -> Iterator[Metric]:
        with service().database.read() as connection:
            backlog, totals = tasks.backlog(connection), counters.totals(connection)
            gauges = {
                "workers": ("Workers that are alive.", len(workers.live(connection))),
                "running_tasks": ("Small jobs and pieces being worked on.", tasks.count_running(connection)),
                "pending_deliveries": ("Webhooks still owed.", deliveries.count_due(connection, by=1e18)),
            }
        gauges["broker_up"] = ("Whether the broker answers.", service().broker_is_up())
        for name, (meaning, value) in gauges.items():
            yield GaugeMetricFamily(f"webcluster_{name}", meaning, value)
        yield from _queue_metrics(backlog)
        for name, (label, meaning) in _COUNTERS.items():
            family = CounterMetricFamily(f"webcluster_{name}", meaning, labels=[label])
            for label_value, total in totals[name].items():
                family.add_metric([label_value], total)
            yield family
        stages = HistogramMetricFamily(
            "webcluster_stage_seconds", "Time in each stage of a job.", labels=["stage"]
        )
        for stage, seconds in totals["stage_seconds"].items():
            counts = accumulate(
                totals[counters.bucket_name(edge)].get(stage, 0) for edge in counters.SECONDS_BUCKETS
            )
            stages.add_metric(
                [stage],
                list(zip(map(floatToGoString, counters.SECONDS_BUCKETS), counts, strict=True)),
                seconds,
            )
        yield stages


def _queue_metrics(backlog: dict[QueueName, tuple[int, float]]) -> Iterator[Metric]:
    depth = GaugeMetricFamily("webcluster_queue_depth", "Tasks that wait for a worker.", labels=["lane"])
    age = GaugeMetricFamily(
        "webcluster_queue_age_seconds", "How long the oldest has waited.", labels=["lane"]
    )
    now = time.time()
    for queue in QUEUES:
        if queue != "webhooks":
            count, since = backlog.get(queue, (0, now))
            depth.add_metric([queue], count)
            age.add_metric([queue], max(0, now - since))
    yield from (depth, age)
