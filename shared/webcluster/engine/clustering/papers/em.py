"""A mixture of Gaussians fitted by expectation-maximisation. A round costs O(documents x k²)."""

import numpy as np
from scipy.special import logsumexp

from webcluster.engine.clustering.papers.coordinates import principal_coordinates
from webcluster.engine.clustering.papers.kmeans import kmeans
from webcluster.engine.clustering.papers.problem import Grouping, Problem
from webcluster.engine.clustering.papers.space import Reals, Space
from webcluster.engine.types import Integers

_MAX_AXES = 64
_TOLERANCE = 1e-4  # of the mean log likelihood
# Added to every variance, as a share of the data's own, so that no Gaussian shrinks onto a few documents.
VARIANCE_FLOOR = 0.1


def em(space: Space, problem: Problem) -> Grouping:
    # k means differ along at most k - 1 axes. The hundreds of others would only drive shares to 0 and 1.
    points = principal_coordinates(space.points, min(problem.k + 1, _MAX_AXES)).astype(np.float64)
    start = kmeans(space, problem).groups
    memberships = fit_mixture(points, start, problem.options.max_iterations)
    return Grouping(memberships.argmax(axis=1), memberships.astype(np.float32))


def fit_mixture(points: Reals, start: Integers, max_iterations: int) -> Reals:
    """(points, k) each point's share in each Gaussian, which has its own mean, variance and weight."""
    count, width = points.shape
    k = start.max() + 1
    lengths = (points**2).sum(axis=1)
    floor = VARIANCE_FLOOR * points.var(axis=0).mean() + 1e-12
    memberships = np.eye(k)[start]
    likelihood = -np.inf
    for _ in range(max_iterations):
        weights = memberships.sum(axis=0)
        means = memberships.T @ points / weights[:, None]
        squared = np.maximum(lengths[:, None] + (means**2).sum(axis=1) - 2 * points @ means.T, 0)
        variances = (memberships * squared).sum(axis=0) / (weights * width) + floor
        joint = np.log(weights / count) - (width * np.log(variances) + squared / variances) / 2
        if len(np.unique(joint.argmax(axis=1))) < k:
            break  # a Gaussian is about to lose its last document, and k is promised
        evidence = logsumexp(joint, axis=1, keepdims=True)
        memberships = np.exp(joint - evidence)
        before, likelihood = likelihood, evidence.mean()
        if abs(likelihood - before) < _TOLERANCE:
            break
    return memberships
