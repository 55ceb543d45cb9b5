"""Loads a folder of labelled suites: SUITE.jsonl with one query a line, and gzipped HTML in pages/."""

import gzip
import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from webcluster.cleaning import plain_text
from webcluster.engine.types import Document
from webcluster_worker.extract import extract_page
from webcluster_worker.fetch.outcomes import WebPage


@dataclass(frozen=True)
class Case:
    """One query's results, with each one's known topic (None where nobody judged it)."""

    id: str
    query: str | None
    documents: list[Document]
    labels: list[str | None]


def suite_names(folder: Path) -> list[str]:
    return sorted(path.stem for path in folder.glob("*.jsonl"))


def load_suite(folder: Path, name: str) -> list[Case]:
    return [
        Case(
            case["id"],
            case["query"],
            [_document(folder, given) for given in case["documents"]],
            [given["label"] for given in case["documents"]],
        )
        for case in map(json.loads, (folder / f"{name}.jsonl").read_bytes().splitlines())
    ]


def _document(folder: Path, given: dict[str, str]) -> Document:
    if "page" in given:
        return _page(folder / "pages" / f"{given['page']}.gz")
    return Document(plain_text(given["title"]), plain_text(given["snippet"]), given["url"])


@cache
def _page(path: Path) -> Document:
    page = extract_page(gzip.decompress(path.read_bytes()), "text/html")
    if not isinstance(page, WebPage):
        return Document()
    return Document(page.title, "\n".join(filter(None, (page.description, page.text))))
