"""`webcluster run`: one job from a file. Imports stay inside the functions, so that `--help` is quick."""

from __future__ import annotations

import json
import sys
from contextlib import AbstractContextManager, suppress
from enum import IntEnum
from typing import TYPE_CHECKING, Any, BinaryIO

import click

if TYPE_CHECKING:
    from webcluster.client import Client
    from webcluster.schemas import Job


class Exit(IntEnum):
    JOB_FAILED = 1
    BAD_INPUT = 2  # click's own code for a wrong option
    NO_SERVICE = 3
    SKIPPED = 4
    INTERRUPTED = 130


class Failure(click.ClickException):
    def __init__(self, code: Exit, message: str) -> None:
        from webcluster_cli.run_output import printable

        super().__init__(printable(message))
        self.exit_code = int(code)  # type: ignore[misc]  # click reads it from the instance


def _pairs(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    if wrong := [pair for pair in given if "=" not in pair[1:]]:
        raise click.BadParameter(f"write {wrong[0]!r} as NAME=VALUE")
    return dict(pair.split("=", 1) for pair in given)


@click.command(
    epilog="Exit codes: 0 done; 1 the job failed; 2 bad option or file; 3 no server, or it refused the token;"
    " 4 documents were skipped (with --strict); 130 interrupted."
)
@click.argument("file", type=click.File("rb"), required=False)
@click.option("--query", "-q", help="The words that were searched for.")
@click.option("-k", type=int, help="The exact number of clusters.")
@click.option(
    "--format", "form", type=click.Choice(["table", "json", "csv"]), default="table", show_default=True
)
@click.option(
    "--top", type=click.IntRange(0), default=10, show_default=True, help="Documents listed a cluster."
)
@click.option("--strict", is_flag=True, help="Exit with 4 if any document was skipped.")
@click.option("--server", metavar="URL", help="Use this server rather than a temporary one.")
@click.option("--token", envvar="WEBCLUSTER_TOKEN", show_envvar=True, help="The server's API key.")
@click.option("--backend", metavar="NAME", help="Search this backend for --query rather than read a file.")
@click.option("--size", type=int, help="How many of the backend's hits to cluster.")
@click.option(
    "--field",
    "fields",
    multiple=True,
    callback=_pairs,
    metavar="OURS=THEIRS",
    help="Where a search engine's reply has the id, url, title, snippet or text. Repeatable.",
)
@click.option("--granularity", metavar="normal|coarse|fine", help="How many clusters, when -k is absent.")
@click.option("--fetch", metavar="missing|always|never", help="Which URLs are fetched.")
@click.option("--fresh", is_flag=True, help="Reuse no stored page.")
@click.option("--deadline", type=float, metavar="SECONDS", help="Stop fetching then, and use what has come.")
@click.option("--language", metavar="CODE", help="An ISO 639-1 code; detected when absent.")
@click.option("--features", metavar="NAME", help="Such as semantic or lexical.")
@click.option("--algorithm", metavar="NAME", help="Such as kmeans or agglomerative.")
@click.option("--similarity", metavar="NAME", help="Such as cosine or jaccard.")
@click.option(
    "--option",
    "options",
    multiple=True,
    callback=_pairs,
    metavar="NAME=VALUE",
    help="A method's parameter, such as seed=1. Repeatable.",
)
@click.option("--stop-word", "stop_words", multiple=True, help="A word to ignore. Repeatable.")
@click.option("--banned-label", "banned_labels", multiple=True, help="A label not to use. Repeatable.")
@click.option("--webhook-url", metavar="URL", help="With --server: called when the job ends.")
@click.option(
    "--ttl", type=int, metavar="SECONDS", help="With --server: erase the job this long after its end."
)
def run(
    file: BinaryIO | None,
    form: str,
    top: int,
    strict: bool,
    server: str | None,
    token: str | None,
    backend: str | None,
    size: int | None,
    fields: dict[str, str],
    options: dict[str, str],
    **job_fields: Any,
) -> None:
    """Cluster the pages listed in FILE (- for standard input).

    FILE may be text, CSV, TSV, XLSX, JSON, JSON Lines, browser bookmarks or a search engine's reply.
    """
    from webcluster.client import ApiError, Unreachable
    from webcluster_cli.run_output import print_job, report_problems

    if job_fields["webhook_url"] and not server:
        raise click.UsageError("--webhook-url needs --server, as a temporary service ends with the job")
    request = {name: value for name, value in job_fields.items() if value is not False and value != ()}
    request["options"] = {name: _json_or_text(value) for name, value in options.items()} or None
    try:
        request |= _source(file, backend, size, fields)
        with _client(server, token) as client:
            job = _finished_job(client, request)
            documents = list(client.documents(job))
            report_problems(job, documents)
            if job.status == "succeeded" or form == "json":
                print_job(client, job, documents, form, top)
    except KeyboardInterrupt:
        raise Failure(Exit.INTERRUPTED, "interrupted") from None
    except Unreachable as error:
        raise Failure(Exit.NO_SERVICE, str(error)) from None
    except ApiError as error:
        advice = " Give the key with --token or WEBCLUSTER_TOKEN." if error.status == 401 else ""
        code = Exit.BAD_INPUT if error.status in (400, 413, 422) else Exit.NO_SERVICE
        raise Failure(code, error.detail.rstrip(".") + "." + advice) from None
    if job.status != "succeeded":
        raise Failure(Exit.JOB_FAILED, job.error or "the job was cancelled")
    if strict and job.skipped:
        sys.exit(Exit.SKIPPED)


def _json_or_text(value: str) -> Any:
    try:
        return json.loads(value)
    except ValueError:
        return value


def _source(file: BinaryIO | None, backend: str | None, size: int | None, fields: dict[str, str]) -> Any:
    from webcluster.inputs.entries import InputError
    from webcluster.inputs.json_text import load_json

    if (file is None) == (backend is None):
        raise click.UsageError("give either a FILE (- for standard input) or --backend")
    if file is None:
        if fields:
            raise click.UsageError("--field applies to a FILE; a backend's fields are set on the server")
        return {"search": {"backend": backend, "size": size}}
    if size is not None:
        raise click.UsageError("--size applies to --backend")
    if not (content := file.read()).strip():
        raise Failure(Exit.BAD_INPUT, "the file is empty")
    if not fields:
        return {"file": content}
    try:
        return {"results": load_json(content), "fields": fields}
    except InputError as error:
        raise Failure(Exit.BAD_INPUT, f"--field applies to a search engine's reply, but: {error}") from None


def _client(server: str | None, token: str | None) -> AbstractContextManager[Client]:
    if not server:
        from webcluster_cli.local import local_client

        return local_client()
    from webcluster.client import Client

    try:
        return Client(server, token)
    except ValueError as error:
        raise click.UsageError(str(error)) from None


def _finished_job(client: Client, request: dict[str, Any]) -> Job:
    from webcluster.client import ClientError
    from webcluster_cli.run_output import follow

    job = client.submit(**request)
    try:
        return follow(client, job)
    except KeyboardInterrupt:
        outcome = f"job {job.id} could not be cancelled and may run on"
        with suppress(ClientError):
            outcome = (
                f"the job {'was cancelled' if client.cancel(job).status == 'cancelled' else 'had ended'}"
            )
        raise Failure(Exit.INTERRUPTED, f"interrupted; {outcome}") from None
