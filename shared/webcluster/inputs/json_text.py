"""The one JSON loader, for request bodies, files and search engines' replies."""

import json
import math
import re
from typing import Any

from webcluster.inputs.bounds import MAX_VALUES, require_at_most
from webcluster.inputs.entries import InputError
from webcluster.limits import MAX_JSON_DEPTH

_MAX_DIGITS = 100
_STRING = r'"(?:[^"\\]++|\\.)*+"'
_TOKEN = re.compile(rf"{_STRING}|[\[\]{{}}]|[-+.\w]+", re.DOTALL)
# Outside strings, each comma and opening bracket announces one value.
_TOO_MANY_VALUES = re.compile(rf'(?:(?:[^",\[{{]++|{_STRING})*+[,\[{{]){{{MAX_VALUES + 1}}}+', re.DOTALL)


class JsonError(InputError):
    def __init__(self, fault: json.JSONDecodeError) -> None:
        self.cause = fault.msg.removesuffix(" at").removesuffix(" starting")
        before = fault.doc[max(0, fault.pos - 200) : fault.pos].rstrip()
        if before.endswith(",") and fault.doc.startswith(("]", "}"), fault.pos):
            self.cause = "remove the comma before this bracket"
        self.column = fault.colno
        super().__init__(f"not valid JSON at line {fault.lineno}, column {fault.colno}: {self.cause}")


class _BadNumber(Exception):
    """Holds the number as it was written."""


def load_json(data: bytes | str, *, nan_as_null: bool = False) -> Any:
    """Parses strict JSON of bounded depth and size. A byte-order mark and lone surrogates are let through."""
    try:
        text = data if isinstance(data, str) else data.decode(json.detect_encoding(data), "surrogatepass")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1 if isinstance(data, bytes) else 1
        raise InputError(f"line {line} is not UTF-8; save the JSON as UTF-8") from None
    text = text.removeprefix("\ufeff")
    if sum(map(text.count, ",[{")) > MAX_VALUES and _TOO_MANY_VALUES.match(text):
        require_at_most(MAX_VALUES, MAX_VALUES + 1, "JSON values")
    try:
        value = (_NAN_DECODER if nan_as_null else _DECODER).decode(text)
    except json.JSONDecodeError as error:
        raise JsonError(error) from None
    except _BadNumber as error:
        position = next((token.start() for token in _TOKEN.finditer(text) if token[0] == error.args[0]), 0)
        fault = json.JSONDecodeError("a number must be finite and of ordinary size", text, position)
        raise JsonError(fault) from None
    except RecursionError:
        raise _too_deep(text) from None
    if _is_too_deep(value):
        raise _too_deep(text)
    return value


def _integer(written: str) -> int:
    if len(written) > _MAX_DIGITS:
        raise _BadNumber(written)
    return int(written)


def _finite(written: str) -> float:
    if not math.isfinite(number := float(written)):
        raise _BadNumber(written)
    return number


_DECODER = json.JSONDecoder(parse_int=_integer, parse_float=_finite, parse_constant=_finite)
# Python and pandas write NaN into files where a value is missing.
_NAN_DECODER = json.JSONDecoder(parse_int=_integer, parse_float=_finite, parse_constant=lambda _: None)


def _is_too_deep(value: Any) -> bool:
    level: list[Any] = [[value]]
    for _ in range(MAX_JSON_DEPTH + 1):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, (dict, list))
        ]
        if not level:
            return False
    return True


def _too_deep(text: str) -> JsonError:
    depth = position = 0
    for token in _TOKEN.finditer(text):
        position = token.start()
        depth += (text[position] in "[{") - (text[position] in "]}")
        if depth > MAX_JSON_DEPTH:
            break
    return JsonError(json.JSONDecodeError(f"nested more than {MAX_JSON_DEPTH} levels deep", text, position))
