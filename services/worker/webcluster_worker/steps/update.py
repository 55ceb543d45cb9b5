"""Brings a finished job's clusters up to date with this job's documents."""

from collections.abc import Mapping
from functools import partial

from webcluster.engine.recognition import Edition
from webcluster.engine.types import Document
from webcluster.engine.update import update_clusters
from webcluster.store import result_pages, result_views, reuse
from webcluster_worker.steps.context import Work
from webcluster_worker.steps.load import load_earlier
from webcluster_worker.steps.outcome import Outcome


def update(work: Work, readable: Mapping[int, Document]) -> Outcome:
    earlier_ids = work.lease.read(partial(result_views.given_ids, job_id=work.job.assign_to))
    earlier = load_earlier(work)
    updated = update_clusters(
        _edition(earlier.documents, earlier_ids),
        earlier.clusters,
        _edition(readable, work.lease.read(partial(result_views.given_ids, job_id=work.job.id))),
        work.options,
        work.encoder.for_model(earlier.result.model),
        earlier.result.next_cluster_id,
    )
    positions, earlier_positions = list(readable), list(earlier.documents)
    origins = [None if index is None else earlier_positions[index] for index in updated.origins]
    removed = [earlier_positions[index] for index in updated.removed]
    gone = [{"id": c.id, "label": c.label, "size": 0, "added": 0, "removed": c.size} for c in updated.gone]
    return Outcome(
        updated.clustering,
        positions,
        updated.next_id,
        earlier_positions=origins,
        changes={number: {"new": c.new, "removed": c.removed} for number, c in updated.changes.items()},
        removed=work.lease.read(
            lambda connection: result_pages.removed_rows(
                connection, work.job.assign_to, earlier.tree, removed
            )
        ),
        more_report={
            "notes": [*_note_on_kept_pages(work), *updated.clustering.notes],
            "new_documents": [at for at, origin in zip(positions, origins, strict=True) if origin is None],
            "change": {"removed": len(removed), "gone_clusters": gone},
        },
    )


def _note_on_kept_pages(work: Work) -> list[str]:
    """Without it, a site that is down would seem unchanged."""
    kept = work.lease.read(
        partial(reuse.count_pages_kept, job_id=work.job.id, updated_job=work.job.assign_to)
    )
    said = f"{kept:,} of the pages could not be reached this time, so their earlier text was used."
    return [said] if kept else []


def _edition(documents: Mapping[int, Document], ids: Mapping[int, int | str]) -> Edition:
    return Edition(list(documents.values()), [ids.get(position) for position in documents])
