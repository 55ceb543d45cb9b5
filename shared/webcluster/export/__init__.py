"""Writes a result as a file to hand on. Each format is a module with a function `write(contents, file)`."""

from importlib import import_module
from typing import IO

from webcluster.export.contents import Contents
from webcluster.schemas import ExportFormat

MEDIA_TYPES: dict[ExportFormat, str] = {
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "html": "text/html",
}


def write(contents: Contents, format: ExportFormat, file: IO[bytes]) -> None:
    if format not in MEDIA_TYPES:
        raise ValueError(f"format: there is no {format!r}; choose from {', '.join(MEDIA_TYPES)}")
    # Loaded on demand, since a workbook's and a report's libraries are slow to import.
    import_module(f"{__name__}.{format}").write(contents, file)
