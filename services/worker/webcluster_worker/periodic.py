"""Periodic duties. Every worker runs its own, so there is no scheduler process, and none needs the broker."""

import logging
import threading
from collections.abc import Callable

from webcluster.store.database import UNAVAILABLE

OFTEN = 0.5  # seconds

log = logging.getLogger(__name__)


def repeat(duty: Callable[[], None], stopped: threading.Event, seconds: float = OFTEN) -> threading.Thread:
    """In a thread of its own, since any duty may wait long for a lock."""

    def rounds() -> None:
        was_down = False
        while not stopped.wait(min(seconds, OFTEN) if was_down else seconds):
            try:
                duty()
                was_down = False
            except UNAVAILABLE as error:
                if not was_down:
                    log.warning("%s: the database is unavailable (%s)", duty.__name__, type(error).__name__)
                was_down = True
            except Exception:
                log.exception("%s failed", duty.__name__)

    thread = threading.Thread(target=rounds, name=duty.__name__, daemon=True)
    thread.start()
    return thread
