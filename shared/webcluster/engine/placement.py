"""Finds new rows their place in a tree by their nearest members, and tells which belong nowhere in it.

Every measure is taken from the members alone, so nothing depends on an encoder's scale of cosines, and a
row's place does not depend on the other new rows.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from webcluster.engine.features.embedding import Embedding
from webcluster.engine.features.selection import tf_idf
from webcluster.engine.features.vectors import unit_rows, without_direction
from webcluster.engine.text.corpus import Corpus
from webcluster.engine.types import UNCLUSTERED, Cluster, Floats, Integers

_NEIGHBOURS = 3
_WORDS_SHARE = 0.5
# A row is a stranger if it fits its best cluster worse than all but this share of the members fit theirs.
_MEMBERS_REFUSED = 0.15
_MEMBERS_FAR = 0.02
# A row that resembles all members alike is no closer to any cluster for that, so part of it is discounted.
_BACKGROUND_DISCOUNT = 0.5
# With one cluster there is no stranger to measure: assume one that shares no word, and is this many times
# as far from the members as they are from each other.
_STRANGER_DISTANCE = 1.3
_MEMBERS_COMPARED = 3_000
_MEMBERS_TRIED = 600  # as if they were new, to set the bar for strangers
_BLOCK_CELLS = 4_000_000


def walk(clusters: Sequence[Cluster]) -> Iterator[Cluster]:
    """Every cluster of a tree, each before its subclusters."""
    for cluster in clusters:
        yield cluster
        yield from walk(cluster.subclusters)


def deepest_clusters(clusters: Sequence[Cluster], count: int) -> Integers:
    """(count,) the id of the deepest cluster that holds each document, or UNCLUSTERED."""
    deepest = np.full(count, UNCLUSTERED, np.intp)
    for cluster in walk(clusters):
        deepest[cluster.documents] = cluster.id
    return deepest


def representatives(places: Integers) -> Integers:
    """Indices into `places`, rising: all of a short list, or an even sample from each place."""
    share = _MEMBERS_COMPARED / max(1, len(places))
    order = np.argsort(places, kind="stable")
    _, starts, sizes = np.unique(places[order], return_index=True, return_counts=True)
    least = np.clip(_MEMBERS_COMPARED // max(1, len(sizes)), 1, _NEIGHBOURS)
    taken = np.minimum(sizes, np.maximum(least, np.round(share * sizes))).astype(np.intp)
    picks = [start + np.arange(n) * size // n for start, size, n in zip(starts, sizes, taken, strict=True)]
    return np.sort(order[np.concatenate(picks)]) if picks else order


@dataclass(frozen=True)
class Placed:
    """Arrays with one entry for each row asked about."""

    places: Integers  # the deepest cluster that suits it best; UNCLUSTERED if it is like no member at all
    is_stranger: NDArray[np.bool_]  # it fits even that one badly
    is_far: NDArray[np.bool_]  # a stranger beyond doubt


class Placer:
    """`rows` of the corpus are the members, each in the cluster with its id in `places`, or UNCLUSTERED.

    Only the shape of `tree` is read. Placing costs new rows x members, of which at most a few thousand count.
    """

    def __init__(
        self,
        corpus: Corpus,
        embedding: Embedding | None,
        tree: Sequence[Cluster],
        rows: Integers,
        places: Integers,
    ) -> None:
        self._words = tf_idf(corpus.counts[:, np.flatnonzero(~corpus.is_stop & ~corpus.is_query)], rows)
        self._vectors = _meanings(corpus, embedding)
        self._has_vector = np.asarray(self._vectors.any(axis=1))
        sample = representatives(places)
        self._members, self._places, self._tree = rows[sample], places[sample], tree
        self._member_words, self._member_vectors = (
            self._words[self._members].T.tocsr(),
            self._vectors[self._members],
        )
        # It differs much between encoders, and counts as no similarity.
        self._usual_cosine = _mean_cosine(self._member_vectors[self._has_vector[self._members]])
        self._top = self._columns(tree)

    def place(self, rows: Integers) -> Placed:
        places, fits = np.full(len(rows), UNCLUSTERED, np.intp), np.zeros(len(rows), np.float32)
        if not self._top or not len(rows):
            return Placed(places, places == UNCLUSTERED, places == UNCLUSTERED)
        step = max(1, _BLOCK_CELLS // len(self._members))
        for start in range(0, len(rows), step):
            block = slice(start, start + step)
            similarity = self._similarity(rows[block])
            fits[block] = self._affinities(similarity).max(axis=1)
            places[block] = np.where(similarity.any(axis=1), self._descend(similarity), UNCLUSTERED)
        is_stranger, is_far = ((places == UNCLUSTERED) | (fits < bar) for bar in self._bars())
        return Placed(places, is_stranger, is_far)

    def scores(self, rows: Integers, groups: Integers, members: Integers, member_groups: Integers) -> Floats:
        """From 0 to 1: each row's cosine with the centroid of the members in its group; 0 if UNCLUSTERED."""
        scores = np.zeros(len(rows), np.float32)
        for group in np.unique(groups[groups != UNCLUSTERED]):
            own, others = rows[groups == group], members[member_groups == group]
            by_words = self._words[own] @ unit_rows(self._words[others].sum(axis=0)[None])[0]
            by_meaning = self._vectors[own] @ unit_rows(self._vectors[others].sum(axis=0)[None])[0]
            scores[groups == group] = _blend(by_words, by_meaning, self._has_vector[own])
        return scores.clip(0, 1)

    def _similarity(self, rows: Integers) -> Floats:
        """(rows, members)"""
        by_words: Floats = (self._words[rows] @ self._member_words).toarray()
        if not self._vectors.shape[1]:
            return by_words
        cosines = self._vectors[rows] @ self._member_vectors.T
        by_meaning = ((cosines - self._usual_cosine) / (1 - self._usual_cosine)).astype(
            np.float32, copy=False
        )
        return _blend(by_words, by_meaning, np.outer(self._has_vector[rows], self._has_vector[self._members]))

    def _columns(self, siblings: Sequence[Cluster]) -> list[tuple[Cluster, Integers]]:
        """Those of the clusters that have members, each with their indices."""
        held = (np.isin(self._places, [below.id for below in walk([cluster])]) for cluster in siblings)
        return [(c, np.flatnonzero(mask)) for c, mask in zip(siblings, held, strict=True) if mask.any()]

    def _affinities(self, similarity: Floats) -> Floats:
        """(rows, top-level clusters)"""
        nearest = np.column_stack([_nearest(similarity[:, columns]) for _, columns in self._top])
        affinities: Floats = nearest - _BACKGROUND_DISCOUNT * np.nanmean(similarity, axis=1, keepdims=True)
        return affinities

    def _descend(self, similarity: Floats, parent: Cluster | None = None) -> Integers:
        """A row stops in `parent` if the members that are in none of its subclusters are the nearest."""
        choices = self._columns(parent.subclusters) if parent else self._top
        if parent and len(loose := np.flatnonzero(self._places == parent.id)):
            choices.append((replace(parent, subclusters=[]), loose))
        best = np.column_stack([_nearest(similarity[:, columns]) for _, columns in choices]).argmax(axis=1)
        places: Integers = np.array([cluster.id for cluster, _ in choices], np.intp)[best]
        for choice, (cluster, _) in enumerate(choices):
            if cluster.subclusters and (best == choice).any():
                places[best == choice] = self._descend(similarity[best == choice], cluster)
        return places

    def _bars(self) -> list[float]:
        """The fits below which a row is a stranger, and a far one. Found by placing members as if new."""
        if len(self._members) < 2:
            return [np.inf, np.inf]  # nothing shows how near is near
        own = np.full(len(self._members), UNCLUSTERED)
        for column, (_, members) in enumerate(self._top):
            own[members] = column
        clustered = np.flatnonzero(own != UNCLUSTERED)
        tried = clustered[:: 1 + len(clustered) // _MEMBERS_TRIED]
        similarity = self._similarity(self._members[tried])
        similarity[np.arange(len(tried)), tried] = np.nan
        affinities = self._affinities(similarity)
        best = affinities.max(axis=1)
        bars = np.quantile(best, [_MEMBERS_REFUSED, _MEMBERS_FAR], method="weibull")
        # Where strangers fit far worse than members, fewer need be refused.
        if len(self._top) > 1:
            affinities[np.arange(len(tried)), own[tried]] = -np.inf  # without its cluster, a member is one
            strangers = float(np.median(affinities.max(axis=1)))
        else:
            by_meaning = (1 - _STRANGER_DISTANCE) * self._has_vector.any()
            strangers = float((1 - _WORDS_SHARE) * (1 - _BACKGROUND_DISCOUNT) * by_meaning)
        bars = np.minimum(bars, (strangers + np.median(best)) / 2)
        return [float(bar) for bar in bars]


def _mean_cosine(vectors: Floats) -> float:
    """Over all pairs of different unit rows; below 1."""
    count = len(vectors)
    total = float(np.square(vectors.sum(axis=0)).sum())
    return min(0.999, (total - count) / (count * (count - 1))) if count > 1 else 0.0


def _nearest(similarity: Floats) -> Floats:
    """Each row's mean over its few largest values. NaN marks a row's own column, which does not count."""
    count = min(_NEIGHBOURS, similarity.shape[1])
    largest = -np.partition(-similarity, count - 1, axis=1)[:, :count]  # NaN sorts last
    means: Floats = np.nansum(largest, axis=1) / np.maximum(1, (~np.isnan(largest)).sum(axis=1))
    return means


def _blend(by_words: Floats, by_meaning: Floats, has_meaning: NDArray[np.bool_]) -> Floats:
    """Text in a language that the encoder doesn't know has words alone."""
    return np.where(has_meaning, _WORDS_SHARE * by_words + (1 - _WORDS_SHARE) * by_meaning, by_words)


def _meanings(corpus: Corpus, embedding: Embedding | None) -> Floats:
    """Unit rows without the query's direction, which every hit shares; 0 wide without an embedding."""
    if embedding is None:
        return np.zeros((len(corpus.documents), 0), np.float32)
    if embedding.query is None or not corpus.is_query.any():
        return embedding.vectors
    return without_direction(embedding.vectors, embedding.query)
