"""What the client raises."""

from webcluster.schemas import Job


class ClientError(Exception):
    """The base of the client's errors."""


class Unreachable(ClientError):
    """No webcluster server answered."""


class ApiError(ClientError):
    """The server refused. `detail` names the field and what to do about it."""

    def __init__(
        self,
        status: int,
        detail: str,
        retry_after: int | None = None,
        field: str | None = None,
        choices: list[str] | None = None,
    ) -> None:
        super().__init__(status, detail, retry_after, field, choices)
        self.status, self.detail, self.retry_after = status, detail, retry_after
        self.field, self.choices = field, choices  # for an ambiguous file: what to set in `fields`

    def __str__(self) -> str:
        return f"{self.detail} (HTTP {self.status})"


class JobFailed(ClientError):
    """The job failed or was cancelled."""

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.job = job

    def __str__(self) -> str:
        return f"job {self.job.id} {self.job.status}" + (f": {self.job.error}" if self.job.error else "")


class InvalidWebhook(ClientError):
    """The call was not signed with this secret in the last five minutes."""
