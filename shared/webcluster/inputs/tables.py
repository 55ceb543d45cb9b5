"""Turns rows of cells, from a CSV file or a workbook, into documents."""

import re
from collections.abc import Iterable
from itertools import chain, islice

from webcluster.inputs.addresses import checked, is_full_url, urls_in_cell
from webcluster.inputs.bounds import MAX_COLUMNS, require_at_most, up_to_limit
from webcluster.inputs.columns import Columns, choose_columns
from webcluster.inputs.entries import Entry, Fields, Listing
from webcluster.inputs.names import field_of, simplified
from webcluster.inputs.rows import SAMPLED_ROWS, Row, heading_row

_BETWEEN_NUMBERS = re.compile(r"[\s,;]+")


def read_table(rows: Iterable[Row], fields: Fields, format: str) -> Listing:
    """Blank rows must have been left out. Raises AmbiguousInput if the columns to read aren't clear."""
    names, body = _headings_and_body(rows, fields)
    if not body:
        return Listing([], format)
    width = max(len(row.cells) for row in body)
    require_at_most(MAX_COLUMNS, width, "columns")
    # Margins and trailing separators make columns with no heading and no value.
    used = {column for column, name in enumerate(names) if name}
    for row in body:
        used.update(column for column, cell in enumerate(row.cells) if cell)
    kept = sorted(used)
    labels = {column: f"column {number}" for number, column in enumerate(kept, 1)}
    labels |= {column: name for column, name in enumerate(names) if name}
    headings = [labels.get(column, "") for column in range(max(width, len(names)))]
    columns = choose_columns(headings, body, fields)

    entries = [_entry_of(row, columns, len(names)) for row in body]
    if _ends_with_totals(entries):
        entries[-1].problem = entries[-1].problem or f"{body[-1].place}: no URL and no text"
    for entry, row in zip(entries, body, strict=True):
        entry.cells = [row.typed.get(c, row.cells[c]) for c in kept[: len(row.cells)] if c < len(row.cells)]
    read_from = {
        field: ", ".join(
            headings[column] for column in (found if field in ("snippet", "text") else found[:1])
        )
        for field, found in columns.items()
    }
    if not names and "url" in columns:
        headings[columns["url"][0]] = "url"
    shown = [names[column] if column < len(names) else headings[column] for column in kept]
    return Listing(entries, format, read_from, fetch="always", columns=shown, notes=_notes(body, columns))


def _notes(body: list[Row], columns: Columns) -> list[str]:
    if "url" not in columns:
        has_text = columns.keys() & {"snippet", "text", "vector"}
        return [] if has_text else ["No links were found, so the rows are sorted by their titles alone."]
    crowded = [row for row in body if len(urls_in_cell(row.text(columns["url"][0]))) > 1]
    if not crowded:
        return []
    return [
        f"Where a cell holds several URLs only the first is read: {len(crowded):,}, from {crowded[0].place}."
    ]


def _headings_and_body(rows: Iterable[Row], fields: Fields) -> tuple[list[str], list[Row]]:
    rows = iter(rows)
    sample = list(islice(rows, SAMPLED_ROWS))
    heading = heading_row(sample, fields)
    start = sample.index(heading) + 1 if heading else 0
    names = [cell.strip() for cell in heading.cells] if heading else []
    # Two lists pasted together have their headings in the middle.
    url_columns = [column for column, name in enumerate(names) if field_of(name) == "url"]
    above = [row for row in sample[:start] if any(is_full_url(row.address(c)) for c in url_columns)]
    starts_with_text = bool(names) and field_of(names[0]) in ("title", "snippet", "text")

    def is_data(row: Row) -> bool:
        if row.is_comment() and not starts_with_text:
            return False
        return not (names and row.text(0) == names[0] and [cell.strip() for cell in row.cells] == names)

    return names, up_to_limit(filter(is_data, chain(above, sample[start:], rows)))


def _ends_with_totals(entries: list[Entry]) -> bool:
    """Such a row has only a word where the titles stand."""
    *others, last = entries
    if not others or last.url or last.snippet or last.text:
        return False
    return all(entry.url for entry in others) or simplified(last.title) in ("total", "totals", "grandtotal")


def _entry_of(row: Row, columns: Columns, headings: int) -> Entry:
    def texts(name: str) -> list[str]:
        return list(dict.fromkeys(filter(None, map(row.text, columns.get(name, ())))))

    problem = row.problem
    if headings and any(map(str.strip, row.cells[headings:])):
        problem = f"more cells than the {headings} headings; put quotes around a cell that holds a separator"
    if problem:
        return Entry(problem=f"{row.place}: {problem}")
    entry = Entry(
        id=next(iter(texts("id")), None),
        url=row.address(columns["url"][0]) if "url" in columns else None,
        title=next(iter(texts("title")), ""),
        snippet="\n".join(texts("snippet")),
        text="\n".join(texts("text")),
    )
    if "vector" in columns:
        try:
            written = row.text(columns["vector"][0]).strip("[]{}() ")
            entry.vector = list(map(float, _BETWEEN_NUMBERS.split(written)))
        except ValueError:
            entry.problem = f"{row.place}: its vector is not a list of numbers"
    return checked(entry, row.place)
