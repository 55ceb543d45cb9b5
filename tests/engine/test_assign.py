from dataclasses import replace

import numpy as np
import pytest

from tests.support.planted import WordEncoder, planted
from tests.support.samples import BREAD, STARS
from webcluster.engine.assign import assign_documents
from webcluster.engine.types import UNCLUSTERED, Cluster, Document
from webcluster.parameters import Parameters

IDS = {"car": 4, "cat": 0, "game": 9}  # ids need be neither dense nor in order
MEMBERS, LABELS = planted()
GROUPS = [IDS[label] for label in LABELS]
NEWCOMERS, NEW_LABELS = planted(each=3, seed=5)
MISFITS, _ = planted(each=6, topics=["bread"])
KINDS = pytest.mark.parametrize("kind", ["semantic", "lexical", "proximity", "cidf", "position"])


def assign(newcomers, kind="lexical", members=MEMBERS, groups=GROUPS, **fields):
    parameters = Parameters(query="jaguar", features=kind, **fields)
    ids = sorted(set(groups) - {UNCLUSTERED})
    clusters = [
        Cluster(n, f"Topic {n}", [], [at for at, group in enumerate(groups) if group == n]) for n in ids
    ]
    return assign_documents(members, clusters, newcomers, parameters, WordEncoder())


@KINDS
def test_newcomers_join_their_topic_and_misfits_none(kind):
    placement = assign([*NEWCOMERS, *MISFITS, Document()], kind)
    assert placement.groups.tolist() == [IDS[label] for label in NEW_LABELS] + [UNCLUSTERED] * 7
    assert (placement.scores > 0).tolist() == [True] * 9 + [False] * 7
    assert placement.features.sparse.shape[0] == len(placement.features.dense) == 16


@pytest.mark.parametrize("kind", ["semantic", "lexical"])
def test_other_newcomers_play_no_part(kind):
    crowd = planted(each=40, topics=["car", "bread"], seed=8)[0]
    alone, crowded = assign(NEWCOMERS[:1], kind), assign([NEWCOMERS[0], *crowd], kind)
    assert crowded.groups[0] == alone.groups[0]
    assert crowded.scores[0] == pytest.approx(alone.scores[0], abs=1e-5)


def test_a_copy_follows_its_original_wherever_that_was_put():
    groups = [IDS["game"], UNCLUSTERED, *GROUPS[2:]]
    assert assign(MEMBERS[:2], groups=groups).groups.tolist() == groups[:2]


def test_copies_among_newcomers_are_marked():
    assert assign([MEMBERS[3], NEWCOMERS[0], NEWCOMERS[1], NEWCOMERS[0]]).duplicate_of == [
        None,
        None,
        None,
        1,
    ]


def test_a_job_without_clusters_admits_nobody():
    assert set(assign(NEWCOMERS, groups=[UNCLUSTERED] * len(MEMBERS)).groups) == {UNCLUSTERED}
    assert set(assign(NEWCOMERS, members=[], groups=[]).groups) == {UNCLUSTERED}


def test_no_newcomers():
    assert assign([]).groups.tolist() == []


def test_the_algorithms_limit_does_not_bind_newcomers():
    placement = assign(NEWCOMERS[:1] * 5001, algorithm="agglomerative", options={"linkage": "min"})
    assert set(placement.groups) == {IDS["car"]}


def test_a_newcomer_goes_down_the_tree():
    cars, cats = Cluster(2, "Cars", [], list(range(8))), Cluster(3, "Cats", [], list(range(8, 16)))
    tree = [
        Cluster(0, "Jaguars", [], list(range(16)), [cars, cats]),
        Cluster(1, "Games", [], list(range(16, 24))),
    ]
    top = assign_documents(MEMBERS, tree, NEWCOMERS[3:6], Parameters(query="jaguar"), WordEncoder()).clusters
    assert [(c.id, c.size, [(sub.label, sub.size) for sub in c.subclusters]) for c in top] == [
        (0, 3, [("Cats", 3)])
    ]


@pytest.mark.parametrize("shared", [0, 1, 5])
def test_the_scale_of_the_cosines_plays_no_part(shared):
    """Vectors with a shared part of length 5 all have cosines above 0.96. The texts give no hint."""
    documents = [*MEMBERS, *NEWCOMERS, *MISFITS]
    vectors = WordEncoder().encode([document.text.replace("jaguar", "") for document in documents])
    given = [
        replace(document, title="", text=f"Entry q{n}z", vector=np.append(vector, np.float32(shared)))
        for n, (document, vector) in enumerate(zip(documents, vectors, strict=True))
    ]
    placement = assign(given[len(MEMBERS) :], "auto", members=given[: len(MEMBERS)])
    assert placement.groups.tolist() == [IDS[label] for label in NEW_LABELS] + [UNCLUSTERED] * 6


def test_a_lone_small_cluster_admits_its_subject_only(real_encoder):
    members, tree = [Document(*text) for text in BREAD], [Cluster(0, "Bread", [], [0, 1, 2, 3])]
    loaf = Document("Wholemeal bread", "Wholemeal flour gives a dense dough and a bread with a dark crust.")
    placement = assign_documents(members, tree, [loaf, Document(*STARS[0])], Parameters(), real_encoder)
    assert placement.groups.tolist() == [0, UNCLUSTERED]
