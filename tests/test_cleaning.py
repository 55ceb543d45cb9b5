import pytest
from hypothesis import given
from hypothesis import strategies as st

from webcluster.cleaning import plain_text


@pytest.mark.parametrize(
    ("supplied", "plain"),
    [
        ("<b>Polar</b>oid  cameras", "Polaroid cameras"),
        ("Fish &amp;amp; chips &#8212; &lt;b&gt;now&lt;/b&gt;", "Fish & chips — now"),
        ("<p>One</p><script>alert(1)</script><p>Two <a href='x'>three</a></p>", "One\nTwo three"),
        ("&lt;span class=&quot;match&quot;&gt;Queen&lt;/span&gt; bee", "Queen bee"),
        ("The &lt;img src=x&gt; tag", "The <img src=x> tag"),
        ("vector<int> when a < b > c", "vector<int> when a < b > c"),
        ("page?a=1&copy=2", "page?a=1&copy=2"),
        ("a\0b\ud800c\x1b[31m", "abc[31m"),
    ],
)
def test_markup_goes_and_text_stays(supplied, plain):
    assert plain_text(supplied) == plain


@given(
    st.lists(
        st.sampled_from(["<p>", "</p>", "&#0;", "&#xd800;", "\0", "\udc00", "<!--"]) | st.text(max_size=5)
    )
)
def test_whatever_comes_in_can_be_stored(parts):
    assert b"\0" not in plain_text("".join(parts)).encode()
