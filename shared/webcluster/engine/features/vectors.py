"""Small operations on rows of vectors."""

import numpy as np
from scipy.sparse import csr_array

from webcluster.engine.types import Floats


def unit_rows(vectors: Floats) -> Floats:
    """Each row at length 1; rows of zeros stay so."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    scaled: Floats = vectors / np.maximum(lengths, np.float32(1e-12))[:, None]
    return scaled


def without_direction(vectors: Floats, direction: Floats, share: float = 1) -> Floats:
    """Unit rows, less this share of their part along a unit vector."""
    return unit_rows(vectors - np.outer(np.float32(share) * (vectors @ direction), direction))


def no_terms(rows: int) -> csr_array:
    return csr_array((rows, 0), dtype=np.float32)
