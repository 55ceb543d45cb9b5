"""Reads spreadsheets: XLSX, XLS and ODS."""

from collections.abc import Iterator
from typing import Any

from webcluster.inputs.bounds import up_to_limit
from webcluster.inputs.entries import InputError, Listing
from webcluster.inputs.parsers import parse_apart
from webcluster.inputs.tables import Row, read_table

_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def is_workbook(data: bytes) -> bool:
    return data.startswith(_SIGNATURES)


def read_workbook(data: bytes) -> Listing:
    """The documents of every visible sheet that lists some. Sheets of notes are passed over."""
    sheets = parse_apart("sheets", data)
    tables = {name: table for name, rows in sheets.items() if (table := read_table(_rows(name, rows)))}
    lists = {name: table for name, table in tables.items() if _is_mostly_documents(table)} or tables
    if not lists:
        return Listing([])
    first, *others = lists
    for other in others:
        if lists[other].columns != lists[first].columns:
            raise InputError(
                f'sheets "{first}" and "{other}" both list documents, under different headings;'
                " hide or delete the one that you don't want"
            )
    entries = up_to_limit(entry for table in lists.values() for entry in table.entries)
    return Listing(entries, columns=lists[first].columns)


def _is_mostly_documents(table: Listing) -> bool:
    return 2 * sum(not entry.problem for entry in table.entries) > len(table.entries)


def _rows(sheet: str, rows: list[Any]) -> Iterator[Row]:
    for number, cells, links in rows:
        yield Row(f'row {number} of "{sheet}"', cells, dict(links))
