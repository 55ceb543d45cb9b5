"""Reads documents from Python's own objects: strings, dicts, data frames and arrays.

pandas and NumPy are recognised by their methods, so that neither has to be installed or imported.
"""

import dataclasses
import math
from collections.abc import Collection, Iterable, Mapping
from typing import Any, get_args

from webcluster.inputs.entries import Entry, Fields, InputError
from webcluster.inputs.names import field_of
from webcluster.inputs.records import Record, absent_paths, entry_of, keys_on_offer
from webcluster.schemas import DocumentField

_EXACT_INTEGERS = 2**53


class BytesGiven(TypeError):
    """Binary data stands where text or a number is wanted."""


def entries_of(
    items: Iterable[Any],
    fields: Fields | None = None,
    has_vectors: bool = False,
    earlier: Fields | None = None,
) -> list[Entry]:
    """`fields` maps our field names to columns or keys; the rest are found by their usual names.

    `earlier` is a mapping that holds too, as far as these items have its keys.
    """
    if isinstance(items, str | bytes | Mapping):
        raise TypeError(f"expected a list of texts or dicts, or a data frame, not one {type(items).__name__}")
    mapped = {str(path) for path in (*(earlier or {}).values(), *(fields or {}).values())}
    listed = [_plain_item(item, mapped) for item in (_records(items) if is_frame(items) else items)]
    records: list[Record] = [item for item in listed if isinstance(item, dict)]
    lost = absent_paths(records, earlier or {})
    inherited = {ours: theirs for ours, theirs in (earlier or {}).items() if ours not in lost}
    fields = inherited | {ours: str(theirs) for ours, theirs in (fields or {}).items()}
    if unknown := fields.keys() - (known := get_args(DocumentField)):
        raise InputError(f"fields: there is no field {min(unknown)!r}; choose from {', '.join(known)}")
    if listed and (absent := absent_paths(records, fields)):
        raise InputError(f"fields: {min(absent.values())!r} is not among {keys_on_offer(records)}")
    entries = [_entry(item, fields, position) for position, item in enumerate(listed)]
    has_content = any(e.url or e.title or e.snippet or e.text or e.vector for e in entries)
    if any(records) and not (has_content or has_vectors):
        raise InputError(
            f"fields: no url, title, snippet or text was found in {keys_on_offer(records)}; "
            'say which holds the text, as in fields={"text": "review"}'
        )
    return entries


def is_frame(value: object) -> bool:
    return hasattr(value, "columns")


def plain(value: Any) -> Any:
    """The value in JSON's types. A data frame's missing values, such as NaN, become None."""
    if value is None or type(value) in (str, int, bool):
        return value
    if isinstance(value, float):
        if value.is_integer() and abs(value) < _EXACT_INTEGERS:
            return int(value)  # one NaN turns a column of ids into floats
        return float(value) if math.isfinite(value) else None
    if hasattr(value, "tolist"):  # a NumPy array or number, or a pandas column
        return plain(value.tolist())
    if isinstance(value, list) and set(map(type, value)) == {float} and math.isfinite(sum(value)):
        return value  # a vector, at a fraction of the cost
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if dataclasses.is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in dataclasses.fields(value)}
    if isinstance(value, bytes):
        raise BytesGiven("expected text, not bytes; decode them first")
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [plain(item) for item in value]
    return None if type(value).__name__ in ("NAType", "NaTType") else str(value)


def _plain_item(item: Any, mapped: Collection[str]) -> Any:
    """A column that is not read may hold anything, such as a checksum or a picture."""
    if not isinstance(item, Mapping):
        return plain(item)
    record = {}
    for key, value in item.items():
        try:
            record[str(key)] = plain(value)
        except BytesGiven as error:
            if str(key) in mapped or field_of(str(key)):
                raise BytesGiven(f"{key}: {error}") from None
    return record


def _records(frame: Any) -> Any:
    return frame.to_dicts() if hasattr(frame, "to_dicts") else frame.to_dict("records")  # Polars, or pandas


def _entry(item: Any, fields: Fields, position: int) -> Entry:
    if isinstance(item, dict):
        return entry_of(item, fields)
    if item is None or isinstance(item, str):
        return Entry(text=item or "")
    raise TypeError(f"document {position}: text must be a string, not {type(item).__name__}")
