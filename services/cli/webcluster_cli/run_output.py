"""What `webcluster run` shows: results on standard output, progress and problems on standard error."""

import re
import sys
from collections.abc import Iterator

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.text import Text

from webcluster.cleaning import storable
from webcluster.client import Client
from webcluster.schemas import Document, Job

_DIRECTION_MARKS = re.compile("[\u202a-\u202e\u2066-\u2069]")
_PROBLEMS_LISTED = 100
_TITLE_WIDTH = 50


def printable(text: str) -> str:
    """One line that can't move the cursor, retitle the window or turn the rest of the line around."""
    return " ".join(_DIRECTION_MARKS.sub("", storable(text)).split())


def follow(client: Client, job: Job) -> Job:
    """Waits for the job's end, with a progress bar if someone is watching."""
    if not sys.stderr.isatty():
        *_, last = client.watch(job)
        return last

    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = ("{task.description:<10}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(job.progress.stage, total=None)
        for state in client.watch(job, every=0.25):
            job, progress = state, state.progress
            bar.update(
                task, description=progress.stage, completed=progress.done, total=progress.total or None
            )
    return job


def report_problems(job: Job, documents: list[Document]) -> None:
    skipped = set(job.skipped)
    problems = [document for document in documents if document.reason]
    lines = [f"note: {note}" for note in job.notes]
    for document in problems[:_PROBLEMS_LISTED]:
        outcome = "skipped" if document.index in skipped or job.status != "succeeded" else "not fetched"
        lines.append(f"{outcome}: {document.reason}" + (f" ({document.url[:200]})" if document.url else ""))
    if rest := problems[_PROBLEMS_LISTED:]:
        lines.append(f"and {len(rest):,} more; --format csv lists every one with its reason")
    for line in lines:
        print(printable(line), file=sys.stderr)


def print_job(client: Client, job: Job, documents: list[Document], form: str, top: int) -> None:
    if form == "table":
        console = Console(soft_wrap=True)
        for line in _table(job, documents, top):
            # What the terminal's encoding lacks becomes "?" rather than a crash.
            line.plain = line.plain.encode(console.encoding, "replace").decode(console.encoding)
            console.print(line)
    else:
        content = client.export(job) if form == "csv" else f"{job.model_dump_json(indent=2)}\n".encode()
        sys.stdout.buffer.write(content)
        sys.stdout.buffer.flush()


def _table(job: Job, documents: list[Document], top: int) -> Iterator[Text]:
    groups = [(str(c.id), printable(c.label), ", ".join(c.keywords), c.documents) for c in job.clusters]
    if job.unclustered:
        groups.append(("-", "(unclustered)", "", job.unclustered))
    width = max((cell_len(label) for _, label, _, _ in groups), default=0) + 2
    if groups:
        yield Text(f"{'#':>3}  {'Size':>6}  {'Label':<{max(width, 7)}}Keywords", "bold")
    for number, label, keywords, members in groups:
        padded = set_cell_size(label, max(width, 7)) if keywords else label
        yield Text.assemble(f"{number:>3}  {len(members):>6,}  ", (padded, "bold cyan"), printable(keywords))
        yield from _members([documents[index] for index in members[:top]])
        if 0 < top < len(members):
            yield Text(f"{'':15}and {len(members) - top:,} more", "dim")
        if top:
            yield Text()
    clustered = sum(cluster.size for cluster in job.clusters)
    counts = {"clustered": clustered, "unclustered": len(job.unclustered), "skipped": len(job.skipped)}
    parts = ", ".join(f"{count:,} {kind}" for kind, count in counts.items() if count) or "none found"
    yield Text(f"Clusters: {len(job.clusters)}. Documents: {parts}.")


def _members(documents: list[Document]) -> Iterator[Text]:
    titles = [_shortened(printable(document.title or document.snippet)) for document in documents]
    width = max(map(cell_len, titles), default=0)
    for title, document in zip(titles, documents, strict=True):
        source = printable(document.url or ("" if document.id is None else f"id {document.id}"))
        yield Text.assemble(" " * 15, set_cell_size(title, width + 2) if source else title, (source, "dim"))


def _shortened(title: str) -> str:
    return title if cell_len(title) <= _TITLE_WIDTH else set_cell_size(title, _TITLE_WIDTH - 3) + "..."
