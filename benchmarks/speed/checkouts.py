"""Runs the code of another checkout, such as the last release, to time it in the same run as this one."""

import os
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest.mock import patch

from benchmarks.speed.harness import deployed

BASELINE = Path(named).resolve() if (named := os.environ.get("BASELINE_CHECKOUT")) else None

_SOURCES = ("shared", "services/api", "services/worker", "services/cli", "migrations")


def python_path(checkout):
    folders = [checkout / source for source in _SOURCES]
    # Python would pass over a wrong path, and time the installed code against itself.
    assert all(folder.is_dir() for folder in folders), f"{checkout} is no checkout of this project"
    return os.pathsep.join(map(str, folders))


@contextmanager
def deployed_baseline(name, **settings):
    """The baseline's service, or None if BASELINE_CHECKOUT is not set."""
    with ExitStack() as stack:
        service = None
        if BASELINE:
            with patch.dict(os.environ, PYTHONPATH=python_path(BASELINE)):
                service = stack.enter_context(deployed(name, **settings))
        yield service
