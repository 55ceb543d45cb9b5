import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from webcluster.urls import host_of, registered_name, site_of, with_scheme, without_credentials


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        (" example.org/a\n", "https://example.org/a"),
        ("example.org:8080/x", "https://example.org:8080/x"),
        ("localhost:8080", "https://localhost:8080"),
        ("//example.org", "https://example.org"),
        ("/blog/first", "/blog/first"),
        ("../blog", "../blog"),
        ("ann:secret@example.org", "https://ann:secret@example.org"),
        ("example.org/?next=http://other.example", "https://example.org/?next=http://other.example"),
        ("HTTP://example.org", "HTTP://example.org"),
        ("ftp://example.org", "ftp://example.org"),
        ("mailto:ann@example.org", "mailto:ann@example.org"),
        ("javascript:alert(1)", "javascript:alert(1)"),
    ],
)
def test_a_url_without_a_scheme_means_https(url, expected):
    assert with_scheme(url) == expected


@pytest.mark.parametrize(
    ("url", "host", "site"),
    [
        ("https://ann:x@Example.ORG.:443/a@b", "example.org", "example.org"),
        ("example.org:8080?x", "example.org", "example.org:8080"),
        ("http://[2001:db8::1]/", "2001:db8::1", "[2001:db8::1]"),
        ("http://Straße.example/", "straße.example", "xn--strae-oqa.example"),
        ("http://127.1:81", "127.0.0.1", "127.0.0.1:81"),
        ("mailto:ann@example.org", "", ""),
        ("", "", ""),
    ],
)
def test_host_and_site(url, host, site):
    assert (host_of(url), site_of(url)) == (host, site)


@pytest.mark.parametrize(
    "credentials", ["token", "ann:secret", "ann:se@cret", "ann:se/cr#et", r"CORP\ann:secret"]
)
@pytest.mark.parametrize("scheme", ["https://", "ftp://", ""])
def test_credentials_are_removed(scheme, credentials):
    assert without_credentials(f"{scheme}{credentials}@example.org:81/a") == f"{scheme}example.org:81/a"


@pytest.mark.parametrize(
    "url", ["https://example.org/@ann", "example.org:81?to=a@b", "mailto:ann@example.org"]
)
def test_other_at_signs_stay(url):
    assert without_credentials(url) == url


@settings(derandomize=True, deadline=None)
@given(st.text("htps:/\\@[]?#.1 é\0"))
def test_garbage_raises_nothing(url):
    assert with_scheme(with_scheme(url)) == with_scheme(url)
    assert "/" not in host_of(url) + site_of(url)
    assert len(without_credentials(url)) <= len(url)


@pytest.mark.parametrize(
    ("host", "name"),
    [
        ("news.bbc.co.uk", "bbc"),
        ("ann.github.io", "ann"),
        ("go.jp", ""),
        ("10.0.0.1", ""),
        ("wiki", ""),
        ("", ""),
    ],
)
def test_the_registered_name(host, name):
    assert registered_name(host) == name
