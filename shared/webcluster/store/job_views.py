"""Jobs as the API shows them."""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, bindparam, func, select

from webcluster.schemas import Job, JobPage, JobSummary, Status
from webcluster.store import crawls, deliveries, result_views, reuse
from webcluster.store.database import Record
from webcluster.store.jobs import EXPIRED, expiry_times, has_expired
from webcluster.store.tables.jobs import jobs
from webcluster.store.tables.results import results
from webcluster.urls import without_credentials

_SHOWN_OPTIONS = ("k", "granularity", "max_clusters", "min_cluster_size")
_WITH_REPORT = (
    select(jobs, results.c.report)
    .outerjoin(results)
    .where(jobs.c.id == bindparam("job"), jobs.c.owner == bindparam("owner"))
)


def view(connection: Connection, owner: str, job_id: str) -> Job | None:
    job = connection.execute(_WITH_REPORT, {"job": job_id, "owner": owner}).first()
    if job is None or has_expired(job):
        return None
    details = result_views.details(connection, job, job.report)
    if job.input:
        details["input"] = job.input | {"fetched": reuse.count_pages_read(connection, job_id)}
        details["notes"] = [*job.input.get("notes", ()), *details.get("notes", ())]
    if job.site and (crawl := crawls.find(connection, job_id)):
        details["notes"] = [*(crawl.notes or ()), *details.get("notes", ())]
        if job.stage == "discovering":
            details["progress"] = {"stage": job.stage, "done": job.done, "total": crawl.found}
    details |= {name: job.options[name] for name in _SHOWN_OPTIONS if name in job.options}
    if "webhook_url" in job.options:
        details["webhook"] = deliveries.view(connection, job_id)
    return Job.model_validate(_summary(job) | details)


def page(connection: Connection, owner: str, status: Status | None, offset: int, limit: int) -> JobPage:
    wanted = [jobs.c.owner == owner, ~jobs.c.transient, *([jobs.c.status == status] if status else [])]
    return _page(connection, wanted, offset, limit)


def descendants(connection: Connection, job_id: str, offset: int, limit: int) -> JobPage:
    """The jobs that hold copies of this one's documents, at any depth."""
    found = select(jobs.c.id).where(jobs.c.copied_from == job_id).cte(recursive=True)
    copies = jobs.alias()
    found = found.union_all(select(copies.c.id).where(copies.c.copied_from == found.c.id))
    return _page(connection, [jobs.c.id.in_(select(found.c.id))], offset, limit)


def _page(connection: Connection, conditions: list[ColumnElement[bool]], offset: int, limit: int) -> JobPage:
    wanted, times = [*conditions, ~EXPIRED], expiry_times(retention=None)
    newest_first = select(jobs).where(*wanted).order_by(jobs.c.created_at.desc(), jobs.c.id)
    listed = connection.execute(newest_first.offset(offset).limit(limit), times).all()
    topics = result_views.topics(connection, [job.id for job in listed])
    return JobPage(
        total=connection.execute(select(func.count()).where(*wanted), times).scalar_one(),
        jobs=[JobSummary.model_validate(_summary(job) | {"topics": topics[job.id]}) for job in listed],
    )


def _summary(job: Record) -> dict[str, Any]:
    times = {name: getattr(job, name) for name in ("created_at", "started_at", "finished_at", "expires_at")}
    site = crawls.whole_site(job)
    return {
        "id": job.id,
        "status": job.status,
        "kind": job.kind,
        "name": job.name,
        "revision": job.revision,
        "source": "site" if site else "search" if job.search else "list",
        "search": job.search,
        "site": site and {"url": without_credentials(site["url"]), "limit": site["limit"]},
        "parent": job.parent_id,
        "gathered": job.gathered and job.gathered["labels"],
        "query": job.query,
        "progress": {"stage": job.stage, "done": job.done, "total": job.total},
        "error": job.error,
        **{name: moment and datetime.fromtimestamp(moment, UTC) for name, moment in times.items()},
    }
