"""Checks the embeddings that a caller supplies, and packs them as little-endian 32-bit floats."""

import math
import struct
from collections.abc import Sequence

from webcluster.inputs.entries import Entry, InputError

MAX_DIMENSIONS = 8_192


def packed_vectors(entries: Sequence[Entry]) -> list[bytes | None]:
    """One for each entry. A malformed line, which is never clustered, needs none."""
    usable = {position: entry.vector for position, entry in enumerate(entries) if not entry.problem}
    first = next((position for position, vector in usable.items() if vector is not None), None)
    if first is None:
        return [None] * len(entries)
    length = len(usable[first] or ())
    if not 1 <= length <= MAX_DIMENSIONS:
        raise InputError(f"vector: document {first} has {length:,} numbers; give 1 to {MAX_DIMENSIONS:,}")
    packed = {}
    for position, vector in usable.items():
        if vector is None or len(vector) != length:
            found = "none" if vector is None else f"{len(vector):,}"
            raise InputError(
                f"vector: document {first} has {length:,} numbers and document {position} has {found}; "
                "give every document a vector of the same length, or give none"
            )
        packed[position] = _packed(position, vector)
    return [packed.get(position) for position in range(len(entries))]


def dimensions_of(packed: bytes) -> int:
    return len(packed) // 4


def _packed(position: int, vector: Sequence[float]) -> bytes:
    try:
        if math.isfinite(sum(vector)):
            return struct.pack(f"<{len(vector)}f", *vector)
    except (OverflowError, TypeError, struct.error):
        pass
    raise InputError(f"vector: document {position} holds a value that is not a finite 32-bit number")
