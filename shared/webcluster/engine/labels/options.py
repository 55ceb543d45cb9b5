"""A candidate, as it stands for one cluster."""

from collections.abc import Iterable
from dataclasses import dataclass

from webcluster.engine.labels.candidates import Candidate
from webcluster.engine.labels.odds import Odds
from webcluster.engine.types import Floats

_OWN_WORDS = 1.0  # log-odds


@dataclass(slots=True)
class Option:
    candidate: Candidate
    coverage: Floats  # (sample's rows,) from 0 to 1: how well it describes each
    share: float  # the mean of that
    odds: Odds
    is_telling: bool = False  # the documents' own name for their subject

    @property
    def merit(self) -> float:
        """The log-odds, raised for a good phrase: it says more than an equally good general subject."""
        whole = self.odds.whole
        return whole + min(whole, _OWN_WORDS) if self.is_telling and whole > 0 else whole


def best_first(options: Iterable[Option]) -> list[Option]:
    return sorted(options, key=lambda option: -option.merit)
