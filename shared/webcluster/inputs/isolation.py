"""Runs the parsers of markup and workbooks in the sandbox: a few bytes can cost them any time or memory."""

import gc
import threading
from contextlib import closing
from importlib import import_module
from typing import Any, Literal

from webcluster.inputs.entries import Entry, InputError, Listing, TooManyDocuments
from webcluster.limits import GC_THRESHOLD
from webcluster.sandbox import Sandbox, SandboxError

TIME_LIMIT = 30
_MAX_MEMORY = 2**30
# Each may take a gigabyte, so few run at once.
_PROCESSES = threading.BoundedSemaphore(2)

Markup = Literal["html", "markdown", "xml"]


def read_markup(format: Markup, text: str) -> Listing:
    found = parse_apart(format, text.encode())
    return Listing(**found | {"entries": [Entry(**entry) for entry in found["entries"]]})


def parse_apart(format: Markup | Literal["sheets"], data: bytes) -> Any:
    """What `parse` in that format's module returns, as JSON values."""
    sandbox = Sandbox(f"{__name__}:parse_here", seconds=TIME_LIMIT, memory=_MAX_MEMORY)
    try:
        with _PROCESSES, closing(sandbox):
            answer = sandbox.call(data, format)
    except SandboxError as error:
        raise TooManyDocuments(
            "It could not be read in the time and memory allowed. Save its list as CSV or text."
        ) from error
    if "error" in answer:
        raise (TooManyDocuments if answer["too_large"] else InputError)(answer["error"])
    return answer["result"]


def parse_here(data: bytes, format: str) -> dict[str, Any]:
    """The sandbox's side, from which a refusal has to come back as a value."""
    gc.set_threshold(GC_THRESHOLD)
    try:
        return {"result": import_module(f"webcluster.inputs.formats.{format}").parse(data)}
    except InputError as error:
        return {"error": str(error), "too_large": isinstance(error, TooManyDocuments)}
