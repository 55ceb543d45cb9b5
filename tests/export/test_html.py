"""Reports, and their picture."""

from itertools import combinations

import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st

from tests.support.exports import URL, contents_of, node, written
from webcluster.export import treemap
from webcluster.export.contents import Row

ROWS = [Row(n, url=f"{URL}{n}", title=f"Page {n}") for n in range(6)]
TREE = [node(0, "Tea", [3, 0, 1], node(2, "Green", [1, 0])), node(1, "Milk", [2])]


def sections(contents):
    report = BeautifulSoup(written(contents, "html"), "lxml")
    return {part["id"]: [link.text[5:] for link in part.select("li a")] for part in report.select("section")}


def test_each_document_is_listed_once_under_its_deepest_cluster():
    assert sections(contents_of(ROWS, clusters=TREE, unclustered=[5], skipped=[4])) == {
        "cluster-0": ["3"],
        "cluster-2": ["1", "0"],
        "cluster-1": ["2"],
        "unclustered": ["5"],
        "skipped": ["4"],
    }


def test_a_part_says_so_and_keeps_only_its_clusters():
    part = contents_of(ROWS, clusters=TREE, unclustered=[4, 5]).only([0, 4])
    assert sections(part) == {"cluster-0": [], "cluster-2": ["0"], "unclustered": ["4"]}
    assert b"This is a part: 2 of 6 documents." in written(part, "html")


def test_text_stays_text_and_only_web_links_are_live():
    text = '"></title></svg><script>alert(1)</script><img src=x>'
    rows = [
        Row(0, text, URL + text, text, reason=text),
        Row(1, url="javascript:alert(1)"),
        Row(2, url="example.org"),
    ]
    tree = [node(0, text, [0, 1], keywords=[text], summary=text)]
    report = BeautifulSoup(written(contents_of(rows, clusters=tree, name=text, notes=[text]), "html"), "lxml")
    assert report.h1.text == text
    assert not report.select("script, img, link")
    links = {link["href"].partition("%")[0] for link in report.select("a")}
    assert links == {"#cluster-0", "#skipped", URL, "https://example.org/"}


@given(st.lists(st.integers(1, 500), min_size=1, max_size=20))
def test_the_pictures_tiles_are_in_proportion_and_do_not_overlap(sizes):
    boxes = [tile.box for tile in treemap.treemap([node(0, "", [], size=size) for size in sizes])]
    shares = [box.width * box.height / treemap.WIDTH / treemap.HEIGHT for box in boxes]
    assert shares == pytest.approx([size / sum(sizes) for size in sizes])
    for a, b in combinations(boxes, 2):
        across = min(a.x + a.width, b.x + b.width) - max(a.x, b.x)
        down = min(a.y + a.height, b.y + b.height) - max(a.y, b.y)
        assert min(across, down) < 1e-6
