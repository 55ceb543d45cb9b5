"""The JSON loader, and lists saved as JSON, JSON Lines or bookmarks."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from webcluster.inputs.entries import InputError, TooManyDocuments
from webcluster.inputs.files import read_listing
from webcluster.inputs.json_text import load_json
from webcluster.limits import MAX_DOCUMENTS

A, B = "https://example.org/a?x=1&copy=2", "https://example.org/b"
DOCUMENTS = [{"url": A, "title": "Café"}, {"url": B, "title": "Thé"}]
LINES = "".join(json.dumps(document) + "\n" for document in DOCUMENTS)


def bookmarks_html(links):
    items = "".join(
        f'<DT><A HREF="{url.replace("&", "&amp;")}" ADD_DATE="1">{title}</A>\n' for url, title in links
    )
    return f"<!DOCTYPE NETSCAPE-Bookmark-file-1>\n<DL><p>\n<DT><H3>Bar</H3>\n<DL><p>\n{items}</DL></DL>"


def test_a_byte_order_mark_is_accepted_and_lone_surrogates_are_dropped():
    data = b'\xef\xbb\xbf["a\\ud800", "b\xed\xa0\x80", "\\ud83d\\ude00", "\\\\ud800"]'
    assert load_json(data) == ["a", "b", "😀", "\\ud800"]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ('{\n  "a": tru}', "line 2, column 11"),
        ("[1,\n2,\n]", "trailing comma"),
        ('["NaN",\n NaN]', "line 2, column 2: JSON has no NaN"),
        ("[-Infinity]", "no NaN or Infinity"),
        ("[" + "9" * 5000 + "]", "number out of range"),
        ("[" * 100_000, "nested more than 200"),
        (b'\n["caf\xe9"]', "line 2, .*not UTF-8"),
        ('{"a": "cut', "it ends while parsing a string"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_json_is_refused_with_its_place(data, message):
    with pytest.raises(InputError, match=message):
        load_json(data)


def test_millions_of_values_are_refused_but_commas_in_text_are_not_values():
    with pytest.raises(TooManyDocuments, match="JSON values"):
        load_json("[" + "[]," * 2_600_000 + "0]")
    assert load_json('["' + "," * 5_100_000 + '"]') == ["," * 5_100_000]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(DOCUMENTS),
        json.dumps(DOCUMENTS, indent=2),
        "// saved today\n" + json.dumps(DOCUMENTS),
        f"```json\n{json.dumps(DOCUMENTS)}\n```",
        json.dumps({"documents": DOCUMENTS}),
        json.dumps([{"Link": d["url"], "name": d["title"], "clicks": float("nan")} for d in DOCUMENTS]),
        json.dumps({"hits": {"hits": [{"_source": d} for d in DOCUMENTS]}}),
        json.dumps([{"_source": d} for d in DOCUMENTS]),
        json.dumps({"results": {"response": {"docs": DOCUMENTS}}}),
        LINES,
        LINES.replace("\n", "\r\n\r\n"),
        LINES.replace("\n", ",\n"),
        bookmarks_html([(A, "Café"), ("place:sort=8", "Most visited"), (B, "Th&eacute;")]),
        json.dumps({"roots": {"bar": {"children": [{"children": [{"name": "Café", "url": A}]}]},
                              "other": {"children": [{"name": "Thé", "url": B}]}}}),
        json.dumps({"type": "text/x-moz-place-container",
                    "children": [{"children": [{"title": d["title"], "uri": d["url"]}]} for d in DOCUMENTS]}),
    ],
    ids=range(15),
)  # fmt: skip
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_the_same_two_documents(text, encoding):
    entries = read_listing(text.encode(encoding)).entries
    assert [{"url": entry.url, "title": entry.title} for entry in entries] == DOCUMENTS


def test_urls_with_their_query():
    listing = read_listing(json.dumps({"query": "tea", "urls": [A, 7, "two words", B]}).encode())
    assert listing.query == "tea"
    assert [entry.problem or entry.url for entry in listing.entries] == [
        A,
        "item 2: neither a URL nor an object",
        "item 3: not a URL",
        B,
    ]


def test_a_requests_other_fields_are_never_dropped_silently():
    with pytest.raises(InputError, match="urls, k"):
        read_listing(b"// note\n" + json.dumps({"k": 2, "urls": [A]}).encode())


def test_a_documents_other_keys_are_kept_for_the_export():
    listing = read_listing(b'{"id": 1, "text": "a", "tags": ["x"]}\n{"text": "b", "owner": null}')
    assert listing.columns == ["id", "text", "tags", "owner"]
    assert [entry.cells for entry in listing.entries] == [[1, "a", '["x"]', ""], ["", "b", "", ""]]
    assert listing.entries[0].id == 1


def test_json_lines_that_are_mostly_not_objects():
    entries = read_listing(f'{{"url": "{A}"}}\n["x"]\n"{B}"'.encode()).entries
    assert [e.problem or e.url for e in entries] == [A, "line 2: neither a URL nor an object", B]


def test_one_object_is_one_document():
    assert [entry.url for entry in read_listing(json.dumps(DOCUMENTS[0]).encode()).entries] == [A]


@pytest.mark.parametrize("bad", ['{"url": "cut off', "oops", '{"url": }'])
@pytest.mark.parametrize("position", [0, 1, 2])
def test_a_malformed_json_line_costs_only_itself(bad, position):
    lines = LINES.splitlines()
    lines.insert(position, bad)
    entries = read_listing("\n".join(lines).encode()).entries
    assert entries.pop(position).problem.startswith(f"line {position + 1}: not valid JSON")
    assert [entry.url for entry in entries] == [A, B]


def test_a_search_with_no_hits_is_an_empty_list_and_not_an_error():
    assert read_listing(b'{"hits": {"total": 0, "hits": []}}').entries == []
    with pytest.raises(InputError, match="No links were found"):
        read_listing(b'{"urls": []}')


def test_too_many_items():
    with pytest.raises(TooManyDocuments):
        read_listing(json.dumps([B] * (MAX_DOCUMENTS + 1)).encode())


def test_unclosed_tags_do_not_cut_a_long_list_of_bookmarks_short():
    links = [(f"{B}/{number}", "Title") for number in range(3_000)] + [("javascript:go()", "A bookmarklet")]
    *pages, script = read_listing(bookmarks_html(links).encode()).entries
    assert [(page.url, page.title) for page in pages] == links[:-1]
    assert script.problem == "link 3001: not an http or https URL"


def test_a_link_that_is_never_closed_does_not_hide_the_next():
    markup = f'<ul><li><a href="{B}/1"><div>One<li><a href="{B}/2">Two'
    assert [entry.url for entry in read_listing(markup.encode()).entries] == [f"{B}/1", f"{B}/2"]


def test_markup_that_keeps_the_parser_busy_is_given_up(monkeypatch):
    monkeypatch.setattr("webcluster.inputs.isolation.TIME_LIMIT", 0.5)
    with pytest.raises(TooManyDocuments, match="time and memory allowed"):
        read_listing(b"<html>" + b"<b>" * 400_000 + b"</i>" * 400_000)


KEYS = (
    "url title hits results response docs grouped groups doclist responses _source _id error roots children"
)
values = st.recursive(
    st.sampled_from([None, True, 1, 1.5, "", "x", B]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from([*KEYS.split(), "urls", "query", "id"]), inner, max_size=3)
    ),
    max_leaves=8,
)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(values)
def test_any_json_gives_typed_entries_or_a_refusal(value):
    try:
        entries = read_listing(json.dumps(value).encode()).entries
    except InputError:
        return
    for entry in entries:
        assert {type(entry.title), type(entry.snippet), type(entry.text)} == {str}
        assert type(entry.id) in (str, int, type(None))
        assert type(entry.url) in (str, type(None))


@pytest.mark.parametrize(
    "envelope",
    [
        {"status": "ok", "message": "Success", "data": DOCUMENTS},
        {"code": 0, "message": "成功", "data": {"total": 2, "list": DOCUMENTS}},
        {"status": "ok", "message": {"items": DOCUMENTS}},
        {"error": "OK", "results": DOCUMENTS},
        {"status": 200, "message": "", "urls": [A, B]},
    ],
)
def test_a_status_beside_records_is_no_failure(envelope):
    assert [entry.url for entry in read_listing(json.dumps(envelope).encode()).entries] == [A, B]


@pytest.mark.parametrize(
    "reply",
    [
        {"code": 429, "message": "Slow down", "data": []},
        {"status": 422, "message": "Slow down", "errors": [{"title": "Quota", "url": B}]},
        {"status": 429, "message": "Slow down", "links": [{"rel": "help", "href": B}]},
        {
            "status": "error",
            "message": "Slow down",
            "violations": [{"name": "q", "description": "Too often"}],
        },
        {"error": "Slow down", "plans": [{"name": "Pro", "url": B}]},
    ],
)
def test_a_failure_is_refused_whatever_else_it_lists(reply):
    with pytest.raises(InputError, match=r"reports a failure \(Slow down"):
        read_listing(json.dumps(reply).encode())


def test_an_id_of_several_parts_and_a_loaders_text():
    records = [{"id": {"kind": "video", "number": n}, "page_content": "Tea"} for n in (7, 8)]
    entries = read_listing(json.dumps(records).encode()).entries
    assert [(entry.id, entry.text) for entry in entries] == [("video:7", "Tea"), ("video:8", "Tea")]
