"""Tells CSV, TSV and their kin from a plain list of URLs, and splits them into rows."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from webcluster.inputs.addresses import is_full_url, is_url
from webcluster.inputs.bounds import MAX_VALUES, require_at_most
from webcluster.inputs.entries import InputError, Listing
from webcluster.inputs.lines import LINE, numbered_lines
from webcluster.inputs.names import meaning_of
from webcluster.inputs.tables import SAMPLED_ROWS, Row, named_heading_row, read_table

_SEPARATORS = "\t,;|"
_NO_SEPARATOR = "\x1f"  # for one column, whose cells may hold commas without quotes
_EXCEL_HINT = re.compile(r'\s*+"?sep=([^\r\n"])"?(?=[\r\n])', re.IGNORECASE)
_MARKDOWN_RULE = re.compile(r"\s*+:?-{2,}:?\s*")
_SAMPLED_CHARACTERS = 200_000
_MAX_REREADS = 20

# The default of 128 kB is less than a page's text. The size of the whole file is bounded elsewhere.
csv.field_size_limit(2**31 - 1)


def read_delimited(text: str) -> Listing | None:
    """None if the text is not a table."""
    separator: str | None
    if hint := _EXCEL_HINT.match(text):
        text, separator = text[hint.end() :], hint[1]
    else:
        sample = text[:_SAMPLED_CHARACTERS]
        samples = {mark: list(islice(_rows(sample, mark), SAMPLED_ROWS)) for mark in _SEPARATORS}
        separator = _separator_by_headings(samples) or _separator_by_shape(sample, samples)
    if separator is None:
        return None
    require_at_most(MAX_VALUES, text.count(separator), "cells")
    return read_table(_rows(text, separator))


def _separator_by_headings(samples: dict[str, list[Row]]) -> str | None:
    headings = {mark: row for mark, rows in samples.items() if (row := named_heading_row(rows))}
    if not headings:
        return None

    def merit(mark: str) -> tuple[int, int]:
        cells = headings[mark].cells
        return sum(meaning_of(cell) is not None for cell in cells), len(cells)

    best = max(headings, key=merit)
    return best if len(headings[best].cells) > 1 else _NO_SEPARATOR


def _separator_by_shape(text: str, samples: dict[str, list[Row]]) -> str | None:
    """A separator that cuts nearly every row alike and leaves a URL as one of its cells."""
    # " | " without headings stands between a URL and its title.
    for mark in _SEPARATORS.removesuffix("|"):
        rows = [row for row in samples[mark] if row.has_url()]
        if not rows or 2 * len(rows) < len(samples[mark]):
            continue
        length, count = Counter(len(row.cells) for row in rows).most_common(1)[0]
        if length < 2 or count < 0.8 * len(rows) or all(row.width() < 2 for row in rows):
            continue
        has_headings = len(samples[mark][0].cells) == length and not samples[mark][0].has_url()
        if has_headings or not _is_list_of_urls(text, rows, mark):
            return mark
    return None


def _is_list_of_urls(text: str, rows: list[Row], mark: str) -> bool:
    """URLs may hold commas and semicolons themselves, or have them in between."""
    if all(is_full_url(row.address(c)) for row in rows for c in range(len(row.cells)) if row.text(c)):
        return True
    lines = list(islice(numbered_lines(text), SAMPLED_ROWS))
    if 2 * sum(is_url(line) and len(line.split()) == 1 for _, line in lines) <= len(lines):
        return False
    if any(re.search(r"\s", mark.join(row.cells)) for row in rows):
        return False
    if len(rows) == 1 or any(
        "?" in row.cells[0] or re.search(r"[/=&%_]|\.[a-z]+$", row.cells[-1]) for row in rows
    ):
        return True
    raise InputError(
        f'{rows[0].place}: "{mark}" may be part of the URL or start another column; add a first line of'
        f' headings, either "url" or "url{mark}note"'
    )


def _rows(text: str, separator: str) -> Iterator[Row]:
    """The rows that aren't blank. A stray quote spoils its own line only."""
    position = lines_read = rereads = 0

    def lines() -> Iterator[str]:
        nonlocal position, lines_read
        while line := LINE.match(text, position):
            position, lines_read = line.end(), lines_read + 1
            yield line[0]

    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True, strict=True)
    while first := LINE.match(text, position):
        number = lines_read + 1
        try:
            row = Row(f"line {number}", next(reader))
        except csv.Error:
            # Each search for a closing quote may run to the end of the file, so their sum is bounded.
            rereads += position - first.end()
            if rereads > _MAX_REREADS * len(text):
                raise InputError(f"line {number}: too many quotes are never closed; save it as CSV") from None
            position, lines_read = first.end(), number
            reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True, strict=True)
            row = _row_with_stray_quotes(first[0].rstrip("\r\n"), separator, number)
        if "".join(row.cells).strip() and not _is_markdown_rule(row, separator):
            yield row


def _row_with_stray_quotes(line: str, separator: str, number: int) -> Row:
    cells = line.split(separator)
    if all(cell.count('"') % 2 == 0 for cell in cells):
        return Row(f"line {number}", cells)  # such as: "Jaguar" reviewed
    return Row(f"line {number}", cells, problem="a quote is not closed where its cell ends")


def _is_markdown_rule(row: Row, separator: str) -> bool:
    return separator == "|" and all(_MARKDOWN_RULE.fullmatch(cell) for cell in row.cells if cell)
