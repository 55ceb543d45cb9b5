"""Writes a job's documents as CSV that a spreadsheet opens rightly and safely."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from webcluster.cleaning import storable
from webcluster.inputs.entries import Cell, cell_text

_OUR_COLUMNS = ("cluster", "label", "score", "reason")
# A spreadsheet set to another list separator starts a new cell after ";" or a tab, and then quotes
# no longer protect a line break. So a formula is disarmed in those places too.
_FORMULA_START = re.compile(
    r"""(?:\A|(?<=[;\t\r\n]))(?=[ "\xa0\u3000]{0,64}+[=+\-@＝＋－＠])|\A(?=\s)(?=\s*+[=+\-@])"""
)
_NUMBER = re.compile(r"[+-]?\d++(?:[.,]\d++)*+(?:[eE][+-]?\d++)?%?")


@dataclass(frozen=True, slots=True)
class ExportRow:
    cells: list[Cell] | None  # its row in the uploaded file
    id: str | int | None
    url: str | None
    title: str
    cluster: int | None
    label: str | None
    score: float | None
    reason: str | None


def csv_lines(columns: Sequence[str], rows: Iterable[ExportRow]) -> Iterator[str]:
    """The headings, then a line for each row. To be encoded as UTF-8, with line ends left as they are."""
    own = list(columns) or ["id", "url", "title"]
    # Without the byte-order mark, Excel reads the file in the computer's legacy code page.
    yield "\ufeff" + _line([*own, *_added_headings(own)])
    for row in rows:
        given = list(map(cell_text, row.cells or ())) if columns else [row.id, row.url, row.title]
        padding = [""] * (len(own) - len(given))
        score = None if row.score is None else round(row.score, 4)
        yield _line([*given[: len(own)], *padding, row.cluster, row.label, score, row.reason])


def _added_headings(own: list[str]) -> Iterator[str]:
    """Ours give way when the file has a "label" of its own, or is itself an export."""
    taken = {heading.strip().casefold() for heading in own}
    for heading in _OUR_COLUMNS:
        unique, number = heading, 1
        while unique in taken:
            number += 1
            unique = f"{heading}_{number}"
        yield unique


def _line(values: Sequence[object]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(_inert("" if value is None else str(value)) for value in values)
    return line.getvalue()


def _inert(cell: str) -> str:
    cell = storable(cell)
    return cell if _NUMBER.fullmatch(cell) else _FORMULA_START.sub("'", cell)
