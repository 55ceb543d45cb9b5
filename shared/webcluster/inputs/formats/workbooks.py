"""Reads spreadsheets: XLSX, XLS and ODS."""

from collections.abc import Iterator
from typing import Any

from webcluster.inputs.bounds import up_to_limit
from webcluster.inputs.entries import AmbiguousInput, Fields, InputError, Listing
from webcluster.inputs.isolation import parse_apart
from webcluster.inputs.rows import Row
from webcluster.inputs.tables import read_table


def read_workbook(data: bytes, fields: Fields, format: str) -> Listing:
    """The documents of every visible sheet that lists some. Sheets of notes are passed over."""
    tables: dict[str, Listing] = {}
    questions: list[AmbiguousInput] = []
    for name, rows in parse_apart("sheets", data).items():
        try:
            tables[name] = read_table(_rows(name, rows), fields, format)
        except AmbiguousInput as question:
            questions.append(question)
    lists = {name: table for name, table in tables.items() if _is_mostly_documents(table)}
    # A sheet with two columns of links lists documents too, so it can't be passed over.
    about_links = [question for question in questions if question.field == "url" and "url" not in fields]
    if about_links or (questions and not lists):
        raise (about_links or questions)[0]
    lists = lists or {name: table for name, table in tables.items() if table.entries}
    if not lists:
        return Listing([], format)
    (first, listing), *others = lists.items()
    for other, table in others:
        if table.columns != listing.columns:
            raise InputError(
                f'Sheets "{first}" and "{other}" both list documents, under different headings.'
                " Hide or delete the one that you don't want."
            )
    listing.entries = up_to_limit(entry for table in lists.values() for entry in table.entries)
    return listing


def _is_mostly_documents(table: Listing) -> bool:
    return 2 * sum(not entry.problem for entry in table.entries) > len(table.entries)


def _rows(sheet: str, rows: list[Any]) -> Iterator[Row]:
    for number, cells, typed in rows:
        yield Row(f'row {number} of "{sheet}"', cells, dict(typed))
