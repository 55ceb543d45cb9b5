"""How well results hold up as lists change: a chain of updates, and assigning with a subject held out.

python -m benchmarks.updates FOLDER [--features lexical] [--model NAME]
"""

import argparse
import math
import random
from collections import Counter
from itertools import pairwise, product
from pathlib import Path
from statistics import fmean

from benchmarks.remembering import RememberingEncoder
from benchmarks.speed.harness import heading, row
from benchmarks.suites import Case, load_suite
from webcluster.engine.assign import assign_documents
from webcluster.engine.pipeline import cluster_documents
from webcluster.engine.recognition import Edition
from webcluster.engine.types import UNCLUSTERED
from webcluster.engine.update import update_clusters
from webcluster.evaluation.scores import score
from webcluster.parameters import Parameters
from webcluster.settings import Settings

UPDATES = 10
SUBJECTS_HELD_OUT = 3  # one at a time
MEMBERS_SHARE = 0.7
# The share of a subject's documents that comes on its first day. The rest come on any day from then on.
PACES = {"at once": 1.0, "half at once": 0.5, "a trickle": 0.0}
LONG = 150  # documents


def arrival_days(case: Case, at_once: float, seed: int) -> list[int]:
    """Half the subjects are there on day 0, with at least half their documents. The others start later."""
    chance = random.Random(seed)
    subjects = sorted(set(case.labels), key=str)
    chance.shuffle(subjects)
    starts = {s: 0 if n < len(subjects) / 2 else chance.randint(1, UPDATES) for n, s in enumerate(subjects)}
    return [
        start
        if chance.random() < (at_once if start else max(at_once, 0.5))
        else chance.randint(start, UPDATES)
        for start in map(starts.get, case.labels)
    ]


def chain(case, parameters, encoder, days):
    """The adjusted Rand index on the last day: after the updates, and clustered afresh."""
    editions = [
        Edition([case.documents[n] for n in present], present)
        for day in range(UPDATES + 1)
        if (present := [n for n, arrival in enumerate(days) if arrival <= day])
    ]
    result, next_id = cluster_documents(editions[0].documents, parameters, encoder), 0
    for earlier, today in pairwise(editions):
        update = update_clusters(earlier, result.clusters, today, parameters, encoder, next_id)
        result, next_id = update.clustering, update.next_id
    fresh = cluster_documents(case.documents, parameters, encoder)
    return [score(case.labels, found.groups).ari for found in (result, fresh)]


def held_out(case, parameters, encoder, subject, seed):
    """The shares of strangers left out, of the others placed, and of those placed with their own subject."""
    others = [n for n, label in enumerate(case.labels) if label not in (subject, None)]
    random.Random(seed).shuffle(others)
    members, known = others[: (cut := int(MEMBERS_SHARE * len(others)))], others[cut:]
    strangers = [n for n, label in enumerate(case.labels) if label == subject]
    documents = [case.documents[n] for n in members]
    result = cluster_documents(documents, parameters, encoder)
    newcomers = [case.documents[n] for n in known + strangers]
    groups = assign_documents(documents, result.clusters, newcomers, parameters, encoder).groups
    placed = [(n, group) for n, group in zip(known, groups, strict=False) if group != UNCLUSTERED]
    # A cluster may join several subjects, and is the right one for each that has most of its members there.
    votes = Counter((case.labels[n], group) for n, group in zip(members, result.groups, strict=True))
    main = {group: label for (label, group), _ in reversed(votes.most_common())}
    home = {label: group for (label, group), _ in reversed(votes.most_common())}
    right = sum(main[group] == case.labels[n] or home.get(case.labels[n]) == group for n, group in placed)
    return fmean(groups[len(known) :] == UNCLUSTERED), len(placed) / len(known), right / max(1, len(placed))


def chain_row(cases, encoder, at_once, seeds):
    runs = [
        (*chain(case, parameters, encoder, arrival_days(case, at_once, seed)), len(case.labels))
        for (case, parameters), seed in product(cases, seeds)
    ]
    updated, fresh, _ = map(fmean, zip(*runs, strict=True))
    long = fmean([ours - theirs for ours, theirs, size in runs if size >= LONG] or [math.nan])
    return f"{updated:.3f}", f"{fresh:.3f}", f"{updated - fresh:+.3f}", f"{long:+.3f}"


def assign_row(cases, encoder, seeds):
    runs = []
    for (case, parameters), seed in product(cases, seeds):
        subjects = sorted(set(case.labels) - {None})
        for subject in random.Random(seed).sample(subjects, min(SUBJECTS_HELD_OUT, len(subjects) - 1)):
            runs.append(held_out(case, parameters, encoder, subject, seed))
    return [f"{fmean(column):.0%}" for column in zip(*runs, strict=True)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--chains", nargs="*", default=["stories", "software"], metavar="SUITE")
    parser.add_argument("--assign", nargs="*", default=["software", "questions"], metavar="SUITE")
    parser.add_argument("--features", default="auto")
    parser.add_argument("--model", default=Settings.model_fields["model"].default)
    parser.add_argument(
        "--seeds", nargs="+", type=int, default=[6, 7, 8], help="the defaults were not tuned on"
    )
    given = parser.parse_args()
    encoder = RememberingEncoder(given.model)
    cases = {
        suite: [
            (c, Parameters(query=c.query, features=given.features)) for c in load_suite(given.folder, suite)
        ]
        for suite in {*given.chains, *given.assign}
    }
    heading("Suite", "Subjects arrive", "Updated", "Afresh", "Difference", f"From {LONG} documents")
    for suite, (pace, at_once) in product(given.chains, PACES.items()):
        row(suite, pace, *chain_row(cases[suite], encoder, at_once, given.seeds))
    print()
    heading("Suite", "Strangers left out", "Others placed", "Of those, with their subject")
    for suite in given.assign:
        row(suite, *assign_row(cases[suite], encoder, given.seeds))


if __name__ == "__main__":
    main()
