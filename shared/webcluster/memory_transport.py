"""Kombu's memory:// transport, woken by each message. The original polls, which costs latency or idle CPU."""

import threading
from queue import Empty
from typing import Any

from kombu.transport import memory

_arrived = threading.Event()


class Channel(memory.Channel):  # type: ignore[misc]
    def _put(self, queue: str, message: Any, **options: Any) -> None:
        super()._put(queue, message, **options)
        _arrived.set()


class Transport(memory.Transport):  # type: ignore[misc]
    Channel = Channel

    def drain_events(self, connection: Any, timeout: float | None = None) -> None:
        _arrived.clear()
        try:
            self.cycle.get(self._deliver)
        except Empty:
            _arrived.wait(self.polling_interval)
