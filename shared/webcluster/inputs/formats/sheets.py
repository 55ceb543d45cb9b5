"""A workbook's visible sheets, as rows of text with the values and links behind it."""

import io
import math
import re
import zipfile
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from typing import Any

from python_calamine import CalamineSheet, CalamineWorkbook, PasswordError, SheetVisibleEnum

from webcluster.inputs.bounds import MAX_COLUMNS, MAX_UNPACKED_MB, MAX_VALUES, require_at_most
from webcluster.inputs.entries import Cell, InputError, SheetCell, cell_text
from webcluster.inputs.formats.ods import links_by_sheet
from webcluster.inputs.formats.xlsx import Details, Xlsx
from webcluster.limits import MAX_DOCUMENTS

_MAX_CHARACTERS = 128 * 2**20
_MAX_ROWS = MAX_DOCUMENTS + 1_000  # room for headings and notes
_DAY_ZERO = datetime(1899, 12, 30)
_DAY = timedelta(days=1)
_LITERALS = re.compile(r'"[^"]*"|\\.|\[[^\]]*\]')
_DIGITS_AND_DASHES = re.compile(r"0[0 -]*0")


def parse(data: bytes) -> dict[str, list[Any]]:
    """By each sheet's name, its rows that aren't blank: the number, the texts, and typed cells by column."""
    try:
        return _read(data)
    except (InputError, MemoryError):
        raise
    except PasswordError:
        raise InputError("The workbook has a password. Save it without one.") from None
    except Exception:  # damaged archives fail in many ways
        raise InputError(
            "The file is not a workbook that can be read: it is damaged, or a ZIP archive or document of"
            " another kind. Unpack it, or save the list as XLSX, CSV or text."
        ) from None


def _read(data: bytes) -> dict[str, list[Any]]:
    xlsx, ods_links = None, {}
    if data.startswith(b"PK"):
        archive = zipfile.ZipFile(io.BytesIO(data))
        unpacked = sum(part.file_size for part in archive.infolist())
        require_at_most(MAX_UNPACKED_MB, math.ceil(unpacked / 2**20), "MB in it once unpacked")
        xlsx = Xlsx(archive) if "xl/workbook.xml" in archive.namelist() else None
        ods_links = links_by_sheet(archive) if "content.xml" in archive.namelist() else {}
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    sheets: dict[str, list[Any]] = {}
    rows = cells = characters = 0
    for name in (
        sheet.name for sheet in workbook.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible
    ):
        details = xlsx.details(name) if xlsx else Details(links=ods_links.get(name, {}))
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=False, load_hyperlinks=bool(xlsx))
        require_at_most(MAX_COLUMNS, sheet.width, "columns")
        require_at_most(MAX_VALUES, cells := cells + sheet.width * sheet.height, "cells")
        details.links |= {
            link.range[0]: "#".join(filter(None, (link.target, link.location)))
            for link in (sheet.hyperlinks if xlsx else ())
            if link.target
        }
        sheets[name] = []
        for number, texts, typed in _rows(sheet, details):
            if (rows := rows + 1) > _MAX_ROWS:
                require_at_most(MAX_DOCUMENTS, rows, "documents")
            # Any number of cells can share one long string.
            require_at_most(_MAX_CHARACTERS, characters := characters + sum(map(len, texts)), "characters")
            sheets[name].append((number, texts, typed))
    return sheets


def _rows(sheet: CalamineSheet, details: Details) -> Iterator[tuple[int, list[str], list[tuple[int, Cell]]]]:
    top, left = sheet.start or (0, 0)
    for row, values in enumerate(sheet.to_python(), top):
        cells = [
            _cell(value, details.formats.get((row, column)), details.links.get((row, column)))
            for column, value in enumerate(values, left)
        ]
        texts = list(map(cell_text, cells))
        if "".join(texts).strip():
            yield row + 1, texts, [pair for pair in enumerate(cells) if not isinstance(pair[1], str)]


def _cell(value: object, format: str | None, link: str | None) -> Cell:
    cell: SheetCell = {"text": str(value)}
    if isinstance(value, bool):
        cell = {"text": str(value).upper(), "value": value}
    elif isinstance(value, (int, float)) and math.isfinite(value):
        cell = {"text": _number_text(value, format or ""), "value": value}
        if format:
            cell["format"] = format
        elif not link:
            return int(value) if value == int(value) and abs(value) < 1e15 else float(cell["text"])
    elif isinstance(value, (date, time, timedelta)):
        days, usual_format = _as_days(value)
        cell |= {"value": days, "format": format or usual_format}
    if link:
        cell["link"] = link
    return cell if len(cell) > 1 else cell["text"]


def _number_text(number: float, format: str) -> str:
    """With the percent sign or leading zeros that the sheet shows, but never rounded."""
    pattern = _LITERALS.sub(lambda part: part[0][1:] if part[0] in ("\\-", "\\ ") else "", format)
    pattern = pattern.partition(";")[0]
    if "%" in pattern:
        return f"{100 * number:.15g}%"
    text = f"{number:.15g}"  # all that a spreadsheet shows, and 7 rather than 7.0
    if text.isdigit() and _DIGITS_AND_DASHES.fullmatch(pattern) and len(text) <= pattern.count("0"):
        return pattern.replace("0", "{}").format(*text.zfill(pattern.count("0")))
    return text


def _as_days(value: date | time | timedelta) -> tuple[float, str]:
    if isinstance(value, timedelta):
        return value / _DAY, "[h]:mm:ss"
    if isinstance(value, time):
        return (datetime.combine(_DAY_ZERO, value) - _DAY_ZERO) / _DAY, "hh:mm:ss"
    if isinstance(value, datetime):
        return (value - _DAY_ZERO) / _DAY, "yyyy-mm-dd hh:mm:ss"
    return (value - _DAY_ZERO.date()).days, "yyyy-mm-dd"
