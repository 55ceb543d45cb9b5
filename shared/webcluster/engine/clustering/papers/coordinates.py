"""Dense coordinates for the algorithms that work on squared distances."""

import numpy as np
from scipy.linalg import qr, svd

from webcluster.engine.clustering.papers.space import Reals, Vectors, as_dense

_SPARE_AXES = 10
_POWER_ROUNDS = 3


def principal_coordinates(points: Vectors, width: int) -> Reals:
    """(points, at most `width`) along the axes of most variance, by randomised subspace iteration.

    Distances are kept exactly where `width` reaches the number of points or of dimensions.
    """
    count, dimensions = points.shape
    mean = points.mean(axis=0)
    wanted = min(width + _SPARE_AXES, count, dimensions)
    axes = np.random.default_rng(0).standard_normal((dimensions, wanted)).astype(points.dtype)
    for _ in range(_POWER_ROUNDS):
        # The mean is taken off after each product, so that sparse points stay sparse.
        basis = qr(as_dense(points @ axes) - mean @ axes, mode="economic")[0]
        axes = as_dense(points.T @ basis) - np.outer(mean, basis.sum(axis=0))
    variances, turns = svd(axes.T @ axes)[1:]
    coordinates: Reals = (basis @ turns[:width].T) * np.sqrt(variances[:width])
    return coordinates
