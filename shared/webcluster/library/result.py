"""What `webcluster.cluster` returns."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from webcluster import export, outline
from webcluster.engine.types import UNCLUSTERED, Features, Floats, Integers
from webcluster.export.contents import Contents, Row
from webcluster.export.table import Table, giving_way
from webcluster.inputs.entries import Fields
from webcluster.library import sorting, state
from webcluster.library.items import frame_cells, read_items
from webcluster.limits import SNIPPET_LENGTH
from webcluster.parameters import Parameters
from webcluster.schemas import Change, Cluster, Job, RemovedDocument

_TITLES_SHOWN = 5  # for each cluster, in a notebook
_IDENTITY = ("id", "url", "title", "snippet")


class Result:
    """A tree of clusters. Arrays have a row for each document, in the order given."""

    def __init__(self, held: state.State) -> None:
        self._state = held
        job = held.job
        self.job: Job = job  # the same result in the shape that a server gives
        self.clusters: list[Cluster] = job.clusters
        self.unclustered: list[int] = job.unclustered
        self.notes: list[str] = job.notes
        self.language, self.algorithm, self.similarity = job.language, job.algorithm, job.similarity
        self.model, self.scores = held.model, held.scores
        self.duplicate_of, self.memberships = held.duplicate_of, held.memberships
        # The rest is an update's.
        self.change: Change | None = job.change
        self.new_documents: list[int] = job.new_documents
        self.removed: list[RemovedDocument] = held.removed

    @property
    def groups(self) -> Integers:
        """Each document's top-level cluster id, or -1."""
        groups = np.full(len(self.scores), UNCLUSTERED, np.intp)
        for cluster in self.clusters:
            groups[cluster.documents] = cluster.id
        return groups

    @property
    def features(self) -> Features:
        if self._state.features is None:
            self._state.features = sorting.features_of(self._state)
        return self._state.features

    @property
    def coordinates(self) -> Floats:
        """(documents, 2): places on a map, from 0 to 1."""
        if self._state.coordinates is None:
            from webcluster.engine.layout import map_positions  # slow to import, and often not wanted

            self._state.coordinates = map_positions(self.features, sorting.engine_clusters(self.clusters))
        return self._state.coordinates

    def assign(
        self,
        texts_or_documents: Iterable[Any] | None = None,
        *,
        vectors: ArrayLike | None = None,
        fields: Fields | None = None,
    ) -> Self:
        """A result for these documents alone, placed in this one's clusters. Strangers are unclustered."""
        items = read_items(texts_or_documents, vectors, fields, self._state.items.fields)
        return type(self)(sorting.assign(self._state, items))

    def update(
        self,
        texts_or_documents: Iterable[Any] | None = None,
        *,
        vectors: ArrayLike | None = None,
        fields: Fields | None = None,
        **parameters: Any,
    ) -> Self:
        """A result for today's whole list. Known documents stay, and clusters keep their ids and labels."""
        if parameters.get("k"):
            raise ValueError("k: an update adds a cluster for each new subject; use max_clusters")
        inherited = self._state.parameters.model_dump(exclude_unset=True, exclude={"k"})
        chosen = Parameters(**inherited | parameters)
        items = read_items(texts_or_documents, vectors, fields, self._state.items.fields)
        return type(self)(sorting.update(self._state, items, chosen))

    def to_records(self) -> list[dict[str, Any]]:
        """A dict for each document."""
        table = Table(self.contents(), _IDENTITY)
        records = []
        for (row, cells), (x, y) in zip(table, self.coordinates.tolist(), strict=True):
            record: dict[str, Any] = dict(zip(table.headings, cells, strict=True))
            del record["reason"]  # nothing is fetched, so nothing is skipped
            records.append(record | {"duplicate_of": self.duplicate_of[row.position], "x": x, "y": y})
        return records

    def to_frame(self) -> Any:
        """`to_records` as a pandas data frame. If one was given, its index and columns come first."""
        try:
            import pandas
        except ImportError:
            raise ImportError("to_frame() needs pandas: install it, or use to_records()") from None
        given = self._state.items.frame
        ours = pandas.DataFrame(self.to_records(), index=None if given is None else given.index)
        ours = ours.astype(
            {name: "Int64" for name in ("cluster", "subcluster", "duplicate_of") if name in ours}
        )
        if given is None:
            return ours
        ours = ours.drop(columns=list(_IDENTITY), errors="ignore")
        ours.columns = list(giving_way(list(ours.columns), list(map(str, given.columns))))
        return pandas.concat([given, ours], axis="columns")

    def to_json(self) -> str:
        """With the documents' text and your own vectors, which `assign` and `update` need."""
        return state.dump(self._state, self.coordinates)

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        return cls(state.load(text))

    def export(self, path: str | os.PathLike[str]) -> None:
        """Writes a report, a workbook or a CSV file, as the name ends in .html, .xlsx or .csv."""
        format = export.format_of(Path(path))
        contents = self.contents()
        if self._state.items.frame is not None:
            headings, cells = frame_cells(self._state.items.frame)
            contents = replace(
                contents,
                columns=headings,
                read=lambda positions: (replace(r, cells=cells[r.position]) for r in self._rows(positions)),
            )
        with open(path, "wb") as file:
            export.write(contents, format, file)

    def contents(self) -> Contents:
        """What the writers in `webcluster.export` take."""
        return Contents(self.job, range(len(self.scores)), self._rows, removed=lambda: self.removed)

    def __repr__(self) -> str:
        return "\n".join([*outline.tree_lines(self.job), outline.totals(self.job)])

    def _repr_html_(self) -> str:
        from webcluster.export.html import notebook_html

        shown = [
            at for *_, c in outline.paths(self.clusters) for at in outline.own_documents(c)[:_TITLES_SHOWN]
        ]
        return notebook_html(self.job, {row.position: row.name for row in self._rows(shown)})

    def _rows(self, positions: Sequence[int]) -> Iterator[Row]:
        items = self._state.items
        for position in positions:
            document, score = items.documents[position], round(float(self.scores[position]), 6)
            snippet = document.text[:SNIPPET_LENGTH]
            yield Row(
                position, items.ids[position], document.url, document.title, snippet=snippet, score=score
            )
