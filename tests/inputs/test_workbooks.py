"""Spreadsheets."""

import io
import zipfile
from datetime import date

import pytest
import xlsxwriter

from tests.inputs.xls import xls
from webcluster.inputs.entries import InputError, TooManyDocuments, cell_text
from webcluster.inputs.files import read_listing

A, B = "https://example.org/a", "https://example.org/b"


def workbook(hidden=(), **sheets):
    """Each sheet is a list of rows, or a function that writes it."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"strings_to_urls": False, "default_date_format": "yyyy-mm-dd"}) as book:
        for name, content in sheets.items():
            sheet = book.add_worksheet(name)
            if name in hidden:
                sheet.hide()
            if callable(content):
                content(sheet)
            else:
                for number, row in enumerate(content):
                    sheet.write_row(number, 0, row)
    return file.getvalue()


def test_a_table_with_margins_a_title_and_a_sheet_of_notes():
    rows = [
        [],
        ["", "Report"],
        ["", "ID", "URL", "Seen", "Share", "Done"],
        ["", 7, A, date(2026, 3, 1), 0.1 + 0.2, True],
        [],
        ["", 8, "n/a"],
    ]
    listing = read_listing(workbook(Notes=[["Exported on Monday"]], Pages=rows))
    good, bad = listing.entries
    assert listing.columns == ["ID", "URL", "Seen", "Share", "Done"]
    assert (good.id, good.url) == ("7", A)
    assert list(map(cell_text, good.cells)) == ["7", A, "2026-03-01", "0.3", "TRUE"]
    assert bad.problem == 'row 6 of "Pages": not a URL'


def test_links_behind_a_cells_text():
    def write(sheet):
        sheet.write("B2", "Name")
        sheet.write_url("B3", f"{A}#/menu", string="Café")
        sheet.write_formula("B4", f'=HYPERLINK("{B}","Thé")', value="Thé")

    assert [(e.url, e.title) for e in read_listing(workbook(Links=write)).entries] == [
        (f"{A}#/menu", "Café"),
        (B, "Thé"),
    ]


def test_links_behind_the_text_of_an_ods_file():
    def row(*cells):
        cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
        margin = '<table:table-cell table:number-columns-repeated="2"/>'
        return f"<table:table-row>{margin}{''.join(map(cell.format, cells))}</table:table-row>"

    names = (
        f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text")
    )
    gap = '<table:table-row table:number-rows-repeated="3"><table:table-cell/></table:table-row>'
    rows = row("Title", "Link") + gap + row("Tea", f'<text:a xlink:href="{A}">open</text:a>') + row("Oak", B)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content {" ".join(names)} xmlns:xlink="http://www.w3.org/1999/xlink">'
            f'<office:body><office:spreadsheet><table:table table:name="Links">{rows}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    listing = read_listing(file.getvalue())
    assert (listing.format, [(e.title, e.url) for e in listing.entries]) == ("ods", [("Tea", A), ("Oak", B)])


def test_cells_keep_their_links_values_and_formats():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["Page", "Code", "Share", "Price", "Seen"])
        sheet.write_url(1, 0, A, string="Café")
        cells = [(731, "000000"), (0.0825, "0%"), (1234.5, '#,##0.00 "%"'), (46082, "d mmm yyyy")]
        for column, (value, format) in enumerate(cells, 1):
            sheet.write(1, column, value, book.add_format({"num_format": format}))
    (entry,) = read_listing(file.getvalue()).entries
    texts = ["000731", "8.25%", "1234.5", "2026-03-01"]
    assert entry.cells == [
        {"text": "Café", "link": A},
        *({"text": text, "value": v, "format": f} for text, (v, f) in zip(texts, cells, strict=True)),
    ]


def test_visible_sheets_with_the_same_headings_are_one_list():
    data = workbook(hidden=["Old"], May=[["url"], [A]], Old=[["url"], [A]], June=[["url"], [B]])
    assert [entry.url for entry in read_listing(data).entries] == [A, B]


def test_two_different_lists_are_not_chosen_between_silently():
    with pytest.raises(InputError, match='"May" and "June" both list documents'):
        read_listing(workbook(May=[["url"], [A]], June=[["link", "title"], [B, "x"]]))


def test_a_far_corner_is_refused_before_its_grid_is_made():
    def write(sheet):
        sheet.write("A1", A)
        sheet.write("XFD1048576", "x")

    with pytest.raises(TooManyDocuments, match="cells"):
        read_listing(workbook(Sparse=write))


def test_one_long_string_in_many_cells_is_refused():
    with pytest.raises(TooManyDocuments):
        read_listing(workbook(Echo=[["text"], *[["x" * 32_000]] * 5_000]))


def test_an_archive_that_unpacks_to_too_much_is_refused():
    file = io.BytesIO(workbook(Pages=[[A]]))
    archive = zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED, compresslevel=1)
    with archive, archive.open("xl/padding.xml", "w") as part:
        for _ in range(257):
            part.write(bytes(2**20))
    with pytest.raises(TooManyDocuments, match="unpacked"):
        read_listing(file.getvalue())


@pytest.mark.parametrize(
    "data", [workbook(Pages=[[A]])[:900], b"\xd0\xcf\x11\xe0 and so on"], ids=["cut", "ole"]
)
def test_a_damaged_workbook(data):
    with pytest.raises(InputError, match="not a workbook that can be read"):
        read_listing(data)


def test_an_xls_file_reads_as_the_same_sheets_in_xlsx_do():
    sheets = {
        "Pages": [["Report"], [], ["ID", "URL", "Title", "Share"], [7, A, "Café", 0.125], [8, B, "Чай", 2]],
        "Old": [["url"], ["https://example.org/old"]],
    }
    old, new = (read_listing(write(hidden=["Old"], **sheets)) for write in (xls, workbook))
    assert (old.format, old.columns) == ("xls", ["ID", "URL", "Title", "Share"])
    assert [entry.cells for entry in old.entries] == [[7, A, "Café", 0.125], [8, B, "Чай", 2]]
    assert old.entries == new.entries
    with pytest.raises(InputError, match="damaged"):
        read_listing(xls(**sheets)[:600])
