"""CSV exports."""

import csv
import io
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.exports import ROW, URL, contents_of, node, written
from webcluster.export.contents import Row
from webcluster.inputs.files import read_listing

OURS = ["cluster", "label", "score", "reason", "subcluster", "path"]


def exported(columns, *rows, separator=",", **fields):
    text = written(contents_of(rows, columns, **fields), "csv").decode("utf-8-sig")
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=separator))


def test_it_is_marked_as_utf8_for_spreadsheets():
    assert written(contents_of([ROW]), "csv").decode() == (
        f"\ufeffid,url,title,{','.join(OURS)}\r\n0,{URL},Café,0,Thé,0.1235,,,Thé\r\n"
    )


def test_the_files_own_columns_come_first_and_short_rows_are_padded():
    skipped = Row(1, cells=["x"], reason="line 3: not a URL")
    assert exported(["Link", "Label"], replace(ROW, cells=[URL, 'a "b",\nc']), skipped) == [
        ["Link", "Label", "cluster", "label_2", *OURS[2:]],
        [URL, 'a "b",\nc', "0", "Thé", "0.1235", "", "", "Thé"],
        ["x", "", "", "", "", "line 3: not a URL", "", ""],
    ]


def test_a_row_names_its_top_cluster_its_deepest_and_the_labels_between():
    tree = [node(0, "Tea", [0], node(1, "Green", [0], node(2, "Sencha", [0])))]
    assert exported([], ROW, clusters=tree)[1][3:] == ["0", "Tea", "0.1235", "", "2", "Tea > Green > Sencha"]


@pytest.mark.parametrize(("text", "added"), [("Our café", ["url"]), (URL, [])])
def test_a_link_behind_other_text_gets_a_column(text, added):
    heading, row = exported(["Page"], replace(ROW, cells=[{"text": text, "link": URL}]))
    assert (heading[7:], row[7:]) == (added, [URL] * len(added))


@pytest.mark.parametrize("formula", ["=1+1", "+A1", "-A1", "@SUM(A1)", " =1", "＝1", "-1+A1"])
def test_a_formula_stays_text_in_every_column(formula):
    row = replace(ROW, cells=[formula], reason=formula)
    heading, row = exported([formula], row, clusters=[node(0, formula, [0])])
    assert [heading[0], row[0], row[2], row[4], row[6]] == [f"'{formula}"] * 5


@pytest.mark.parametrize("value", ["-5", "+1.5", "-1,234.50", "-2e-3", "-4%", "a - b", "a=b"])
def test_numbers_and_prose_are_left_alone(value):
    assert exported(["x"], replace(ROW, cells=[value]))[1][0] == value


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text('=@a;,"\t\r\n \0', max_size=8), st.sampled_from(",;\t"))
def test_no_cell_is_a_formula_whichever_separator_the_spreadsheet_expects(title, separator):
    cells = [cell for row in exported([], replace(ROW, title=title), separator=separator) for cell in row]
    assert not any(cell.lstrip().startswith(("=", "@")) for cell in cells)


def test_an_export_can_be_clustered_again():
    (entry,) = read_listing(written(contents_of([ROW]), "csv")).entries
    assert (entry.url, entry.title) == (URL, "Café")
