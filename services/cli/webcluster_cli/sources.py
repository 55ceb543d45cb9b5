"""What a command clusters: a file, a folder, a site or a search."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import click

from webcluster.export.contents import is_web_address
from webcluster_cli.failures import Exit, Failure


@dataclass(frozen=True)
class Source:
    fields: dict[str, Any]  # as the client takes them
    # A folder's files that gave no text, each with its reason.
    unread: list[str] = field(default_factory=list)


def read_source(
    source: str | None, backend: str | None, size: int | None, limit: int | None, fields: dict[str, str]
) -> Source:
    """With neither a source nor a backend, it has no fields."""
    is_site = is_web_address(source or "")
    is_folder = os.path.isdir(source or "")
    for is_wrong, message in (
        (source is not None and backend, "give either a SOURCE or --backend"),
        (size is not None and not backend, "--size applies to --backend"),
        (limit is not None and not is_site, "--limit applies to a site's address"),
        (fields and (source is None or is_site or is_folder), "--field applies to a file"),
    ):
        if is_wrong:
            raise click.UsageError(message)
    if source is None:
        return Source({"search": {"backend": backend, "size": size}} if backend else {})
    if is_site:
        return Source({"site": {"url": source, "limit": limit}})
    if is_folder:
        from webcluster_cli.folder import read_folder  # loads the worker's parsers

        documents, unread = read_folder(Path(source))
        return Source({"documents": documents}, unread)
    return Source({"file": _content(source), "fields": fields or None})


def _content(name: str) -> bytes:
    try:
        with click.open_file(name, "rb") as file:
            content: bytes = file.read()
    except OSError as error:
        advice = "; a site's address starts with https://" if isinstance(error, FileNotFoundError) else ""
        raise Failure(Exit.BAD_INPUT, f"{name}: {error.strerror}{advice}") from None
    if not content.strip():
        raise Failure(Exit.BAD_INPUT, "the file is empty")
    return content
