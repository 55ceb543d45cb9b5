"""Labelled documents and finished jobs, as JSON or JSON Lines."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel, NonNegativeInt, ValidationError

from webcluster.engine.types import UNCLUSTERED
from webcluster.evaluation.labels import near_twins, tidy_label
from webcluster.inputs.entries import Entry, InputError
from webcluster.inputs.formats.text import numbered_lines
from webcluster.inputs.json_text import JsonError, load_json
from webcluster.inputs.records import entry_of


@dataclass(frozen=True)
class Case:
    """One query's documents with their known labels; None is unjudged."""

    id: str
    query: str | None
    entries: list[Entry]
    labels: list[str | None]
    pages: dict[int, str] = field(default_factory=dict)  # the documents that are saved pages, by file name


@dataclass(frozen=True)
class Prediction:
    """A clustering that is to be scored."""

    groups: list[int]
    query: str | None = None
    names: dict[int, str] = field(default_factory=dict)
    skipped: frozenset[int] = frozenset()


class _Cluster(BaseModel):
    id: NonNegativeInt | None = None
    label: str | None = None
    documents: list[NonNegativeInt]


class _Job(BaseModel):
    status: str = "succeeded"
    query: str | None = None
    clusters: list[_Cluster]
    unclustered: list[NonNegativeInt] | None = None
    skipped: list[NonNegativeInt] | None = None


def read_objects(text: str) -> list[tuple[str, dict[str, Any]]]:
    """The objects of one JSON value or of JSON Lines, each with its place for messages."""
    lines = list(numbered_lines(text))
    if len(lines) > 1 and lines[0][1].startswith("{") and lines[0][1].endswith(("}", "},")):
        found = [(f"line {number}", _line_value(number, line)) for number, line in lines]
    else:
        value = load_json(text)
        found = [
            (f"item {n}", item) for n, item in enumerate(value if isinstance(value, list) else [value], 1)
        ]
    for place, item in found:
        if not isinstance(item, dict):
            raise InputError(f"{place} is not a JSON object")
    return found


def read_cases(objects: list[tuple[str, dict[str, Any]]]) -> list[Case]:
    """A query with its `documents` in each object, or one labelled document in each."""
    if not any("documents" in item for _, item in objects):
        objects = [("the file", {"documents": [item for _, item in objects]})]
    return [_case(place, item, number) for number, (place, item) in enumerate(objects, 1)]


def read_job(given: dict[str, Any]) -> Prediction:
    try:
        job = _Job.model_validate(given)
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}") from None
    if job.status != "succeeded":
        raise InputError(f"the job's status is {job.status[:20]}, so it has no clusters to score")
    clusters = {n if cluster.id is None else cluster.id: cluster for n, cluster in enumerate(job.clusters)}
    places = sorted(_places(job, clusters))
    if len(clusters) < len(job.clusters) or [index for index, _ in places] != list(range(len(places))):
        raise InputError(
            "each document from 0 up must stand exactly once in clusters, unclustered or skipped, "
            "and each cluster needs an id of its own"
        )
    names = {number: cluster.label for number, cluster in clusters.items() if cluster.label}
    return Prediction([group for _, group in places], job.query, names, frozenset(job.skipped or ()))


def _places(job: _Job, clusters: dict[int, _Cluster]) -> Iterator[tuple[int, int]]:
    yield from ((index, number) for number, cluster in clusters.items() for index in cluster.documents)
    yield from ((index, UNCLUSTERED) for index in (job.unclustered or []) + (job.skipped or []))


def _line_value(number: int, line: str) -> Any:
    try:
        return load_json(line.removesuffix(","))
    except JsonError as error:
        raise InputError(f"line {number} is not valid JSON at column {error.column}: {error.cause}") from None


def _case(place: str, item: dict[str, Any], number: int) -> Case:
    documents, query = item.get("documents"), item.get("query")
    if not isinstance(documents, list) or not all(isinstance(document, dict) for document in documents):
        raise InputError(f'{place}: "documents" must be a list of objects, each with its "label"')
    labels = [document.get("label") for document in documents]
    if any(isinstance(label, (list, dict)) for label in labels):
        raise InputError(f'{place}: a "label" must be one string or number, or null where it is unknown')
    labels = [None if label is None else tidy_label(str(label)) or None for label in labels]
    if twins := near_twins(labels):
        raise InputError(
            f"{place}: the labels {twins[0][:50]!r} and {twins[1][:50]!r} differ only in case or a full "
            "stop; spell them the same, or name them further apart"
        )
    return Case(
        id=str(number if item.get("id") is None else item["id"]),
        query=None if query is None else str(query),
        entries=[entry_of({key: d[key] for key in d if key != "label"}) for d in documents],
        labels=labels,
        pages={n: d["page"] for n, d in enumerate(documents) if isinstance(d.get("page"), str)},
    )
