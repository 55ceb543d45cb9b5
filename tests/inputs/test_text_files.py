"""Lists of URLs and tables, as people type and save them."""

import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from webcluster.inputs.entries import InputError, TooManyDocuments
from webcluster.inputs.files import read_listing
from webcluster.limits import MAX_DOCUMENTS

A, B, C = "https://example.org/a", "https://example.org/b", "https://example.org/c"
TABLE = f"url,title\n{A},Café au lait\n{B},Thé à la menthe\n"


def read(text):
    return read_listing(text.encode())


def urls(text):
    return [entry.problem or entry.url for entry in read(text).entries]


@pytest.mark.parametrize(
    "text",
    [
        f"{A}\n{B}",
        f"{A}\r\n{B}\r\n\r\n",
        f"{A}\r{B}\r",
        f"\ufeff  {A} \n \n\ufeff\u200b{B}\xa0\n",
        f"# my list\n{A}  # the best\n// old\n{B}\n",
        f"- {A}\n* [x] {B}\n",
        f"1. {A}\n2) {B}\n",
        f"[1] {A}\n[2] {B}\n",
        f'<{A}>\n"{B}",\n',
        f"'{A}'\n“{B}”\n",
        f"{A},\n{B};\n",
        f"{A}, {B}",
        f"{A},{B}",
        f"{A} {B}",
        f"{A} | First, of two\n{B} | Second, of two\n",
        f"First - {A}\nSee this ({B}).\n",
        f"[First]({A})\n- [Second]({B})\n",
        f"```text\n{A}\n{B}\n```\n",
        f"\x1b[32m{A}\x1b[0m\n{B}\n",
        f"URL\n{A}\n{B}\n",
        f'"url"\n"{A}"\n"{B}"\n',
        f"For Monday\nLinks:\n- {A}\n- {B}\n",
        f"{A}\t12\n{B}\t13\n",
        f"{A},First page\n{B},Second, with a comma\n",
        f"{A};First page;1,5\n{B};Second;2,5\n",
        f"1,{A}\n2,{B}\n",
        f"# Exported today\nTop pages,Clicks\n{A},12\n{B},13\n",
        f"Seite;Klicks\n{A};1,5\n{B};2,5\n",
        f"Address,Site\n1 High Street,{A}\n2 Low Street,{B}\n",
        f"Image,URL\n{C},{A}\n{C},{B}\n",
        f"| Name | Link |\n|---|---|\n| First | {A} |\n| Second | {B} |\n",
    ],
)
def test_the_same_two_urls(text):
    assert urls(text) == [A, B]


@pytest.mark.parametrize(
    "lines",
    [
        ["example.org", "www.example.org/a?b=1", "localhost:8000/x", "127.0.0.1:81", "пример.рф/а"],
        ["https://example.org/wiki/Washington,_D.C.", "https://example.org/wiki/Paris,_Texas"],
        ["https://example.org/7,75399,1.html", "https://example.org/7,75399,2.html"],
        ["https://example.org/?ids=1,2", "https://example.org/?ids=3,4"],
        ["https://example.org/a;jsessionid=1", "https://example.org/b;jsessionid=2"],
        [A, B, "https://example.org/x,y"],
        ["https://example.org/wiki/Jaguar_(band)", "https://example.org/#/route", "https://example.org/Inc."],
        [f"https://example.org/web/2020/{A}", f"example.org/web/2020/{B}"],
        ["https://example.org/annual report 2020.pdf", "http://[::1]:8000/", "https://me:pw@example.org/"],
    ],
)
def test_urls_come_through_whole(lines):
    assert urls("\n".join(lines)) == lines
    assert urls("\n".join(["url", *lines])) == lines


@pytest.mark.parametrize(
    "text",
    [
        TABLE.replace(",", ";"),
        TABLE.replace(",", "\t"),
        TABLE.replace(",", ", "),
        TABLE.replace("\n", ",\n") + ",,\n",
        "sep=;\n" + TABLE.replace(",", ";"),
        "Monthly report,\n,\n" + TABLE,
        "# Exported: today\nTitle,My export\n" + TABLE,
        TABLE.replace("url,title", "URL ,Page Title"),
        TABLE.replace(B, f"url,title\n{B}"),
        TABLE.replace("\n", "\r"),
        f'"title","link"\n"Café au lait","{A}"\n"Thé à la menthe","{B}"',
        f"#,url,title\n1,{A},Café au lait\n2,{B},Thé à la menthe\n",
    ],
)
def test_the_same_table(text):
    assert [(e.url, e.title) for e in read(text).entries] == [(A, "Café au lait"), (B, "Thé à la menthe")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings_that_spreadsheets_save(encoding):
    assert [e.title for e in read_listing(TABLE.encode(encoding)).entries] == [
        "Café au lait",
        "Thé à la menthe",
    ]


def test_a_table_keeps_its_own_columns_and_cells():
    listing = read(f'ID,Owner,URL,Description,Body\n007,Ann,{A},"One, two","Line\nbreak"\n')
    (entry,) = listing.entries
    assert listing.columns == ["ID", "Owner", "URL", "Description", "Body"]
    assert entry.cells == ["007", "Ann", A, "One, two", "Line\nbreak"]
    assert (entry.id, entry.url, entry.snippet, entry.text) == ("007", A, "One, two", "Line\nbreak")


def test_a_table_without_headings_is_given_some():
    assert read(f"First page,{A}\nSecond page,{B}\n").columns == ["column 1", "url"]
    assert read(f"{A}.html,Cars\n{B}/,Cats\n").columns == ["url", "column 2"]


def test_a_first_row_of_data_is_not_taken_for_headings():
    assert urls("a.example,Website\nb.example,Blog\n") == ["a.example", "b.example"]
    assert urls(f"page.link,title\n{A},First\n") == [A]


def test_texts_need_no_url():
    long = "word " * 50_000
    assert [e.text for e in read(f"text\nCats, dogs; mice\n#tag\n{long}.").entries] == [
        "Cats, dogs; mice",
        "#tag",
        f"{long}.",
    ]


def test_a_title_may_start_with_a_quoted_word():
    assert read(f'title\turl\n"Jaguar" reviewed\t{A}\n').entries[0].title == '"Jaguar" reviewed'


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (f"{A}\n\nnot a url\n{B}", "line 3: not a URL"),
        (f"{A}\nhttps://\n{B}", "line 2: not a URL"),
        (f"{A}\nftp://example.org/x\n{B}", "line 2: not an http or https URL"),
        (f"{A}\njavascript:alert(1)\n{B}", "line 2: not an http or https URL"),
        (f"{A}\n{C}{'x' * 9000}\n{B}", "line 2: longer than"),
        (f'url,title\n{A},"Two\nlines"\nn/a,x\n{B},y', "line 4: not a URL"),
        (f'url,title\n{A},x\n{C},"never closed\n{B},y', "line 3: a quote"),
        (f'url,title\n{A},x\n{C},"closed late\n{B},"y"', "line 3: a quote"),
        (f"url,title\n{A},x\n{C},one,two\n{B},y", "line 3: more cells"),
        (f"url,clicks\n{A},1\n,3\n{B},2", "line 3: no URL and no text"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_malformed_line_is_reported_and_costs_only_itself(text, problem):
    first, second, third = urls(text)
    assert (first, third) == (A, B)
    assert second.startswith(problem)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "It is empty"),
        (b"\xef\xbb\xbf \r\n\n", "It is empty"),
        (b"url,title\n", "No links were found"),
        (b"just some words\nand more", "line 1: not a URL"),
        (f"{A},12\n{B},13".encode(), 'line 1, "," may be part of the URL'),
        (f"From,To\n{A},{B}".encode(), 'links under "From" and "To"'),
        (f"%PDF-1.7\n{A}".encode(), "a PDF"),
        (bytes(range(256)) * 4, "not text"),
    ],
    ids=lambda value: value[:20],
)
def test_a_refusal_names_the_cause(data, cause):
    with pytest.raises(InputError, match=cause):
        read_listing(data)


def test_the_limit_on_documents_is_exact():
    assert len(read("url\n" + f"{A}\n" * MAX_DOCUMENTS).entries) == MAX_DOCUMENTS
    with pytest.raises(TooManyDocuments, match="100,000 documents"):
        read("url,title\n" + f"{A},x\n" * (MAX_DOCUMENTS + 1))


@pytest.mark.parametrize(
    ("start", "piece", "count", "what"),
    [("x", "\n", 6_000_000, "lines"), ("url", ",", 2_000, "columns"), ("<html>", "<b>", 2_000_001, "tags")],
)
def test_a_file_of_padding_is_refused(start, piece, count, what):
    with pytest.raises(TooManyDocuments, match=what):
        read(start + piece * count)


def test_quotes_that_never_close_are_not_searched_for_ever():
    with pytest.raises(InputError, match="quotes are never closed"):
        read("url,title\n" + 'a","b\n' * 2_000)


titles = st.text(st.sampled_from('ab é中,;|\t"\n\r#'), max_size=12).map(lambda text: f"T{text}.")


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(titles, min_size=1, max_size=6), st.sampled_from(",;\t"), st.booleans())
def test_whatever_a_csv_writer_wrote_is_read_back(texts, separator, quote_all):
    rows = [[text, f"{A}/{number},x;y"] for number, text in enumerate(texts)]
    file = io.StringIO()
    quoting = csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL
    csv.writer(file, delimiter=separator, quoting=quoting).writerows([["title", "url"], *rows])
    assert [[entry.title, entry.url] for entry in read(file.getvalue()).entries] == rows


PIECES = [A, "a.org", "url", "text", "sep=", "```", "<a href=", "\x1b[0m", *' ,;|\t\n\r"{}[]():#<>-\0\x1f']


@settings(max_examples=400, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_any_text_gives_a_document_or_a_refusal(text):
    try:
        listing = read(text)
    except InputError:
        return
    assert any(not entry.problem for entry in listing.entries)
    assert all(len(entry.cells or ()) <= len(listing.columns) for entry in listing.entries)


def test_a_crawlers_content_column_is_no_text():
    listing = read_listing(b"Address,Content,Title 1\nhttps://a.example/,text/html; charset=UTF-8,Tides\n")
    assert [(e.url, e.title, e.snippet) for e in listing.entries] == [("https://a.example/", "Tides", "")]


@pytest.mark.parametrize(
    ("line", "urls"),
    [
        (f"看这个：{A}。很好", [A]),
        (f"{A}，很好", [A]),
        (f"詳細（{A}）を参照", [A]),
        (f"「{A}」と{B}（続き）", [A, B]),
        (f"{A}/東京、{B}", [f"{A}/東京", B]),
        (f"（{A}/東京）", [f"{A}/東京"]),
        (f"انظر {A}، ثم", [A]),
        (f"电影 {A}/你好，世界（电影）", [f"{A}/你好，世界（电影）"]),
    ],
)
def test_a_url_ends_at_the_punctuation_of_any_script(line, urls):
    assert [entry.url for entry in read(line).entries] == urls
