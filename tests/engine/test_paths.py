"""The words of one site's paths as features."""

import random
from dataclasses import replace

import pytest
from sklearn.metrics import adjusted_rand_score

from webcluster.engine.pipeline import cluster_documents, featurise
from webcluster.engine.types import Document
from webcluster.parameters import Parameters

LEXICAL = Parameters(features="lexical")
FOLDERS = ("pruning", "sowing", "h%C3%BCgel")


def site(host=lambda number: "garden.example"):
    """Pages whose texts say nothing of their folders."""
    chance = random.Random(0)
    words = ["".join(chance.choices("bcdfghklmnprtv", k=7)) for _ in range(600)]
    return [
        Document(
            text=" ".join(chance.sample(words, 15)),
            url=f"https://{host(n)}/manual/the-{FOLDERS[n % 3]}/{n}fab{n}.html?from=feed",
        )
        for n in range(60)
    ]


def path_terms(documents, parameters=LEXICAL):
    return {term for term in featurise(documents, parameters, None)[2].terms if term.startswith("/")}


def test_a_sites_folders_sort_its_pages():
    groups = cluster_documents(site(), LEXICAL, None).groups
    assert adjusted_rand_score([n % 3 for n in range(60)], groups) > 0.9


def test_ids_stop_words_extensions_and_the_whole_sites_folder_do_not_count():
    assert path_terms(site()) == {"/pruning", "/sowing", "/hügel"}


def test_the_requests_stop_words_do_not_count_in_paths_either():
    parameters = Parameters(features="lexical", stop_words=["Pruning", "for sale"])
    assert path_terms(site(), parameters) == {"/sowing", "/hügel"}


@pytest.mark.parametrize(
    "documents",
    [
        site(lambda number: f"site{number % 3}.example"),
        site()[:20],
        [replace(document, url=None) for document in site()],
    ],
    ids=["several sites", "a short list", "no URLs"],
)
def test_other_lists_go_by_their_texts_alone(documents):
    assert path_terms(documents) == set()


def test_a_search_within_a_site_goes_by_its_texts_alone():
    hits = [replace(document, title="Roses") for document in site()]
    assert path_terms(hits, Parameters(features="lexical", query="roses")) == set()
