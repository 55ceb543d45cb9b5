"""Files in the shapes that other programs write them."""

import json

import pytest

from webcluster.inputs.entries import InputError
from webcluster.inputs.files import read_listing

A, B = "https://example.org/a", "https://example.org/b"
ENGINE = "https://engine.example/?q=tea"
HITS = [{"title": "Tea", "url": url, "description": "Leaves"} for url in (A, B)]


def read(content):
    return read_listing((content if isinstance(content, str) else json.dumps(content)).encode())


def google_page(url):
    return json.dumps({"kind": "customsearch#search", "url": {"template": ENGINE}, "items": [{"link": url}]})


@pytest.mark.parametrize(
    "content",
    [
        f'title,link\nTea,"=HYPERLINK(""{A}"",""open"")"\nOak,"=hyperlink(""{B}"")"',
        f"title,link\nTea,[open]({A})\nOak,[open]({B})",
        f'title,links\nTea,"{A}\n{ENGINE}"\nOak,"{B}, {ENGINE}"',
        f"[url={A}]Tea[/url]\nSee [[{B}][Oak]]",
        f"<table><tr><td>{A}<td>Tea<tr><td><a href={B}>{B}</a><td>Oak</table>",
        f"This file has no style.\n<urlset>\n<url><loc>{A}</loc></url>\n<url><loc>{B}</loc></url></urlset>",
        f"<rss><item><title>T\x0bea</title><link>{A}</link></item><item><link>{B}</link></item></rss>",
        f"{google_page(A)}\n{google_page(B)}",
        [{"url": ENGINE, "organic": HITS}],
        {"tasks": [{"result": [{"keyword": "tea", "check_url": ENGINE, "items": HITS}]}]},
        {"children": [{"name": "Folder", "children": [{"name": "Inner", "children": HITS[:1]}]}, HITS[1]]},
        {"items": [{"url": f"{ENGINE}{n}", "html_url": url} for n, url in enumerate((A, B))]},
        {"list": {"1": {"given_url": A, "excerpt": "Tea"}, "2": {"resolved_url": B, "excerpt": "Oak"}}},
        [{"url": url, "title": "Tea", "sitelinks": HITS[:1]} for url in (A, B)],
    ],
)
def test_the_two_pages_are_found(content):
    assert [(entry.url, entry.problem) for entry in read(content).entries] == [(A, None), (B, None)]


@pytest.mark.parametrize(
    "content",
    [
        f"Заголовок;Ссылка;Описание\nTea;{A};Green leaves",
        f"タイトル,URL,説明\nTea,{A},Green leaves",
        [{"id": 1, "snippet": {"date": "2030", "title": "Tea", "description": "Green leaves"}}],
        f'<rss xmlns:i="i" xmlns:c="c"><item><i:title>1</i:title><title>Tea</title><link>{A}</link>'
        "<i:encoded>Green</i:encoded><c:encoded>Green leaves</c:encoded></item></rss>",
        "<feed><entry><title>Tea</title><content><div><p>Green</p><p>leaves</p></div></content></entry></feed>",
        '<feed xmlns:m="m"><entry><title>Tea</title>'
        "<m:group><m:description>Green leaves</m:description></m:group></entry></feed>",
    ],
)
def test_the_title_and_summary_are_found(content):
    assert [(entry.title, entry.snippet) for entry in read(content).entries] == [("Tea", "Green leaves")]


def test_rows_that_share_a_page_keep_their_own_text():
    reviews = read("url,text\n" + "".join(f"{url},Review {n}\n" for url in (A, B) for n in range(3)))
    assert (reviews.fetch, "share their URL" in reviews.notes[0]) == ("missing", True)
    assert read("url,text\n" + f"{A},Read later\n{B},Read later\n" * 3).fetch == "always"


def test_a_sites_address_is_not_read_for_each_of_its_rows():
    titles = ["Green tea", "Old oaks", "Rye bread"]
    assert read("website,title\n" + "".join(f"{B},{title}\n" for title in titles)).fetch == "never"
    report = "".join(f"www.example.org,/{n},{title}\n" for n, title in enumerate(titles))
    with pytest.raises(InputError, match='"Page path" holds only paths'):
        read(f"Hostname,Page path,Page title\n{report}")


def test_what_is_left_unread_is_noted():
    assert "line 3" in read(f"title,url\nTea,{A}\nOak,{B} {A}").notes[0]
    assert "titles alone" in read("title,views\nGreen tea,3\nOld oaks,4").notes[0]


def test_a_report_of_paths_under_comment_lines_names_the_cause():
    with pytest.raises(InputError, match="only paths"):
        read("# Pages\n# All users\nLanding path,Views\n/tea,3\n/oak,4")
