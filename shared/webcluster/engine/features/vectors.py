"""Small operations on rows of vectors."""

import numpy as np
from scipy.sparse import csr_array

from webcluster.engine.types import Floats


def unit_rows(vectors: Floats) -> Floats:
    """Each row at length 1; rows of zeros stay so."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    scaled: Floats = vectors / np.maximum(lengths, np.float32(1e-12))[:, None]
    return scaled


def no_terms(rows: int) -> csr_array:
    return csr_array((rows, 0), dtype=np.float32)
