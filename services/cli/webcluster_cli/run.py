"""`webcluster run`, `update` and `export`. Only what a job needs is imported, and only when it is needed."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import click

from webcluster.export.contents import Contents
from webcluster.schemas import UNFINISHED, JobOptions, Search, Site
from webcluster_cli.failures import Exit, Failure
from webcluster_cli.job_fields import Command, field_options, given_fields, pairs
from webcluster_cli.run_output import FORMS, Exporter, Output, report_problems, tell
from webcluster_cli.sources import Source, read_source

_EXIT_CODES = (
    "Exit codes: 0 done; 1 the job failed; 2 bad option or file; 3 no server, or it refused the token;"
    " 4 documents were skipped (with --strict); 130 interrupted."
)


def _together(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


_output_options = _together(
    click.option(
        "--output",
        "-o",
        "paths",
        multiple=True,
        type=click.Path(dir_okay=False, writable=True, readable=False, path_type=Path),
        help="Write a report, workbook or list, as FILE ends in .html, .xlsx, .csv or .json. Repeatable.",
    ),
    click.option("--format", "form", type=click.Choice(FORMS), help="For standard output, or else for -o."),
    click.option(
        "--top", type=click.IntRange(0), default=3, show_default=True, help="Documents listed a cluster."
    ),
    click.option("--server", metavar="URL", help="Use this server, and keep the job there."),
    click.option("--token", envvar="WEBCLUSTER_TOKEN", show_envvar=True, help="The server's API key."),
)
_job_options = _together(
    click.option("--strict", is_flag=True, help="Exit with 4 if any document was skipped."),
    field_options(Site, "limit"),
    click.option(
        "--field",
        "fields",
        multiple=True,
        callback=pairs,
        metavar="OURS=THEIRS",
        help="The file's column or key for the id, url, title, snippet, text or vector. Repeatable.",
    ),
    click.option("--backend", metavar="NAME", help="Search this backend for --query, in place of a SOURCE."),
    field_options(Search, "size"),
    field_options(JobOptions),
)


@click.command(epilog=_EXIT_CODES)
@click.argument("source", required=False)
@click.option(
    "--keep",
    metavar="FOLDER",
    type=click.Path(file_okay=False, path_type=Path),
    help="Keep the result in this folder, for `update`, `export` and `serve`.",
)
@_output_options
@_job_options
def run(keep: Path | None, server: str | None, token: str | None, strict: bool, **values: Any) -> None:
    """Sort a site, a folder or a file of links into topics.

    SOURCE is a site's address; a folder of HTML, PDF and text files; or a file (- for standard input)
    such as a list of URLs, a table, bookmarks, a feed or a search engine's reply.
    """
    if values["source"] is None and not values["backend"]:
        raise click.UsageError("give a SOURCE (a site's address, a folder, a file or -) or --backend")
    if keep and server:
        raise click.UsageError("give either --keep or --server, which keeps the job itself")
    with _interruptible():
        output, source, given = _prepared(server, values)
        if not (server or keep):
            from webcluster_cli.direct import cluster_directly

            if contents := cluster_directly(source.fields, given):
                return _finish(contents, None, output, source, strict)
        from webcluster_cli import served

        with served.connected(server, token, keep) as client:
            if keep and served.latest_result(client):
                raise Failure(
                    Exit.BAD_INPUT, f"{keep} holds a result; use `webcluster update`, or another folder"
                )
            job = served.follow(client, client.submit(**source.fields, **given))
            if server:
                tell(f"job {job.id}")
            return _finish(
                served.contents_of(client, job), partial(client.export, job), output, source, strict
            )


@click.command(epilog=_EXIT_CODES)
@click.argument("kept")
@click.argument("source", required=False)
@_output_options
@_job_options
def update(kept: str, server: str | None, token: str | None, strict: bool, **values: Any) -> None:
    """Bring a kept result up to date, and show what changed.

    KEPT is the folder given to `run --keep` or, with --server, a job's id. SOURCE is today's whole list;
    without one, the same site, search or URLs are read again. Clusters keep their labels, and your edits.
    """
    from webcluster_cli import served

    with _interruptible():
        output, source, given = _prepared(server, values)
        with served.kept_job(kept, server, token) as (client, earlier):
            if not source.fields and earlier.source == "list":
                if not any(document.url for document in client.documents(earlier)):
                    raise click.UsageError("there are no URLs to read again; give today's file or folder too")
                tell("note: the same URLs are read again; to add or drop some, give today's file too")
            job = served.follow(client, client.update(earlier, **source.fields, **given))
            if server:
                tell(f"job {job.id}")
            _finish(served.contents_of(client, job), partial(client.export, job), output, source, strict)


@click.command(epilog=_EXIT_CODES)
@click.argument("kept")
@_output_options
def export(kept: str, server: str | None, token: str | None, **values: Any) -> None:
    """Show a kept result, or write it as a report, workbook or list.

    KEPT is the folder given to `run --keep` or, with --server, a job's id.
    """
    from webcluster_cli import served

    output = Output.chosen(**values)
    with _interruptible(), served.kept_job(kept, server, token) as (client, job):
        if job.status in UNFINISHED:
            raise Failure(Exit.JOB_FAILED, f"the job is still {job.status}")
        _finish(
            served.contents_of(client, job), partial(client.export, job), output, Source({}), strict=False
        )


def _prepared(server: str | None, values: dict[str, Any]) -> tuple[Output, Source, dict[str, Any]]:
    if values["webhook_url"] and not server:
        raise click.UsageError("--webhook-url needs --server, as the command's own service ends with the job")
    output = Output.chosen(values["form"], values["paths"], values["top"])
    if values["source"] and os.path.realpath(values["source"]) in map(os.path.realpath, output.files):
        raise click.UsageError("-o names the SOURCE itself, which would be overwritten")
    source = read_source(*(values[name] for name in ("source", "backend", "size", "limit", "fields")))
    return output, source, given_fields(values)


def _finish(
    contents: Contents, exporter: Exporter | None, output: Output, source: Source, strict: bool
) -> None:
    job = contents.job
    report_problems(contents, source.unread)
    output.write(contents, exporter)
    if job.status != "succeeded":
        raise Failure(Exit.JOB_FAILED, job.error or "the job was cancelled")
    if strict and (job.skipped or source.unread):
        sys.exit(Exit.SKIPPED)


@contextmanager
def _interruptible() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        raise Failure(Exit.INTERRUPTED, "interrupted") from None
