"""A workbook: an outline of the tree, a row for each document, and what an update no longer has.

Text is only ever written as a string, so no cell is a formula.
"""

import math
import re
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain, islice
from tempfile import TemporaryDirectory
from typing import IO, Any

from xlsxwriter import Workbook

from webcluster.export.contents import Contents, link_to
from webcluster.export.table import Table
from webcluster.inputs.entries import Cell, SheetCell, cell_text
from webcluster.outline import change_mark, paths

Cells = Sequence[Cell | None]

# Excel's limits.
_MAX_LINKS = 65_530  # on one sheet
_MAX_LINK_LENGTH = 2_079
_MAX_OUTLINE_LEVEL = 7
_MAX_DIGITS = 15

_ROWS_MEASURED = 100
_MAX_WIDTH = 60
# Not "00042", which is a code, nor "1.234", which is over a thousand in much of the world.
_PLAIN_NUMBER = re.compile(r"-?(?![1-9]\d{0,2}\.\d{3}$)(?:0|[1-9]\d*)(\.\d+)?", re.ASCII)


def write(contents: Contents, file: IO[bytes]) -> None:
    with TemporaryDirectory(prefix="webcluster-") as folder:
        # Each row goes to a file in the folder once the next begins.
        book = Workbook(file, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        _write_outline(_Sheet(book, "Outline"), contents)
        table = Table(contents, identity=("id", "url", "title", "snippet"))
        _Sheet(book, "Documents").write_table(table.headings, _typed_rows(table, contents))
        if contents.job.change and contents.job.change.removed and not contents.is_part:
            removed = ([gone.id, _linked(gone.url), gone.title, gone.cluster] for gone in contents.removed())
            _Sheet(book, "Removed").write_table(("id", "url", "title", "cluster"), removed)
        book.close()


class _Sheet:
    """Written from the top down."""

    def __init__(self, book: Workbook, name: str) -> None:
        self.sheet = book.add_worksheet(name)
        self.row = 0
        self._links = 0
        self._format = cache(lambda **style: book.add_format(style) if style else None)

    def write_table(self, headings: Sequence[str], rows: Iterable[Cells]) -> None:
        rows = iter(rows)
        first = list(islice(rows, _ROWS_MEASURED))
        self.write_headings(headings, first)
        for cells in chain(first, rows):
            self.write_row(cells)
        self.sheet.autofilter(0, 0, self.row - 1, len(headings) - 1)

    def write_headings(self, headings: Sequence[str], sample: Sequence[Cells]) -> None:
        for column, cells in enumerate(zip(headings, *sample, strict=True)):
            longest = max(len(cell_text(cell)) for cell in cells if cell is not None)
            self.sheet.set_column(column, column, min(longest + 4, _MAX_WIDTH))
        self.sheet.freeze_panes(1, 0)
        self.write_row(headings, bold=True, bottom=1)

    def write_row(self, cells: Cells, **style: Any) -> None:
        for column, cell in enumerate(cells):
            if cell is not None and cell != "":
                self.write_cell(column, cell, **style)
        self.row += 1

    def write_cell(self, column: int, cell: Cell, **style: Any) -> None:
        value = cell
        if isinstance(cell, dict):
            value = cell.get("value", cell["text"])
            if "format" in cell:
                style["num_format"] = cell["format"]
            if self._add_link(column, cell.get("link")):
                style |= {"font_color": "#0563C1", "underline": 1}
        place, format = (self.row, column), self._format(**style)
        if isinstance(value, bool):
            self.sheet.write_boolean(*place, value, format)
        elif _fits_a_number(value):
            self.sheet.write_number(*place, value, format)
        else:
            self.sheet.write_string(*place, cell_text(cell), format)

    def _add_link(self, column: int, url: str | None) -> bool:
        link = link_to(url) if url and self._links < _MAX_LINKS else None
        if not link or len(link) > _MAX_LINK_LENGTH:
            return False
        self._links += 1
        return bool(self.sheet.write_url(self.row, column, link) == 0)


def _write_outline(sheet: _Sheet, contents: Contents) -> None:
    job = contents.job
    listed = list(paths(job.clusters))
    columns: dict[str, list[Cell | None]] = {
        "label": [path[-1].label for path in listed],
        "documents": [path[-1].size for path in listed],
        "level": [len(path) for path in listed],
        "id": [path[-1].id for path in listed],
        "parent": [path[-2].id if path[1:] else None for path in listed],
        "keywords": [", ".join(path[-1].keywords) for path in listed],
    }
    if job.change:
        columns["change"] = [change_mark(path[-1]) for path in listed]
    if any(path[-1].summary for path in listed):
        columns["summary"] = [path[-1].summary for path in listed]
    rows = list(zip(*columns.values(), strict=True))
    sheet.write_headings(list(columns), rows)
    sheet.sheet.outline_settings(symbols_below=False)
    for path, (label, *rest) in zip(listed, rows, strict=True):
        depth = min(len(path) - 1, _MAX_OUTLINE_LEVEL)
        sheet.sheet.set_row(sheet.row, options={"level": depth})
        sheet.write_cell(0, label, indent=depth, bold=not depth)
        sheet.write_row([None, *rest])
    for name, positions in (("Unclustered", job.unclustered), ("Skipped", job.skipped)):
        if positions:
            sheet.write_row([name, len(positions)], italic=True)
    gone = job.change.gone_clusters if job.change and not contents.is_part else []
    for line in ("", contents.title, *contents.facts(), *(f"Gone: {cluster.label}" for cluster in gone)):
        sheet.write_row([line], font_color="#595959")


def _typed_rows(table: Table, contents: Contents) -> Iterable[Cells]:
    """With each document's URL as a link and, as a CSV file has only text, its numbers as numbers."""
    source = contents.job.input
    untyped = len(contents.columns) if source and source.format in ("csv", "tsv") else 0
    for row, cells in table:
        cells[:untyped] = map(_as_number, cells[:untyped])
        yield [_linked(row.url) if cell == row.url else cell for cell in cells]


def _linked(url: str | None) -> SheetCell | None:
    return {"text": url, "link": url} if url else None


def _as_number(cell: Cell | None) -> Cell | None:
    """Only where the sheet will show the very same digits."""
    if not isinstance(cell, str) or len(cell) > _MAX_DIGITS or not (number := _PLAIN_NUMBER.fullmatch(cell)):
        return cell
    return {"text": cell, "value": float(cell), "format": "0" + re.sub(r"\d", "0", number[1] or "")}


def _fits_a_number(value: object) -> bool:
    """A longer integer, such as an id, would lose its last digits."""
    if isinstance(value, int):
        return bool(abs(value) < 10**_MAX_DIGITS)
    return isinstance(value, float) and math.isfinite(value)
