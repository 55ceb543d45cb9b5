"""What `webcluster evaluate` reports, as data and as a table."""

from dataclasses import asdict
from statistics import fmean
from typing import Any

from rich.cells import set_cell_size

from webcluster.engine.types import UNCLUSTERED
from webcluster.evaluation.json_files import Case, Prediction
from webcluster.evaluation.scores import score
from webcluster.inputs.entries import InputError
from webcluster.outline import printable

_MEASURES = ("accuracy", "baseline", "ari", "nmi")
_NAME_WIDTH = 28


def report_of(cases: list[Case], clusterings: list[Prediction]) -> dict[str, Any]:
    """The means over the cases that have a judged document, and each such case."""
    scored = [report for pair in zip(cases, clusterings, strict=True) if (report := _case_report(*pair))]
    if not scored:
        raise InputError('there is nothing to score: no document that could be read has a "label" or answer')
    return {**{name: fmean(case[name] for case in scored) for name in _MEASURES}, "cases": scored}


def as_table(report: dict[str, Any]) -> str:
    cases = report["cases"]
    lines = [f"{'case':{_NAME_WIDTH}} judged skipped clusters accuracy baseline    ARI    NMI"]
    for case in cases:
        name = set_cell_size(printable(f"{case['id']} {case['query'] or ''}"), _NAME_WIDTH)
        lines.append(f"{name} {case['judged']:6} {case['skipped']:7} {case['clusters']:8} {_figures(case)}")
    if len(cases) > 1:
        lines.append(f"{'mean':{_NAME_WIDTH + 24}} {_figures(report)}")
        lines += ["", "--case ID lists a case's misplaced documents, and --format json those of all."]
    elif misplaced := cases[0]["misplaced"]:
        lines += ["", f"Misplaced ({len(misplaced):,}):", *map(_misplaced_line, misplaced)]
    return "\n".join(lines)


def _case_report(case: Case, found: Prediction) -> dict[str, Any] | None:
    # A page that could not be had says nothing about the clustering.
    labels = [None if index in found.skipped else label for index, label in enumerate(case.labels)]
    if all(label is None for label in labels):
        return None
    scores = score(labels, found.groups)
    return {
        "id": case.id,
        "query": case.query or found.query,
        "judged": scores.judged,
        "skipped": len(found.skipped),
        "clusters": len(set(found.groups) - {UNCLUSTERED}),
        **{name: getattr(scores, name) for name in _MEASURES},
        "matches": [
            {"cluster": cluster, "cluster_label": found.names.get(cluster), "label": label}
            for cluster, label in sorted(scores.matches.items())
        ],
        "misplaced": [
            asdict(wrong) | {"url": case.entries[wrong.index].url, "title": case.entries[wrong.index].title}
            for wrong in scores.misplaced
        ],
    }


def _figures(row: dict[str, Any]) -> str:
    return f"{row['accuracy']:8.1%} {row['baseline']:8.1%} {row['ari']:6.3f} {row['nmi']:6.3f}"


def _misplaced_line(wrong: dict[str, Any]) -> str:
    place = "unclustered"
    if wrong["cluster"] is not None:
        place = f"in cluster {wrong['cluster']} ({wrong['taken_for'] or 'unmatched'})"
    about = f"{wrong['title'][:60]} {wrong['url'] or ''}".strip()
    return f"{wrong['index']:6}  " + printable(
        f"{wrong['label']}, but {place}" + (f": {about}" if about else "")
    )
