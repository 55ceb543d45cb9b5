"""Fits the constants that set the top level's cut without each suite in turn, and scores that suite.

python -m benchmarks.tuning DATA_FOLDER

The method's form and its other constants were chosen on all suites, so these figures still flatter it.
"""

import argparse
from dataclasses import replace
from itertools import product
from pathlib import Path
from statistics import fmean
from unittest.mock import patch

import numpy as np

from benchmarks.quality import cells, print_table
from benchmarks.remembering import RememberingEncoder
from benchmarks.suites import load_suite, suite_names
from webcluster.engine import profiles
from webcluster.engine.blas import one_blas_thread
from webcluster.engine.clustering.auto import cluster_auto
from webcluster.engine.pipeline import featurise
from webcluster.evaluation.scores import score
from webcluster.parameters import Parameters
from webcluster.settings import Settings

# The values to try, by profile. A collection's cut is tried with each slope at the same few usual heights.
GRIDS = {
    "COLLECTION": [
        {"cut": round(height - 0.35 * slope, 3), "cohesion_slope": slope, "size_bias": bias}
        for height, slope, bias in product((0.22, 0.25, 0.28, 0.31, 0.34), (0.6, 0.9, 1.2), (0.4, 0.8))
    ],
    "HITS": [
        {"cut": cut, "overlap_slope": slope, "size_bias": bias}
        for cut, slope, bias in product((0.3, 0.34, 0.38, 0.42, 0.46), (0, 2.5, 5), (-0.3, 0))
    ],
}


def prepared(case, encoder):
    corpus, _, features = featurise(case.documents, Parameters(query=case.query), encoder)
    return case.labels, corpus.rows, features


def mean_ari(lists):
    return fmean(score(labels, cluster_auto(f, Parameters()).groups[rows]).ari for labels, rows, f in lists)


def rows_for(name, suites):
    yield "As shipped", cells(map(mean_ari, suites.values()))
    grid, scores = GRIDS[name], []
    for values in grid:
        with patch.object(profiles, name, replace(getattr(profiles, name), **values)):
            scores.append([mean_ari(lists) for lists in suites.values()])
    scores = np.array(scores)
    best = scores.mean(axis=1).argmax()
    yield f"Fitted on all: {grid[best]}", cells(scores[best])
    others = scores.sum(axis=1, keepdims=True) - scores
    yield "Fitted on the other suites", cells(scores[others.argmax(axis=0), np.arange(len(suites))])


@one_blas_thread()
def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="a folder of SUITE.jsonl files")
    data, encoder = parser.parse_args().data, RememberingEncoder(Settings().model)
    by_profile = {name: {} for name in GRIDS}
    for suite in suite_names(data):
        lists = [prepared(case, encoder) for case in load_suite(data, suite)]
        by_profile["HITS" if lists[0][2].has_query else "COLLECTION"][suite] = lists
    for name, suites in by_profile.items():
        print_table(name, suites, rows_for(name, suites))


if __name__ == "__main__":
    main()
