"""Long lists, of which only a part is encoded."""

import random
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from tests.support.planted import Recording, WordEncoder, long_list
from webcluster.engine.assign import assign_documents
from webcluster.engine.features import embedding, estimation
from webcluster.engine.features.embedding import embed
from webcluster.engine.pipeline import cluster_documents
from webcluster.engine.recognition import Edition
from webcluster.engine.text.analysis import analyse
from webcluster.engine.types import Document
from webcluster.engine.update import update_clusters
from webcluster.parameters import Parameters

DOCUMENTS, SUBJECTS = long_list(800)
ENGLISH = Parameters(language="en")


@pytest.fixture(autouse=True)
def shorter_lists_count_as_long(monkeypatch):
    monkeypatch.setattr(embedding, "LONG_LIST", 400)
    monkeypatch.setattr(estimation, "_LEAST_ENCODED", 250)
    monkeypatch.setattr(estimation, "_ENCODED_GROWTH", 0)


def embedded(documents, encoder, **fields):
    """The vectors and which are estimates, with one row for each document given."""
    parameters = ENGLISH.model_copy(update=fields)
    corpus = analyse(documents, parameters)
    found = embed(documents, corpus, parameters, encoder)
    return found.vectors[corpus.rows], found.estimated_among(corpus.rows)


def test_a_part_is_encoded_and_the_rest_is_estimated_closely():
    encoder = Recording()
    vectors, estimated = embedded(DOCUMENTS, encoder)
    exact, none = embedded(DOCUMENTS, WordEncoder(), features="semantic")
    assert none is None
    assert len(encoder.passages) == np.count_nonzero(~estimated) == 250
    assert np.array_equal(vectors[~estimated], exact[~estimated])
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert (vectors * exact).sum(axis=1)[estimated].mean() > 0.8  # a subject's centroid would give 0.5


def test_subjects_of_very_uneven_sizes_are_all_estimated_closely(monkeypatch):
    """Each subject's own word, at its own frequency, costs the solver further steps."""
    monkeypatch.setattr(estimation, "_LEAST_ENCODED", 3_000)
    texts, subjects = long_list(
        4_000, [subject for subject in range(60) for _ in range(180 // (subject + 1))]
    )
    documents = [Document(f"brand{n} " * 3, text.text) for text, n in zip(texts, subjects, strict=True)]
    vectors, estimated = embedded(documents, WordEncoder())
    exact = WordEncoder().encode([document.title + document.text for document in documents])
    assert (vectors * exact).sum(axis=1)[estimated].min() > 0.8


def test_short_lists_and_callers_vectors_are_never_estimated():
    assert embedded(DOCUMENTS[:400], WordEncoder())[1] is None
    own = [replace(document, vector=np.float32([n, 1])) for n, document in enumerate(DOCUMENTS)]
    assert embedded(own, WordEncoder())[1] is None


def test_the_order_of_a_list_changes_no_vector():
    order = random.Random(0).sample(range(len(DOCUMENTS)), len(DOCUMENTS))
    vectors, estimated = embedded(DOCUMENTS, WordEncoder())
    again, estimated_again = embedded([DOCUMENTS[n] for n in order], WordEncoder())
    assert np.array_equal(again, vectors[order])
    assert np.array_equal(estimated_again, estimated[order])


@pytest.mark.parametrize("shared", ["", "item"])
def test_texts_whose_words_predict_little_are_all_encoded(shared):
    chance = random.Random(0)
    lone = [Document(shared, "".join(chance.choices("bcdfghkmnprtvz", k=9))) for _ in range(500)]
    assert not embedded(DOCUMENTS + lone, WordEncoder())[1][len(DOCUMENTS) :].any()


def test_estimates_do_not_resemble_each_other_where_all_vectors_lie_close():
    class Narrow(WordEncoder):
        def encode(self, passages):
            return np.hstack([0.4 * super().encode(passages), np.full((len(passages), 1), 0.84**0.5, "f")])

    vectors, estimated = embedded(DOCUMENTS, Narrow())
    assert vectors[estimated, -1].mean() == pytest.approx(vectors[~estimated, -1].mean(), abs=0.003)


def test_a_long_list_is_clustered_assigned_to_and_updated():
    found = cluster_documents(DOCUMENTS, ENGLISH, WordEncoder())
    assert adjusted_rand_score(SUBJECTS, found.groups) > 0.95
    assert found.estimated.mean() > 0.6
    group_of = dict(zip(SUBJECTS, found.groups.tolist(), strict=True))

    new, subjects = long_list(60, seed=1)
    encoder = Recording()
    placed = assign_documents(DOCUMENTS, found.clusters, new, ENGLISH, encoder)
    assert {document.text for document in new} <= set(encoder.passages)
    assert np.mean(placed.groups == [group_of[subject] for subject in subjects]) > 0.7

    unheard, _ = long_list(40, subjects=[99])
    earlier, today = (Edition(held, [None] * len(held)) for held in (DOCUMENTS, DOCUMENTS + new + unheard))
    updated = update_clusters(earlier, found.clusters, today, ENGLISH, WordEncoder()).clustering
    assert updated.groups[:860].tolist() == [*found.groups, *(group_of[subject] for subject in subjects)]
    assert set(updated.groups[860:].tolist()) == {updated.clusters[-1].id}
    assert updated.clusters[-1].size == 40
    assert updated.estimated.shape == (900,)
