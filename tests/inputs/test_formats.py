"""Feeds, sitemaps, outlines, Markdown, HTML, other programs' JSON, and what is not read."""

import bz2
import gzip
import json
import subprocess
import sys

import pytest

from webcluster.inputs.entries import AmbiguousInput, InputError, TooManyDocuments
from webcluster.inputs.files import read_listing
from webcluster.inputs.job_requests import is_file_json

A, B = "https://example.org/a?x=1&y=2", "https://example.org/b"
XA = A.replace("&", "&amp;")
OTHER = "https://elsewhere.example/"
RECORDS = [{"url": A, "title": "Thé", "summary": "Leaves"}, {"url": B, "title": "Oak"}]

FILES = {
    "rss": f"""\n<?xml version="1.0"?><!-- made today --><rss><channel><link>{B}</link>
        <item><title>Thé</title><link>{A}</link><description><![CDATA[Leaves]]></description></item>
        <item><title>Oak</title><guid>{B}</guid><undeclared:x/>
        <enclosure url="{OTHER}"/></item></channel></rss>""",
    "atom": f"""<feed xmlns="http://www.w3.org/2005/Atom" xml:base="{B}">
        <entry><title>Thé</title><link rel="edit" href="{OTHER}"/><link href="{XA}"/>
        <summary>Leaves</summary></entry><entry><title>Oak</title><link href="/b"/></entry></feed>""",
    "json-feed": json.dumps({"version": "https://jsonfeed.org/version/1.1", "items": RECORDS}),
    "opml": f"""<opml><body><outline text="Folder">
        <outline text="Thé" xmlUrl="{OTHER}" htmlUrl="{XA}" description="Leaves"/>
        <outline type="link" title="Oak" url="{B}"/></outline></body></opml>""",
    "pinboard": f"""<posts><post href="{XA}" description="Thé" extended="Leaves"/>
        <post href="{B}" description="Oak"/></posts>""",
    "xbel": f"""<xbel><folder><title>Plants</title><bookmark href="{XA}"><title>Thé</title>
        <desc>Leaves</desc></bookmark></folder><bookmark href="{B}"><title>Oak</title></bookmark></xbel>""",
    "bookmarks": f"""<!DOCTYPE NETSCAPE-Bookmark-file-1><DL><p><DT><A HREF="{XA}">Thé</A>\n<DD>Leaves
        <DT><A HREF="{B}">Oak</A><DT><H3>Later</H3><DD>About the folder<DL><p></DL></DL>""",
    "markdown": f"""<p align="center"><a href="{OTHER}"><img src="logo.png"></a></p>\n\n# Links
[![build]({OTHER}b.svg)]({OTHER}) [Top](#links)\n\n- [**Thé**]({A} "tip"): Leaves\n- [Oak][tree]

```\ncurl {OTHER}\n```\n\n[tree]: {B}\n""",
    "json": json.dumps({"title": "Saved", "url": OTHER, "data": {"count": 2, "things": RECORDS}}),
}


def read(text, **fields):
    return read_listing(text.encode(), fields)


def urls(text):
    return [entry.problem or entry.url for entry in read(text).entries]


@pytest.mark.parametrize("format", FILES)
def test_the_same_two_pages(format):
    listing = read_listing(gzip.compress(FILES[format].encode("utf-16" if len(format) % 2 else "utf-8")))
    assert [(e.url, e.title, e.snippet) for e in listing.entries] == [(A, "Thé", "Leaves"), (B, "Oak", "")]
    assert (listing.format, listing.fetch) == (format, "missing" if format == "json" else "always")


def test_pinboards_json_has_its_title_under_description():
    listing = read(json.dumps([{"href": B, "description": "Oak", "extended": "A tree", "shared": False}]))
    assert [(e.title, e.snippet, e.cells[-1]) for e in listing.entries] == [("Oak", "A tree", False)]
    assert listing.fetch == "always"


def test_markup_is_decoded_as_it_declares():
    feed = (
        f'<?xml version="1.0" encoding="koi8-r"?><rss><item><title>Дуб</title><link>{B}</link></item></rss>'
    )
    assert read_listing(feed.encode("koi8-r")).entries[0].title == "Дуб"


def test_a_sitemap_gives_its_pages_and_an_index_its_sitemaps():
    image = f'<i:image xmlns:i="i"><i:loc>{OTHER}</i:loc></i:image>'
    locations = f"<url><loc><![CDATA[{A}]]></loc>{image}</url><url><loc>\n{B}\n</loc></url>"
    assert urls(f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{locations}</urlset>') == [A, B]
    index = read(f"<sitemapindex><sitemap><loc>{B}</loc></sitemap></sitemapindex>")
    assert (index.entries, index.sitemaps) == ([], [B])


def test_an_entity_reads_no_file(tmp_path):
    (secret := tmp_path / "secret").write_text("hidden")
    declared = f'<!DOCTYPE rss [<!ENTITY x SYSTEM "{secret.as_uri()}">]>'
    (entry,) = read(f"{declared}<rss><item><title>&x;</title><link>{B}</link></item></rss>").entries
    assert "hidden" not in entry.title


@pytest.mark.parametrize(
    "head",
    [
        '<base href="https://example.org/x/y">',
        '<link rel="canonical" href="https://example.org/q/r"><base href="/x/">',
        "<!-- saved from url=(0022)https://example.org/x/ -->",
    ],
)
def test_relative_links_start_from_the_pages_address(head):
    assert urls(f'<html>{head}<a href="../b">Oak</a><a href="news.de">News</a>') == [
        B,
        "https://example.org/x/news.de",
    ]


def test_a_relative_link_is_never_taken_for_a_host():
    assert urls(f'<a href="{B}">Oak</a><a href="news.de">News</a>')[1].startswith("link 2: it is relative")


def test_markdown_mixed_with_plain_addresses():
    listing = read(f"## Socket.io\n[Thé]({A})\n{B}/__init__\nexample.net\n\nSee the [licence](LICENSE).")
    assert [entry.url for entry in listing.entries] == [A, f"{B}/__init__", "https://example.net"]
    assert listing.notes[0].endswith("left out: 1.")


@pytest.mark.parametrize(
    "start", ["<h1>Links</h1>\n", "---\ntitle: Links\n---", f"Run:\n```\ncurl {OTHER}\n```"]
)
def test_markdown_whose_links_are_all_written_out(start):
    assert urls(f"{start}\n* <{A}>\n* {B}") == [A, B]


def test_a_sentence_in_markdown_is_no_row_of_headings():
    assert urls(f"Books, links, talks\n\n- [Thé]({A}) - green, black\n- [Oak]({B}) - tall, old") == [A, B]


def test_a_table_whose_cells_hold_markdown_is_a_table():
    assert urls(f"url,body\n{B},See [this]({OTHER})") == [B]
    assert read(f"text\nSee [this]({OTHER})").format == "csv"


@pytest.mark.parametrize(
    ("value", "key"),
    [
        ({"next": OTHER, "tags": [{"url": OTHER}], "results": RECORDS}, "results.url"),
        ({"list": {"17": {"given_url": A}, "18": {"given_url": B}}}, "list.given_url"),
        ({"windows": [{"tabs": [{"link": A}]}, {"tabs": [{"link": B}]}]}, "windows.tabs.link"),
        ({"data": {"children": [{"data": record} for record in RECORDS]}}, "data.children.data.url"),
        ({"url": {"0": A, "1": B}, "title": {"0": "Thé", "1": None}}, "url"),
        ({"saved": {"link": [A, B], "title": ["Thé", "Oak"]}}, "saved.link"),
        ({A: {"title": "Thé"}, B: 2}, "url"),
        ({"facets": [{"name": "x"}], "links": [A, B]}, "links.url"),
        ([{"headline": "x", "web_url": url, "thumb": OTHER} for url in (A, B)], "web_url"),
    ],
)
def test_unknown_json_is_read_from_its_one_list_with_links(value, key):
    listing = read(json.dumps(value))
    assert ([entry.url for entry in listing.entries], listing.fields["url"]) == ([A, B], key)


def test_two_lists_with_links_are_a_question_that_fields_answers():
    text = json.dumps({"read": RECORDS[:1], "unread": RECORDS[1:]})
    with pytest.raises(AmbiguousInput) as raised:
        read(text)
    assert raised.value.choices == ["read", "unread"]
    for path in ("unread", "unread.url"):
        assert [entry.url for entry in read(text, url=path).entries] == [B]


@pytest.mark.parametrize("empty", [{"items": []}, {"items": [{"n": 1}]}])
def test_an_envelope_is_never_the_document(empty):
    with pytest.raises(InputError, match="No links were found"):
        read(json.dumps({"title": "Saved", "url": OTHER, "count": 0, **empty}))


def test_a_documents_name_and_vector_are_read():
    listing = read('[{"name": "Oak", "description": "A tree", "vector": [1, 0.5]}]')
    assert [(e.title, e.snippet, e.vector) for e in listing.entries] == [("Oak", "A tree", [1, 0.5])]
    assert listing.columns == ["name", "description"]


@pytest.mark.parametrize(
    ("value", "is_file"),
    [
        ({"query": "tea", "hits": []}, True),
        ({"name": "Saved", "count": 2, "results": RECORDS}, True),
        ({"url": OTHER, "items": RECORDS}, True),
        ({"results": RECORDS}, False),
        ({"results": RECORDS, "max_cluster": 3}, False),
        ({"items": RECORDS, "k": 3}, False),
        ({"url": [A, B]}, False),
    ],
)
def test_a_file_is_told_from_a_mistyped_request(value, is_file):
    assert is_file_json(value) is is_file


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (f"WARC/1.1\r\nWARC-Target-URI: {B}\r\n".encode(), "WARC"),
        (gzip.compress(b"WARC/1.0\r\n"), "WARC"),
        (f"From: <Saved>\r\nSnapshot-Content-Location: {B}\r\nMIME-Version: 1.0\r\n".encode(), "MHTML"),
        (bz2.compress(B.encode()), "compressed"),
        (gzip.compress(B.encode())[:-9], "cut short"),
        (gzip.compress(b""), "It is empty"),
        (f"<urlset><url><loc>{B}</loc></url><url>".encode(), "XML is damaged or cut short"),
        (b'<?xml version="1.0"?><invoice/>', "starts with <invoice>"),
        (b"<html><p>Nothing here", "No links were found"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_the_cause(data, cause):
    with pytest.raises(InputError, match=cause):
        read_listing(data)


def test_gzip_is_unpacked_only_up_to_the_limit(monkeypatch):
    monkeypatch.setattr("webcluster.inputs.files.MAX_UNPACKED_MB", 1)
    with pytest.raises(TooManyDocuments, match="1 MB in it once unpacked"):
        read_listing(gzip.compress(b" " * (2**20 + 1)))


def test_reading_a_table_loads_no_other_formats_parser():
    program = f"""
import sys
from webcluster.inputs.files import read_listing
read_listing(b"url,title\\n{B},Oak")
print(*{{"lxml", "bs4", "markdown_it", "python_calamine", "numpy"}} & sys.modules.keys())
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == ""
