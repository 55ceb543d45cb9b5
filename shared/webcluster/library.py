"""Clustering in this process, with no server and no fetching."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

from webcluster.cleaning import plain_text
from webcluster.engine.features.encoder import OnnxEncoder
from webcluster.engine.pipeline import cluster_documents
from webcluster.engine.types import Clustering, Document
from webcluster.limits import MAX_TEXT_LENGTH, MAX_TITLE_LENGTH
from webcluster.parameters import Parameters
from webcluster.settings import Settings

Given = str | Mapping[str, Any] | Document

_encoder = lru_cache(maxsize=2)(OnnxEncoder)


def cluster(
    texts_or_documents: Iterable[Given], *, model: str | None = None, **parameters: Any
) -> Clustering:
    """Sorts texts into labelled clusters, which name them by their position.

    Each item is a string, a Document, or a dict with any of `id`, `url`, `title`, `snippet` and `text`.
    `parameters` are a job's: `query`, `k`, `granularity`, `features` and the rest.
    `model` is the hub name or folder of a sentence encoder; by default, WEBCLUSTER_MODEL.
    """
    chosen = Parameters(**parameters)
    documents = [_document(given) for given in texts_or_documents]
    return cluster_documents(documents, chosen, _encoder(model or Settings().model))


def _document(given: Given) -> Document:
    if isinstance(given, str):
        given = Document(text=given)
    elif not isinstance(given, Document):
        text = "\n".join(filter(None, (given.get("snippet"), given.get("text"))))
        given = Document(given.get("title") or "", text, given.get("url"))
    return Document(
        plain_text(given.title)[:MAX_TITLE_LENGTH], plain_text(given.text)[:MAX_TEXT_LENGTH], given.url
    )
