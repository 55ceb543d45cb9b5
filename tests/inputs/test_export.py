"""CSV exports."""

import csv
import io
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from webcluster.export import ExportRow, csv_lines
from webcluster.inputs.files import read_listing

URL = "https://example.org/a"
ROW = ExportRow(cells=None, id=0, url=URL, title="Café", cluster=0, label="Thé", score=0.123456, reason=None)


def exported(columns, *rows, separator=","):
    text = "".join(csv_lines(columns, rows)).encode().decode("utf-8-sig")
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=separator))


def test_it_is_marked_as_utf8_for_spreadsheets():
    assert "".join(csv_lines([], [ROW])) == (
        f"\ufeffid,url,title,cluster,label,score,reason\r\n0,{URL},Café,0,Thé,0.1235,\r\n"
    )


def test_the_files_own_columns_come_first_and_short_rows_are_padded():
    skipped = replace(ROW, cells=["x"], cluster=None, label=None, score=None, reason="line 3: not a URL")
    assert exported(["Link", "Label"], replace(ROW, cells=[URL, 'a "b",\nc']), skipped) == [
        ["Link", "Label", "cluster", "label_2", "score", "reason"],
        [URL, 'a "b",\nc', "0", "Thé", "0.1235", ""],
        ["x", "", "", "", "", "line 3: not a URL"],
    ]


@pytest.mark.parametrize("formula", ["=1+1", "+A1", "-A1", "@SUM(A1)", " =1", "＝1", "-1+A1"])
def test_a_formula_stays_text_in_every_column(formula):
    heading, row = exported([formula], replace(ROW, cells=[formula], label=formula, reason=formula))
    assert [heading[0], row[0], row[2], row[4]] == [f"'{formula}"] * 4


@pytest.mark.parametrize("value", ["-5", "+1.5", "-1,234.50", "-2e-3", "-4%", "a - b", "a=b"])
def test_numbers_and_prose_are_left_alone(value):
    assert exported(["x"], replace(ROW, cells=[value]))[1][0] == value


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text('=@a;,"\t\r\n \0', max_size=8), st.sampled_from(",;\t"))
def test_no_cell_is_a_formula_whichever_separator_the_spreadsheet_expects(title, separator):
    cells = [cell for row in exported([], replace(ROW, title=title), separator=separator) for cell in row]
    assert not any(cell.lstrip().startswith(("=", "@")) for cell in cells)


def test_an_export_can_be_clustered_again():
    (entry,) = read_listing("".join(csv_lines([], [ROW])).encode()).entries
    assert (entry.url, entry.title) == (URL, "Café")
