"""Which of a table's columns are read, and what the job is told about that."""

import pytest

from webcluster.inputs.entries import AmbiguousInput, InputError
from webcluster.inputs.files import read_listing

A, B, C = "https://a.example/1", "https://b.example/2", "https://c.example/3"
HOME = "https://home.example/"


def read(text, /, **fields):
    return read_listing(text.encode(), fields)


def test_a_table_says_how_it_was_read_and_its_pages_are_fetched():
    listing = read(f"Team;Summary;Link\nred;check later;{A}\n")
    assert (listing.format, listing.fetch) == ("csv", "always")
    assert listing.fields == {"url": "Link", "snippet": "Summary"}


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        (f"Website,Post\n{HOME},{A}\n{HOME},{B}", {"url": "Post"}),
        (f"URL,Found on\n{HOME},{A}\n{HOME},{B}", {"url": "Found on"}),
        (f"Link,Seen on\n{A},{C}\n{B},{HOME}", {"url": "Link"}),
        (f"Domain,Story\na.example,{A}\nb.example,{B}", {"url": "Story"}),
        (f"Cover,Story\n{A}.jpg,{A}\n{B}.png,{B}", {"url": "Story"}),
        (
            f"Target title,Target url,Source title,Source url,Text\nx,{HOME},One,{A},no\nx,{HOME},Two,{B},0",
            {"url": "Source url", "title": "Source title"},
        ),
        (f"Title,Report\nSeite,Klicks,CTR,Rang\n{A},1,2,3\n{B},4,5,6", {"url": "Seite"}),
    ],
)
def test_the_links_are_in_the_column_that_tells_rows_apart(text, fields):
    listing = read(text)
    assert ([entry.url for entry in listing.entries], listing.fields) == ([A, B], fields)


def test_a_sorted_table_is_judged_by_all_of_it():
    rows = [f"{A}/{n // 100},{B}/{n % 100}" for n in range(9_000)]
    with pytest.raises(AmbiguousInput):
        read("\n".join(["Source,Destination", *rows]))


def test_two_columns_of_links_are_a_question_that_fields_answers():
    text = f"Website,Article\n{HOME},{A}\n{C},{B}"
    with pytest.raises(AmbiguousInput) as raised:
        read(text)
    assert (raised.value.field, raised.value.choices) == ("url", ["Website", "Article"])
    assert [entry.url for entry in read(text, url="article").entries] == [A, B]
    with pytest.raises(AmbiguousInput, match='No column is headed "Post"'):
        read(text, url="Post")


@pytest.mark.parametrize("row", ["Description,Text", "Title,Link", "Page,Name"])
@pytest.mark.parametrize("above", ["", "My list\n", "My list,\n,\n"])
def test_a_row_that_reads_like_headings_is_data(above, row):
    titles = [entry.title for entry in read(f"{above}headline,kind\nTea,drink\n{row}\nOak,tree").entries]
    assert titles == ["Tea", row.split(",")[0], "Oak"]


@pytest.mark.parametrize(
    "text",
    [
        "Name,Extension\nAnn Lee,12\nBo Chan,13",
        "Name;Address\nMill;1 High Street\nDairy;2 Low Street",
        "Invoice,File\n7,march.pdf\n8,april.pdf",
        "Name,Login\nAnn,ann.lee\nBo,bo.chan",
        "Name,Content\nMill,12.5\nDairy,7",
        '[{"name": "Mill", "phone": "12"}]',
    ],
)
def test_neither_links_nor_text(text):
    with pytest.raises(AmbiguousInput, match="No links were found"):
        read(text)


def test_a_detail_above_the_headings_may_read_like_one():
    assert [entry.text for entry in read("Title,Notes of May\n\ntitle,text\nOak,A tree").entries] == [
        "A tree"
    ]


def test_a_row_of_totals_is_no_document():
    entries = read(f"Title,URL,Views\nTea,{A},2\nOak,{B},3\nSumme,,5").entries
    assert [entry.problem for entry in entries] == [None, None, "line 4: no URL and no text"]
    assert read("Title,Views\nTea,2\nOak,3\nTotal,5").entries[-1].problem


def test_paths_without_a_site_are_named_as_the_cause():
    with pytest.raises(InputError, match='"Page" holds only paths'):
        read("Page,Views\n/tea,12\n/oak,7")


def test_fields_names_a_column_of_text_and_one_of_vectors():
    listing = read(
        'Export\nReview,Embedding\nToo sweet,"[0.5, -1e-2]"\nStale,n/a', text="Review", vector="Embedding"
    )
    assert [(entry.text, entry.vector) for entry in listing.entries] == [
        ("Too sweet", [0.5, -0.01]),
        ("Stale", None),
    ]
    assert listing.entries[1].problem == "line 4: its vector is not a list of numbers"


def test_terminal_colours_and_a_mentioned_charset_change_nothing():
    text = f"\x1b[1murl\x1b[0m,title\n{A},\x1b[38;5;2mCrème\x1b[m\n{B},<meta charset=koi8-r> explained"
    assert [entry.title for entry in read(text).entries] == ["Crème", "<meta charset=koi8-r> explained"]


@pytest.mark.parametrize(
    "headings", ["Ссылка,Название,Описание", "الرابط,العنوان,الوصف", "链接,标题,摘要", "Odkaz,Název,Popis"]
)
def test_headings_in_other_languages(headings):
    listing = read(f"{headings}\n{A},Tea,Green leaves\n{B},Oak,Brown leaves\n")
    assert listing.fields == dict(zip(("url", "title", "snippet"), headings.split(","), strict=True))


def test_a_heading_that_means_both_title_and_address():
    listing = read(f"العنوان,الوصف\n{A},Green leaves\n{B},Brown leaves\n")
    assert [(entry.url, entry.title) for entry in listing.entries] == [(A, ""), (B, "")]
