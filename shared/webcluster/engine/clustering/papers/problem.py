"""The interface that the named algorithms share: a space and a problem in, a grouping out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from webcluster.engine.clustering.papers.space import Space
from webcluster.engine.types import Floats, Integers
from webcluster.parameters import Granularity, Options


@dataclass(frozen=True)
class Problem:
    k: int  # from 1 to the number of points
    options: Options = field(default_factory=Options)
    exact: bool = True  # false where k was chosen from the data, so that an algorithm may leave points out
    granularity: Granularity = "normal"

    def random(self) -> np.random.Generator:
        return np.random.default_rng(self.options.seed)


@dataclass(frozen=True)
class Grouping:
    groups: Integers  # (points,) from 0 without gaps, or UNCLUSTERED
    memberships: Floats | None = None  # (points, groups)
    notes: Sequence[str] = ()


Algorithm = Callable[[Space, Problem], Grouping]
