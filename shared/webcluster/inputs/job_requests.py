"""Tells a job request from a file of JSON. Both are objects, and both arrive as a request's body."""

from difflib import get_close_matches
from typing import Any

from webcluster.inputs.entries import AmbiguousInput, InputError
from webcluster.inputs.envelopes import records_within
from webcluster.inputs.formats.bookmarks import is_browser_bookmarks
from webcluster.inputs.formats.json_feed import is_json_feed
from webcluster.schemas import JobRequest
from webcluster.search.replies import is_reply

# Other programs' files have these keys too, so they don't make a request.
_COMMON_KEYS = {"query", "name", "language", "results", "site", "fields"}
_MOST_KEYS = 100


def is_file_json(value: dict[str, Any]) -> bool:
    """Whether an object is a search reply, a feed, bookmarks or another program's list of records."""
    known = JobRequest.model_fields.keys()
    if not (unknown := list(value.keys() - known)):
        return False
    if is_reply(value) or is_json_feed(value) or is_browser_bookmarks(value):
        return True
    # A request with a misspelt field should be told so.
    if value.keys() & known - _COMMON_KEYS or any(
        get_close_matches(key[:_MOST_KEYS], known, cutoff=0.85)
        and (key != "url" or isinstance(value[key], list))
        for key in unknown[:_MOST_KEYS]
    ):
        return False
    try:
        return records_within(value, {}) is not None
    except AmbiguousInput:
        return True


def listed_in_request(value: Any) -> Any:
    """The `urls`, `documents` or `results` of a request that came as a file; None if it is no request."""
    match value:
        case {"urls": list(listed)} | {"documents": list(listed)}:
            pass
        case {"results": listed} if is_reply(listed):
            pass
        case _:
            return None
    # A listing has no room for a job's other fields, and dropping them would change the result.
    given = [name for name in JobRequest.model_fields if name != "query" and value.get(name) is not None]
    if len(given) > 1:
        raise InputError(
            f"{', '.join(given)}: a whole job request must be plain UTF-8 JSON, without NaN or Infinity, "
            "and have one source of documents"
        )
    return listed
