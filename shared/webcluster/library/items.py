"""The documents that the library is given, as the engine takes them."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from webcluster.engine.types import Document, Floats
from webcluster.inputs.addresses import is_full_url
from webcluster.inputs.cleaned import cleaned
from webcluster.inputs.entries import Cell, Entry, Fields, InputError
from webcluster.inputs.objects import BytesGiven, entries_of, is_frame, plain
from webcluster.inputs.records import cell_of, vector_of
from webcluster.store.given_vectors import packed_vectors
from webcluster.urls import with_scheme, without_credentials


@dataclass(frozen=True)
class Items:
    documents: list[Document]
    ids: list[int | str | None]
    frame: Any = None  # the pandas data frame that they came in
    fields: Fields = field(default_factory=dict)  # the mapping that they were read with


def read_items(
    given: Iterable[Any] | None, vectors: ArrayLike | None, fields: Fields | None, earlier: Fields
) -> Items:
    if vectors is None and isinstance(given, np.ndarray) and given.ndim == 2:
        given, vectors = None, given
    matrix = None if vectors is None else _matrix(vectors)
    if given is None:
        if matrix is None:
            raise TypeError("give documents, vectors or both")
        given = [None] * len(matrix)
    entries = [cleaned(entry) for entry in entries_of(given, fields, matrix is not None, earlier)]
    if matrix is not None and len(matrix) != len(entries):
        raise InputError(f"vectors: {len(matrix):,} rows for {len(entries):,} documents; give one for each")
    mapping = {**earlier, **{ours: str(theirs) for ours, theirs in (fields or {}).items()}}
    return replace(items_of(entries, matrix), frame=_pandas_frame(given), fields=mapping)


def frame_cells(frame: Any) -> tuple[list[str], list[list[Cell]]]:
    """Its headings and rows, for an export. An index counts if it has a name, and vectors and bytes don't."""
    frame = frame.reset_index(allow_duplicates=True) if any(frame.index.names) else frame
    columns = []
    for heading, column in frame.items():
        with suppress(BytesGiven):
            columns.append((str(heading), plain(column)))
    kept = [(heading, cells) for heading, cells in columns if not any(map(vector_of, cells))]
    return [heading for heading, _ in kept], [
        [_shown(cell_of(cells[row])) for _, cells in kept] for row in range(len(frame))
    ]


def _shown(cell: Cell) -> Cell:
    return without_credentials(cell) if isinstance(cell, str) and is_full_url(cell) else cell


def _pandas_frame(given: Any) -> Any:
    if not hasattr(given, "iloc"):
        return None
    return given.copy(deep=False) if is_frame(given) else given.to_frame(given.name or "text")


def items_of(entries: Sequence[Entry], matrix: Floats | None = None) -> Items:
    """Takes cleaned entries. The rows of `matrix` replace their own vectors."""
    vectors: Iterable[Floats | None] = (
        matrix
        if matrix is not None
        else [np.frombuffer(packed, "<f4") if packed else None for packed in packed_vectors(entries)]
    )
    documents = [
        Document(entry.title, entry.text, entry.url and without_credentials(with_scheme(entry.url)), vector)
        for entry, vector in zip(entries, vectors, strict=True)
    ]
    return Items(documents, [entry.id for entry in entries])


def _matrix(vectors: Any) -> Floats:
    """A copy, since a result keeps its vectors."""
    shape = "vectors: give numbers in the shape (documents, dimensions)"
    try:
        with np.errstate(over="ignore"):
            # A column of a data frame holds one array a row.
            matrix = np.array(list(vectors) if np.ndim(vectors) == 1 else vectors, np.float32)
    except (TypeError, ValueError):
        raise InputError(shape) from None
    if matrix.ndim != 2 or not matrix.shape[1]:
        raise InputError(f"{shape}, not {matrix.shape}")
    if not (finite := np.isfinite(matrix).all(axis=1)).all():
        raise InputError(f"vectors: row {finite.argmin()} holds a value that is not a finite 32-bit number")
    return matrix
