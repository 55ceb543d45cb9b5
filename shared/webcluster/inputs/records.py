"""Finds a document in a JSON object whose field names and nesting someone else chose."""

import json
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from webcluster.inputs.addresses import is_url
from webcluster.inputs.entries import Cell, Entry, Fields
from webcluster.inputs.names import field_of, is_aside, meaning_of

Record = Mapping[str, Any]
_Values = dict[str, dict[str, Any]]  # by our field, then by path; the likeliest first

_NESTING_SEARCHED = 3
_SAMPLED_RECORDS = 100
_MAX_QUOTED = 300


def entry_of(record: Record, fields: Fields | None = None) -> Entry:
    """`fields` maps our names to dotted paths in the record; the rest are found by their usual names."""
    found = {field: list(values.values()) for field, values in _find(record, fields or {}).items()}
    urls = [url for url in _scalars(found.get("url")) if isinstance(url, str)]
    parts = list(_scalars(found.get("id", [])[:1]))  # several in {"kind": "video", "number": 7}
    given_id = ":".join(map(str, parts)) if len(parts) > 1 else next(iter(parts), None)
    return Entry(
        id=str(given_id) if isinstance(given_id, float) else given_id,
        url=next(filter(is_url, urls), urls[0] if urls else None),
        title=text_of(found.get("title"), " "),
        snippet=text_of(found.get("snippet")),
        text=text_of(found.get("text")),
        vector=vector_of(found.get("vector")),
    )


def paths_read(records: Iterable[Record], fields: Fields) -> dict[str, list[str]]:
    """For each of our fields, where the first records hold it."""
    paths: dict[str, dict[str, None]] = defaultdict(dict)
    for _, record in zip(range(_SAMPLED_RECORDS), records, strict=False):
        for field, values in _find(record, fields).items():
            paths[field] |= dict.fromkeys(path for path, value in values.items() if value != [])
    return {field: list(found) for field, found in paths.items() if found}


def absent_paths(records: list[Record], fields: Fields) -> dict[str, str]:
    """The part of the mapping that names nothing in any record, not even an empty value."""
    return {
        field: path
        for field, path in fields.items()
        if not any(True for record in records for _ in values_at(record, path))
    }


def keys_on_offer(records: list[Record]) -> str:
    names = dict.fromkeys(key for record in records[:_SAMPLED_RECORDS] for key in record if key[:1] != "_")
    return ", ".join(names)[:_MAX_QUOTED] or "no fields"


def values_at(value: Any, path: str) -> Iterator[Any]:
    """What "a.b" names, whether it is one key or two, and through any lists on the way."""
    if isinstance(value, list):
        for item in value:
            yield from values_at(item, path)
    elif isinstance(value, Mapping):
        for key, child in value.items():
            if key == path:
                yield child
            elif path.startswith(f"{key}."):
                yield from values_at(child, path[len(key) + 1 :])


def text_at(value: Any, path: str) -> str:
    return text_of(list(values_at(value, path)), " ")


def text_of(value: Any, separator: str = "\n") -> str:
    """Every distinct piece of text in a value of any shape."""
    return separator.join(dict.fromkeys(map(str, _scalars(value))))


def vector_of(value: Any) -> list[float] | None:
    """The list of numbers within a value. Several of one length, as for a page's passages, are averaged."""
    vectors = list(_lists_of_numbers(value))
    if len(vectors) > 1 and len(set(map(len, vectors))) == 1:
        with suppress(OverflowError):  # JSON's integers have no bound
            return [sum(numbers) / len(vectors) for numbers in zip(*vectors, strict=True)]
    return vectors[0] if len(vectors) == 1 else None


def cell_of(value: Any) -> Cell:
    if value is None or (isinstance(value, float) and not math.isfinite(value)):
        return ""
    return value if isinstance(value, (str, int, float)) else json.dumps(value, ensure_ascii=False)


def _lists_of_numbers(value: Any) -> Iterator[list[float]]:
    if isinstance(value, list) and value and set(map(type, value)) <= {int, float}:
        yield value
    elif isinstance(value, (dict, list)):
        for child in value.values() if isinstance(value, dict) else value:
            yield from _lists_of_numbers(child)


def _find(record: Record, fields: Fields) -> _Values:
    found = _by_usual_names(record, set(fields.values()))
    if "vector" in record and "vector" not in fields:
        found["vector"] = {"vector": record["vector"]}
    return found | {field: {path: list(values_at(record, path))} for field, path in fields.items()}


def _by_usual_names(record: Record, taken: set[str]) -> _Values:
    """Each field's values from the outermost level that has any. Only the texts are gathered from several."""
    found: _Values = {}
    level = [(key, key, value) for key, value in record.items()]
    for depth in range(_NESTING_SEARCHED):
        named = []
        deeper: list[tuple[str, str, Any]] = []
        for path, key, value in level:
            if path in taken or is_aside(key):
                continue
            meaning = meaning_of(key.rpartition(".")[2])
            # An "address" may be a street, and a "page" a number. What has a title is a whole document.
            is_no_url = meaning and meaning[0] == "url" and key.lower() != "url" and not _holds_url(value)
            if meaning is None or is_no_url or (isinstance(value, dict) and "title" in value):
                if isinstance(value, dict):
                    deeper += [(f"{path}.{name}", name, child) for name, child in value.items()]
            elif meaning[0] not in found and not (depth and key == "name") and text_of(value):
                named.append((meaning, path, value))
        for (field, _), path, value in sorted(named, key=lambda match: match[0]):
            if field not in found or field not in ("id", "title"):
                found.setdefault(field, {})[path] = value
        level = deeper
    return found


def _holds_url(value: Any) -> bool:
    if isinstance(value, dict) and any(field_of(key) not in ("url", None) for key in value):
        return False
    return any(isinstance(item, str) and is_url(item.strip()) for item in _scalars(value))


def _scalars(value: Any) -> Iterator[str | int | float]:
    if isinstance(value, (dict, list)):
        for child in value.values() if isinstance(value, dict) else value:
            yield from _scalars(child)
    elif (
        (isinstance(value, str) and value)
        or type(value) is int
        or (isinstance(value, float) and math.isfinite(value))
    ):
        yield value
