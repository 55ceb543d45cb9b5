"""The default algorithm, on vectors with topics planted in them."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

from tests.support.vectors import as_features, topics
from webcluster.engine.clustering.auto import choose_k, cluster_auto
from webcluster.engine.clustering.discovery import discover
from webcluster.engine.clustering.papers.smoothing import smoothed
from webcluster.engine.clustering.similarity import above_chance, blend, cosines
from webcluster.engine.features.vectors import unit_rows
from webcluster.engine.profiles import COLLECTION, LIGHT
from webcluster.engine.types import UNCLUSTERED
from webcluster.parameters import Parameters

KINDS = pytest.mark.parametrize("kind", ["semantic", "lexical"])


def groups_of(features, **fields):
    return cluster_auto(features, Parameters(**fields)).groups


@KINDS
@pytest.mark.parametrize("sizes", [[3, 3], [60, 25, 4], [30, 20, 10, 5, 3], [4] * 15, [3000, 1000, 500, 100]])
def test_topics_are_found_whatever_their_sizes(kind, sizes):
    features, labels = topics(sizes, kind)
    assert adjusted_rand_score(labels, groups_of(features)) == 1
    assert adjusted_rand_score(labels, groups_of(features, k=len(sizes))) == 1
    assert choose_k(features, "normal") == len(sizes)


@KINDS
@pytest.mark.parametrize("size", [1, 2, 5, 12, 29])
def test_a_short_list_on_one_topic_gives_one_cluster(kind, size):
    assert groups_of(topics([size], kind)[0]).tolist() == [0] * size


@KINDS
@pytest.mark.parametrize("sizes", [[2] * 4, [2] * 6, [3] * 3, [3] * 10])
def test_small_topics_that_are_evenly_unlike_are_not_one(kind, sizes):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    axes = np.eye(50)
    features = as_features(axes[labels] + axes[10 + np.arange(len(labels))], kind)
    assert adjusted_rand_score(labels, groups_of(features)) == 1


@KINDS
@pytest.mark.parametrize("size", [10, 600])
def test_a_document_like_no_other_is_unclustered(kind, size):
    features, labels = topics([size, size, 1, 1], kind)
    partition = cluster_auto(features, Parameters())
    assert np.array_equal(partition.groups == UNCLUSTERED, labels >= 2)
    assert np.array_equal(partition.scores == 0, labels >= 2)


@KINDS
def test_a_stray_does_not_use_up_one_of_k(kind):
    features, labels = topics([10, 10, 1], kind)
    assert adjusted_rand_score(labels[labels < 2], groups_of(features, k=2)[labels < 2]) == 1


@settings(max_examples=60)
@given(
    st.lists(st.lists(st.integers(0, 2), min_size=6, max_size=6), min_size=1, max_size=14),
    st.none() | st.integers(1, 16),
    st.sampled_from(["semantic", "lexical"]),
)
def test_k_is_exact_or_explained(rows, k, kind):
    features = as_features(rows, kind)
    partition = cluster_auto(features, Parameters(k=k))
    found = sorted(set(partition.groups.tolist()) - {UNCLUSTERED})
    assert found == list(range(len(found)))
    assert ((partition.scores >= 0) & (partition.scores <= 1)).all()
    assert (partition.groups[~np.any(rows, axis=1)] == UNCLUSTERED).all()
    if k:
        assert len(found) == min(k, sum(map(any, rows)))
    assert bool(partition.notes) == (k is not None and len(found) < k)
    assert np.isfinite(smoothed(features)).all()


def test_related_topics_do_not_run_together_as_they_get_more_documents():
    chance, axes = np.random.default_rng(0), np.eye(384)
    labels = chance.integers(0, 120, 2_500)
    vectors = 0.84 * axes[labels] + 0.55 * axes[120 + labels // 2] + chance.normal(0, 0.05, (2_500, 384))
    for count in (1_000, 2_500):
        groups = discover(as_features(vectors[:count]), COLLECTION)
        assert adjusted_rand_score(labels[:count], groups) > 0.95


def test_k_is_exact_beyond_the_sample():
    assert set(groups_of(topics([700, 700], "lexical")[0], k=150).tolist()) == set(range(150))


@KINDS
def test_a_score_is_the_cosine_with_the_centroid(kind):
    features, labels = topics([9, 6], kind)
    vectors = np.hstack([features.dense, features.sparse.toarray()])
    centroids = unit_rows(np.array([vectors[labels == label].sum(axis=0) for label in labels]))
    expected = (vectors * centroids).sum(axis=1)
    assert cluster_auto(features, Parameters()).scores == pytest.approx(expected, abs=1e-5)


def test_smoothed_vectors_have_the_blended_cosines():
    features, _ = topics([20, 15, 5])
    vectors = smoothed(features)
    assert vectors @ vectors.T == pytest.approx(blend(cosines(features, features), LIGHT), abs=1e-4)


@KINDS
def test_smoothing_a_long_list_keeps_it_narrow_and_its_topics_apart(kind):
    features, labels = topics([1500, 1000, 100], kind)
    vectors = smoothed(features)
    assert vectors.shape[1] <= 128
    together = labels[::7, None] == labels[::7]
    alike = vectors[::7] @ vectors[::7].T
    assert alike[together].min() > alike[~together].max()


def test_a_long_list_needs_no_table_of_all_pairs():
    features, labels = topics([4000] * 5, "lexical")
    tracemalloc.start()
    groups = groups_of(features)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert adjusted_rand_score(labels, groups) == 1
    assert peak < len(labels) ** 2 * 4 / 8


def test_words_that_most_documents_share_make_no_two_alike():
    own = np.repeat(np.eye(4, dtype=np.float32), 10, axis=0)
    rows = 0.7 * unit_rows(np.hstack([own, np.full((40, 1), 2, np.float32)]))
    assert np.allclose(above_chance(rows @ rows.T, 0.5), 0.49 * own @ own.T, atol=1e-5)
