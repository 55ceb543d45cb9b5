"""Clustering in this process, with no server and no fetching."""

import os
from collections.abc import Iterable
from typing import Any

from numpy.typing import ArrayLike

from webcluster.inputs.entries import Fields
from webcluster.library.items import read_items
from webcluster.library.result import Result
from webcluster.library.sorting import sort
from webcluster.parameters import Parameters

__all__ = ["Result", "cluster"]


def cluster(
    texts_or_documents: Iterable[Any] | None = None,
    *,
    vectors: ArrayLike | None = None,
    fields: Fields | None = None,
    model: str | os.PathLike[str] | None = None,
    **parameters: Any,
) -> Result:
    """Sorts texts into a tree of labelled clusters, which name them by their position.

    Takes a data frame, or a list of strings or of dicts. Columns and keys are found by their usual names;
    `fields` maps `id`, `url`, `title`, `snippet`, `text` and `vector` to others. `vectors` has a row for each
    document, and is used in place of the encoder's. `parameters` are a job's: `query`, `k` and the rest.

    `model` is the hub name or folder of a sentence encoder; by default, WEBCLUSTER_MODEL. A list in
    languages that it doesn't know goes to WEBCLUSTER_MULTILINGUAL_MODEL.
    """
    chosen = Parameters(**parameters)
    items = read_items(texts_or_documents, vectors, fields, earlier={})
    return Result(sort(items, chosen, os.fspath(model) if model else None))
