import time
from email.utils import formatdate

import pytest

from tests.fetch.helpers import read_one
from tests.support.web import page, reply
from webcluster_worker.fetch import NotModified
from webcluster_worker.network.header_times import retry_after


def dated(headers):
    """Whole numbers in Date and Expires stand for seconds from now."""
    now = time.time()
    return {
        name: formatdate(now + value, usegmt=True) if isinstance(value, int) else value
        for name, value in headers.items()
    }


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({}, 3600),
        ({"Cache-Control": "private, max-age=60, s-maxage=5"}, 60),
        ({"Cache-Control": 'Max-Age="60"', "Expires": 500}, 60),
        ({"Cache-Control": "max-age=" + "9" * 5000}, 3600),
        ({"Cache-Control": "max-age=60", "Age": "45"}, 15),
        ({"Cache-Control": "max-age=60", "Date": -45}, 15),
        ({"Cache-Control": 'no-cache="set-cookie, no-store", max-age=60'}, 60),
        ({"Date": 9000, "Expires": 9060}, 60),
        ({"Cache-Control": ["max-age=60", "no-store"]}, 0),
        ({"Cache-Control": "no-cache"}, 0),
        ({"Cache-Control": "max-age=soon"}, 0),
        ({"Pragma": "no-cache"}, 0),
        ({"Expires": "0"}, 0),
        ({"Expires": -5}, 0),
        ({"Vary": "Accept, *"}, 0),
    ],
)
def test_a_page_stays_fresh_as_its_headers_say(reader, web, headers, seconds):
    outcome = read_one(reader, web.add("/", reply(page("Hives"), **dated(headers))))
    assert outcome.fresh_for == (pytest.approx(seconds, abs=5) if seconds else 0)


@pytest.mark.parametrize(
    ("status", "control", "seconds"),
    [(301, [], 600), (308, "no-store", 0), (302, [], 0), (307, "max-age=30", 30), (302, "max-age=900", 600)],
)
def test_a_redirect_bounds_the_freshness_of_its_page(reader, web, status, control, seconds):
    web.add("/new", reply(page("Hives"), Cache_Control="max-age=600"))
    url = web.add("/", reply(status=status, Location="/new", Cache_Control=control))
    assert read_one(reader, url).fresh_for == seconds


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"Retry-After": " 7 "}, 7),
        ({"Retry-After": -970, "Date": -1000}, 30),
        ({"Retry-After": -5}, 0),
        *[({"Retry-After": value}, None) for value in ("", "-1", "nan", "1 Jan 99999999999 00:00 GMT")],
    ],
)
def test_retry_after(headers, seconds):
    assert retry_after(dated(headers)) == seconds


@pytest.mark.parametrize(
    ("header", "condition"), [("ETag", "If-None-Match"), ("Last-Modified", "If-Modified-Since")]
)
def test_a_validator_spares_an_unchanged_page(reader, web, header, condition):
    version = ["Mon, 01 Jan 2024 00:00:00 GMT"]

    def versioned(request):
        if request.headers[condition] == version[0]:
            request.start(304, None, Cache_Control="max-age=60")
        else:
            request.reply(page("Hives"), **{header: version[0]})

    url = web.add("/", reply(status=301, Location=web.add("/a", versioned)))
    known = {url: read_one(reader, url).validator}
    assert read_one(reader, url, validators=known) == NotModified(60)
    web.add("/", reply(status=301, Location=web.add("/b", versioned)))
    assert read_one(reader, url, validators=known).title == "Hives"  # it was another page's validator
    known = {url: read_one(reader, url).validator}
    version[0] = "Tue, 02 Jan 2024 00:00:00 GMT"
    assert read_one(reader, url, validators=known).validator not in (None, known[url])


def test_an_unasked_304_is_an_error(reader, web):
    assert read_one(reader, web.add("/", reply(status=304))).kind == "http_error"
