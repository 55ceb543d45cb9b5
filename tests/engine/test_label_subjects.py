"""The table of general subjects is sound, and is encoded only once on a machine."""

from functools import partial
from importlib.resources import files

import numpy as np
import pytest
from huggingface_hub import cached_assets_path

from tests.support.planted import Recording
from webcluster.engine.labels.subjects import general_subjects, includes, subject_vectors
from webcluster.engine.text.stop_words import word_lists

NAMES = [subject["en"] for subject in general_subjects()]


def test_every_subject_has_a_distinct_name_in_every_language():
    subjects = general_subjects()
    for language in subjects[0].keys() - {"broader"}:
        assert len({subject[language] for subject in subjects} - {"", None}) == len(subjects)


def test_a_subject_includes_those_under_it_at_any_depth():
    def included(broad, narrow):
        return includes(NAMES.index(broad), NAMES.index(narrow))

    assert included("business", "finance")
    assert included("business", "stock market")
    assert not included("finance", "business")
    assert not included("sports", "finance")


def test_each_languages_cues_are_for_known_subjects():
    folder = files("webcluster.engine.text") / "word_lists"
    cued = {name for file in folder.iterdir() for name in word_lists(file.name[:-5]).get("cues", {})}
    assert cued
    assert cued <= set(NAMES)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(
        "huggingface_hub.cached_assets_path", partial(cached_assets_path, assets_dir=tmp_path / "assets")
    )
    return tmp_path / "assets"


def test_the_vectors_are_kept_for_each_encoder(cache):
    first, same, other = Recording(), Recording(), Recording()
    other.identity = "another"
    assert np.array_equal(subject_vectors(first), subject_vectors(same))
    subject_vectors(other)
    assert [len(each.passages) for each in (first, same, other)] == [len(NAMES), 0, len(NAMES)]


@pytest.mark.parametrize("kept_bytes", [0, 200])
def test_a_damaged_file_is_replaced(cache, kept_bytes):
    vectors = subject_vectors(Recording())
    (file,) = cache.rglob("*.npy")
    file.write_bytes(file.read_bytes()[:kept_bytes])
    assert np.array_equal(subject_vectors(Recording()), vectors)
    assert np.array_equal(np.load(file), vectors)


def test_a_cache_that_cannot_be_written_does_no_harm(cache):
    cache.write_text("a file where the folder should be")
    assert len(subject_vectors(Recording())) == len(NAMES)
