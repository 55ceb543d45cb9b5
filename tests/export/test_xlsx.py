"""Workbooks, read back with another library."""

import io
import zipfile
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.exports import ROW, URL, contents_of, node, sheet_of, written
from webcluster.export import xlsx


def documents(rows, columns=(), **fields):
    return sheet_of(written(contents_of(rows, columns, **fields), "xlsx"), "Documents")


def test_the_outline_lists_each_cluster_before_its_subclusters():
    tree = [node(0, "Tea", [0, 1], node(2, "Green", [1], keywords=["sencha", "leaf"])), node(1, "Milk", [2])]
    workbook = written(contents_of([ROW] * 4, clusters=tree, unclustered=[3]), "xlsx")
    assert sheet_of(workbook, "Outline").to_python()[:5] == [
        ["label", "documents", "level", "id", "parent", "keywords"],
        ["Tea", 2, 1, 0, "", ""],
        ["Green", 1, 2, 2, 0, "sencha, leaf"],
        ["Milk", 1, 1, 1, "", ""],
        ["Unclustered", 1, "", "", "", ""],
    ]


@settings(max_examples=30)
@given(
    st.lists(
        st.sampled_from(["=", "{=1}", "+A1", "<r>", "</r>", "&", "_x0041_", " "]), min_size=1, max_size=4
    )
)
def test_text_stays_text(parts):
    text = "".join(parts)
    workbook = written(
        contents_of([replace(ROW, cells=[text])], [text], [node(0, text, [0])], name=text), "xlsx"
    )
    heading, row = sheet_of(workbook, "Documents").to_python()
    assert [heading[0], row[0], row[2]] == [text] * 3
    archive = zipfile.ZipFile(io.BytesIO(workbook))
    assert not any(b"<f" in archive.read(f"xl/worksheets/sheet{number}.xml") for number in (1, 2))


@pytest.mark.parametrize(
    ("format", "cell", "value"),
    [
        *[("csv", text, text) for text in ("00042", "1.234", "1,5", "1e5", "1234567890123456789", "٣")],
        ("csv", "12", 12),
        ("csv", "-0.50", -0.5),
        ("xlsx", "12", "12"),
        ("json", 2**60, str(2**60)),
        ("json", True, True),
    ],
)
def test_a_cell_is_a_number_only_where_nothing_is_lost(format, cell, value):
    found = documents([replace(ROW, cells=[cell])], ["x"], input={"format": format}).to_python()[1][0]
    assert (found, isinstance(found, str)) == (value, isinstance(value, str))


def test_only_web_links_are_live_and_none_past_the_sheets_limit(monkeypatch):
    monkeypatch.setattr(xlsx, "_MAX_LINKS", 2)
    urls = ["file:///etc/passwd", "javascript:alert(1)", URL + "a" * 3000, URL, URL + "b", URL + "c"]
    sheet = documents([replace(ROW, url=url) for url in urls])
    assert [row[1] for row in sheet.to_python()[1:]] == urls
    assert [link.target for link in sheet.hyperlinks] == urls[3:5]


def test_a_link_with_characters_that_xml_forbids_is_encoded():
    (link,) = documents([replace(ROW, url=f"{URL}\uffff b")]).hyperlinks
    assert link.target == f"{URL}%EF%BF%BF%20b"
