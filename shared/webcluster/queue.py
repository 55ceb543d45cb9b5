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
    # Beyond an owner's share, so that its tasks which wait for something slow don't hold up its others:
    for_other_waits: int = 0  # for one task each of the sites and services that none of those waits for
    for_no_wait: int = 0  # for tasks that have not had to wait for anything

    @property
    def most_of_one_owner(self) -> int:
        return self.of_one_owner + self.for_other_waits + self.for_no_wait


# Queues share no places, and no owner can fill a queue, so a newcomer's small job starts at once.
QUEUES: dict[QueueName, Limits] = {
    # Small jobs, whole. Most of their time is spent waiting for pages.
    "quick": Limits(places=192, of_one_owner=24, for_other_waits=16, for_no_wait=8),
    # The reading of large jobs, in pieces, and crawls.
    "bulk": Limits(places=80, of_one_owner=20, of_one_job=8, for_other_waits=8, for_no_wait=4),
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
