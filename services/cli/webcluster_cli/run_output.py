"""What a command shows of a job: the result on standard output, notes and problems on standard error."""

import io
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

import click
from rich.cells import cell_len, set_cell_size

from webcluster import export
from webcluster.export.contents import Contents, Row
from webcluster.outline import branches, change_mark, counted, own_documents, printable, totals
from webcluster.schemas import Change, Cluster, ExportFormat, InputReport
from webcluster_cli.failures import Exit, Failure

Form = Literal["table", "json", ExportFormat]
FORMS: tuple[Form, ...] = get_args(Form)
Exporter = Callable[[ExportFormat], bytes]

_PROBLEMS_LISTED = 100
_TITLE_WIDTH = 50
_MARGIN = " " * 13  # as wide as the columns before the label


@dataclass(frozen=True)
class Output:
    shown: Form
    files: dict[Path, Form]
    top: int

    @classmethod
    def chosen(cls, form: Form | None, paths: Sequence[Path], top: int) -> "Output":
        """Refuses now what would fail after the work."""
        if form == "xlsx" and not paths and sys.stdout.isatty():
            raise click.UsageError("a workbook can't be shown here; write it with -o NAME.xlsx")
        files = {}
        for path in paths:
            named = next((known for known in FORMS if path.suffix.lower() == f".{known}"), None)
            if (written := form or named) is None:
                raise click.UsageError(f"end {path} in .html, .xlsx, .csv or .json, or give --format")
            if not (path.exists() or os.access(path.parent, os.W_OK)):
                raise click.UsageError(f"{path} can't be written: its folder is missing or read-only")
            files[path] = written
        return cls("table" if paths else form or "table", files, top)

    def write(self, contents: Contents, exporter: Exporter | None = None) -> None:
        """Of a job that did not succeed, only the JSON is written."""
        has_result = contents.job.status == "succeeded"
        for path, form in self.files.items():
            if has_result or form == "json":
                try:
                    path.write_bytes(self._content(contents, form, exporter))
                except OSError as error:
                    raise Failure(Exit.JOB_FAILED, f"{path} can't be written: {error.strerror}") from None
        if self.shown == "table" and has_result:
            # What the terminal's encoding lacks becomes "?" rather than a crash.
            encoding = sys.stdout.encoding or "utf-8"
            click.echo("\n".join(_table(contents, self.top)).encode(encoding, "replace").decode(encoding))
        elif has_result or self.shown == "json":
            click.echo(self._content(contents, self.shown, exporter), nl=False)

    def _content(self, contents: Contents, form: Form, exporter: Exporter | None) -> bytes:
        if form == "json":
            return f"{contents.job.model_dump_json(indent=2)}\n".encode()
        if form == "table":
            return click.unstyle("".join(f"{line}\n" for line in _table(contents, self.top))).encode()
        if exporter:
            return exporter(form)
        export.write(contents, form, file := io.BytesIO())
        return file.getvalue()


def tell(line: str) -> None:
    click.echo(printable(line), err=True)


def report_problems(contents: Contents, unread_files: Sequence[str]) -> None:
    job, problems = contents.job, [f"skipped: {file}" for file in unread_files]
    skipped = set(job.skipped)
    for row in contents.read(contents.positions):
        if row.reason:
            outcome = "skipped" if row.position in skipped or job.status != "succeeded" else "not fetched"
            problems.append(f"{outcome}: {row.reason}" + (f" ({row.url[:200]})" if row.url else ""))
    if job.input:
        tell(_how_read(job.input))
    for line in (*(f"note: {note}" for note in job.notes), *problems[:_PROBLEMS_LISTED]):
        tell(line)
    if rest := problems[_PROBLEMS_LISTED:]:
        tell(f"and {len(rest):,} more" + ("" if unread_files else "; an export lists each with its reason"))


def _how_read(report: InputReport) -> str:
    fields = "".join(f'; {ours} from "{theirs}"' for ours, theirs in report.fields.items())
    return f"read as {report.format}{fields}; {counted(report.fetched, 'page')} fetched"


def _table(contents: Contents, top: int) -> Iterator[str]:
    job = contents.job
    tree = list(branches(job.clusters))
    labels = [_marked_label(cluster) for *_, cluster in tree]
    width = (
        max([5, *(len(lead) + cell_len(label) for (lead, *_), label in zip(tree, labels, strict=True))]) + 2
    )
    if job.clusters or job.unclustered:
        yield click.style(f"{'#':>3}  {'Size':>6}  {'Label':<{width}}Keywords", bold=True)
    for (lead, beneath, cluster), label in zip(tree, labels, strict=True):
        if top and not lead and cluster is not job.clusters[0]:
            yield ""
        padding = " " * (width - len(lead) - cell_len(label))
        keywords = printable(", ".join(cluster.keywords))
        named = f"{lead}{click.style(label, bold=True)}{padding}{keywords}"
        yield f"{cluster.id:>3}  {cluster.size:>6,}  {named.rstrip()}"
        margin = _MARGIN + beneath + ("│ " if cluster.subclusters else "  ")
        if cluster.summary:
            yield margin + click.style(printable(cluster.summary), italic=True)
        yield from _members(contents, own_documents(cluster), top, margin)
    if job.unclustered:
        yield "\n" * bool(top and tree) + f"{'-':>3}  {len(job.unclustered):>6,}  (unclustered)"
        yield from _members(contents, job.unclustered, top, _MARGIN + "  ")
    yield "\n" * bool(top and (tree or job.unclustered)) + totals(job)
    if job.change:
        yield from _changes(job.change)


def _marked_label(cluster: Cluster) -> str:
    mark = change_mark(cluster)
    return printable(cluster.label) + (f" [{mark}]" if mark else "")


def _members(contents: Contents, positions: list[int], top: int, margin: str) -> Iterator[str]:
    rows = list(contents.read(positions[:top]))
    titles = [_shortened(printable(row.name)) for row in rows]
    width = max(map(cell_len, titles), default=0)
    for title, row in zip(titles, rows, strict=True):
        source = _source(row)
        yield margin + (set_cell_size(title, width + 2) + click.style(source, dim=True) if source else title)
    if 0 < top < len(positions):
        yield margin + click.style(f"and {len(positions) - top:,} more", dim=True)


def _source(row: Row) -> str:
    return printable(row.url or ("" if row.id is None else f"id {row.id}"))


def _shortened(title: str) -> str:
    return title if cell_len(title) <= _TITLE_WIDTH else set_cell_size(title, _TITLE_WIDTH - 3) + "..."


def _changes(change: Change) -> Iterator[str]:
    yield f"Changes: {counted(change.added, 'new document')}, {change.removed:,} gone."
    for heading, clusters in (("New", change.new_clusters), ("Gone", change.gone_clusters)):
        if clusters:
            yield printable(f"{heading} clusters: {', '.join(cluster.label for cluster in clusters)}.")
