"""The queues, and the messages on them. A message carries ids: the work itself is in SQL."""

from dataclasses import dataclass
from typing import Literal

QueueName = Literal["quick", "bulk", "heavy", "suspect", "webhooks"]
Step = Literal["start", "read", "cluster"]

LARGEST_QUICK_JOB = 500


@dataclass(frozen=True)
class Limits:
    """How many of a queue's tasks run at once, for each worker that consumes it."""

    places: int
    of_one_owner: int
    of_one_job: int = 1


# Queues share no places, and no owner can fill a queue, so a newcomer's small job starts at once.
QUEUES: dict[QueueName, Limits] = {
    # Small jobs, whole. Most of their time is spent waiting for pages.
    "quick": Limits(places=96, of_one_owner=24),
    # The reading of large jobs, in pieces, and crawls.
    "bulk": Limits(places=48, of_one_owner=20, of_one_job=8),
    # The clustering of large jobs, each in a child process.
    "heavy": Limits(places=2, of_one_owner=1),
    # Last tries, one at a time, so that what kills a worker can't use up another job's last try.
    "suspect": Limits(places=1, of_one_owner=1),
    "webhooks": Limits(places=64, of_one_owner=32),
}


@dataclass(frozen=True)
class Message:
    task: Step | Literal["deliver_webhook"]
    queue: QueueName
    job_id: str
    task_id: int | None = None  # its row in `tasks`; a webhook has none
