"""A row for each document, as CSV that a spreadsheet opens rightly and safely."""

import codecs
import csv
import re
from typing import IO

from webcluster.cleaning import storable
from webcluster.export.contents import Contents
from webcluster.export.table import Table
from webcluster.inputs.entries import Cell, cell_text

# A spreadsheet set to another list separator starts a new cell after ";" or a tab, and then quotes
# no longer protect a line break. So a formula is disarmed in those places too.
_FORMULA_START = re.compile(
    r"""(?:\A|(?<=[;\t\r\n]))(?=[ "\xa0\u3000]{0,64}+[=+\-@＝＋－＠])|\A(?=\s)(?=\s*+[=+\-@])"""
)
_NUMBER = re.compile(r"[+-]?\d++(?:[.,]\d++)*+(?:[eE][+-]?\d++)?%?")


def write(contents: Contents, file: IO[bytes]) -> None:
    table = Table(contents)
    # Without the byte-order mark, Excel reads the file in the computer's legacy code page.
    writer = csv.writer(codecs.getwriter("utf-8-sig")(file))
    writer.writerow(map(_inert, table.headings))
    writer.writerows(map(_inert, cells) for _, cells in table)


def _inert(cell: Cell | None) -> str:
    if cell is None:
        return ""
    text = cell_text(cell)
    if text[:1].isalnum() and text.isprintable() and ";" not in text:
        return text  # most cells, at a fraction of the cost
    text = storable(text)
    return text if _NUMBER.fullmatch(text) else _FORMULA_START.sub("'", text)
