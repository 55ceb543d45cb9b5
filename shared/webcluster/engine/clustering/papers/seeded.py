"""The WebCluster report's k-means, which starts from real documents that are rich and unlike each other."""

import numpy as np
from scipy.sparse import csr_array

from webcluster.engine.clustering.papers.kmeans import lloyd
from webcluster.engine.clustering.papers.problem import Grouping, Problem
from webcluster.engine.clustering.papers.space import Space, presence

_BACKTRACKS = 20  # at one strictness; the report sets no bound, and so may never end


def seeded_kmeans(space: Space, problem: Problem) -> Grouping:
    seeds, eased = choose_seeds(csr_array(presence(space.points)), problem.k, problem.random())
    groups, _ = lloyd(space, space.points[seeds], problem.options.max_iterations)
    return Grouping(groups, notes=[eased] if eased else [])


def choose_seeds(holds: csr_array, k: int, random: np.random.Generator) -> tuple[list[int], str | None]:
    """k rows of a 0/1 table of F features, and a note if the report's rules had to be eased to find them.

    A seed holds at least F / 2k features, and more than F / k that no earlier seed holds.
    """
    width = holds.shape[1]
    rules = enough, distinct = width // (2 * k), width // k + 1
    # Both fall to 0, where any k rows will do.
    while (seeds := _search(holds, k, enough, distinct, random)) is None:
        enough, distinct = enough * 3 // 4, distinct * 3 // 4
    if (enough, distinct) == rules:
        return seeds, None
    return seeds, (
        f"No {k} documents were found with {rules[0]} features each and {rules[1]} of their own, "
        f"so the seeds needed only {enough} and {distinct}."
    )


def _search(
    holds: csr_array, k: int, enough: int, distinct: int, random: np.random.Generator
) -> list[int] | None:
    counts = np.diff(holds.indptr)
    untried = counts >= enough
    if np.count_nonzero(untried) < k:
        return None
    holders = holds.tocsc()
    covered = np.zeros(holds.shape[1], bool)
    own = counts.astype(np.float64)  # each row's features that no seed holds
    seeds: list[int] = []
    added = []  # the features that each seed was the first to hold
    left_then = []  # the rows not yet tried in each seed's place
    backtracks = 0
    while len(seeds) < k:
        # Drawing among the rows that pass is the report's "try again" without its hundreds of tries.
        eligible = np.flatnonzero(untried & (own >= distinct) if seeds else untried)
        if len(eligible):
            seed = int(random.choice(eligible))
            features = holds.indices[holds.indptr[seed] : holds.indptr[seed + 1]]
            seeds.append(seed)
            added.append(features[~covered[features]])
            untried[seed], covered[features] = False, True
            left_then.append(untried)
            untried = counts >= enough  # a dead end in one place may suit the next
            untried[seeds] = False
            own -= holders[:, added[-1]].sum(axis=1)
        elif seeds and backtracks < _BACKTRACKS:
            backtracks += 1
            seeds.pop()
            untried = left_then.pop()
            covered[added[-1]] = False
            own += holders[:, added.pop()].sum(axis=1)
        else:
            return None
    return seeds
