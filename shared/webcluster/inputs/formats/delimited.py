"""Tells CSV, TSV and their kin from a plain list of URLs, and splits them into rows.

The separator is the one that yields known headings or whole URLs. General sniffers count characters, and so
are misled by a title above the headings and by the commas and semicolons within URLs.
"""

import csv
import re
from collections.abc import Iterator
from itertools import islice, takewhile
from statistics import median_low

from webcluster.inputs.addresses import is_full_url, is_url, tidy
from webcluster.inputs.bounds import MAX_VALUES, require_at_most
from webcluster.inputs.entries import Fields, InputError, Listing
from webcluster.inputs.formats.text import LINE, read_lines
from webcluster.inputs.rows import SAMPLED_ROWS, Row, named_heading_row
from webcluster.inputs.tables import read_table

_SEPARATORS = "\t;,|"  # a tie goes to the earlier, as commas also stand in numbers and in prose
_ONE_COLUMN = "\x1f"  # the separator of a single column, whose cells may hold commas without quotes
_EXCEL_HINT = re.compile(r'\s*+"?sep=([^\r\n"])"?(?=[\r\n])', re.IGNORECASE)
_MARKDOWN_RULE = re.compile(r"\s*+:?-{2,}:?\s*")
_WHOLE_URL = re.compile(r"(?:/|\.(?:html?|pdf|php|aspx?|txt))$")
_END_OF_URL = re.compile(r"[=&_]|%[0-9A-F]{2}|/(?!\d+(?:/|$))|\.[a-z]{2,5}$|\dz$")
_SAMPLED_CHARACTERS = 200_000
_NOTES = 2  # lines of a short table that may be a title or a total
_MAX_REREADS = 20

# The default of 128 kB is less than a page's text. The size of the whole file is bounded elsewhere.
csv.field_size_limit(2**31 - 1)


def separator_of(text: str, fields: Fields) -> str | None:
    """None if the text is not a table."""
    if hint := _EXCEL_HINT.match(text):
        return hint[1]
    start = text[:_SAMPLED_CHARACTERS]
    samples = {mark: list(islice(_rows(start, mark), SAMPLED_ROWS)) for mark in _SEPARATORS}
    headings = {mark: row for mark, rows in samples.items() if (row := named_heading_row(rows, fields))}
    if not headings:
        return _separator_by_shape(samples) or _separator_of_even_rows(samples)
    mark = max(headings, key=lambda mark: (len(headings[mark].named(fields)), len(headings[mark].cells)))
    return mark if len(headings[mark].cells) > 1 else _ONE_COLUMN


def is_surely_table(text: str, separator: str) -> bool:
    """As opposed to Markdown, which may hold a table of its own or a line such as "Books, links"."""
    rows = list(islice(_rows(text[:_SAMPLED_CHARACTERS], separator), SAMPLED_ROWS))
    if not rows or separator == "|":
        return False
    if separator == _ONE_COLUMN:
        return bool(rows[0].named({}) & {"title", "snippet", "text"})
    return median_low(len(row.cells) for row in rows) > 1 and not any(map(_is_bulleted, rows))


def _is_bulleted(row: Row) -> bool:
    return row.line.startswith(("- ", "* ", "+ "))


def read_delimited(text: str, separator: str, fields: Fields) -> Listing:
    if hint := _EXCEL_HINT.match(text):
        text = text[hint.end() :]
    if separator == _ONE_COLUMN:
        heading = named_heading_row(list(islice(_rows(text, separator), SAMPLED_ROWS)), fields)
        if heading and "url" in heading.named(fields):
            return _urls_under(heading.text(0), text)
    require_at_most(MAX_VALUES, text.count(separator), "cells")
    return read_table(_rows(text, separator), fields, "tsv" if separator == "\t" else "csv")


def _urls_under(heading: str, text: str) -> Listing:
    """One column of URLs is a plain list, whose lines may have bullets and remarks."""
    entries = read_lines(text, heading).entries
    for entry in entries:
        entry.cells = [entry.url or ""]
    return Listing(entries, "csv", {"url": heading}, columns=[heading])


def _separator_of_even_rows(samples: dict[str, list[Row]]) -> str | None:
    """For a table with neither links nor known headings, so that its refusal can name the columns."""
    for mark, rows in samples.items():
        rows = [row for row in rows if not row.is_comment()]
        widths = {len(row.cells) for row in rows}
        if len(rows) > 1 and len(widths) == 1 and widths != {1} and not any("//" in row.line for row in rows):
            return None if any(row.has_url() for row in rows) else mark
    return None


def _separator_by_shape(samples: dict[str, list[Row]]) -> str | None:
    # " | " without headings stands between a URL and its title.
    cuts = {mark: cut for mark, rows in samples.items() if mark != "|" and (cut := _rows_cut(rows))}
    if not cuts:
        return None
    mark, cut = max(cuts.items(), key=lambda pair: min(len(row.cells) for row in pair[1]))
    above = takewhile(lambda row: not row.has_url(), samples[mark])
    has_headings = any(len(row.cells) == len(cut[0].cells) and not row.is_comment() for row in above)
    return mark if has_headings or not _is_list_of_urls(cut, mark) else None


def _rows_cut(sample: list[Row]) -> list[Row]:
    """The rows with a URL for a cell, if the separator cuts nearly all of them."""
    rows = [row for row in sample if any(is_url(url := tidy(cell)) and " " not in url for cell in row.cells)]
    cut = [row for row in rows if len(row.cells) > 1]
    is_usual = 2 * len(rows) >= len(sample) - _NOTES and len(cut) >= 0.8 * len(rows)
    return cut if is_usual and any(row.width() > 1 for row in cut) else []


def _is_list_of_urls(rows: list[Row], mark: str) -> bool:
    """URLs may hold commas and semicolons themselves, or have them in between."""
    if all(is_full_url(tidy(cell)) for row in rows for cell in row.cells if cell.strip()):
        return True
    if not all(is_url(row.line) and not re.search(r'[\s"]', row.line) for row in rows):
        return False
    if len(rows) == 1 or len({len(row.cells) for row in rows}) > 1:
        return True
    if all(_WHOLE_URL.search(row.cells[0]) for row in rows) and mark == ",":
        return False
    if all(_goes_on(row.cells[0], row.line[len(row.cells[0]) :]) for row in rows):
        return True
    raise InputError(
        f'In {rows[0].place}, "{mark}" may be part of the URL or start another column. Add a first line of'
        f' headings: either "url", or one for each column, as in "url{mark}note".'
    )


def _goes_on(url: str, rest: str) -> bool:
    """Whether the rest of a line reads as more of its URL, as in "?ids=1,2" or "/7,75399,1.html"."""
    return bool(
        _END_OF_URL.search(rest) or (re.search(r"=[-.\d]+$", url) and re.fullmatch(r"[-.,;\d]+", rest))
    )


def _rows(text: str, separator: str) -> Iterator[Row]:
    """The rows that aren't blank. Left to itself, the reader lets a stray quote swallow the rows below it."""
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
                raise InputError(
                    f"Too many quotes are never closed (line {number}). Save it as CSV."
                ) from None
            position, lines_read = first.end(), number
            reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True, strict=True)
            row = _row_with_stray_quotes(first[0].rstrip("\r\n"), separator, number)
        row.line = first[0].strip()
        if "".join(row.cells).strip() and not _is_markdown_rule(row, separator):
            yield row


def _row_with_stray_quotes(line: str, separator: str, number: int) -> Row:
    cells = line.split(separator)
    if all(cell.count('"') % 2 == 0 for cell in cells):
        return Row(f"line {number}", cells)  # such as: "Jaguar" reviewed
    return Row(f"line {number}", cells, problem="a quote is not closed where its cell ends")


def _is_markdown_rule(row: Row, separator: str) -> bool:
    return separator == "|" and all(_MARKDOWN_RULE.fullmatch(cell) for cell in row.cells if cell)
