"""Logging: one line a record, as text or JSON, with the id of the job that it is about."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime

from webcluster.settings import Settings

_job_id: ContextVar[str | None] = ContextVar("job_id", default=None)


@contextmanager
def about_job(job_id: str | None) -> Iterator[None]:
    token = _job_id.set(job_id)
    try:
        yield
    finally:
        _job_id.reset(token)


def configure_logging(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(as_json=settings.log_format == "json"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    for package in ("webcluster", "webcluster_api", "webcluster_worker", "webcluster_cli"):
        logging.getLogger(package).setLevel(settings.log_level.upper())
    # urllib3 quotes users' URLs and strangers' headers; waitress remarks on every queued request.
    for library in ("urllib3", "waitress.queue"):
        logging.getLogger(library).setLevel(logging.ERROR)


class _Formatter(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "job_id": _job_id.get(),
            "logger": record.name,
            "message": super().format(record),
        }
        if self._as_json:
            return json.dumps(line)
        # Escaped, so that no text can forge a line or drive the terminal.
        message = repr(line["message"])[1:-1]
        return f"{line['time']} {line['level']:7} job={line['job_id'] or '-'} {message}"
