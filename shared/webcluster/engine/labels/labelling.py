"""Chooses each group's label and keywords."""

from dataclasses import dataclass

import numpy as np

from webcluster.engine.text.corpus import Corpus
from webcluster.engine.types import Partition
from webcluster.parameters import Parameters


@dataclass(frozen=True)
class Label:
    text: str
    keywords: list[str]


def label_groups(corpus: Corpus, partition: Partition, parameters: Parameters) -> list[Label]:
    present = corpus.counts.sign()
    overall = present.sum(axis=0)
    labels = []
    for group in range(int(partition.groups.max(initial=-1)) + 1):
        inside = present[np.flatnonzero(partition.groups == group)].sum(axis=0)
        scores = inside**2 / overall * ~(corpus.is_stop | corpus.is_query)
        words = [corpus.spellings[t] for t in np.argsort(-scores)[:6] if scores[t]] or [f"Group {group + 1}"]
        labels.append(Label(words[0], words))
    return labels
