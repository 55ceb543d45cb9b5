"""What an ODS file holds that calamine doesn't give: the links behind its cells' text."""

import zipfile
from collections import defaultdict
from xml.etree import ElementTree

from webcluster.inputs.formats.xlsx import Place

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_HREF = "{http://www.w3.org/1999/xlink}href"


def links_by_sheet(archive: zipfile.ZipFile) -> dict[str, dict[Place, str]]:
    links: dict[str, dict[Place, str]] = defaultdict(dict)
    sheet, row = "", 0
    with archive.open("content.xml") as content:
        for event, element in ElementTree.iterparse(content, ("start", "end")):
            if event == "start" and element.tag == f"{_TABLE}table":
                sheet, row = element.get(f"{_TABLE}name", ""), 0
            elif event == "end" and element.tag == f"{_TABLE}table-row":
                column = 0
                for cell in element:
                    if (link := cell.find(".//{*}a")) is not None:
                        links[sheet][row, column] = link.get(_HREF, "")
                    column += int(cell.get(f"{_TABLE}number-columns-repeated", 1))
                row += int(element.get(f"{_TABLE}number-rows-repeated", 1))
                element.clear()
    return links
