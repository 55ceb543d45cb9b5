"""Small results to export, and the files read back."""

import io
from datetime import UTC, datetime

from python_calamine import CalamineWorkbook

from webcluster import export
from webcluster.export.contents import Contents, Row
from webcluster.schemas import Cluster, Job

URL = "https://example.org/a"
ROW = Row(0, id=0, url=URL, title="Café", score=0.123456)


def node(number, label, documents, *subclusters, **fields):
    fields = {"keywords": [], "size": len(documents), "subclusters": list(subclusters), **fields}
    return Cluster(id=number, label=label, documents=documents, **fields)


def contents_of(rows, columns=(), clusters=None, **job_fields):
    """Unless `clusters` says otherwise, the first row is in a cluster called "Thé"."""
    job = Job(
        **dict.fromkeys(("parent", "query", "error", "started_at", "finished_at", "expires_at")),
        id="0" * 32,
        status="succeeded",
        kind="cluster",
        progress={"stage": "done", "done": len(rows), "total": len(rows)},
        created_at=datetime(2026, 3, 1, tzinfo=UTC),
        clusters=[node(0, "Thé", [0])] if clusters is None else clusters,
        **job_fields,
    )
    return Contents(job, range(len(rows)), lambda positions: (rows[at] for at in positions), columns)


def written(contents, format):
    file = io.BytesIO()
    export.write(contents, format, file)
    return file.getvalue()


def sheet_of(workbook, name):
    return CalamineWorkbook.from_filelike(io.BytesIO(workbook)).get_sheet_by_name(
        name, load_hyperlinks=True, load_merged_cells=False
    )
