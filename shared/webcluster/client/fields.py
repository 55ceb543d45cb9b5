"""The keyword arguments that the client's methods take."""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

from webcluster.parameters import AlgorithmName, FeatureKind, Granularity, SimilarityName
from webcluster.schemas import (
    FetchPolicy,
)


class HandlingFields(TypedDict, total=False):
    fetch: FetchPolicy | None
    fresh: bool | None
    deadline: float | None
    webhook_url: str | None
    ttl: int | None


class JobFields(HandlingFields, total=False):
    """A job's optional fields, as the API names them."""

    query: str | None
    k: int | None
    granularity: Granularity | None
    language: str | None
    features: FeatureKind | None
    algorithm: AlgorithmName | None
    similarity: SimilarityName | None
    options: Mapping[str, Any] | None
    stop_words: Sequence[str] | None
    banned_labels: Sequence[str] | None


class SubmitFields(JobFields, total=False):
    """One source of documents, and any optional field."""

    documents: Sequence[Mapping[str, Any]] | None
    results: Mapping[str, Any] | Sequence[Any] | None
    fields: Mapping[str, str] | None
    search: Mapping[str, Any] | None
    file: bytes | None  # the content of a list in any form that the server reads
