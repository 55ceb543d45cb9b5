"""The table of general subjects, such as Sports, with their vectors and the words that describe them."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from importlib.resources import files
from itertools import chain, count, islice, zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from webcluster.engine.encoders.protocol import Encoder
from webcluster.engine.labels.grammar import vague_words
from webcluster.engine.text.corpus import Role
from webcluster.engine.text.stop_words import word_lists
from webcluster.engine.text.vocabulary import read_words
from webcluster.engine.text.words import words_of
from webcluster.engine.types import Floats, Integers


@cache
def general_subjects() -> Sequence[Mapping[str, str]]:
    """Each subject's name by language code, its "broader" one, and English words for it as "cues".

    A broader subject stands before its narrower ones.
    """
    lines = (files(__package__) / "general_subjects.tsv").read_text("utf-8").splitlines()
    header, *rows = (line.split("\t") for line in lines)
    return [dict(zip(header, row, strict=True)) for row in rows]


@cache
def lineages() -> list[list[int]]:
    """Each subject, then its broader ones."""
    found: dict[str, list[int]] = {"": []}
    for number, subject in enumerate(general_subjects()):
        found[subject["en"]] = [number, *found[subject["broader"]]]
    return list(found.values())[1:]


def includes(broad: int | None, narrow: int | None) -> bool:
    """Whether both are subjects, and the first is the second or broader than it."""
    return narrow is not None and broad in lineages()[narrow]


@cache
def breadths() -> Integers:
    """How many subjects each includes, itself too."""
    return np.bincount(list(chain.from_iterable(lineages())))


@cache
def name_stems(language: str) -> list[list[str]]:
    """Of each subject's name, without its stop words."""
    return _stems(_names(language), language)


@lru_cache(maxsize=32)
def cues(languages: frozenset[str]) -> tuple[Mapping[str, int], Integers]:
    """A number from 1 for each stem that describes a subject, and by that number, the subjects' table."""
    subjects: defaultdict[str, set[int]] = defaultdict(set)
    for language in sorted(languages):
        for number, stems in enumerate(_stems(_cue_words(language), language)):
            for stem in stems:
                if len(stem) > 1:
                    subjects[stem].add(number)
    return dict(zip(subjects, count(1))), padded([(), *subjects.values()])


def padded(subjects: Sequence[Iterable[int]]) -> Integers:
    """A table with a row for each list, filled up with a number after the last subject's."""
    return np.array(list(zip_longest(*subjects, fillvalue=len(general_subjects())))).T.copy()


def _cue_words(language: str) -> list[list[str]]:
    """Of each subject. English cues serve any language, since many are names."""
    own, vague = word_lists(language).get("cues", {}), vague_words(language)
    return [
        [
            # Where there are few cues, the words of the name help out.
            *(word for word in name if language != "en" and word.lower() not in vague),
            *filter(str.isalpha, [subject["en"], *subject["cues"].split(", ")]),
            *own.get(subject["en"], "").split(),
        ]
        for subject, name in zip(general_subjects(), _names(language), strict=True)
    ]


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
    passages = [
        f"This page is about {subject['en']}, such as {subject['cues']}." for subject in general_subjects()
    ]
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
