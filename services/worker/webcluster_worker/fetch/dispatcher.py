"""Runs the scheduler's turns on threads: one for each request under way, however long the lists are."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from queue import SimpleQueue

from webcluster.settings import Settings
from webcluster_worker.fetch.host_slots import HostSlot, HostSlots
from webcluster_worker.fetch.queues import Turn
from webcluster_worker.fetch.scheduler import Scheduler
from webcluster_worker.network.client import HttpClient

log = logging.getLogger(__name__)

# Makes the turn's request, and returns what to record in the scheduler once the lock is held.
Perform = Callable[[Turn, HttpClient], Callable[[Scheduler, float], None]]


class Dispatcher:
    def __init__(self, settings: Settings, slots: HostSlots, perform: Perform) -> None:
        self.lock = threading.Lock()
        self._settings = settings
        self._slots = slots
        self._perform = perform
        self._scheduler = Scheduler(settings.fetch_connections, settings.host_connections)
        self._handed_over: SimpleQueue[Turn | None] = SimpleQueue()
        self._threads = self._busy = 0
        self._alarm_moved = threading.Condition(self.lock)
        self._alarm: float | None = None
        self._has_alarm_thread = self._closed = False

    @contextmanager
    def scheduling(self) -> Iterator[Scheduler]:
        """Holds the lock, and afterwards starts whatever the change has made possible."""
        with self.lock:
            yield self._scheduler
            turns, new_threads = self._take_turns()
        self._hand_over(turns, new_threads)

    def close(self) -> None:
        with self.lock:
            self._closed = True
            self._alarm_moved.notify()
        self._slots.close()
        self._handed_over.put(None)

    def _take_turns(self) -> tuple[list[Turn], int]:
        turns = self._scheduler.turns(time.monotonic())
        self._busy += len(turns)
        new_threads = max(0, self._busy - self._threads)
        self._threads += new_threads
        if self._alarm != self._scheduler.next_alarm:
            self._alarm = self._scheduler.next_alarm
            self._alarm_moved.notify()
            if not self._has_alarm_thread:
                threading.Thread(target=self._keep_alarms, name="pauses", daemon=True).start()
                self._has_alarm_thread = True
        return turns, new_threads

    def _hand_over(self, turns: list[Turn], new_threads: int) -> None:
        for turn in turns:
            self._handed_over.put(turn)
        for started in range(new_threads):
            try:
                threading.Thread(target=self._work, name="fetch", daemon=True).start()
            except RuntimeError:
                log.warning("The system allows no more threads; fetching goes on with fewer")
                with self.lock:
                    self._threads -= new_threads - started
                return

    def _work(self) -> None:
        client = HttpClient(self._settings)
        slot = HostSlot(self._slots, client.close)
        while turn := self._handed_over.get():
            while turn:
                turn = self._run(turn, client, slot)
        self._handed_over.put(None)  # for the next thread

    def _run(self, turn: Turn, client: HttpClient, slot: HostSlot) -> Turn | None:
        """Returns the next turn at the same site, if there is one. So no connection is ever kept idle."""
        slot.take(turn.queue.site.name, lambda: not turn.queue.batch.closed)
        record = self._perform(turn, client)
        with self.lock:
            now = time.monotonic()
            record(self._scheduler, now)
            self._scheduler.end(turn, now)
            self._busy -= 1
            turns, new_threads = self._take_turns()
        following = next((other for other in turns if other.queue.site is turn.queue.site), None)
        if not following:
            slot.release()
        self._hand_over([other for other in turns if other is not following], new_threads)
        return following

    def _keep_alarms(self) -> None:
        while not self._closed:
            with self.scheduling():
                if not self._closed:
                    self._alarm_moved.wait(self._alarm and self._alarm - time.monotonic())
