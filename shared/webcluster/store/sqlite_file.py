"""What SQLite's files need for erasure: an emptied write-ahead log, and room to work on a full disk."""

import os
import shutil
import sqlite3
import threading
import time
from contextlib import AbstractContextManager, closing, suppress
from pathlib import Path
from typing import Any

# Long enough for the service's own reads to end. Writers wait as long.
_SECONDS_FOR_READERS = 0.25
_SECONDS_BETWEEN_TRIES = 1
_LARGEST_RESERVE = 32 * 2**20
_RESERVE_STEP = 2**20
_LEFT_FOR_LOG = 5 * 2**20  # SQLite starts its log afresh once that passes 4 MB
_SECONDS_SPENT = 600


class SqliteFile:
    def __init__(self, path: Path, writer: AbstractContextManager[Any]) -> None:
        self.path = path.absolute()
        self._reserve = self.path.with_name(f"{path.name}-reserve")
        self._writer = writer
        self._retrying = False  # guarded by `writer`

    def empty_log(self) -> None:
        """Drops the log's copies of erased rows: now, or when a long reader such as a backup ends."""
        with self._writer:
            if self._checkpoint(0 if self._retrying else _SECONDS_FOR_READERS) or self._retrying:
                return
            self._retrying = True
        threading.Thread(target=self._retry, name="checkpoint", daemon=True).start()

    def keep_reserve(self) -> None:
        """Sets room aside, because an erasure writes to the log before it frees anything."""
        with suppress(OSError):
            wanted = min(_LARGEST_RESERVE, 2 * self.path.stat().st_size)
            while self._may_grow_reserve(wanted):
                with self._reserve.open("ab") as reserve:
                    reserve.write(os.urandom(_RESERVE_STEP))  # a file system may store zeros in no room

    def spend_reserve(self) -> None:
        with suppress(OSError):
            self._reserve.write_bytes(b"")

    def restore_reserve(self) -> None:
        self._reserve.unlink(missing_ok=True)
        self.keep_reserve()

    def _may_grow_reserve(self, wanted: int) -> bool:
        if self._reserve.exists():
            held = self._reserve.stat()
            # An empty one tells every process that an erasure is using the room.
            is_spent = held.st_size == 0 and time.time() - held.st_mtime < _SECONDS_SPENT
            if is_spent or held.st_size >= wanted:
                return False
        return shutil.disk_usage(self.path.parent).free > _LEFT_FOR_LOG

    def _retry(self) -> None:
        while self._retrying:
            time.sleep(_SECONDS_BETWEEN_TRIES)
            with self._writer:
                self._retrying = self.path.exists() and not self._checkpoint(0)

    def _checkpoint(self, seconds: float) -> bool:
        try:
            with closing(sqlite3.connect(self.path, timeout=seconds)) as connection:
                is_busy, *_ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        except sqlite3.OperationalError:  # the disk is full, or another process is writing
            return False
        return not is_busy
