"""A tree of clusters as a list, and as lines of text."""

import re
from collections.abc import Iterator, Sequence

from webcluster.cleaning import storable
from webcluster.schemas import Cluster, Job

Path = tuple[Cluster, ...]  # from the top level down

_DIRECTION_MARKS = re.compile("[\u202a-\u202e\u2066-\u2069]")


def paths(clusters: Sequence[Cluster], above: Path = ()) -> Iterator[Path]:
    """The path to every cluster, each before those to its subclusters."""
    for cluster in clusters:
        yield (*above, cluster)
        yield from paths(cluster.subclusters, (*above, cluster))


def paths_by_position(clusters: Sequence[Cluster]) -> dict[int, Path]:
    """The path to the deepest cluster of each document that has one."""
    return {position: path for path in paths(clusters) for position in path[-1].documents}


def own_documents(cluster: Cluster) -> list[int]:
    """Those that none of its subclusters holds."""
    below = {position for subcluster in cluster.subclusters for position in subcluster.documents}
    return [position for position in cluster.documents if position not in below]


def branches(clusters: Sequence[Cluster], stem: str | None = None) -> Iterator[tuple[str, str, Cluster]]:
    """Every cluster, after the lines that lead to it and those that pass on beneath it."""
    for cluster in clusters:
        fork, onward = ("└─ ", "   ") if cluster is clusters[-1] else ("├─ ", "│  ")
        lead, beneath = ("", "") if stem is None else (stem + fork, stem + onward)
        yield lead, beneath, cluster
        yield from branches(cluster.subclusters, beneath)


def tree_lines(job: Job) -> Iterator[str]:
    for lead, _, cluster in branches(job.clusters):
        yield f"{lead}{printable(cluster.label)} ({cluster.size:,}) {change_mark(cluster)}".rstrip()


def change_mark(cluster: Cluster) -> str:
    """What an update did to it, such as "new" or "+3 -1"."""
    if cluster.change is None:
        return ""
    if cluster.change.new:
        return "new"
    counts = (("+", cluster.change.added), ("-", cluster.change.removed))
    return " ".join(f"{sign}{count:,}" for sign, count in counts if count)


def totals(job: Job) -> str:
    clustered = sum(cluster.size for cluster in job.clusters)
    counts = {"clustered": clustered, "unclustered": len(job.unclustered), "skipped": len(job.skipped)}
    parts = ", ".join(f"{count:,} {kind}" for kind, count in counts.items() if count) or "none found"
    below = sum(len(path) > 1 for path in paths(job.clusters))
    subclusters = f", with {counted(below, 'subcluster')}" if below else ""
    return f"Clusters: {len(job.clusters)}{subclusters}. Documents: {parts}."


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def printable(text: str) -> str:
    """One line that can't move the cursor, retitle the window or turn the rest of the line around."""
    return " ".join(_DIRECTION_MARKS.sub("", storable(text)).split())
