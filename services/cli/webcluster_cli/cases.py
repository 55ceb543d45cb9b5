"""A labelled case's documents as the engine takes them, with its saved pages read."""

import gzip
import zlib
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from pathlib import Path

from webcluster.engine.types import Document
from webcluster.evaluation.json_files import Case
from webcluster.inputs.entries import InputError


def documents_of(cases: Iterable[Case], folder: Path) -> Iterator[list[Document]]:
    """For each case. `folder` holds their file, and their saved pages in pages/."""
    read_page = lru_cache(maxsize=1024)(partial(_page, folder / "pages"))  # cases often share pages
    for case in cases:
        documents = []
        for index, entry in enumerate(case.entries):
            page = read_page(case.pages[index]) if index in case.pages else None
            title, *parts = page or (entry.title, entry.snippet, entry.text)
            documents.append(Document(title, "\n".join(filter(None, parts)), entry.url))
        yield documents


def _page(folder: Path, name: str) -> tuple[str, str, str] | None:
    """Its title, description and text."""
    from webcluster_worker.extract import extract_page  # slow to import, and seldom needed
    from webcluster_worker.fetch.outcomes import MAX_BODY_BYTES, WebPage

    if Path(name).name != name:
        raise InputError(f"page {name!r} must be the bare name of a file in {folder}")
    path, packed = folder / name, folder / f"{name}.gz"
    try:
        with gzip.open(packed) if packed.exists() else path.open("rb") as file:
            body = file.read(MAX_BODY_BYTES)
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise InputError(f"page {path} can't be read: {getattr(error, 'strerror', None) or error}") from None
    page = extract_page(body)
    return (page.title, page.description, page.text) if isinstance(page, WebPage) else None
