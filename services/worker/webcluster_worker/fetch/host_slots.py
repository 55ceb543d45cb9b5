"""Keeps a host's cap on connections across workers, with a first-come line of tickets in Redis."""

import hashlib
import logging
import threading
import time
import uuid
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from redis import Redis

log = logging.getLogger(__name__)

# For this long a connection may go on to further requests without asking whether others wait.
_TURN_SECONDS = 0.25
_FIRST_POLL_SECONDS, _LONGEST_POLL_SECONDS = 0.005, 0.05
_OUTAGE_SECONDS = 5.0
_LONGEST_LIFE_SECONDS = 15.0
_REDIS_CONNECTIONS = 8

# KEYS: the tickets by arrival, and by expiry. ARGV: a ticket, its life in milliseconds (0 ends it), and
# whether it may join the line. Returns its place in the line, from 0, and the line's length.
_SCRIPT = """
local time = redis.call('TIME')
local now = time[1] * 1000 + time[2] / 1000
if ARGV[3] == '1' then
    local last = redis.call('ZRANGE', KEYS[1], -1, -1, 'WITHSCORES')[2] or 0
    redis.call('ZADD', KEYS[1], 'NX', last + 1, ARGV[1])
end
if redis.call('ZSCORE', KEYS[1], ARGV[1]) then
    redis.call('ZADD', KEYS[2], now + ARGV[2], ARGV[1])
end
for _, ticket in ipairs(redis.call('ZRANGEBYSCORE', KEYS[2], 0, now)) do
    redis.call('ZREM', KEYS[1], ticket)
    redis.call('ZREM', KEYS[2], ticket)
end
redis.call('EXPIRE', KEYS[1], 3600)
redis.call('EXPIRE', KEYS[2], 3600)
return {redis.call('ZRANK', KEYS[1], ARGV[1]) or 0, redis.call('ZCARD', KEYS[1])}
"""


class HostSlots:
    """Without Redis, or while it is down, every line is empty and only each process's own cap holds."""

    def __init__(self, redis: "Redis | None", cap: int, lease_seconds: float) -> None:
        """A ticket ends `lease_seconds` after its process last renewed it."""
        self.cap = cap
        self._script = redis.register_script(_SCRIPT) if redis else None
        self._life = min(lease_seconds, _LONGEST_LIFE_SECONDS)
        self._held: set[tuple[str, str]] = set()
        self._closed = threading.Event()
        self._connections = threading.Semaphore(_REDIS_CONNECTIONS)
        self._down_until = 0.0
        if redis:
            threading.Thread(target=self._keep_renewing, name="host slots", daemon=True).start()

    def stand(self, site: str, ticket: str) -> tuple[int, int]:
        """Joins the line or stays in it; returns the ticket's place and the line's length."""
        self._held.add((site, ticket))
        place, length = self._run(site, ticket, self._life, may_join=True)
        return place, length

    def leave(self, site: str, ticket: str) -> None:
        self._held.discard((site, ticket))
        self._run(site, ticket, 0)

    def close(self) -> None:
        self._closed.set()

    def _keep_renewing(self) -> None:
        while not self._closed.wait(self._life / 3):
            for site, ticket in self._held.copy():
                self._run(site, ticket, self._life)

    def _run(self, site: str, ticket: str, life: float, *, may_join: bool = False) -> Any:
        if not self._script:
            return 0, 0
        from redis import RedisError

        # Redis never learns which sites are read.
        key = f"webcluster:host:{{{hashlib.sha256(site.encode()).hexdigest()[:32]}}}"
        with self._connections:
            try:
                if time.monotonic() > self._down_until:
                    return self._script(
                        [f"{key}:arrival", f"{key}:expiry"], [ticket, int(life * 1000), int(may_join)]
                    )
            except RedisError as error:
                self._down_until = time.monotonic() + _OUTAGE_SECONDS
                log.warning("Redis is unavailable, so hosts' caps hold per worker (%s)", type(error).__name__)
        return 0, 0


class HostSlot:
    """One fetching thread's right to a connection. `hang_up` closes that connection."""

    def __init__(self, slots: HostSlots, hang_up: Callable[[], None]) -> None:
        self._slots = slots
        self._hang_up = hang_up
        self._ticket = uuid.uuid4().hex
        self._site: str | None = None
        self._checked_at = 0.0

    def take(self, site: str, is_wanted: Callable[[], bool]) -> None:
        """Waits for a slot at the site, or until it is no longer wanted."""
        if site == self._site:
            if time.monotonic() < self._checked_at + _TURN_SECONDS:
                return
            if self._slots.stand(site, self._ticket)[1] <= self._slots.cap:
                self._checked_at = time.monotonic()
                return
        self.release()
        self._site = site
        pause = _FIRST_POLL_SECONDS
        while self._slots.stand(site, self._ticket)[0] >= self._slots.cap:
            if not is_wanted():
                self.release()
                return
            time.sleep(pause)
            pause = min(2 * pause, _LONGEST_POLL_SECONDS)
        self._checked_at = time.monotonic()

    def release(self) -> None:
        self._hang_up()
        if self._site is not None:
            self._slots.leave(self._site, self._ticket)
            self._site = None
