import subprocess
import sys

import pytest
from pydantic import ValidationError

from webcluster.methods import Method, MethodError, choose_method
from webcluster.parameters import Options, Parameters


def chosen(count=100, query="jaguar", **fields):
    # As the service does: store what was given, and read it back.
    stored = Parameters(query=query, **fields).model_dump(mode="json", exclude_unset=True)
    return choose_method(Parameters(**stored), count)


@pytest.mark.parametrize(
    ("fields", "method"),
    [
        ({}, ("auto", "auto", "cosine")),
        ({"features": "lexical", "similarity": "cosine"}, ("lexical", "auto", "cosine")),
        ({"algorithm": "seeded-kmeans"}, ("proximity", "seeded-kmeans", "zero-aware")),
        ({"similarity": "zero-aware"}, ("proximity", "seeded-kmeans", "zero-aware")),
        ({"similarity": "zero-aware", "query": None}, ("lexical", "seeded-kmeans", "zero-aware")),
        ({"similarity": "dice"}, ("lexical", "kmeans", "dice")),
        ({"similarity": "euclidean"}, ("auto", "kmeans", "euclidean")),
        ({"features": "cidf"}, ("cidf", "kmeans", "cosine")),
        ({"features": "position"}, ("position", "kmeans", "euclidean")),
        ({"features": "position", "algorithm": "dbscan"}, ("position", "dbscan", "euclidean")),
        ({"algorithm": "em", "options": {"seed": 1, "linkage": None}}, ("auto", "em", "euclidean")),
        ({"algorithm": "kmeans", "count": 100_000, "k": 1000}, ("auto", "kmeans", "cosine")),
        ({"algorithm": "agglomerative", "count": 5000}, ("auto", "agglomerative", "cosine")),
    ],
)
def test_what_is_implied(fields, method):
    assert chosen(**fields) == Method(*method)


@pytest.mark.parametrize(
    ("fields", "field"),
    [
        ({"features": "semantic", "similarity": "dice"}, "similarity"),
        ({"features": "semantic", "similarity": "zero-aware"}, "similarity"),
        ({"features": "semantic", "algorithm": "seeded-kmeans"}, "features"),
        ({"features": "position", "similarity": "cosine"}, "similarity"),
        ({"algorithm": "em", "similarity": "jaccard"}, "similarity"),
        ({"algorithm": "greedy-kmeans", "similarity": "overlap"}, "similarity"),
        ({"algorithm": "dbscan", "k": 3}, "k"),
        ({"algorithm": "seeded-kmeans", "query": None}, "query"),
        ({"features": "cidf", "query": " ? "}, "query"),
        ({"options": {"linkage": "average"}}, "options.linkage"),
        ({"algorithm": "kmeans", "options": {"radius": 1}}, "options.radius"),
        ({"features": "position", "options": {"max_features": 5}}, "options.max_features"),
        ({"similarity": "dice", "options": {"smoothing": True}}, "options.smoothing"),
        (
            {"algorithm": "agglomerative", "similarity": "dice", "options": {"linkage": "ward"}},
            "options.linkage",
        ),
        ({"options": {"min_document_share": 0.6, "max_document_share": 0.5}}, "options.min_document_share"),
        ({"algorithm": "agglomerative", "count": 5001}, "algorithm"),
        ({"similarity": "dice", "count": 20_001}, "similarity"),
        ({"algorithm": "kmeans", "options": {"smoothing": False}, "count": 20_001}, "options.smoothing"),
        ({"algorithm": "greedy-kmeans", "count": 20_000, "k": 51}, "k"),
    ],
)
def test_refusals_name_the_field(fields, field):
    with pytest.raises(MethodError, match=f"^{field}: "):
        chosen(**fields)


def test_an_unused_option_names_the_algorithm_that_takes_it():
    with pytest.raises(MethodError, match="set algorithm to agglomerative"):
        chosen(options={"linkage": "max"})


def test_query_string_values_are_read():
    parameters = Parameters(k="3", language="DE", options={"seed": "7", "radius": "0.5", "max_features": "9"})
    assert (parameters.k, parameters.language) == (3, "de")
    assert parameters.options == Options(seed=7, radius=0.5, max_features=9)


@pytest.mark.parametrize(
    "fields",
    [
        {"k": True},
        {"k": 2.5},
        {"k": 0},
        {"language": "english"},
        {"language": "xx"},
        {"language": ""},
        {"options": {"seed": False}},
        {"options": {"max_features": True}},
        {"options": {"max_features": 0}},
        {"options": {"radius": "inf"}},
        {"options": {"core_share": True}},
        {"options": {"colour": 1}},
    ],
)
def test_wrong_values_are_refused(fields):
    with pytest.raises(ValidationError):
        Parameters(**fields)


def test_the_api_can_refuse_without_loading_numpy():
    subprocess.run(
        [sys.executable, "-c", "import sys, webcluster.parameters; assert 'numpy' not in sys.modules"],
        check=True,
    )
