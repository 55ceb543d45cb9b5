"""Each algorithm against its paper, its definition or an independent implementation."""

import itertools

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist, pdist
from sklearn.cluster import DBSCAN, KMeans
from sklearn.mixture import GaussianMixture

from tests.support.planted import WordEncoder, blocks_of, planted
from webcluster.engine.clustering.papers.agglomerative import agglomerative
from webcluster.engine.clustering.papers.bisecting import bisecting_kmeans
from webcluster.engine.clustering.papers.catalogue import run_method
from webcluster.engine.clustering.papers.committee import committee
from webcluster.engine.clustering.papers.coordinates import principal_coordinates
from webcluster.engine.clustering.papers.dbscan import dbscan
from webcluster.engine.clustering.papers.em import VARIANCE_FLOOR, fit_mixture
from webcluster.engine.clustering.papers.greedy import distortion, greedy_kmeans, move_single_points
from webcluster.engine.clustering.papers.kmeans import kmeans, lloyd
from webcluster.engine.clustering.papers.problem import Problem
from webcluster.engine.clustering.papers.seeded import choose_seeds
from webcluster.engine.clustering.papers.space import Space
from webcluster.engine.features.vectors import no_terms
from webcluster.engine.pipeline import cluster_documents
from webcluster.engine.types import UNCLUSTERED, Document, Features
from webcluster.methods import choose_method
from webcluster.parameters import Options, Parameters

FIVE_POINTS = np.array([(2, 3), (4, 9), (8, 15), (12, 7), (13, 10)], float)
SEEDS = pytest.mark.parametrize("seed", range(4))


def blobs(seed, count=120, centres=6, spread=0.6, width=4):
    random = np.random.default_rng(seed)
    means = 2 * random.standard_normal((centres, width))
    return means[np.arange(count) % centres] + spread * random.standard_normal((count, width))


def word_sets(seed, count=20, width=30):
    return (np.random.default_rng(seed).random((count, width)) < 0.3).astype(float)


def plane(points):
    return Space(np.asarray(points, float).reshape(len(points), -1), "euclidean")


def problem(k, **options):
    return Problem(k, Options(**options))


def test_the_papers_five_points():
    features = Features("position", FIVE_POINTS.astype(np.float32), no_terms(5), [])
    parameters = Parameters(query="java", features="position", algorithm="greedy-kmeans", k=2)
    groups = run_method(features, parameters, choose_method(parameters, 5)).groups
    centres = sorted(plane(FIVE_POINTS).means(groups, 2).tolist())
    assert np.allclose(centres, [(3, 6), (11, 10.67)], atol=0.01)
    assert distortion(FIVE_POINTS, groups) == pytest.approx(66.67, abs=0.01)


def test_single_moves_get_past_where_lloyd_stops():
    stuck, _ = lloyd(plane(FIVE_POINTS), FIVE_POINTS[:2], 100)
    assert distortion(FIVE_POINTS, stuck) == pytest.approx(85.5)
    assert distortion(FIVE_POINTS, move_single_points(FIVE_POINTS, stuck)) == pytest.approx(66.67, abs=0.01)


@SEEDS
def test_no_single_move_improves_greedy_kmeans(seed):
    points = blobs(seed, count=40, spread=2)
    groups = greedy_kmeans(plane(points), problem(4)).groups
    for row, target in itertools.product(range(40), range(4)):
        moved = np.where(np.arange(40) == row, target, groups)
        assert distortion(points, moved) >= distortion(points, groups) - 1e-9


@SEEDS
def test_greedy_kmeans_is_as_tight_as_ten_starts(seed):
    points = blobs(seed, count=200, centres=12, spread=1.5, width=20)
    theirs = KMeans(9, n_init=10, random_state=0).fit(points).inertia_
    assert distortion(points, greedy_kmeans(plane(points), problem(9)).groups) <= theirs * (1 + 1e-9)


@SEEDS
def test_lloyd_agrees_with_scikit_learn(seed):
    points = blobs(seed, spread=1.5)
    theirs = KMeans(5, init=points[:5], n_init=1, tol=0).fit(points)
    groups, costs = lloyd(plane(points), points[:5], 100)
    assert groups.tolist() == theirs.labels_.tolist()
    assert costs.sum() == pytest.approx(theirs.inertia_)


def test_max_iterations_stops_lloyd():
    points = blobs(0, spread=1.5)
    assert (
        lloyd(plane(points), points[:5], 1)[0].tolist() == cdist(points, points[:5]).argmin(axis=1).tolist()
    )


def test_kmeans_places_the_points_outside_its_sample():
    groups = kmeans(plane(blobs(1, count=3000, spread=0.05)), problem(6)).groups
    assert blocks_of(groups) == blocks_of(np.arange(3000) % 6)


def test_bisecting_splits_the_loosest_cluster_and_not_the_largest():
    points = [0, 0.1, 0.2, 0.3, 0.4, 100, 110]
    assert blocks_of(bisecting_kmeans(plane(points), problem(3)).groups) == [[0, 1, 2, 3, 4], [5], [6]]


def test_outliers_pull_no_committee():
    # The two at 16 drag their mean to 11.3, which hands 5.6 to the other side; the core stays at 10.
    space = plane([0] * 8 + [5.6] + [10] * 7 + [16] * 2)
    by_means, by_cores = kmeans(space, problem(2)).groups, committee(space, problem(2)).groups
    assert by_means[8] == by_means[0]
    assert by_cores[8] == by_cores[9]


@pytest.mark.parametrize("form", [np.asarray, csr_array])
@pytest.mark.parametrize(
    ("similarity", "expected"),
    [("dice", 1 - 4 / 7), ("jaccard", 1 - 2 / 5), ("overlap", 1 - 2 / 3), ("cosine", 1 - 2 / 12**0.5),
     ("matching", 4 - 2), ("euclidean", 3**0.5)],
)  # fmt: skip
def test_coefficients_of_four_and_three_words_with_two_shared(similarity, expected, form):
    points = form(np.array([[1.0, 1, 1, 1, 0, 0], [0, 0, 1, 1, 1, 0]]))
    assert Space(points, similarity, most_words=4).table()[0, 1] == pytest.approx(expected)


@SEEDS
@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_zero_aware_follows_the_report(seed, form):
    points = word_sets(seed) * np.random.default_rng(seed + 9).random((20, 30))
    expected = cdist(points, points, lambda a, b: np.where((a > 0) & (b > 0), (a - b) ** 2, 1).sum())
    assert np.allclose(Space(form(points), "zero-aware").distances(form(points)), expected)


@SEEDS
def test_seeds_keep_the_reports_rules(seed):
    # 24 features and k = 2: at least 6 a seed, and 13 of its own. Rows 2 and 3 lead to dead ends.
    spans = [(0, 8), (8, 24), (6, 18), (4, 20), (0, 3), (22, 24)]
    holds = csr_array([[float(start <= n < end) for n in range(24)] for start, end in spans])
    assert choose_seeds(holds, 2, np.random.default_rng(seed)) == ([0, 1], None)


def test_seeding_ends_when_no_documents_meet_the_rules():
    seeds, note = choose_seeds(csr_array(np.ones((50, 25))), 5, np.random.default_rng(0))
    assert len(set(seeds)) == 5
    assert "needed only" in note


@SEEDS
@pytest.mark.parametrize(
    ("ours", "theirs"), [("max", "single"), ("min", "complete"), ("average", "average"), ("ward", "ward")]
)
def test_agglomerative_agrees_with_scipy(seed, ours, theirs):
    points = blobs(seed, spread=2)
    groups = agglomerative(plane(points), problem(7, linkage=ours)).groups
    assert blocks_of(groups) == blocks_of(fcluster(linkage(points, theirs), 7, "maxclust"))


@SEEDS
@pytest.mark.parametrize("similarity", ["cosine", "dice", "euclidean"])
def test_centroid_scoring_agrees_with_the_plain_definition(seed, similarity):
    points = np.random.default_rng(seed).random((25, 6)) ** 3
    clusters = [[row] for row in range(25)]
    while len(clusters) > 4:
        table = Space(np.array([points[rows].mean(axis=0) for rows in clusters]), similarity).table()
        a, b = min(itertools.combinations(range(len(clusters)), 2), key=table.__getitem__)
        clusters[a] += clusters.pop(b)
    groups = agglomerative(Space(points, similarity), problem(4, linkage="centroid")).groups
    assert blocks_of(groups) == sorted(map(sorted, clusters))


def test_a_stray_uses_up_only_a_k_that_was_asked_for():
    space = plane([0, 1, 10, 11, 500])
    assert agglomerative(space, Problem(2)).groups.tolist() == [0, 0, 0, 0, 1]
    assert agglomerative(space, Problem(2, exact=False)).groups.tolist() == [0, 0, 1, 1, UNCLUSTERED]


@SEEDS
@pytest.mark.parametrize("radius", [0.1, 0.7, 1.0])
def test_dbscan_agrees_with_scikit_learn(seed, radius):
    points = blobs(seed)
    theirs = DBSCAN(eps=radius, min_samples=4).fit(points)
    groups = dbscan(plane(points), problem(1, radius=radius, min_points=4)).groups
    cores = theirs.core_sample_indices_
    assert blocks_of(groups[cores]) == blocks_of(theirs.labels_[cores])
    assert (groups == UNCLUSTERED).tolist() == (theirs.labels_ == -1).tolist()


def test_dbscan_chooses_a_radius_that_leaves_noise_out():
    points = np.vstack([blobs(1, count=60, centres=3, spread=0.1), np.full(4, 40), np.full(4, -40)])
    found = dbscan(plane(points), problem(1))
    assert blocks_of(found.groups) == blocks_of([*np.arange(60) % 3, -1, -1])
    assert found.groups[-1] == UNCLUSTERED
    assert "radius" in found.notes[0]


@SEEDS
def test_em_agrees_with_scikit_learn(seed):
    points, start = blobs(seed, centres=3, spread=1), np.arange(120) % 3
    floor = VARIANCE_FLOOR * points.var(axis=0).mean()
    means = plane(points).means(start, 3)
    variances = np.array([points[start == n].var(axis=0).mean() + floor for n in range(3)])
    theirs = GaussianMixture(
        3, covariance_type="spherical", reg_covar=floor, tol=1e-4,
        means_init=means, precisions_init=1 / variances, weights_init=[1 / 3] * 3,
    )  # fmt: skip
    expected = theirs.fit(points).predict_proba(points)
    assert np.allclose(fit_mixture(points, start, 100), expected, atol=0.02)


def test_em_memberships_follow_the_clusters_order():
    documents = [*planted()[0][3:], Document()]
    result = cluster_documents(documents, Parameters(query="jaguar", algorithm="em", k=3), WordEncoder())
    assert np.allclose(result.memberships.sum(axis=1), [1] * 21 + [0])
    assert result.memberships[:-1].argmax(axis=1).tolist() == result.groups[:-1].tolist()


@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_principal_coordinates_keep_distances(form):
    points = word_sets(0)
    assert np.allclose(pdist(principal_coordinates(form(points), 20)), pdist(points))
