import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist, pdist

from webcluster.engine import layout
from webcluster.engine.features.vectors import no_terms
from webcluster.engine.types import UNCLUSTERED, Cluster, Features


def clusters_of(groups):
    return [Cluster(n, "", [], np.flatnonzero(groups == n).tolist()) for n in set(groups) - {UNCLUSTERED}]


def map_positions(features, groups):
    return layout.map_positions(features, clusters_of(groups))


def as_dense(vectors):
    return Features("semantic", np.asarray(vectors, np.float32), no_terms(len(vectors)), [])


def as_words(vectors):
    return Features(
        "lexical", np.zeros((len(vectors), 0), np.float32), csr_array(vectors, dtype=np.float32), []
    )


def around(centres, groups):
    return centres[groups] + 0.03 * np.random.default_rng(0).standard_normal((len(groups), centres.shape[1]))


def middles(places, groups):
    return np.array([places[groups == group].mean(axis=0) for group in range(groups.max() + 1)])


def narrowest_gap(places, groups):
    centres = middles(places, groups)
    radii = [cdist(places[groups == n], [centre]).max() for n, centre in enumerate(centres)]
    gaps = cdist(centres, centres) - np.add.outer(radii, radii)
    return gaps[np.triu_indices(len(centres), 1)].min()


@pytest.mark.parametrize("sizes", [[30, 30], [60, 15, 8, 4, 3, 2, 2], [6] * 80])
def test_clusters_do_not_overlap(sizes):
    groups = np.repeat(np.arange(len(sizes)), sizes)
    places = map_positions(as_dense(around(np.eye(len(sizes)), groups)), groups)
    assert narrowest_gap(places, groups) > -0.01
    assert pdist(places).min() > 0


def test_subclusters_lie_apart_within_their_parents():
    inner = np.repeat(np.arange(9), [40, 20, 10] * 3)
    outer = inner // 3
    clusters = clusters_of(outer)
    for cluster in clusters:  # the last third of each is in no subcluster
        cluster.subclusters.extend(clusters_of(inner)[3 * cluster.id : 3 * cluster.id + 2])
    places = layout.map_positions(as_dense(around(np.eye(3), outer)), clusters)
    assert narrowest_gap(places, outer) > 0
    assert narrowest_gap(places, inner) > -0.01


@pytest.mark.parametrize("form", [as_dense, as_words])
def test_similar_clusters_are_neighbours(form):
    centres = np.hstack([np.repeat(np.eye(3), 2, axis=0), 0.4 * np.eye(6)])  # three pairs of twins
    groups = np.repeat(np.arange(6), 10)
    found = middles(map_positions(form(around(centres, groups)), groups), groups)
    assert (cdist(found, found) + np.eye(6) * 9).argmin(axis=1).tolist() == [1, 0, 3, 2, 5, 4]


def test_similar_members_lie_on_one_side():
    halves = np.arange(40) % 2
    places = map_positions(as_dense(around(np.eye(8), halves)), np.zeros(40, np.intp))
    assert cdist(places, middles(places, halves)).argmin(axis=1).tolist() == halves.tolist()


def test_unclustered_documents_lie_outside_every_cluster():
    topics = np.arange(60) % 3
    groups = np.where(np.arange(60) < 54, topics, UNCLUSTERED)
    places = map_positions(as_dense(around(np.eye(3), topics)), groups)
    distances = cdist(places, middles(places, groups)).min(axis=1)
    assert distances[54:].min() > distances[:54].max()


@given(
    st.lists(
        st.tuples(st.sampled_from([-1, 0, 1, 5]), st.sampled_from([0, 1, 1e5]), st.booleans()), max_size=9
    )
)
def test_any_input_gives_the_same_finite_places_each_time(rows):
    table = np.array(rows, float).reshape(-1, 3)
    features, groups = as_dense(table[:, 1:]), table[:, 0].astype(np.intp)
    places = map_positions(features, groups)
    assert places.shape == (len(rows), 2)
    assert ((places >= 0) & (places <= 1)).all()
    assert np.array_equal(places, map_positions(features, groups))
