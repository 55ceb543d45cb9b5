"""Wherever an address is not a test server's, the resolver and the socket are replaced."""

import random

import pytest

from tests.fetch.helpers import drip, read_all, read_one
from tests.support.web import LOOPBACK, Web, hang, page, reply
from webcluster.settings import Settings
from webcluster_worker.network import NetworkError, post_guarded
from webcluster_worker.network.guard import is_allowed

PUBLIC = "93.184.215.14"
ALLOWING = Settings(allow_networks=LOOPBACK)


@pytest.mark.parametrize(
    "host",
    [
        *[
            "127.0.0.1",
            "127.1",
            "2130706433",
            "0x7f.1",
            "0177.0.0.1",
            "127.0.0.1.",
            "１２７。０。０。１",
            "%31%30.0.0.1",
        ],
        *[
            "0",
            "10.1.2.3",
            "172.16.0.1",
            "192.168.0.1",
            "169.254.1.1",
            "100.64.0.1",
            "192.0.0.8",
            "198.18.0.1",
        ],
        *[
            "224.0.0.1",
            "255.255.255.255",
            "[::]",
            "[::1]",
            "[fe80::1]",
            "[fd00::1]",
            "[fec0::1]",
            "[ff0e::1]",
        ],
        *["[::ffff:10.0.0.1]", "[::10.0.0.1]", "[64:ff9b::10.0.0.1]", "[64:ff9b:1::1]", "[2002:a00:1::]"],
        *["[2001::1]", "intranet.test", f"{PUBLIC}@10.0.0.1", f"10.0.0.1\\@{PUBLIC}"],
    ],
)
def test_an_address_that_is_not_public_is_never_dialled(host, names, dialled):
    names["intranet.test"] = ["10.0.0.1", "fe80::1%1"]
    with pytest.raises(NetworkError, match="WEBCLUSTER_ALLOW_NETWORKS") as refusal:
        post_guarded(f"http://{host}/", b"", {}, Settings(), 5)
    assert (refusal.value.kind, dialled) == ("blocked", [])


@pytest.mark.parametrize("address", [PUBLIC, f"::ffff:{PUBLIC}", f"64:ff9b::{PUBLIC}", "2606:2800:21f::1"])
def test_public_addresses_are_allowed(address):
    assert is_allowed(address, [])


def test_an_allowed_network_opens_only_itself():
    networks = Settings(allow_networks="10.1.0.0/16,fd00::/8").allow_networks
    verdicts = [is_allowed(a, networks) for a in ("10.1.2.3", "::ffff:10.1.2.3", "fd00::1", "10.2.0.1")]
    assert verdicts == [True, True, True, False]


def test_the_address_judged_is_the_one_dialled(reader_with, names, dialled):
    answers = iter([["10.0.0.1", PUBLIC], ["10.0.0.1"]])
    names["shifty.test"] = lambda: next(answers)
    reader = reader_with(allow_networks=[])
    assert read_one(reader, "http://shifty.test/").kind == "connection"
    assert read_one(reader, "http://shifty.test/").kind == "blocked"
    assert dialled == [PUBLIC]


@pytest.mark.parametrize(
    "route",
    [
        lambda url: reply(status=302, Location=url),
        lambda url: reply(page("Moved"), Refresh=f"0; url={url}"),
        lambda url: reply(page("Moved", head=f'<meta http-equiv="refresh" content="0;{url}">')),
        lambda url: reply(f'<frameset><frame src="{url}"></frameset>'),
    ],
)
def test_every_hop_is_judged(reader_with, route):
    with Web(hosts=2) as web:
        url = web.add("/door", route(web.url("/secret", host=2)))
        assert read_one(reader_with(allow_networks="127.0.0.1/32"), url).kind == "blocked"
        assert list(web.connections) == ["127.0.0.1"]


def test_garbage_urls_get_a_reason_that_does_not_repeat_them(reader, dialled):
    pieces = [
        *"/\\:@[]?#%. \t\0é\ud800ß!_*",
        "http://",
        "file:",
        "a.test",
        "secret",
        "99999",
        "xn--",
        "a" * 70,
    ]
    generator = random.Random(0)
    urls = {"".join(generator.choices(pieces, k=generator.randint(0, 6))) for _ in range(1500)}
    outcomes = read_all(reader, [*urls, "http://a.test/" + "x" * 9000]).values()
    assert {outcome.kind for outcome in outcomes} <= {"bad_url", "dns", "blocked"}
    assert not any("secret" in outcome.reason for outcome in outcomes)
    assert not dialled


def test_a_post_arrives_whole_and_its_redirect_is_not_followed(web):
    url = web.add("/hook", reply(status=307, Location="/elsewhere"))
    assert post_guarded(url, b'{"a": 1}', {"webhook-id": "7"}, ALLOWING, 5).status == 307
    [request] = web.requests
    assert (request.command, request.body, request.headers["webhook-id"]) == ("POST", b'{"a": 1}', "7")


def test_a_post_does_not_read_the_answers_body(web):
    assert (
        post_guarded(web.add("/hook", drip(b"HTTP/1.1 200 OK\r\n\r\n")), b"", {}, ALLOWING, 60).status == 200
    )


@pytest.mark.parametrize("route", [hang, drip(b"HTTP/1.1 200 OK\r\nX: ")])
def test_a_post_has_one_deadline(web, route):
    with pytest.raises(NetworkError) as failure:
        post_guarded(web.add("/hook", route), b"", {}, ALLOWING, 0.1)
    assert failure.value.kind == "timeout"
