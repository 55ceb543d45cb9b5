"""What a caller sends."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, Field, StrictFloat, StrictInt, field_validator, model_validator

from webcluster.limits import MAX_DOCUMENTS, MAX_URL_LENGTH
from webcluster.parameters import Input, Integer, Number, Parameters, Phrase, Storable
from webcluster.urls import split_url, with_scheme

FetchPolicy = Literal["missing", "always", "never"]
DocumentField = Literal["id", "url", "title", "snippet", "text", "vector"]
ExportFormat = Literal["csv", "xlsx", "html"]
ClusterChoice = int | Literal["unclustered"]
STORED = "stored"  # the backend that searches the owner's own documents

_YEAR = 365 * 24 * 3600


def _http_url(url: str) -> str:
    parts = split_url(url)
    if not parts or parts.scheme not in ("http", "https") or parts.port == 0:
        raise ValueError("give a full http or https URL")
    return url


def _one_line(text: str) -> str:
    return " ".join(text.split())


Text = Annotated[str, Storable]
Url = Annotated[str, Field(max_length=MAX_URL_LENGTH), Storable]
Line = Annotated[Phrase, AfterValidator(_one_line)]
Numbers = Annotated[list[StrictInt], Field(max_length=MAX_DOCUMENTS, fail_fast=True)]


class DocumentInput(Input):
    id: StrictInt | Phrase | None = Field(default=None, description="Your own id; it comes back unchanged.")
    url: Text | None = None
    title: Text = ""
    snippet: Text = ""
    text: Text = ""
    vector: list[StrictFloat] | None = Field(
        default=None,
        min_length=1,
        fail_fast=True,
        description="Your own embedding, used in place of the encoder's. "
        "All documents have one of the same length, or none has.",
    )


Urls = Annotated[list[Text], Field(min_length=1, max_length=MAX_DOCUMENTS, fail_fast=True)]
Documents = Annotated[list[DocumentInput], Field(min_length=1, max_length=MAX_DOCUMENTS, fail_fast=True)]


class Search(Input):
    backend: Phrase = Field(description='A name from the operator\'s `BACKENDS` file, or "stored".')
    size: StrictInt = Field(default=100, ge=1, le=10_000, description="How many hits to cluster.")


class Site(Input):
    url: Url = Field(description="A page to crawl from, a sitemap, a sitemap index or a feed.")
    limit: StrictInt = Field(default=1000, ge=1, le=MAX_DOCUMENTS, description="The most pages to take.")

    @field_validator("url")
    @classmethod
    def _is_http(cls, url: str) -> str:
        return _http_url(with_scheme(url.strip()))


class Handling(Input):
    """How a job is run, as opposed to how it clusters."""

    name: Line | None = Field(default=None, description="What the job list shows.")
    fetch: FetchPolicy = Field(default="missing", description="Which documents' URLs are fetched.")
    fresh: bool = Field(default=False, description="Fetch every page anew, reusing no stored copy.")
    deadline: Number | None = Field(
        default=None, gt=0, le=_YEAR, description="Seconds of fetching, after which what has arrived is used."
    )
    webhook_url: Annotated[Url, AfterValidator(_http_url)] | None = Field(
        default=None, description="Called when the job ends."
    )
    ttl: Integer | None = Field(
        default=None, ge=1, le=100 * _YEAR, description="Seconds after which the finished job is erased."
    )


class JobOptions(Parameters, Handling):
    """Every optional field of a job."""


def given_options(request: Input) -> dict[str, Any]:
    """Those of a job's optional fields that the request sets, as JSON values."""
    return request.model_dump(mode="json", include=set(JobOptions.model_fields), exclude_unset=True)


class Listed(Input):
    """The sources that list their documents in the request itself."""

    sources: ClassVar[tuple[str, ...]] = ("urls", "documents", "results")
    needs_source: ClassVar[bool] = True

    urls: Urls | None = None
    documents: Documents | None = None
    results: dict[str, Any] | list[Any] | None = Field(
        default=None, description="A search engine's JSON response, as it came."
    )
    fields: dict[DocumentField, Phrase | None] | None = Field(
        default=None,
        description="Maps our field names to those in `results`, where the usual ones don't fit.",
    )

    def given_sources(self) -> list[str]:
        return [name for name in self.sources if getattr(self, name) is not None]

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        given = self.given_sources()
        if len(given) > 1 or (self.needs_source and not given):
            found = " and ".join(given) or "none"
            raise ValueError(f"give exactly one of {', '.join(self.sources)} (got {found})")
        if self.fields and self.results is None:
            raise ValueError("fields: it applies only to results")
        return self


class JobRequest(JobOptions, Listed):
    sources = (*Listed.sources, "search", "site")

    search: Search | None = None
    site: Site | None = None

    @model_validator(mode="after")
    def _search_has_query(self) -> Self:
        if self.search and self.needs_source and not (self.query or "").strip():
            raise ValueError("query: a search needs the words to search for")
        return self


class UpdateRequest(JobRequest):
    """Today's whole list, or no source to run the parent's again."""

    needs_source = False


class AssignRequest(Handling, Listed):
    """Documents to place in a job's clusters."""


class GatherRequest(JobOptions):
    clusters: Numbers = Field(default=[], description="Ids from any level of the tree.")
    unclustered: bool = Field(default=False, description="Take the unclustered documents.")

    @model_validator(mode="after")
    def _takes_something(self) -> Self:
        if not (self.clusters or self.unclustered):
            raise ValueError('clusters: give at least one id, or "unclustered": true')
        return self


class EditRequest(Input):
    revision: StrictInt | None = Field(
        default=None,
        ge=0,
        description="The job's `revision` as you last saw it. "
        "If a later edit changed the same thing, this one is refused with a 409.",
    )


class NameRequest(EditRequest):
    name: Line = Field(description="An empty one removes the name.")


class LabelRequest(EditRequest):
    label: Line

    @field_validator("label")
    @classmethod
    def _says_something(cls, label: str) -> str:
        if not label:
            raise ValueError("give a label that is not blank")
        return label


class MergeRequest(EditRequest):
    clusters: Numbers = Field(min_length=1, description="The ids of the clusters that join this one.")


class MoveRequest(EditRequest):
    documents: Numbers = Field(min_length=1, description="Positions in the request.")


class ExportOptions(Input):
    format: ExportFormat = "csv"
    cluster: ClusterChoice | None = Field(
        default=None, description="Only this cluster's documents: an id from any level, or `unclustered`."
    )


class ExportRequest(ExportOptions):
    documents: Numbers | None = Field(default=None, description="Only the documents at these positions.")
