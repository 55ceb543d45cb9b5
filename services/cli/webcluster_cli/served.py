"""Runs and finds jobs through a service: a server, or one of the command's own."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

import click

from webcluster.client import ApiError, Client, ClientError, Unreachable
from webcluster.export.contents import Contents, Row
from webcluster.schemas import Job, JobSummary
from webcluster_cli.failures import Exit, Failure, refusal
from webcluster_cli.imports import quick_imports
from webcluster_cli.progress import progress_bar

_SECONDS_BETWEEN_LOOKS = 0.25


@contextmanager
def connected(server: str | None, token: str | None, folder: Path | None) -> Iterator[Client]:
    """Without a server, the service keeps its jobs in the folder, if there is one."""
    try:
        with _client(server, token, folder) as client:
            yield client
    except Unreachable as error:
        raise Failure(Exit.NO_SERVICE, str(error)) from None
    except ApiError as error:
        if error.status in (400, 409, 413, 422):
            raise refusal(error.detail, error.field, error.choices) from None
        advice = " Give the key with --token or WEBCLUSTER_TOKEN." if error.status == 401 else ""
        raise Failure(Exit.NO_SERVICE, f"{error.detail.rstrip('.')}.{advice}") from None


@contextmanager
def kept_job(place: str, server: str | None, token: str | None) -> Iterator[tuple[Client, Job]]:
    """`place` is a job's id on the server, or else a folder that `run --keep` made."""
    missing = Failure(Exit.BAD_INPUT, f"{place} holds no result; make one with `webcluster run --keep`")
    if not server and not any(Path(place).glob("*.db")):
        raise missing
    with connected(server, token, Path(place)) as client:
        if (job := place if server else latest_result(client)) is None:
            raise missing
        try:
            found = client.get(job)
        except ApiError as error:
            if error.status != 404:
                raise
            raise refusal(error.detail) from None
        yield client, found


def latest_result(client: Client) -> JobSummary | None:
    """The newest edition of the folder's first list. Since then, the web page may have made others."""
    others, latest = set(), None
    for job in reversed(list(client.jobs())):
        is_unrelated = latest is not None and job.kind == "cluster"
        if job.kind == "assign" or job.gathered or is_unrelated or job.parent in others:
            others.add(job.id)
        elif job.status == "succeeded":
            latest = job
    return latest


def follow(client: Client, job: Job) -> Job:
    """Waits for the job's end. Ctrl-C cancels it."""
    try:
        with progress_bar() as show:
            states = (
                client.watch(job, every=_SECONDS_BETWEEN_LOOKS) if sys.stderr.isatty() else client.watch(job)
            )
            for state in states:
                show(state.progress.stage, state.progress.done, state.progress.total)
        return state
    except KeyboardInterrupt:
        outcome = f"job {job.id} could not be cancelled and may run on"
        with suppress(ClientError):
            outcome = (
                f"the job {'was cancelled' if client.cancel(job).status == 'cancelled' else 'had ended'}"
            )
        raise Failure(Exit.INTERRUPTED, f"interrupted; {outcome}") from None


def contents_of(client: Client, job: Job) -> Contents:
    """Enough to print. Files are written by the service, which has the uploaded file's own columns."""
    rows = [
        Row(found.index, found.id, found.url, found.title, snippet=found.snippet, reason=found.reason)
        for found in client.documents(job)
    ]
    return Contents(job, range(len(rows)), lambda positions: (rows[position] for position in positions))


def _client(server: str | None, token: str | None, folder: Path | None) -> AbstractContextManager[Client]:
    if not server:
        with quick_imports():
            from webcluster_cli.local import local_client

        return local_client(folder)
    try:
        return Client(server, token)
    except ValueError as error:
        raise click.UsageError(str(error)) from None
