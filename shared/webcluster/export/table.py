"""The table of documents that a CSV file and a workbook hold."""

from collections.abc import Iterator, Sequence

from webcluster.export.contents import Contents, Row
from webcluster.inputs.entries import Cell, cell_text
from webcluster.outline import paths, paths_by_position

_IDENTITY = ("id", "url", "title")
# Programs may count columns, so those that a job may lack come last.
_RESULT = ("cluster", "label", "score", "reason", "subcluster", "path")
_BETWEEN_LABELS = " > "


class Table:
    """The file's own columns, or else `identity`; then ours."""

    def __init__(self, contents: Contents, identity: Sequence[str] = _IDENTITY) -> None:
        self._contents = contents
        self._ours = [
            *(() if contents.columns else identity),
            *_RESULT,
            *(["is_new"] if contents.job.change else ()),
            *(_not_in_cells(contents) if contents.columns else ()),
        ]
        self.headings = [*contents.columns, *giving_way(self._ours, contents.columns)]

    def __iter__(self) -> Iterator[tuple[Row, list[Cell | None]]]:
        job, width = self._contents.job, len(self._contents.columns)
        places, new = paths_by_position(job.clusters), set(job.new_documents)
        by_cluster: dict[int, dict[str, Cell | None]] = {
            path[-1].id: {
                "cluster": path[0].id,
                "label": path[0].label,
                "subcluster": path[-1].id if path[1:] else None,
                "path": _BETWEEN_LABELS.join(cluster.label for cluster in path),
            }
            for path in paths(job.clusters)
        }
        for row in self._contents.read(self._contents.positions):
            values: dict[str, Cell | None] = {
                "id": row.id,
                "url": row.url,
                "title": row.title,
                "snippet": row.snippet,
                "score": None if row.score is None else round(row.score, 4),
                "reason": row.reason,
                "is_new": row.position in new,
                **(by_cluster[places[row.position][-1].id] if row.position in places else {}),
            }
            own = (row.cells or [])[:width]
            yield row, [*own, *[None] * (width - len(own)), *map(values.get, self._ours)]


def _not_in_cells(contents: Contents) -> list[str]:
    """What the file's own columns don't show: a fetched title, or the URL behind a cell's text."""
    has_titles = has_urls = False
    for row in contents.read(contents.positions):
        cells = row.cells or ()
        has_titles |= row.is_title_fetched
        if row.url and any(isinstance(cell, dict) and "link" in cell for cell in cells):
            has_urls |= row.url not in map(cell_text, cells)
    return ["url"] * has_urls + ["title"] * has_titles


def giving_way(ours: Sequence[str], own: Sequence[str]) -> Iterator[str]:
    """Our headings are numbered when the file has a "label" of its own, or is itself an export."""
    taken = {heading.strip().casefold() for heading in own}
    for heading in ours:
        unique, number = heading, 1
        while unique in taken:
            number += 1
            unique = f"{heading}_{number}"
        yield unique
