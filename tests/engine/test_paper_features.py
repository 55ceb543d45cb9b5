import numpy as np
import pytest

from tests.support.planted import WordEncoder, planted
from webcluster.engine.pipeline import cluster_documents
from webcluster.engine.types import Document
from webcluster.parameters import Parameters

TEXTS = [
    "sedan sedans sedan jaguar wheel",
    "the jaguar is a wheel with a sedan",
    "forest wheel jaguars prey prey jaguar",
    "prey forest tapir",
]


def features_of(texts, kind, query="jaguar", **options):
    """One row for each text, in their order."""
    documents = [text if isinstance(text, Document) else Document(text=text) for text in texts]
    parameters = Parameters(query=query, features=kind, language="en", options=options)
    return cluster_documents(documents, parameters, WordEncoder()).features


def values(features, row):
    return {t: v for t, v in zip(features.terms, features.sparse[[row]].toarray()[0], strict=True) if v}


def unit(**weights):
    length = np.linalg.norm(list(weights.values()))
    return pytest.approx({word: weight / length for word, weight in weights.items()})


def test_proximity_ranks_words_by_the_reports_formula():
    table = features_of(TEXTS, "proximity").ranked_words
    assert [(row.word, row.average_count, row.documents) for row in table] == [
        ("sedan", 2, 2),
        ("prey", 1.5, 2),
        ("forest", 1, 2),
        ("wheel", 1, 3),
    ]
    # The sums take in "tapir" too: 6.5 for the averages and 10 for the documents.
    assert table[0].score == pytest.approx(2 / 6.5 * (1 - 2 / 10))


def test_proximity_sums_inverse_distances_to_the_nearest_query_word():
    features = features_of(TEXTS, "proximity")
    assert values(features, 0) == unit(sedan=1 / 3 + 1 / 2 + 1, wheel=1)
    assert values(features, 1) == unit(wheel=1 / 3, sedan=1 / 6)
    assert values(features, 2) == unit(forest=1 / 2, wheel=1, prey=1 + 1)
    assert values(features, 3) == unit(prey=1, forest=1)  # no query word, so all are equally far


def test_proximity_keeps_25_words_and_none_in_under_5_percent():
    rare = [Document(text=f"jaguar tapir tapir tapir {word}") for word in ("mud", "swamp")]
    documents = planted(each=20)[0] + rare
    words = [row.word for row in features_of(documents, "proximity").ranked_words]
    assert len(words) == 25
    assert "tapir" not in words
    assert features_of(documents, "proximity", min_document_share=0.02).ranked_words[0].word == "tapir"
    assert len(features_of(documents, "proximity", max_features=7).terms) == 7


def test_an_automatic_count_describes_nine_documents_in_ten():
    features = features_of(planted(each=20)[0], "proximity", max_features="auto")
    assert np.mean(np.diff(features.sparse.indptr) >= 2) >= 0.9
    assert np.mean(np.diff(features.sparse[:, :-1].indptr) >= 2) < 0.9


def test_cidf_divides_by_the_weights_in_relevant_documents():
    # The last text lacks the query, so it counts half.
    assert values(features_of(TEXTS, "cidf"), 3) == unit(prey=1 / (1 + np.log(2) + 0.5), forest=1 / 1.5)


def test_position_is_the_rank_and_the_first_query_word():
    assert features_of(TEXTS, "position").dense.tolist() == [[1, 4], [2, 2], [3, 3], [4, 5]]


def test_a_querys_stop_words_are_not_its_place():
    assert features_of(TEXTS, "position", query="the jaguar").dense[1].tolist() == [2, 2]


@pytest.mark.parametrize("kind", ["proximity", "cidf", "position"])
def test_a_query_that_no_document_holds_is_noted(kind):
    assert "No document holds a word of the query" in features_of(TEXTS, kind, query="okapi").notes[0]


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ({"min_document_share": 0.5}, {"sedan", "wheel", "prey", "fores"}),
        ({"max_document_share": 0.25}, {"tapir"}),
        ({"max_features": 1}, {"wheel"}),
    ],
)
def test_document_frequency_selects_lexical_terms(options, kept):
    features = features_of(TEXTS, "lexical", **options)
    assert {term[:5] for term in features.terms} == kept
    assert set(np.linalg.norm(features.sparse.toarray(), axis=1).round(4)) <= {0, 1}
