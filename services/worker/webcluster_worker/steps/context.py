"""What the steps work with."""

import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from webcluster.backends import Backend
from webcluster.engine.encoders.protocol import Encoder
from webcluster.queue import Waker
from webcluster.schemas import JobOptions
from webcluster.settings import Settings
from webcluster.store.database import Record
from webcluster_worker.caching_encoder import CachingEncoder
from webcluster_worker.fetch import Reader
from webcluster_worker.lease import Lease


class JobFailure(Exception):
    """The job can't succeed. The message is for its owner."""

    def __init__(self, message: str, skipped: Sequence[int] = ()) -> None:
        super().__init__(message)
        self.skipped = skipped


@dataclass(frozen=True)
class Tools:
    """One set for each worker process, shared by its threads."""

    settings: Settings
    reader: Reader
    encoder: Encoder
    backends: Mapping[str, Backend]
    waker: Waker
    stopping: threading.Event = field(default_factory=threading.Event)


class Work:
    """One task in the doing."""

    def __init__(self, tools: Tools, lease: Lease, job: Record) -> None:
        self.tools = tools
        self.lease = lease
        self.job = job
        self.options = JobOptions.model_validate(job.options)
        self.encoder = CachingEncoder(tools.encoder, lease, job.owner)
        self.timings: dict[str, float] = {}

    @contextmanager
    def timed(self, stage: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.timings[stage] = time.perf_counter() - started
