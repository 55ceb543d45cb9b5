"""A person's changes to a job, with their history.

Each applies to the job as it stands, under its row lock, so edits made at once all take effect. One that
names the revision that its author saw is refused if a later edit changed the same thing.
"""

import time
from collections.abc import Collection, Mapping
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

from sqlalchemy import Connection, bindparam, func, insert, select, update

from webcluster.schemas import Edit, EditKind, EditPage
from webcluster.store import jobs, results
from webcluster.store.database import Record
from webcluster.store.tables.results import edits
from webcluster.store.tree import UNCLUSTERED, Tree

_OF_JOB = edits.c.job_id == bindparam("job")
_NEWEST_FIRST = (
    select(*edits.c["revision", "kind", "description", "undone", "made_at"])
    .where(_OF_JOB)
    .order_by(edits.c.revision.desc())
)
_UNDOABLE = _NEWEST_FIRST.where(~edits.c.undone, edits.c.kind != "undo").limit(1)
_LABELS_QUOTED = 3


class EditError(Exception):
    """The edit makes no sense for this job. The message names the field and the remedy."""


class NoSuchCluster(EditError):
    pass


class EditConflict(EditError):
    """The job is no longer as the edit's author saw it."""


class Editor:
    """Makes one edit to a locked job. `seen` is the revision that its author saw, if they said."""

    def __init__(self, connection: Connection, job: Record, seen: int | None) -> None:
        if seen is not None and seen > job.revision:
            raise EditConflict(f"revision: the job is only at revision {job.revision}")
        self._connection = connection
        self._job = job
        self._seen = job.revision if seen is None else seen

    @cached_property
    def _tree(self) -> Tree:
        return results.tree_of(self._connection, self._job.id)

    def name(self, name: str | None) -> None:
        if name != self._job.name:
            description = f"Named the job “{name}”" if name else "Removed the job's name"
            self._record("name", description, ["name"], {"name": self._job.name})
            jobs.change(self._connection, self._job.id, name=name)

    def rename(self, cluster_id: int, label: str) -> None:
        self._require(cluster_id)
        description = f"Renamed {self._quoted([cluster_id])} to “{label}”"
        self._apply("label", description, [f"label {cluster_id}"], self._tree.renamed(cluster_id, label))

    def merge(self, target: int, sources: Collection[int]) -> None:
        self._require(target)
        for source in sources:
            self._require(source, "clusters: ")
        if above := set(sources).intersection(self._tree.path(target)):
            raise EditError(
                f"clusters: {min(above)} is the cluster to be joined, or holds it; "
                "list only clusters that are beside or below it"
            )
        distinct = sorted(set(sources))
        merged = self._tree.merged(target, distinct, results.scores_of(self._connection, self._job.id))
        description = f"Merged {self._quoted(distinct)} into {self._quoted([target])}"
        self._apply("merge", description, [f"cluster {number}" for number in (target, *distinct)], merged)

    def move(self, target: int | None, positions: Collection[int]) -> None:
        """To a cluster, or for None to the unclustered."""
        tree = self._tree
        if target is not None:
            self._require(target)
        place = UNCLUSTERED if target is None else target
        for position in positions:
            if position not in tree.deepest:
                raise EditError(
                    f"documents: {position} was skipped, so it has no text to be in a cluster"
                    if 0 <= position < self._job.total
                    else f"documents: there is no position {position}; give 0 to {self._job.total - 1}"
                )
        moving = sorted({position for position in positions if tree.deepest[position] != place})
        # A score was measured against the top-level cluster, and says nothing of another.
        scores = results.scores_of(self._connection, self._job.id)
        inside = set(tree.nodes[tree.path(place)[0]].documents)
        outdated = {position: scores[position] for position in moving if position not in inside}
        moved = tree.placing(dict.fromkeys(moving, place), scores | dict.fromkeys(outdated, 0.0))
        counted = "1 document" if len(moving) == 1 else f"{len(moving):,} documents"
        subjects = [f"document {position}" for position in moving]
        self._apply("move", f"Moved {counted} to {self._quoted([place])}", subjects, moved, outdated)

    def undo(self) -> None:
        """Takes back the latest edit that still stands."""
        connection, job_id = self._connection, self._job.id
        self._refuse_collisions(None)
        edit = connection.execute(
            _UNDOABLE.add_columns(*edits.c["subjects", "inverse"]), {"job": job_id}
        ).first()
        if edit is None:
            raise EditConflict("The job has no edit to undo.")
        if edit.kind == "name":
            jobs.change(connection, job_id, name=edit.inverse["name"])
        else:
            restored = self._tree.patched(edit.inverse["tree"])
            results.store_edited(connection, job_id, self._tree, restored, dict(edit.inverse["scores"]))
        its_row = (edits.c.job_id == job_id, edits.c.revision == edit.revision)
        connection.execute(update(edits).where(*its_row).values(undone=True, inverse=None))
        self._record("undo", f"Undid: {edit.description}", edit.subjects, None)

    def _apply(
        self,
        kind: EditKind,
        description: str,
        subjects: list[str],
        edited: Tree,
        outdated_scores: Mapping[int, float] | None = None,
    ) -> None:
        if not (patch := self._tree.patch_from(edited)):
            return
        scores = outdated_scores or {}
        # A cluster that goes takes its label along, which someone may just have chosen.
        labels = [f"label {number}" for number in self._tree.nodes if number not in edited.nodes]
        self._record(kind, description, subjects + labels, {"tree": patch, "scores": list(scores.items())})
        results.store_edited(self._connection, self._job.id, self._tree, edited, dict.fromkeys(scores, 0.0))

    def _record(
        self, kind: EditKind, description: str, subjects: list[str], inverse: dict[str, Any] | None
    ) -> None:
        self._refuse_collisions(subjects)
        revision = self._job.revision + 1
        row = {"kind": kind, "description": description, "subjects": subjects, "inverse": inverse}
        self._connection.execute(
            insert(edits),
            {"job_id": self._job.id, "revision": revision, "undone": False, "made_at": time.time(), **row},
        )
        jobs.change(self._connection, self._job.id, revision=revision)

    def _refuse_collisions(self, subjects: Collection[str] | None) -> None:
        """With None, any edit that the author has not seen is one."""
        if self._seen == self._job.revision:
            return
        unseen = _NEWEST_FIRST.add_columns(edits.c.subjects).where(edits.c.revision > self._seen)
        wanted = set(subjects or ())
        later = self._connection.execute(unseen, {"job": self._job.id}).all()
        # The history is dropped when a stored search loses a hit, and then a collision can't be ruled out.
        if len(later) < self._job.revision - self._seen:
            raise EditConflict("The job has changed since you loaded it. Nothing was changed; load it again.")
        for edit in later:
            if subjects is None or not wanted.isdisjoint(edit.subjects):
                raise EditConflict(
                    f"Someone has edited the job since you loaded it ({edit.description}). "
                    "Nothing was changed; load the job again."
                )

    def _require(self, cluster_id: int, field: str = "") -> None:
        if not self._tree.has_cluster(cluster_id):
            self._refuse_collisions([f"label {cluster_id}"])
            raise (EditError if field else NoSuchCluster)(field + self._tree.why_missing(cluster_id))

    def _quoted(self, cluster_ids: list[int]) -> str:
        if len(cluster_ids) > _LABELS_QUOTED:
            return f"{len(cluster_ids):,} clusters"
        return ", ".join(f"“{self._tree.nodes[number].label}”" for number in cluster_ids)


def last_standing(connection: Connection, job_id: str) -> str | None:
    """What an undo would take back."""
    edit = connection.execute(_UNDOABLE, {"job": job_id}).first()
    return edit.description if edit else None


def page(connection: Connection, job: Record, offset: int, limit: int) -> EditPage:
    rows = connection.execute(_NEWEST_FIRST.offset(offset).limit(limit), {"job": job.id})
    return EditPage(
        total=connection.execute(select(func.count()).where(_OF_JOB), {"job": job.id}).scalar_one(),
        edits=[
            Edit.model_validate(row._asdict() | {"made_at": datetime.fromtimestamp(row.made_at, UTC)})
            for row in rows
        ],
    )
