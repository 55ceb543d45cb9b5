"""Kombu's memory:// transport, woken by each message. The original polls, which costs latency or idle CPU."""

import threading
from queue import Empty
from typing import Any

from kombu.transport import memory

_arrived = threading.Event()


class Channel(memory.Channel):
    def _put(self, queue: str, message: Any, **options: Any) -> None:
        super()._put(queue, message, **options)  # type: ignore[no-untyped-call]
        _arrived.set()


class Transport(memory.Transport):
    Channel = Channel

    def drain_events(self, *_: Any, **__: Any) -> None:
        _arrived.clear()
        try:
            self.cycle.get(self._deliver)  # type: ignore[union-attr]
        except Empty:
            _arrived.wait(self.polling_interval)
