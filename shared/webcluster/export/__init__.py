"""Writes a result as a file to hand on. Each format is a module with a function `write(contents, file)`."""

from importlib import import_module
from pathlib import Path
from typing import IO

from webcluster.export.contents import Contents
from webcluster.schemas import ExportFormat

MEDIA_TYPES: dict[ExportFormat, str] = {
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "html": "text/html",
}


def format_of(path: Path) -> ExportFormat:
    """The one that the file's name ends in."""
    for format in MEDIA_TYPES:
        if path.suffix.lower() == f".{format}":
            return format
    raise ValueError(f"end the file's name in one of {', '.join(f'.{format}' for format in MEDIA_TYPES)}")


def write(contents: Contents, format: ExportFormat, file: IO[bytes]) -> None:
    # Loaded on demand, since a workbook's and a report's libraries are slow to import.
    import_module(f"{__name__}.{format}").write(contents, file)
