"""Carrot2's requests and answers, under its own field names."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from webcluster.limits import MAX_DOCUMENTS
from webcluster.parameters import Input, Phrase

Algorithm = Literal["Lingo", "STC", "Bisecting K-Means"]
LANGUAGES = {
    "Arabic": "ar", "Armenian": "hy", "Brazilian": "pt", "Bulgarian": "bg", "Chinese-Simplified": "zh",
    "Chinese-Traditional": "zh", "Croatian": "hr", "Czech": "cs", "Danish": "da", "Dutch": "nl",
    "English": "en", "Estonian": "et", "Finnish": "fi", "French": "fr", "Galician": "gl", "German": "de",
    "Greek": "el", "Hindi": "hi", "Hungarian": "hu", "Indonesian": "id", "Irish": "ga", "Italian": "it",
    "Japanese": "ja", "Korean": "ko", "Latvian": "lv", "Lithuanian": "lt", "Norwegian": "no",
    "Polish": "pl", "Portuguese": "pt", "Romanian": "ro", "Russian": "ru", "Spanish": "es",
    "Swedish": "sv", "Thai": "th", "Turkish": "tr",
}  # fmt: skip
# Carrot2's own defaults.
LINGO_COUNT, STC_COUNT, KMEANS_COUNT = 30, 15, 25
MAX_FILTER_ENTRIES = 10_000

Count = Annotated[int, Field(ge=1, le=1000)]
Entries = Annotated[list[Phrase] | None, Field(max_length=MAX_FILTER_ENTRIES)]


class Carrot2Dictionary(BaseModel):
    exact: Entries = None
    glob: Entries = None
    regexp: Entries = None


class Carrot2Dictionaries(BaseModel):
    labelFilters: list[Carrot2Dictionary] | None = Field(default=None, max_length=100)
    wordFilters: list[Carrot2Dictionary] | None = Field(default=None, max_length=100)


class Carrot2Parameters(BaseModel):
    """Carrot2's other parameters tune algorithms that don't run here, and are ignored."""

    queryHint: Phrase | None = None
    desiredClusterCount: Count | None = Field(default=None, description=f"Lingo; {LINGO_COUNT} when absent.")
    maxClusters: Count | None = Field(default=None, description=f"STC; {STC_COUNT} when absent.")
    clusterCount: Count | None = Field(
        default=None, description=f"Bisecting K-Means; {KMEANS_COUNT} when absent."
    )
    dictionaries: Carrot2Dictionaries | None = None


class Carrot2Request(Input):
    algorithm: Algorithm | None = Field(default=None, description="The template's, or Lingo, when absent.")
    language: str | None = Field(default=None, description='A name from /service/list, such as "English".')
    parameters: Carrot2Parameters = Field(default_factory=Carrot2Parameters)
    documents: list[dict[str, str | list[str] | None]] = Field(
        default=[], max_length=MAX_DOCUMENTS, fail_fast=True
    )


class Carrot2Query(BaseModel):
    template: str | None = Field(default=None, description="A name from /service/list.")
    serviceInfo: str | None = Field(default=None, description="Empty or `true`: add timings to the answer.")


class Carrot2Template(BaseModel):
    algorithm: Algorithm
    language: str = "English"


TEMPLATES = {
    "frontend-default": Carrot2Template(algorithm="Lingo"),
    "lingo": Carrot2Template(algorithm="Lingo"),
    "stc": Carrot2Template(algorithm="STC"),
    "bkmeans": Carrot2Template(algorithm="Bisecting K-Means"),
}


class Carrot2Cluster(BaseModel):
    labels: list[str]
    documents: list[int]
    score: float
    clusters: list["Carrot2Cluster"]


class Carrot2ServiceInfo(BaseModel):
    clusteringTimeMillis: int
    requestHandlingTimeMillis: int


class Carrot2Answer(BaseModel):
    clusters: list[Carrot2Cluster]
    serviceInfo: Carrot2ServiceInfo | None = Field(
        default=None, exclude_if=lambda info: info is None, description="With `?serviceInfo`."
    )


class Carrot2Offer(BaseModel):
    algorithms: dict[str, list[str]]
    templates: dict[str, Carrot2Template]


class Carrot2Error(BaseModel):
    type: Literal["BAD_REQUEST", "UNHANDLED_ERROR"]
    message: str
