"""The tree of clusters: its shape, the fields that steer it, and its independence of the encoder."""

import random
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

from tests.support.planted import VOCABULARIES, WordEncoder, blocks_of, planted
from webcluster.engine.clustering.linkage import joins
from webcluster.engine.pipeline import cluster_documents, featurise
from webcluster.engine.placement import walk
from webcluster.engine.types import Document, EngineError
from webcluster.methods import MethodError
from webcluster.parameters import Parameters

FEATURES = pytest.mark.parametrize("features", ["auto", "lexical"])


def run(documents, gathered=0, **fields):
    return cluster_documents(documents, Parameters(**fields), WordEncoder(), gathered=gathered)


def nested(subjects, aspects, each, seed=0):
    """Documents with words of their subject and of one of its aspects, and each one's pair of the two."""
    chance = random.Random(seed)

    def word():
        return "".join(chance.choice("bdfgklmnprstvz") + chance.choice("aiou") for _ in range(4))

    documents, labels = [], []
    for subject in range(subjects):
        broad = [word() for _ in range(6)]
        for aspect in range(aspects):
            narrow = [word() for _ in range(5)]
            for _ in range(each):
                words = [*chance.sample(broad, 5), *chance.sample(narrow, 3), word()]
                documents.append(Document(text=" ".join(chance.sample(words, len(words)))))
                labels.append((subject, aspect))
    return documents, labels


def members(clusters):
    return sorted(sorted(cluster.documents) for cluster in clusters)


@FEATURES
def test_subjects_hold_their_aspects(features):
    documents, labels = nested(subjects=4, aspects=3, each=10)
    result = run(documents, k=4, features=features, language="en")
    assert members(result.clusters) == blocks_of(subject for subject, _ in labels)
    assert members(below for top in result.clusters for below in top.subclusters) == blocks_of(labels)


@FEATURES
@pytest.mark.parametrize("query", [None, "jaguar"])
def test_a_long_list_on_one_subject_shows_its_aspects(features, query):
    documents, labels = nested(subjects=1, aspects=3, each=10)
    documents = [replace(document, title="jaguar") for document in documents]
    assert blocks_of(run(documents, features=features, query=query, language="en").groups) == blocks_of(
        labels
    )
    assert len(run(planted(40, ["car"])[0], features=features, query=query).clusters) > 1


@FEATURES
def test_the_top_level_can_be_scanned_and_keeps_every_subject_whole(features):
    documents, labels = nested(subjects=25, aspects=1, each=4)
    result = run(documents, features=features, language="en")
    assert len(result.clusters) == 15
    assert max(cluster.size for cluster in result.clusters) <= 12
    found = members(cluster for cluster in walk(result.clusters) if not cluster.subclusters)
    assert found == blocks_of(labels)
    assert len(run(documents, features=features, language="en", max_clusters=40).clusters) == 25


@pytest.mark.parametrize("algorithm", ["auto", "kmeans", "agglomerative"])
def test_max_clusters_joins_related_ones(algorithm):
    documents, labels = nested(subjects=3, aspects=3, each=8)
    result = run(documents, algorithm=algorithm, granularity="fine", max_clusters=3, language="en")
    assert members(result.clusters) == blocks_of(subject for subject, _ in labels)


@pytest.mark.parametrize("most", [None, 3])
def test_small_clusters_are_joined_to_reach_min_cluster_size(most):
    documents, labels = nested(subjects=9, aspects=1, each=8)
    result = run(documents, max_clusters=most, min_cluster_size=16, language="en")
    assert len(result.clusters) > 1
    assert len(result.unclustered) <= 8
    assert len(set(zip(labels, result.groups, strict=True))) == 9


@FEATURES
@pytest.mark.parametrize("gathered", [1, 2, 3])
def test_a_gather_sorts_further(features, gathered):
    documents, _ = planted(7, list(VOCABULARIES)[:gathered])
    assert len(run(documents, features=features, query="jaguar").clusters) == gathered
    for granularity in ("coarse", "normal", "fine"):
        result = run(documents, gathered, features=features, query="jaguar", granularity=granularity)
        assert len(result.clusters) > gathered


@settings(max_examples=25)
@given(
    st.tuples(st.integers(1, 5), st.integers(1, 3), st.integers(1, 9), st.integers(0, 99)),
    st.none() | st.integers(1, 6),
    st.none() | st.integers(1, 12),
    st.sampled_from(["auto", "lexical"]),
    st.integers(0, 2),
)
def test_a_tree_keeps_its_promises(shape, most, least, features, gathered):
    documents, _ = nested(*shape)
    fields = {"max_clusters": most, "min_cluster_size": least, "features": features, "language": "en"}
    results = [run(documents, gathered, granularity=name, **fields) for name in ("coarse", "normal", "fine")]
    counts = [len(result.clusters) for result in results]
    assert counts == sorted(counts)
    assert counts[-1] <= (most or 15 * max(1, len(documents) / 100) ** 0.5)
    for result in results:
        clusters = list(walk(result.clusters))
        assert sorted(cluster.id for cluster in clusters) == list(range(len(clusters)))
        assert [cluster.id for cluster in result.clusters] == list(range(len(result.clusters)))
        for cluster in clusters:
            below = [position for child in cluster.subclusters for position in child.documents]
            assert len(below) == len(set(below))
            assert set(below) <= set(cluster.documents)
            assert len(cluster.subclusters) != 1
            assert cluster.size >= (least or 1)


@pytest.mark.parametrize("algorithm", ["auto", "kmeans"])
def test_k_stays_exact_beside_min_cluster_size(algorithm):
    documents = [*planted(12, ["car", "cat"])[0], *planted(2, ["game"])[0]]
    result = run(documents, k=3, min_cluster_size=6, algorithm=algorithm, query="jaguar")
    assert len(result.clusters) == 3
    assert min(cluster.size for cluster in result.clusters) >= 6
    assert result.groups[24] == result.groups[25]


def test_counts_that_contradict_each_other_are_refused():
    documents, _ = planted()
    with pytest.raises(MethodError, match="max_clusters"):
        run(documents, k=3, max_clusters=2)
    with pytest.raises(MethodError, match="need 27 documents"):
        run(documents, k=3, min_cluster_size=9)
    with pytest.raises(EngineError, match="27 different documents"):
        run(documents * 2, k=3, min_cluster_size=9)


@FEATURES
def test_the_whole_tree_is_the_same_in_any_order(features):
    documents, _ = nested(subjects=3, aspects=3, each=12)
    order = random.Random(1).sample(range(len(documents)), len(documents))
    first, second = (
        list(walk(run(listed, k=3, features=features, language="en").clusters))
        for listed in (documents, [documents[n] for n in order])
    )
    assert len(first) > 3
    assert [(c.id, c.label, c.documents) for c in first] == [
        (c.id, c.label, [order[n] for n in c.documents]) for c in second
    ]


@pytest.mark.parametrize("query", [None, "item"])
@pytest.mark.parametrize("each", [4, 30])
@pytest.mark.parametrize("shared", [0, 1, 3, 10])
def test_the_scale_of_a_callers_cosines_plays_no_part(query, each, shared):
    labels = np.repeat(np.arange(4), each)
    noise = np.random.default_rng(0).normal(0, 128**-0.5, (len(labels), 128))
    vectors = np.float32(np.eye(128)[labels] + noise + shared * np.eye(128)[-1])
    documents = [Document(text=f"{query or ''} code{n}x", vector=vector) for n, vector in enumerate(vectors)]
    assert adjusted_rand_score(labels, run(documents, query=query).groups) == 1


def test_a_mixed_list_groups_by_subject_not_by_language():
    sentences = [
        "The old man walked with his children to the market in the village this morning",
        "Der alte Mann ging heute Morgen mit seinen Kindern zum Markt in dem kleinen Dorf",
    ]
    chance = np.random.default_rng(0)
    subjects, documents = np.repeat(np.arange(3), 24), []
    for n, subject in enumerate(subjects):
        vector = np.eye(64)[subject] + 1.3 * np.eye(64)[10 + n % 2] + chance.normal(0, 0.1, 64)
        codes = " ".join(f"q{code}x" for code in chance.integers(10**6, size=2))
        words = chance.permutation(sentences[n % 2].split())[:10]
        documents.append(Document(text=f"{' '.join(words)} {codes}", vector=np.float32(vector)))
    stop_words = " ".join(sentences).split()
    assert adjusted_rand_score(subjects, run(documents, stop_words=stop_words).groups) == 1


def test_words_that_only_begin_alike_are_different_terms():
    documents = [Document(text="A holiday in Austria"), Document(text="The mines of Australia")]
    words = featurise(documents, Parameters(features="lexical"), WordEncoder())[2].sparse
    assert (words @ words.T)[0, 1] == 0


@pytest.mark.parametrize("size_bias", [-0.5, 0, 1])
def test_each_join_takes_the_most_similar_pair(size_bias):
    vectors = np.random.default_rng(0).normal(0.3, 1, (25, 6))
    numbers = np.arange(len(vectors))
    for similarity, joined in joins(vectors @ vectors.T, np.ones(len(vectors), np.intp), size_bias):
        found, sizes = np.unique(numbers, return_counts=True)
        sums = np.array([vectors[numbers == number].sum(axis=0) for number in found])
        scaled = sums / (np.linalg.norm(sums, axis=1) ** (1 - size_bias) * sizes**size_bias)[:, None]
        assert similarity == pytest.approx((scaled @ scaled.T)[np.triu_indices(len(found), 1)].max())
        numbers = joined
    assert len(set(numbers)) == 1
