"""What every format is written from."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from webcluster.inputs.entries import Cell
from webcluster.outline import counted, totals
from webcluster.schemas import Cluster, Job, RemovedDocument
from webcluster.urls import resolve, with_scheme, without_credentials

_NAME_LENGTH = 140


@dataclass(frozen=True, slots=True)
class Row:
    position: int
    id: str | int | None = None
    url: str | None = None
    title: str = ""
    is_title_fetched: bool = False
    snippet: str = ""
    cells: list[Cell] | None = None  # its row in the uploaded file
    score: float | None = None
    reason: str | None = None

    @property
    def name(self) -> str:
        """The best that there is to call it by."""
        opening = self.snippet[:_NAME_LENGTH] + "…" * (len(self.snippet) > _NAME_LENGTH)
        return self.title or opening or self.url or f"Document {self.position}"


@dataclass(frozen=True)
class Contents:
    job: Job
    positions: Sequence[int]  # of the documents to write, in rising order
    read: Callable[[Sequence[int]], Iterator[Row]]  # in the order asked for, a batch in memory at a time
    columns: Sequence[str] = ()  # the headings over each row's cells
    removed: Callable[[], Iterable[RemovedDocument]] = tuple

    def only(self, positions: Iterable[int]) -> "Contents":
        """With these documents alone, in the clusters that hold any of them."""
        chosen = set(positions)

        def among(listed: list[int]) -> list[int]:
            return [position for position in listed if position in chosen]

        new = set(among(self.job.new_documents))

        def pruned(clusters: list[Cluster]) -> list[Cluster]:
            kept = [narrowed(cluster, held) for cluster in clusters if (held := among(cluster.documents))]
            return sorted(kept, key=lambda cluster: -cluster.size)

        def narrowed(cluster: Cluster, held: list[int]) -> Cluster:
            counts = {"added": len(new.intersection(held)), "removed": 0}
            change = cluster.change and cluster.change.model_copy(update=counts)
            parts = {"documents": held, "size": len(held), "subclusters": pruned(cluster.subclusters)}
            return cluster.model_copy(update=parts | {"change": change, "ids": None})

        lists = {name: among(getattr(self.job, name)) for name in ("unclustered", "skipped", "new_documents")}
        job = self.job.model_copy(update=lists | {"clusters": pruned(self.job.clusters)})
        return replace(self, job=job, positions=sorted(chosen), removed=tuple)

    @property
    def is_part(self) -> bool:
        return len(self.positions) < self.job.progress.total

    @property
    def title(self) -> str:
        return self.job.name or self.job.query or self._site or "Topics"

    def facts(self) -> Iterator[str]:
        """What a reader who has only this file should know, as sentences."""
        job = self.job
        if self.is_part:
            yield f"This is a part: {len(self.positions):,} of {counted(job.progress.total, 'document')}."
        yield totals(job) if job.status == "succeeded" else job.error or "The job was cancelled."
        source = f" from {self._site}" if job.site else f" for “{job.query}”" if job.query else ""
        verb = "Updated" if job.change else "Made"
        yield f"{verb} on {job.finished_at or job.created_at:%Y-%m-%d at %H:%M} UTC{source}."
        if job.last_edit:
            yield f"Edited since. The last edit: {job.last_edit.rstrip('.')}."
        yield from job.notes

    @property
    def _site(self) -> str | None:
        return without_credentials(self.job.site.url) if self.job.site else None


def link_to(url: str | None) -> str | None:
    """Only the web is linked to: another kind of link could run a script or open a file."""
    full = without_credentials(with_scheme(url or ""))
    return resolve(full, full) if is_web_address(full) else None  # percent-encoded, as a browser would


def is_web_address(text: str) -> bool:
    return text[:8].lower().startswith(("http://", "https://"))
