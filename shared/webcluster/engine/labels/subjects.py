"""The table of general subjects, such as Sports, with their vectors and the words that describe them."""

import csv
import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from importlib.resources import files
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from webcluster.engine.encoders.protocol import Encoder
from webcluster.engine.labels.grammar import is_vague
from webcluster.engine.text.corpus import Role
from webcluster.engine.text.stop_words import word_lists
from webcluster.engine.text.vocabulary import read_words
from webcluster.engine.text.words import words_of
from webcluster.engine.types import Floats


@cache
def general_subjects() -> Sequence[Mapping[str, str]]:
    """Each subject's name by language code, its "broader" one, and English words for it as "cues".

    A broader subject stands before its narrower ones.
    """
    lines = (files(__package__) / "general_subjects.tsv").read_text("utf-8").splitlines()
    return list(csv.DictReader(lines, delimiter="\t"))


@cache
def includes() -> Floats:
    """(subjects, subjects) 1 where the first is the second, or broader than it."""
    numbers = {subject["en"]: number for number, subject in enumerate(general_subjects())}
    matrix = np.eye(len(numbers), dtype=np.float32)
    for number, subject in enumerate(general_subjects()):
        if subject["broader"]:
            matrix[:, number] += matrix[:, numbers[subject["broader"]]]
    return matrix


@cache
def breadths() -> list[int]:
    """How many subjects each includes, itself too."""
    return list(map(int, includes().sum(axis=1)))


@cache
def name_stems(language: str) -> list[list[str]]:
    """Of each subject's name, without its stop words."""
    return _stems(_names(language), language)


@cache
def cues(language: str) -> Mapping[str, list[int]]:
    """The subjects that each stem describes. English cues serve any language, since many are names."""
    own = word_lists(language).get("cues", {})
    words = [
        [
            *(word for word in name if not is_vague(word, language)),
            *filter(str.isalpha, [subject["en"], *subject["cues"].split(", ")]),
            *own.get(subject["en"], "").split(),
        ]
        for subject, name in zip(general_subjects(), _names(language), strict=True)
    ]
    subjects = defaultdict(list)
    for number, stems in enumerate(_stems(words, language)):
        for stem in set(stems):
            if len(stem) > 1:
                subjects[stem].append(number)
    return dict(subjects)


@cache
def _names(language: str) -> list[list[str]]:
    return words_of([subject.get(language, "") for subject in general_subjects()])


def _stems(words: list[list[str]], language: str) -> list[list[str]]:
    stems, roles = read_words(list(chain.from_iterable(words)), language)
    read = zip(stems, roles.tolist(), strict=True)
    return [[stem for stem, role in islice(read, len(each)) if role <= Role.GENERIC] for each in words]


def subject_vectors(encoder: Encoder) -> Floats:
    """(subjects, dimensions). From the English words: an encoder of other languages knows those too.

    Encoding them takes about a second, so they are kept on disk with the models.
    """
    passages = [f"{subject['en']}: {subject['cues']}" for subject in general_subjects()]
    key = hashlib.sha256("\n".join([encoder.identity, *passages]).encode()).hexdigest()[:32]
    vectors: Floats
    try:
        vectors = np.load(_cache_file(key))
    except (OSError, ValueError, EOFError):
        vectors = encoder.encode(passages)
        with suppress(OSError, ValueError):  # the cache may be read-only
            _save(vectors, _cache_file(key))
    return vectors


def _cache_file(key: str) -> Path:
    from huggingface_hub import cached_assets_path  # slow to import, and lexical features don't need it

    return cached_assets_path("webcluster", "subjects") / f"{key}.npy"


def _save(vectors: Floats, file: Path) -> None:
    """In one step, since another process may be reading."""
    with TemporaryDirectory(dir=file.parent) as folder:
        np.save(Path(folder, file.name), vectors)
        Path(folder, file.name).replace(file)
