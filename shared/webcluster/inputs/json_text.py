"""The one JSON loader, for request bodies, files and search engines' replies."""

import re
from contextlib import suppress
from typing import Any

from pydantic_core import from_json

from webcluster.inputs.bounds import MAX_VALUES, require_at_most
from webcluster.inputs.entries import InputError

# Outside strings, each comma and opening bracket announces one value.
_TOO_MANY_VALUES = re.compile(
    rb'(?:(?:[^",\[{]++|"(?:[^"\\]++|\\.)*+")*+[,\[{]){%d}+' % (MAX_VALUES + 1), re.DOTALL
)
# JavaScript leaves half an emoji where it cuts a string, and the parser refuses that. The group is kept.
_LONE_SURROGATE = re.compile(
    rb"(\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w)|\\ud[89a-f]\w\w|\xed[\xa0-\xbf][\x80-\xbf]", re.IGNORECASE
)
_FAULT = re.compile(r"(.*) at line (\d+) column (\d+)")
_PLAINER_CAUSES = {
    "invalid unicode code point": "it is not UTF-8",
    "recursion limit exceeded": "it is nested more than 200 levels deep",
}


class JsonError(InputError):
    def __init__(self, cause: str, line: int, column: int) -> None:
        self.cause = _PLAINER_CAUSES.get(cause, cause.replace("EOF", "it ends"))
        self.column = column
        super().__init__(f"not valid JSON at line {line}, column {column}: {self.cause}")


def load_json(data: bytes | str, *, allow_nan: bool = False) -> Any:
    """Parses JSON of bounded depth and size. Python and pandas write NaN where a value is missing."""
    if isinstance(data, str):
        data = data.encode(errors="surrogatepass")
    data = data.removeprefix(b"\xef\xbb\xbf")
    if len(data) > MAX_VALUES and sum(map(data.count, b",[{")) > MAX_VALUES and _TOO_MANY_VALUES.match(data):
        require_at_most(MAX_VALUES, MAX_VALUES + 1, "JSON values")
    with suppress(ValueError):
        return from_json(data, allow_inf_nan=allow_nan)
    try:
        return from_json(_LONE_SURROGATE.sub(rb"\1", data), allow_inf_nan=allow_nan)
    except ValueError as error:
        cause, line, column = found.groups() if (found := _FAULT.match(str(error))) else (str(error), 1, 1)
        if not allow_nan and _is_json_with_nan(data):
            cause = "JSON has no NaN or Infinity"
        raise JsonError(cause, int(line), int(column)) from None


def _is_json_with_nan(data: bytes) -> bool:
    with suppress(ValueError):
        from_json(data, allow_inf_nan=True)
        return True
    return False
