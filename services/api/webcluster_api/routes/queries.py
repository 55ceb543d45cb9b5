"""The query strings and headers that the routes take."""

from pydantic import BaseModel, Field

from webcluster.limits import MAX_WAIT_SECONDS
from webcluster.parameters import Input, Phrase
from webcluster.schemas import ClusterChoice, DocumentField, JobOptions, Status


class Wait(Input):
    wait: float = Field(
        default=0, ge=0, le=MAX_WAIT_SECONDS, description="Seconds to hold the answer until the job ends."
    )


class SubmitQuery(JobOptions, Wait):
    """A job's optional fields, for when the body is a file."""

    fields: dict[DocumentField, Phrase | None] | None = Field(
        default=None, description="Maps our field names to the file's headings or keys."
    )


class SubmitHeaders(BaseModel):
    idempotency_key: str | None = Field(
        default=None,
        alias="Idempotency-Key",
        max_length=255,
        pattern=r"^[ -~]*$",
        description="A repeat of a request with the same key answers with the same job.",
    )


class Erase(Input):
    descendants: bool = Field(
        default=False, description="Also erase the gathers, retries and updates made from it, at any depth."
    )


class Paging(Input):
    offset: int = Field(default=0, ge=0, le=10**9)
    limit: int = Field(default=1000, ge=1, le=1000)


class JobPaging(Paging):
    limit: int = Field(default=50, ge=1, le=1000)
    status: Status | None = None


class DocumentPaging(Paging):
    limit: int = Field(default=1000, ge=1, le=10_000)
    cluster: ClusterChoice | None = Field(
        default=None, description="Only this cluster's documents: an id from any level, or `unclustered`."
    )
