"""What every method promises, the default included."""

import itertools
import random
from concurrent.futures import ThreadPoolExecutor
from typing import get_args

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.planted import WordEncoder, blocks_of, planted
from webcluster.engine.clustering.papers import catalogue, space
from webcluster.engine.pipeline import cluster_documents
from webcluster.engine.types import UNCLUSTERED, Document
from webcluster.methods import MethodError, choose_method
from webcluster.parameters import AlgorithmName, FeatureKind, Parameters, SimilarityName

DOCUMENTS, LABELS = planted()
ALONE = [
    *({"algorithm": name} for name in get_args(AlgorithmName)),
    *({"features": name} for name in get_args(FeatureKind)[1:]),
    *({"similarity": name} for name in get_args(SimilarityName)),
]
BY_TEXT = [fields for fields in ALONE if fields.get("features") != "position"]
WITH_K = [fields for fields in ALONE if fields.get("algorithm") != "dbscan"]


def legal_combinations():
    for features, algorithm, similarity, linkage in itertools.product(
        get_args(FeatureKind)[1:],
        get_args(AlgorithmName),
        get_args(SimilarityName),
        (None, "max", "min", "centroid", "ward"),
    ):
        fields = {"features": features, "algorithm": algorithm, "similarity": similarity}
        fields |= {"options": {"linkage": linkage}} if linkage else {}
        try:
            choose_method(Parameters(query="jaguar", **fields), len(DOCUMENTS))
        except MethodError:
            continue
        yield fields


LEGAL = list(legal_combinations())


def each_of(methods):
    return pytest.mark.parametrize("fields", methods, ids=lambda fields: "-".join(map(str, fields.values())))


def run(documents, fields, **more):
    """The clustering, once it is known to be well formed."""
    result = cluster_documents(documents, Parameters(query="jaguar", **fields, **more), WordEncoder())
    placed = [index for cluster in result.clusters for index in cluster.documents]
    assert sorted(placed + result.unclustered) == list(range(len(documents)))
    assert [cluster.id for cluster in result.clusters] == list(range(len(result.clusters)))
    assert all(cluster.label and cluster.size for cluster in result.clusters)
    assert all((result.groups[cluster.documents] == cluster.id).all() for cluster in result.clusters)
    assert ((result.scores >= 0) & (result.scores <= 1)).all()
    return result


def test_every_named_algorithm_is_in_the_catalogue():
    assert {"auto", *catalogue.ALGORITHMS} == set(get_args(AlgorithmName))


@each_of(ALONE)
def test_no_documents(fields):
    assert run([], fields).clusters == []


@each_of(ALONE)
def test_empty_documents_are_unclustered(fields):
    assert run([Document()] * 3, fields).clusters == []
    assert run([Document(), *DOCUMENTS], fields).groups[0] == UNCLUSTERED


@each_of(ALONE)
def test_identical_documents_make_one_cluster(fields):
    assert [cluster.size for cluster in run(DOCUMENTS[:1] * 5, fields).clusters] == [5]


@each_of(BY_TEXT)
def test_order_plays_no_part(fields):
    order = random.Random(1).sample(range(len(DOCUMENTS)), len(DOCUMENTS))
    straight, shuffled = run(DOCUMENTS, fields), run([DOCUMENTS[n] for n in order], fields)
    assert shuffled.groups.tolist() == straight.groups[order].tolist()
    assert [c.label for c in shuffled.clusters] == [c.label for c in straight.clusters]


@each_of(ALONE)
def test_concurrent_repeats_agree(fields):
    with ThreadPoolExecutor(3) as pool:
        first, *others = pool.map(lambda _: run(DOCUMENTS, fields), range(3))
    assert all(other.clusters == first.clusters for other in others)


@each_of(BY_TEXT)
def test_planted_topics_are_found_without_k(fields):
    assert blocks_of(run(DOCUMENTS, fields).groups) == blocks_of(LABELS)


@each_of(WITH_K)
@pytest.mark.parametrize("k", [1, 2, 7, len(DOCUMENTS)])
def test_k_is_exact(fields, k):
    assert len(run(DOCUMENTS, fields, k=k).clusters) == k


@each_of(WITH_K)
def test_a_k_out_of_reach_is_explained(fields):
    result = run(DOCUMENTS[:4], fields, k=9)
    assert any(
        note.startswith(f"The number of clusters is {len(result.clusters)}, not 9") for note in result.notes
    )


@each_of(LEGAL)
def test_every_legal_combination(fields):
    result = run(DOCUMENTS, fields, k=None if fields["algorithm"] == "dbscan" else 3)
    assert result.similarity == fields["similarity"]
    # Euclidean centroids drift towards the origin, near everything, so that one cluster swallows the rest.
    chains = (fields["similarity"], fields.get("options")) == ("euclidean", {"linkage": "centroid"})
    if fields["features"] != "position" and not chains:
        assert blocks_of(result.groups) == blocks_of(LABELS)
    elif fields["algorithm"] != "dbscan":
        assert len(result.clusters) == 3


@each_of([f for f in LEGAL if f["features"] == "lexical" and f["algorithm"] != "auto" and "options" not in f])
def test_large_jobs_take_the_sparse_and_blockwise_paths_to_the_same_answer(fields, monkeypatch):
    monkeypatch.setattr(catalogue, "_DENSE_CELLS", 0)
    monkeypatch.setattr(space, "BLOCK_CELLS", 20)
    result = run(
        DOCUMENTS, fields, k=None if fields["algorithm"] == "dbscan" else 3, options={"binary": True}
    )
    assert blocks_of(result.groups) == blocks_of(LABELS)


@settings(max_examples=300)
@given(
    texts=st.lists(
        st.lists(st.sampled_from(["jaguar", "the", "sedan", "prey", "wheel"]), max_size=4), max_size=7
    ),
    fields=st.sampled_from(LEGAL),
    k=st.none() | st.integers(1, 8),
)
def test_tiny_lists_never_fail(texts, fields, k):
    k = None if fields["algorithm"] == "dbscan" else k
    with np.errstate(divide="raise", invalid="raise"):
        result = run([Document(text=" ".join(words)) for words in texts], fields, k=k)
    assert not k or not texts or len(result.clusters) == k or result.notes
