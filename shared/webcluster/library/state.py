"""All that a result holds, and the JSON that it is saved as."""

import base64
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from pydantic import BaseModel, ValidationError

from webcluster.engine.types import Document, Features, Floats
from webcluster.inputs.entries import InputError
from webcluster.library.items import Items
from webcluster.parameters import Parameters
from webcluster.schemas import Job, RemovedDocument


@dataclass
class State:
    job: Job  # the tree and what was used, in the shape that a server gives them
    items: Items
    parameters: Parameters
    model: str | None  # the encoder that was used, which assigning and updating keep to
    scores: Floats
    duplicate_of: list[int | None]
    memberships: Floats | None
    next_id: int = 0  # so that no update gives a new cluster the id of one that has gone
    removed: list[RemovedDocument] = field(default_factory=list)
    whole: "State | None" = None  # for an assignment, the result whose tree it holds a part of
    # Worked out on first use, where absent.
    features: Features | None = None
    coordinates: Floats | None = None


class _SavedDocument(BaseModel, defer_build=True):
    id: int | str | None
    url: str | None
    title: str
    text: str
    vector: str | None  # the caller's own: little-endian 32-bit floats, in Base64
    score: float
    duplicate_of: int | None
    x: float
    y: float


class _Saved(BaseModel, defer_build=True):
    version: Literal[1]
    job: Job
    parameters: dict[str, object]
    fields: dict[str, str]
    model: str | None
    next_id: int
    memberships: list[list[float]] | None
    removed: list[RemovedDocument]
    documents: list[_SavedDocument]


def dump(state: State, coordinates: Floats) -> str:
    columns = (state.items.ids, state.scores.tolist(), state.duplicate_of, coordinates.tolist())
    documents = [
        _SavedDocument(
            id=given_id,
            url=document.url,
            title=document.title,
            text=document.text,
            vector=None if document.vector is None else _encoded(document.vector),
            score=score,
            duplicate_of=original,
            x=x,
            y=y,
        )
        for document, given_id, score, original, (x, y) in zip(state.items.documents, *columns, strict=True)
    ]
    return _Saved(
        version=1,
        job=state.job,
        parameters=state.parameters.model_dump(exclude_unset=True),
        fields=dict(state.items.fields),
        model=state.model,
        next_id=state.next_id,
        memberships=None if state.memberships is None else state.memberships.tolist(),
        removed=state.removed,
        documents=documents,
    ).model_dump_json()


def load(text: str | bytes) -> State:
    try:
        saved = _Saved.model_validate_json(text)
    except ValidationError as error:
        raise InputError("this is not the text that Result.to_json() returns") from error
    rows = saved.documents
    documents = [Document(row.title, row.text, row.url, _decoded(row.vector)) for row in rows]
    return State(
        saved.job,
        Items(documents, [row.id for row in rows], fields=saved.fields),
        Parameters.model_validate(saved.parameters),
        saved.model,
        scores=np.array([row.score for row in rows], np.float32),
        duplicate_of=[row.duplicate_of for row in rows],
        memberships=None if saved.memberships is None else np.array(saved.memberships, np.float32),
        next_id=saved.next_id,
        removed=saved.removed,
        coordinates=np.array([(row.x, row.y) for row in rows], np.float32).reshape(-1, 2),
    )


def _encoded(vector: Floats) -> str:
    return base64.b64encode(vector.astype("<f4").tobytes()).decode()


def _decoded(text: str | None) -> Floats | None:
    return np.frombuffer(base64.b64decode(text), "<f4") if text else None
