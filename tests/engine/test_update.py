from dataclasses import replace

import pytest

from tests.support.planted import WordEncoder, planted
from webcluster.engine.recognition import Edition, recognise
from webcluster.engine.types import UNCLUSTERED, Cluster, Document
from webcluster.engine.update import ClusterChange, update_clusters
from webcluster.parameters import Parameters

KNOWN, _ = planted(topics=["car", "cat"])
TREE = [Cluster(3, "My cars", ["own"], list(range(8))), Cluster(1, "My cats", [], list(range(8, 16)))]
GAMES, BREAD = planted(9, ["game"])[0], planted(6, ["bread"])[0]
KINDS = pytest.mark.parametrize("kind", ["semantic", "lexical"])


def update(today, kind="lexical", known=KNOWN, tree=TREE, **fields):
    parameters = Parameters(query="jaguar", features=kind, **fields)
    return update_clusters(Edition(known), tree, Edition(today), parameters, WordEncoder())


def numbered(count):
    return [Document(f"Title {n}", f"Text {n}", f"https://example.org/{n}") for n in range(count)]


def test_documents_are_recognised_by_id_url_or_text():
    today = [
        Document("Title 2", "Text 2", "https://elsewhere.example/"),
        Document("Retitled", "Rewritten", "http://WWW.example.org/1/"),
        Document("Retitled too", "Rewritten too"),
        Document("Title 2", "Text 2"),
        Document("New", "New", "https://example.org/1?page=2"),
    ]
    assert recognise(Edition(numbered(3), [7, 8, 9]), Edition(today, ["x", "y", "7", None, None])) == [
        2,
        1,
        0,
        None,
        None,
    ]


def test_ranks_given_as_ids_do_not_mislead():
    today = [Document("New", "New", "https://example.org/new"), *numbered(3)]
    assert recognise(Edition(numbered(4), range(4)), Edition(today, range(4))) == [None, 0, 1, 2]


def test_parts_of_one_page_are_told_apart_by_id_or_text():
    parts = [replace(part, url="https://example.org/") for part in numbered(3)]
    assert recognise(Edition(parts), Edition(parts[::-1])) == [2, 1, 0]
    rewritten = [replace(part, text="Rewritten") for part in parts[::-1]]
    assert recognise(Edition(parts, "abc"), Edition(rewritten, "cba")) == [2, 1, 0]


@KINDS
def test_new_subjects_open_clusters_and_known_ones_grow(kind):
    updated = update([*KNOWN, *BREAD, *GAMES, *planted(2, ["car"], seed=3)[0]], kind)
    assert updated.clustering.groups.tolist() == [3] * 8 + [1] * 8 + [5] * 6 + [4] * 9 + [3] * 2
    labels = {cluster.id: cluster.label for cluster in updated.clustering.clusters}
    assert (labels[3], labels[1], len(set(filter(None, labels.values())))) == ("My cars", "My cats", 4)
    assert (updated.changes[3], updated.changes[4]) == (ClusterChange(False, 2, 0), ClusterChange(True, 9, 0))


@KINDS
def test_clusters_outlive_all_of_their_documents(kind):
    updated = update(planted(topics=["car", "cat"], seed=4)[0], kind)
    assert [(cluster.id, cluster.label) for cluster in updated.clustering.clusters] == [
        (1, "My cats"),
        (3, "My cars"),
    ]
    assert (updated.removed, updated.gone) == (list(range(16)), [])


@KINDS
def test_a_known_subject_that_grows_tenfold_is_no_new_one(kind):
    updated = update([*KNOWN, *planted(80, ["car"], seed=4)[0]], kind)
    assert set(updated.clustering.groups[16:]) == {3}


def test_copies_that_a_person_parted_stay_apart():
    known, tree = [*KNOWN, KNOWN[0]], [TREE[0], replace(TREE[1], documents=list(range(8, 17)))]
    assert update([*known, *GAMES], known=known, tree=tree).clustering.groups[[0, 16]].tolist() == [3, 1]


def test_max_clusters_and_min_cluster_size_limit_the_new_clusters():
    for limit in ({"max_clusters": 3}, {"min_cluster_size": 7}):
        clustering = update([*KNOWN, *GAMES, *BREAD], **limit).clustering
        assert clustering.groups[16:].tolist() == [4] * 9 + [UNCLUSTERED] * 6


def test_either_list_may_be_empty():
    emptied = update([])
    assert (emptied.clustering.clusters, emptied.gone, emptied.next_id) == ([], TREE, 4)
    assert update(KNOWN, known=[], tree=[]).clustering.groups.tolist() in (
        [0] * 8 + [1] * 8,
        [1] * 8 + [0] * 8,
    )


@pytest.mark.parametrize(
    ("spelling", "is_same"),
    [
        ("https://a.test/café?a=1&b=2&utm_source=letter", True),
        ("http://www.a.test/caf%C3%A9/?b=2&fbclid=7&a=1", True),
        ("https://a.test/café?a=1&b=3", False),
        ("https://a.test/café?a=1&b=2#menu", False),
    ],
)
def test_a_changed_page_is_known_under_another_spelling_of_its_url(spelling, is_same):
    earlier = Edition([Document("Old", "Tea", "https://a.test/café?a=1&b=2")])
    assert recognise(earlier, Edition([Document("New", "Coffee", spelling)])) == [0 if is_same else None]


def test_an_id_that_documents_share_tells_none_of_them():
    tea, oak, rye = (Document(title, "") for title in ("Tea", "Oak", "Rye"))
    assert recognise(Edition([tea, oak], [7, 7]), Edition([rye, oak, tea], [7, 7, 7])) == [None, 1, 0]


@pytest.mark.parametrize("first", [0, 1])
def test_row_numbers_do_not_make_a_new_list_known(first):
    old, rows = numbered(4), range(first, first + 4)
    today = [old[0], *numbered(7)[4:]]
    assert recognise(Edition(old, rows), Edition(today, rows)) == [0, None, None, None]
    moved = [replace(document, text="Rewritten", url=None) for document in old]
    assert recognise(Edition(old, rows), Edition(moved, rows)) == [0, 1, 2, 3]


def test_a_new_review_does_not_take_the_place_of_one_that_has_gone():
    reviews = [replace(review, url="https://example.org/") for review in numbered(4)]
    assert recognise(Edition(reviews[:3]), Edition(reviews[1:])) == [1, 2, None]
    twice, changed = reviews[:1] * 2, reviews[1:2] * 2
    assert recognise(Edition(twice), Edition(changed)) == [0, 1]
