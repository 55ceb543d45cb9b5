"""General subjects, such as Sports, for clusters whose documents have no word for what they share."""

import csv
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from webcluster.engine.encoders.protocol import Encoder
from webcluster.engine.types import Floats

_vectors: dict[str, Floats] = {}  # by the encoder's identity


@cache
def general_subjects() -> Sequence[Mapping[str, str]]:
    """Each subject's name by language code, its "broader" one, and English words for it as "cues"."""
    lines = (files(__package__) / "general_subjects.tsv").read_text("utf-8").splitlines()
    return list(csv.DictReader(lines, delimiter="\t"))


def subject_vectors(encoder: Encoder) -> Floats:
    """(subjects, dimensions). From the English words: an encoder of other languages knows those too."""
    if encoder.identity not in _vectors:
        passages = [f"{subject['en']}: {subject['cues']}" for subject in general_subjects()]
        _vectors[encoder.identity] = encoder.encode(passages)
    return _vectors[encoder.identity]


@cache
def includes() -> NDArray[np.bool_]:
    """(subjects, subjects) whether the first is the second, or its broader subject."""
    names, broader = (np.array([subject[key] for subject in general_subjects()]) for key in ("en", "broader"))
    found: NDArray[np.bool_] = (names[:, None] == names) | (names[:, None] == broader)
    return found
