"""Running totals for the metrics.

They live in SQL and change in the transaction of what they count, so they are right however many
processes and machines there are. Add to them last in a transaction: every job touches the same rows.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping
from math import inf

from sqlalchemy import Connection, select, text

from webcluster.store.tables.queue import counters

SECONDS_BUCKETS = (0.01, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0, 300.0, 1800.0, inf)

_ADD = text(
    "INSERT INTO counters (name, label, value) VALUES (:name, :label, :value) "
    "ON CONFLICT (name, label) DO UPDATE SET value = counters.value + excluded.value"
)


def add(connection: Connection, amounts: Mapping[tuple[str, str], float]) -> None:
    # In a fixed order, so that two transactions can't deadlock.
    rows = [
        {"name": name, "label": label, "value": value} for (name, label), value in sorted(amounts.items())
    ]
    if rows:
        connection.execute(_ADD, rows)


def count_job(connection: Connection, status: str, timings: Mapping[str, float]) -> None:
    amounts: dict[tuple[str, str], float] = {("jobs", status): 1}
    for stage, seconds in timings.items():
        amounts["stage_seconds", stage] = seconds
        amounts[bucket_name(SECONDS_BUCKETS[bisect_left(SECONDS_BUCKETS, seconds)]), stage] = 1
    add(connection, amounts)


def bucket_name(upper_bound: float) -> str:
    return f"stages_up_to_{upper_bound}"


def totals(connection: Connection) -> defaultdict[str, dict[str, float]]:
    found: defaultdict[str, dict[str, float]] = defaultdict(dict)
    for name, label, value in connection.execute(select(counters)):
        found[name][label] = value
    return found
