"""What a caller may say about how to cluster. Free of NumPy, so that the API can refuse at submit."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StrictInt, model_validator

from webcluster.cleaning import storable

FeatureKind = Literal["auto", "semantic", "lexical", "proximity", "cidf", "position"]
AlgorithmName = Literal[
    "auto",
    "kmeans",
    "seeded-kmeans",
    "greedy-kmeans",
    "bisecting-kmeans",
    "agglomerative",
    "committee",
    "em",
    "dbscan",
]
SimilarityName = Literal["cosine", "dice", "jaccard", "overlap", "matching", "euclidean", "zero-aware"]
Granularity = Literal["normal", "coarse", "fine"]

Storable = BeforeValidator(lambda value: storable(value) if isinstance(value, str) else value)
Phrase = Annotated[str, Field(max_length=1000), Storable]


class Input(BaseModel):
    """Anything that a caller sends: unknown fields are refused, and null means absent."""

    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _drop_nulls(cls, given: Any) -> Any:
        if isinstance(given, dict):
            return {name: value for name, value in given.items() if value is not None}
        return given


class Options(Input):
    """The chosen methods' own parameters."""

    seed: StrictInt = Field(default=0, ge=0, lt=2**32)


class Parameters(Input):
    query: Phrase | None = Field(default=None, description="The words searched for.")
    k: int | None = Field(default=None, ge=1, le=1000, description="The exact number of clusters.")
    granularity: Granularity = Field(default="normal", description="Used when `k` is absent.")
    language: str | None = Field(default=None, description="An ISO 639-1 code; detected when absent.")
    features: FeatureKind = "auto"
    algorithm: AlgorithmName = "auto"
    similarity: SimilarityName | None = None
    options: Options = Field(default_factory=Options)
    stop_words: list[Phrase] = Field(default=[], max_length=10_000)
    banned_labels: list[Phrase] = Field(default=[], max_length=10_000)


@dataclass(frozen=True)
class Method:
    """The parameters' choices with everything that they imply filled in."""

    features: FeatureKind  # still "auto" when it depends on the model and the language
    algorithm: AlgorithmName
    similarity: SimilarityName


class MethodError(ValueError):
    """The methods asked for make no sense together, or for this many documents. Names the field."""


def choose_method(parameters: Parameters, document_count: int) -> Method:
    return Method(parameters.features, parameters.algorithm, parameters.similarity or "cosine")
