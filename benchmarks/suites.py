"""Loads a folder of labelled suites: SUITE.jsonl with one query a line, and gzipped HTML in pages/."""

from dataclasses import dataclass, replace
from pathlib import Path

from webcluster.engine.types import Document
from webcluster.evaluation.json_files import read_cases, read_objects
from webcluster.inputs.cleaned import cleaned
from webcluster_cli.cases import documents_of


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
    cases = read_cases(read_objects((folder / f"{name}.jsonl").read_text(encoding="utf-8")))
    cases = [replace(case, entries=list(map(cleaned, case.entries))) for case in cases]
    return [
        Case(case.id, case.query, documents, case.labels)
        for case, documents in zip(cases, documents_of(cases, folder), strict=True)
    ]
