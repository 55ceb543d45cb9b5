import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from webcluster.cleaning import plain_text


@pytest.mark.parametrize(
    ("supplied", "plain"),
    [
        ("<b>Polar</b>oid  cameras", "Polaroid cameras"),
        ("a cut <em>snippet", "a cut snippet"),
        ("Fish &amp;amp; chips &#8212; &lt;b&gt;now&lt;/b&gt;", "Fish & chips — now"),
        ("<p>One</p><script>alert(1)</script><p>Two <a href='x'>three</a></p>", "One\nTwo three"),
        ("<!DOCTYPE html><HTML><style>p {}</style><!-- menu --><P>One<BR>Two", "One\nTwo"),
        ("<div>\n  One <br> two\n</div>", "One\ntwo"),
        ("<p> Spaced out </p>", "Spaced out"),
        ('<img src="a.png" alt=""> A caption', "A caption"),
        ("<p>Word<o:p></o:p> <video controls></video>wrote this</p>", "Word wrote this"),
        ("&lt;span class=&quot;match&quot;&gt;Queen&lt;/span&gt; bee", "Queen bee"),
        ("The &lt;img src=x&gt; tag", "The <img src=x> tag"),
        ("<p>Write <code>&lt;p&gt;Hi&lt;/p&gt;</code></p>", "Write <p>Hi</p>"),
        ("<p>While i<n go on, until <!-- is seen</p>", "While i<n go on, until <!-- is seen"),
        ("The <em>script</em> in <script> ends at </script>.", "The script in <script> ends at </script>."),
        ("a\0b\ud800c\x1b[1;31md\x1b[0m \x1b]8;;https://a.example\x1b\\e", "abcd e"),
    ],
)
def test_markup_goes_and_text_stays(supplied, plain):
    assert plain_text(supplied) == plain


@pytest.mark.parametrize(
    "text",
    [
        "Repeat while j<m stride=4 and then return",
        "If a<b and c>d then swap",
        "For x<a step=2 until y>3 holds",
        "vector<int> when a < b > c",
        "Box<B>, List<Table> and #include <select>",
        "A comment opens with <!-- and closes with --> in HTML",
        "Put <script> last, and close it with </script>",
        "<div> or <span>: which one?",
        "Wrap it in <p> and </p> tags",
        "Why <b> is not <strong>",
        'Add <meta charset="utf-8"> to the head',
        "Set <port>8080</port> in the file",
        "Mail Ann <ann@example.org> or see <https://example.org>",
        "page?a=1&copy=2",
    ],
)
def test_what_only_looks_like_markup_stays(text):
    assert plain_text(text) == text


@pytest.mark.parametrize("piece", ["<div>", "<!--", "<script>", "<a b='", "<a b=c ", "\x1b]", "&a"])
def test_long_runs_of_unclosed_markup_keep_the_text_around_them(piece):
    # A quadratic cleaner would not finish.
    cleaned = plain_text(f"<p>First</p>{piece * 50_000} last")
    assert cleaned.startswith("First")
    assert cleaned.endswith("last")


SIGNS = ["<", ">", "<p>", "</p>", "<b>", "&#0;", "&#xd800;", "\0", "\udc00", "<!--", "<script>", " ", "=2"]


@settings(derandomize=True)
@given(st.lists(st.sampled_from([*SIGNS, " word "])))
def test_no_word_is_lost_and_the_rest_can_be_stored(parts):
    cleaned = plain_text("".join(parts))
    assert b"\0" not in cleaned.encode()
    assert len(re.findall("word", cleaned)) == parts.count(" word ")


def test_tags_that_are_only_mentioned_or_compared_take_no_words_along():
    sentence = "Use <script> tags to load code, and end with </script> always."
    assert plain_text(f"<p>{sentence}</p>") == sentence
    assert plain_text("when a<b c=d>e holds") == "when a<b c=d>e holds"
    assert plain_text("see<a href=x>this</a>") == "seethis"
