"""Finds the list of records within JSON of a kind that no reader knows."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

from webcluster.inputs.addresses import is_full_url
from webcluster.inputs.columns import url_column
from webcluster.inputs.entries import AmbiguousInput, Fields
from webcluster.inputs.names import field_of, is_aside
from webcluster.inputs.records import Record, entry_of, paths_read
from webcluster.inputs.rows import Row

_SAMPLED_RECORDS = 100
_DEEPEST = 6
_MOST_LISTS = 200


class Records(NamedTuple):
    path: str
    items: list[Any]
    fields: Fields  # within an item


def records_within(envelope: Any, fields: Fields) -> Records | None:
    """Its one list of records with links or, failing that, with text.

    Between several, `fields` decides by a path that starts at the envelope, such as "items.link".
    """
    lists: dict[str, list[Any]] = defaultdict(list)
    for path, items in _lists_in(envelope, "", _DEEPEST):
        if path in lists or len(lists) < _MOST_LISTS:
            lists[path] += items
    for path in sorted(lists, key=len, reverse=True):
        if any(f"{theirs}.".startswith(f"{path}.") for theirs in fields.values()):
            inner = {
                ours: theirs.removeprefix(f"{path}.") for ours, theirs in fields.items() if theirs != path
            }
            return Records(path, lists[path], inner)

    found = [Records(path, items, fields) for path, items in lists.items()]
    chosen = [records for records in found if _have_links(records.items)]
    if not chosen and not (
        isinstance(envelope, dict) and _have_links([envelope]) and _have_text([envelope], {})
    ):
        chosen = [records for records in found if _have_text(records.items, fields)]
    if len(chosen) > 1:
        choices = [records.path for records in chosen]
        raise AmbiguousInput(
            f"It has more than one list of records: {', '.join(choices)[:300]}. Choose the one to read.",
            "url",
            choices,
        )
    return chosen[0] if chosen else None


def with_url_key(records: list[Record], fields: Fields) -> Fields:
    """The mapping, with the key that holds links if the records have neither text nor a usual name for it."""
    if "url" in fields or paths_read(records, fields).keys() & {"url", "snippet", "text"}:
        return fields
    sample = [dict(_links_in(record, "")) for record in records[:_SAMPLED_RECORDS]]
    keys = list(dict.fromkeys(key for links in sample for key in links))[:_MOST_LISTS]
    rows = [Row("", [links.get(key, "") for key in keys]) for links in sample]
    column = url_column(keys, rows, range(len(keys)), is_optional=True)
    return fields if column is None else {**fields, "url": keys[column]}


def _lists_in(value: Any, path: str, depth: int) -> Iterator[tuple[str, list[Any]]]:
    """Lists within a page's record belong to it. Those within groups, such as days or folders, are joined."""
    if not depth:
        return
    if isinstance(value, dict):
        value = _as_records(value) or value
    if isinstance(value, dict):
        for key, child in value.items():
            if isinstance(child, (dict, list)) and (not is_aside(key) or key in ("_embedded", "_items")):
                is_nested_folder = isinstance(child, list) and path.rpartition(".")[2] == key
                inner = path if is_nested_folder else f"{path}.{key}" if path else key
                yield from _lists_in(child, inner, depth if is_nested_folder else depth - 1)
    elif isinstance(value, list) and value:
        are_pages = _have_links(value)
        for are_groups, run in groupby(value, lambda item: isinstance(item, dict) and _is_group(item)):
            items = list(run)
            if not are_groups:
                yield path, items
            for item in items if are_groups or not are_pages else ():
                if isinstance(item, dict):
                    yield from _lists_in(item, path, depth if are_groups else depth - 1)


def _is_group(record: Record) -> bool:
    """A folder of links; or a search, whose own link leads to the engine, with its hits."""
    lists = [v for key, v in record.items() if isinstance(v, list) and v and not is_aside(key)]
    lists = [items for items in lists if isinstance(items[0], dict)]
    if not lists or (own := entry_of(record)).snippet or own.text:
        return False
    if not any(_links_in(record, "")):
        return any(_have_links(items) or _is_group(items[0]) for items in lists)
    return not own.title and any(_have_links(items) and entry_of(items[0]).snippet for items in lists)


def _as_records(value: dict[str, Any]) -> list[Any] | None:
    """An object may be a list too: keyed by URL, keyed by id, or by column as pandas writes it."""
    children = list(value.values())
    if all(map(is_full_url, value)):
        return [{"url": url} | (rest if isinstance(rest, dict) else {}) for url, rest in value.items()]
    if _is_keyed_by_id(value) and all(isinstance(child, dict) for child in children):
        return children
    columns = [list(c.values()) if isinstance(c, dict) and _is_keyed_by_id(c) else c for c in children]
    if len(columns) < 2 or not any(map(field_of, value)):
        return None
    if not all(isinstance(column, list) and len(column) == len(columns[0]) for column in columns):
        return None
    if any(isinstance(cell, dict) for column in columns for cell in column):
        return None
    return [dict(zip(value, row, strict=True)) for row in zip(*columns, strict=True)]


def _is_keyed_by_id(value: dict[str, Any]) -> bool:
    return all(any(map(str.isdigit, key)) for key in value)


def _have_links(items: list[Any]) -> bool:
    sample = items[:_SAMPLED_RECORDS]
    linked = (
        any(_links_in(item, "")) or entry_of(item).url if isinstance(item, dict) else is_full_url(item)
        for item in sample
        if isinstance(item, (dict, str))
    )
    return 2 * sum(map(bool, linked)) >= len(sample)


def _have_text(items: list[Any], fields: Fields) -> bool:
    records = (item for item in items if isinstance(item, dict))
    return bool(paths_read(records, fields).keys() & {"title", "snippet", "text"})


def _links_in(record: Record, prefix: str) -> Iterator[tuple[str, str]]:
    for key, value in record.items():
        if isinstance(value, str) and not is_aside(key) and is_full_url(value):
            yield prefix + key, value
        elif isinstance(value, dict) and not prefix and not is_aside(key):
            yield from _links_in(value, f"{key}.")
