"""Compact vectors for the named algorithms, each blended with its nearest neighbours."""

import numpy as np
from scipy.linalg import eigh

from webcluster.engine.clustering.similarity import cosines, neighbour_weights, sample_of, take
from webcluster.engine.features.vectors import unit_rows
from webcluster.engine.profiles import LIGHT
from webcluster.engine.types import Features, Floats

_SMOOTHED_WIDTH = 128
_LANDMARKS = (400, 1_500)  # the fewest and the most; between them, they grow with the square root
_BLOCK_ROWS = 2_048


def smoothed(features: Features) -> Floats:
    """(documents, at most 128) unit vectors, each blended with its nearest neighbours.

    They lie along the main axes of a sample, which is also where neighbours are looked for.
    """
    count = len(features.dense)
    chosen = sample_of(count, 0, int(np.clip(16 * count**0.5, *_LANDMARKS)))
    landmarks = take(features, chosen)
    among = cosines(landmarks, landmarks)
    strengths, axes = eigh(among, subset_by_index=(max(0, len(chosen) - _SMOOTHED_WIDTH), len(chosen) - 1))
    strong = strengths > 1e-4
    to_axes = axes[:, strong] / np.sqrt(strengths[strong])
    places = among @ to_axes

    vectors = np.empty((count, to_axes.shape[1]), np.float32)
    for start in range(0, count, _BLOCK_ROWS):
        rows = slice(start, start + _BLOCK_ROWS)
        similarity = cosines(take(features, rows), landmarks)
        own = similarity @ to_axes
        here = np.flatnonzero((chosen >= start) & (chosen < rows.stop))
        similarity[chosen[here] - start, here] = 0  # no document is its own neighbour
        vectors[rows] = unit_rows(own + neighbour_weights(similarity, LIGHT) @ places)
    return vectors
