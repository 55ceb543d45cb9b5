"""Runs a native parser in a process of its own.

A few bytes of HTML or of a workbook can cost such a parser any amount of time or memory, and only a
process can be stopped. Each module here has a `parse(data: bytes)` whose result fits in JSON.
"""

import json
import subprocess
import sys
import threading
from typing import Any, Literal

from webcluster.inputs.entries import InputError, TooManyDocuments

TIME_LIMIT = 30
# Each may take a gigabyte, so a crowd of uploads takes turns.
_PROCESSES = threading.BoundedSemaphore(2)


def parse_apart(parser: Literal["links", "sheets"], data: bytes) -> Any:
    command = [sys.executable, "-P", "-m", __name__, parser]
    try:
        with _PROCESSES:
            done = subprocess.run(command, input=data, capture_output=True, timeout=TIME_LIMIT, check=True)
    except (subprocess.TimeoutExpired, subprocess.CalledProcessError) as error:
        raise TooManyDocuments(
            "the file could not be read in the time and memory allowed; save its list as CSV or text"
        ) from error
    answer = json.loads(done.stdout)
    if "error" in answer:
        raise (TooManyDocuments if answer["too_large"] else InputError)(answer["error"])
    return answer["result"]
