"""The frontier against simulated sites, which are functions from a path to a text and links."""

import calendar
import random
from datetime import date, timedelta

import pytest

from tests.crawl.sites import WORDS
from webcluster.urls import resolve
from webcluster_worker.crawl.addresses import Address
from webcluster_worker.crawl.frontier import Frontier
from webcluster_worker.crawl.log import LogEntry
from webcluster_worker.crawl.reports import notes_on
from webcluster_worker.fetch.outcomes import Links, Unread, WebPage

SITE = "https://a.test"
STOCK = "Nothing is planned for this time. Ask at the desk of the village hall, or look again some other day."


def prose(seed):
    return " ".join(random.Random(seed).choices(WORDS, k=50))


def simulate(site, limit, log=()):
    """Returns the frontier, the documents' paths and the whole log."""
    frontier, log = Frontier(SITE, limit), list(log)
    pages = [entry.url for entry in log if frontier.record(LogEntry.unpacked(entry.packed()))]
    while urls := frontier.take(64):
        for url in urls:
            if "sitemap" in url:
                entry = LogEntry.of(url, url, Unread("http_error", "404"), Links())
            else:
                text, links, *canonical = site(url.removeprefix(SITE))
                found = Links([resolve(url, link) for link in links], None, *(SITE + c for c in canonical))
                entry = LogEntry.of(url, url, WebPage("", "", text), found)
            log.append(entry)
            pages += [url] * frontier.record(entry)
    return frontier, [url.removeprefix(SITE) for url in pages], log


def days(path):
    day = date.fromisoformat(path[-10:])
    links = [f"/trap/{day + timedelta(step)}" for step in (-30, -1, 1, 30, 365)]
    return f"Events on {day:%A} {day.day} {calendar.month_name[day.month]} {day.year}. {STOCK}", links


TRAPS = {
    "/trap/2030-01-01": days,
    "/trap?sort=": lambda path: (f"{STOCK} {len(path)}", [path + "a", path + "b", f"{path}&f{len(path)}=1"]),
    "/trap?visit=0": lambda path: (STOCK, [f"?visit={random.Random(path).random()}{n}" for n in range(9)]),
    "/trap/": lambda path: (STOCK, ["more/", "less/"]),
    "/trap/1": lambda path: (f"{path} {STOCK}", [f"/trap/{int(path[6:]) + 1}"]),
}


def deep_site_with(trap):
    def site(path):
        if path.startswith("/trap"):
            return TRAPS[trap](path)
        return prose(path), [trap, f"/p{min(int(path[2:] or 0) + 1, 59)}"]

    return site


@pytest.mark.parametrize("trap", TRAPS)
def test_a_trap_displaces_no_page_and_ends_long_before_the_limit(trap):
    real = {"/", *(f"/p{n}" for n in range(1, 60))}
    assert real <= set(simulate(deep_site_with(trap), 64)[1])
    frontier, pages, log = simulate(deep_site_with(trap), 1000)
    assert len(pages) < 130
    assert len(log) < 400
    assert ["kept repeating" in note for note in notes_on(frontier, is_late=False)] == [True]


def test_a_chain_of_numbered_repeats_leaves_a_small_limit_unreached():
    def site(path):
        if not path.startswith("/week/"):
            return prose(path), ["/week/500", *(f"/p{n}" for n in range(9))]
        return f"{path} {STOCK}", ["/", *(f"/week/{int(path[6:]) + step}" for step in (-1, 1))]

    frontier, _, _ = simulate(site, 25)
    assert ["kept repeating" in note for note in notes_on(frontier, is_late=False)] == [True]


def test_a_first_page_that_leads_nowhere_is_reported():
    frontier, _, _ = simulate(lambda path: (prose(path), ["/", "https://b.test/"]), 9)
    assert ["another page under a.test/." in note for note in notes_on(frontier, is_late=False)] == [True]


@pytest.mark.parametrize("item", ["/item/{}", "/?p={}"])
def test_long_pagination_is_no_trap(item):
    def site(path):
        if path != "/" and "page=" not in path:
            return prose(path), []
        number = int(path.partition("=")[2] or 0)
        links = [item.format(3 * number + n) for n in range(3)] + [f"/?page={min(number + 1, 44)}"]
        return (STOCK if item == "/item/{}" else prose(path)), links

    assert {item.format(n) for n in range(135)} <= set(simulate(site, 1000)[1])


def test_pages_that_differ_only_in_a_number_are_all_taken():
    def site(path):
        number = int(path[1:] or 0)
        return f"{STOCK} {number}", [f"/{child}" for child in (2 * number + 1, 2 * number + 2) if child < 300]

    assert len(simulate(site, 1000)[1]) == 300


def test_faulty_canonical_links_lose_no_page():
    canonicals = {"/": "/", "/home-for-all": "/", "/x": "/y", "/y": "/x"}
    pages = simulate(lambda path: (prose(path), list(canonicals), canonicals[path]), 9)[1]
    assert pages == ["/", "/home-for-all", "/y"]


@pytest.mark.parametrize("seed", range(8))
def test_a_crawl_resumes_from_any_part_of_its_log(seed):
    def site(path):
        chance = random.Random(f"{seed}{path}")
        links = [
            chance.choice(["/{}", "/{}/", "/{}?utm_id=1", "/?p={}"]).format(chance.randrange(80))
            for _ in range(5)
        ]
        return prose(path), links

    _, pages, log = simulate(site, 1000)
    _, resumed, whole = simulate(site, 1000, log[: random.Random(seed).randrange(len(log))])
    assert len(pages) > 50
    keys = {Address.parse(SITE + path).key for path in resumed}
    assert len(keys) == len(resumed)
    assert len({entry.url for entry in whole}) == len(whole)
    assert resumed[:1] == ["/"]
    assert {Address.parse(link).key for entry in whole for link in entry.links.urls} <= keys


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("http://www.a.test/x/index.html#top", "https://a.test/x", True),
        ("https://a.test/x?b=2&a=1&gclid=7", "https://a.test/x;jsessionid=9?a=1&b=2", True),
        ("https://a.test/caf%c3%a9", "https://a.test/café", True),
        ("https://a.test/x?page=2", "https://a.test/x", False),
        ("https://a.test/X", "https://a.test/x", False),
        ("https://a.test:8443/x", "https://a.test/x", False),
    ],
)
def test_which_urls_name_one_page(one, other, is_same):
    assert (Address.parse(one).key == Address.parse(other).key) == is_same
