"""A workbook's visible sheets, as rows of text."""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

from python_calamine import CalamineSheet, CalamineWorkbook, PasswordError, SheetVisibleEnum

from webcluster.inputs.bounds import MAX_COLUMNS, MAX_VALUES, require_at_most
from webcluster.inputs.entries import InputError
from webcluster.limits import MAX_DOCUMENTS

_MAX_UNPACKED = 256 * 2**20
_MAX_CHARACTERS = 128 * 2**20
_MAX_ROWS = MAX_DOCUMENTS + 1_000  # room for headings and notes
_REFERENCE = re.compile(r"([A-Z]{1,3})(\d{1,7})")
_CELL = re.compile(rb"""<(?:\w+:)?c\s[^>]{0,200}?\br=["']([A-Z]+)(\d+)["'][^>/]{0,200}>""")
_LINK_FORMULA = re.compile(r'HYPERLINK\(\s*"([^"]+)"\s*[,;)]')

Links = dict[int, dict[int, str]]  # by row, then by column


def parse(data: bytes) -> dict[str, list[Any]]:
    """By each sheet's name, its rows that aren't blank: the number, the cells, and the links by column."""
    try:
        return _read(data)
    except (InputError, MemoryError):
        raise
    except PasswordError:
        raise InputError("the workbook has a password; save it without one") from None
    except Exception:  # damaged archives fail in many ways
        raise InputError(
            "the file is not a workbook that can be read; save it as XLSX, CSV or text"
        ) from None


def _read(data: bytes) -> dict[str, list[Any]]:
    archive = zipfile.ZipFile(io.BytesIO(data)) if data.startswith(b"PK") else None
    if archive:
        require_at_most(_MAX_UNPACKED, sum(part.file_size for part in archive.infolist()), "unpacked bytes")
    paths = _xlsx_sheet_paths(archive) if archive else {}
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    sheets: dict[str, list[Any]] = {}
    rows = cells = characters = 0
    for name in (
        sheet.name for sheet in workbook.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible
    ):
        links = _inspect(archive.read(paths[name])) if archive and name in paths else {}
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=False, load_hyperlinks=name in paths)
        require_at_most(MAX_COLUMNS, sheet.width, "columns")
        require_at_most(MAX_VALUES, cells := cells + sheet.width * sheet.height, "cells")
        if name in paths:
            for link in sheet.hyperlinks:
                (row, column), _ = link.range
                if link.target:
                    links.setdefault(row, {})[column] = link.target
        sheets[name] = []
        for number, texts, targets in _rows(sheet, links):
            if (rows := rows + 1) > _MAX_ROWS:
                require_at_most(MAX_DOCUMENTS, rows, "documents")
            # Any number of cells can share one long string.
            require_at_most(_MAX_CHARACTERS, characters := characters + sum(map(len, texts)), "characters")
            sheets[name].append((number, texts, targets))
    return sheets


def _rows(sheet: CalamineSheet, links: Links) -> Iterator[tuple[int, list[str], list[tuple[int, str]]]]:
    top, left = sheet.start or (0, 0)
    for row, values in enumerate(sheet.to_python(), top):
        texts = list(map(_text_of, values))
        if "".join(texts).strip():
            yield row + 1, texts, [(column - left, url) for column, url in links.get(row, {}).items()]


def _text_of(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.15g}"  # all that a spreadsheet shows, and 7 rather than 7.0
    return str(value).upper() if isinstance(value, bool) else str(value)


def _xlsx_sheet_paths(archive: zipfile.ZipFile) -> dict[str, str]:
    if "xl/workbook.xml" not in archive.namelist():
        return {}
    relations = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {relation.attrib["Id"]: relation.attrib["Target"] for relation in relations}
    return {
        sheet.attrib["name"]: "xl/" + targets[value].removeprefix("/").removeprefix("xl/")
        for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        for key, value in sheet.attrib.items()
        if key.endswith("}id")
    }


def _inspect(sheet: bytes) -> Links:
    """Refuses a sheet whose far corner would make a giant grid, and finds its HYPERLINK formulas."""
    columns, rows = set(), set()
    for cell in _CELL.finditer(sheet):
        columns.add(cell[1])
        rows.add(cell[2])
    width = max((_column_index(letters.decode()) for letters in columns), default=0) + 1
    height = max(map(int, rows), default=0)
    require_at_most(
        MAX_VALUES, width * height, "cells, counting empty ones up to the furthest that is filled"
    )
    links: Links = {}
    if b"HYPERLINK(" in sheet:  # calamine gives only the text that such a formula shows
        for _, element in ElementTree.iterparse(io.BytesIO(sheet)):
            if element.tag.endswith("}c"):
                formula = _LINK_FORMULA.match(element.findtext("{*}f") or "")
                if formula and (place := _REFERENCE.fullmatch(element.get("r", ""))):
                    links.setdefault(int(place[2]) - 1, {})[_column_index(place[1])] = formula[1]
            elif element.tag.endswith("}row"):
                element.clear()
    return links


def _column_index(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters))) - 1
