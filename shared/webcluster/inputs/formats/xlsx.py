"""What an XLSX file holds that calamine doesn't give: number formats and the links in formulas."""

import io
import re
import zipfile
from dataclasses import dataclass, field
from xml.etree import ElementTree

from webcluster.inputs.bounds import MAX_VALUES, require_at_most

Place = tuple[int, int]  # row and column, from 0

_REFERENCE = re.compile(r"([A-Z]{1,3})(\d{1,7})")
_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^>]{0,200}?\br=["']([A-Z]+)(\d+)["'][^>/]{0,200}>""")
_LINK_FORMULA = re.compile(r'HYPERLINK\(\s*"([^"]+)"\s*[,;)]')
# ECMA-376 gives these formats by number alone. Those of dates vary with the reader's country.
_BUILT_IN_FORMATS = {
    "1": "0",
    "2": "0.00",
    "3": "#,##0",
    "4": "#,##0.00",
    "9": "0%",
    "10": "0.00%",
    "11": "0.00E+00",
}


@dataclass
class Details:
    formats: dict[Place, str] = field(default_factory=dict)
    links: dict[Place, str] = field(default_factory=dict)


class Xlsx:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        targets = {part.attrib["Id"]: part.attrib["Target"] for part in self._xml("_rels/workbook.xml.rels")}
        self._paths = {
            sheet.attrib["name"]: "xl/" + targets[value].removeprefix("/").removeprefix("xl/")
            for sheet in self._xml("workbook.xml").iterfind(".//{*}sheet")
            for key, value in sheet.attrib.items()
            if key.endswith("}id")
        }
        self._formats = self._formats_by_style() if "xl/styles.xml" in archive.namelist() else {}

    def details(self, name: str) -> Details:
        """Also refuses a sheet whose far corner would make calamine build a giant grid."""
        sheet = self._archive.read(self._paths[name])
        columns, rows = set(), set()
        for cell in _FILLED_CELL.finditer(sheet):
            columns.add(cell[1])
            rows.add(cell[2])
        width = max((_column_index(letters.decode()) for letters in columns), default=0) + 1
        area = width * max(map(int, rows), default=0)
        require_at_most(MAX_VALUES, area, "cells, counting empty ones up to the furthest that is filled")

        details = Details()
        if self._formats or b"HYPERLINK(" in sheet:
            for _, element in ElementTree.iterparse(io.BytesIO(sheet)):
                if element.tag.endswith("}c") and len(element):
                    self._note(element, details)
                elif element.tag.endswith("}row"):
                    element.clear()
        return details

    def _note(self, cell: ElementTree.Element, details: Details) -> None:
        format = self._formats.get(cell.get("s", ""))
        link = _LINK_FORMULA.match(cell[0].text or "") if cell[0].tag.endswith("}f") else None
        if (format or link) and (reference := _REFERENCE.fullmatch(cell.get("r", ""))):
            place = int(reference[2]) - 1, _column_index(reference[1])
            if format:
                details.formats[place] = format
            if link:
                details.links[place] = link[1]

    def _formats_by_style(self) -> dict[str, str]:
        styles = self._xml("styles.xml")
        own = {
            part.get("numFmtId", ""): part.get("formatCode", "") for part in styles.iterfind("{*}numFmts/*")
        }
        codes = _BUILT_IN_FORMATS | own
        used = (codes.get(style.get("numFmtId", ""), "") for style in styles.iterfind("{*}cellXfs/*"))
        return {
            str(number): code for number, code in enumerate(used) if code.lower() not in ("", "general", "@")
        }

    def _xml(self, part: str) -> ElementTree.Element:
        return ElementTree.fromstring(self._archive.read(f"xl/{part}"))


def _column_index(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters))) - 1
