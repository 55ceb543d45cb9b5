"""Search results for "jaguar" with topics planted in them, and an encoder that needs no model."""

import random
import zlib
from functools import cache

import numpy as np

from webcluster.engine.types import Document

VOCABULARIES = {
    "car": "sedan engine dealer wheel luxury coupe gearbox leather mileage saloon",
    "cat": "predator forest prey spotted habitat jungle claws hunter river cubs",
    "game": "console cartridge controller arcade joystick pixel emulator processor retro sprite",
    "bread": "flour yeast oven dough crust knead loaf butter rye bakery",
}


def planted(each=8, topics=("car", "cat", "game"), seed=0, query="jaguar"):
    """Documents, topic after topic, and the topic of each."""
    chance = random.Random(seed)
    documents, labels = [], []
    for topic in topics:
        for _ in range(each):
            a, b, c, d, e, f, g = chance.sample(VOCABULARIES[topic].split(), 7)
            text = f"The {c} and the {d} of this {query} are with the {e}, from a {f} to the {g}."
            documents.append(Document(f"{a.title()} {query} {b}", text))
            labels.append(topic)
    return documents, labels


def long_list(count, subjects=range(8), seed=0):
    """Documents of made-up words, 30 to a subject, and the subject of each."""
    chance = random.Random(seed)
    labels = chance.choices(subjects, k=count)
    return [Document(text=" ".join(chance.sample(_made_up_words(label), 8))) for label in labels], labels


@cache
def _made_up_words(subject):
    chance = random.Random(subject)
    return ["".join(chance.choices("bcdfghkmnprtvz", k=7)) for _ in range(30)]


class WordEncoder:
    """Sums a random direction for each longer word, so texts that share words lie near each other."""

    identity = "planted-words"

    def knows(self, language):
        return language == "en"

    name = "words"

    def for_model(self, name):
        return self

    def for_languages(self, counts):
        return self

    def encode(self, passages):
        vectors = np.zeros((len(passages), 256), np.float32)
        for vector, passage in zip(vectors, passages, strict=True):
            words = (word.strip(".,").lower() for word in passage.split())
            vector += sum((_direction(word) for word in words if len(word) > 4), _direction("") / 100)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


class Recording(WordEncoder):
    def __init__(self):
        self.passages = []

    def encode(self, passages):
        self.passages += passages
        return super().encode(passages)


@cache
def _direction(word):
    return np.random.default_rng(zlib.crc32(word.encode())).standard_normal(256)


def blocks_of(groups):
    """A partition in a form that ignores how its groups are numbered."""
    members = {}
    for index, group in enumerate(groups):
        members.setdefault(group, []).append(index)
    return sorted(members.values())
