"""Clustering in this process, with no server and no fetching."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

from webcluster.cleaning import plain_text
from webcluster.engine.encoders.choice import configured_models, default_encoder
from webcluster.engine.pipeline import cluster_documents
from webcluster.engine.types import Clustering, Document
from webcluster.limits import MAX_TEXT_LENGTH, MAX_TITLE_LENGTH
from webcluster.parameters import Parameters

Item = str | Mapping[str, Any] | Document | None

# The last two are what search engines often call a snippet.
_FIELDS = ("url", "title", "text", "snippet", "content", "description")

_encoder = lru_cache(maxsize=2)(default_encoder)


def cluster(
    texts_or_documents: Iterable[Item], *, model: str | os.PathLike[str] | None = None, **parameters: Any
) -> Clustering:
    """Sorts texts into labelled clusters, which name them by their position.

    Each item is a string, a Document, or a dict with any of `url`, `title`, `snippet` and `text`; its other
    keys, such as `id`, are not read. `parameters` are a job's: `query`, `k`, `granularity` and the rest.
    `model` is the hub name or folder of a sentence encoder; by default, WEBCLUSTER_MODEL. A list in
    languages that it doesn't know goes to WEBCLUSTER_MULTILINGUAL_MODEL.
    """
    if isinstance(texts_or_documents, str | bytes | Mapping) or hasattr(texts_or_documents, "columns"):
        raise TypeError(
            f"expected a list of texts or dicts, not one {type(texts_or_documents).__name__}; "
            'for a data frame, pass a column or frame.to_dict("records")'
        )
    chosen = Parameters(**parameters)
    documents = [_document(item, position) for position, item in enumerate(texts_or_documents)]
    usual, multilingual = configured_models()
    result = cluster_documents(documents, chosen, _encoder(os.fspath(model or usual), multilingual))

    if unread := sum(bool(d.url and not d.title and not d.text) for d in documents):
        note = f"{unread} of the documents have only a URL. Nothing is fetched here: use webcluster.Client."
        return replace(result, notes=[*result.notes, note])
    return result


def _document(item: Item, position: int) -> Document:
    if isinstance(item, Document):
        item = {"url": item.url, "title": item.title, "text": item.text}
    elif not isinstance(item, Mapping):
        item = {"text": item}
    elif item.keys().isdisjoint(_FIELDS) and item.keys() - {"id"}:
        raise ValueError(f"document {position} has none of {', '.join(_FIELDS)}; rename one of its keys")
    url, title, text, *snippets = [
        value if isinstance(value := item.get(field, ""), str) else _blank(value, field, position)
        for field in _FIELDS
    ]
    snippet = next(filter(None, snippets), "")
    return Document(
        " ".join(plain_text(title)[:MAX_TITLE_LENGTH].split()),
        plain_text(f"{snippet}\n{text}")[:MAX_TEXT_LENGTH],
        url.strip() or None,
    )


def _blank(value: object, field: str, position: int) -> str:
    if value is None or value != value:  # a data frame's empty cell is NaN
        return ""
    raise TypeError(f"document {position}: {field} must be a string, not {type(value).__name__}")
