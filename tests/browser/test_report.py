"""The exported report, opened from disk."""

import pypdfium2

from tests.support.exports import URL, contents_of, node, written
from webcluster.export.contents import Row


def test_it_opens_offline_and_prints_every_page(browser, tmp_path):
    rows = [Row(n, url=f"{URL}{n}", title=f"No.{n}.") for n in range(200)]
    tree = [
        node(0, "Tea", list(range(150)), node(2, "Green", list(range(50)))),
        node(1, "Milk", list(range(150, 200))),
    ]
    (report := tmp_path / "report.html").write_bytes(written(contents_of(rows, clusters=tree), "html"))
    page, asked, complaints = browser.new_page(offline=True), [], []
    page.on("request", lambda request: asked.append(request.url))
    page.on("console", complaints.append)
    page.goto(report.as_uri())
    printed = pypdfium2.PdfDocument(page.pdf())
    page.locator("svg a", has_text="Milk").locator("foreignObject").click()
    page.wait_for_url("**/*#cluster-1")
    page.close()
    text = "".join(sheet.get_textpage().get_text_bounded() for sheet in printed)
    assert [row.title for row in rows if row.title not in text] == []
    assert (asked, complaints) == ([report.as_uri()], [])
