"""How well a Cox model's risks order the times, printed as R's ``concordance`` prints it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from islr_py.arrays import Floats
from islr_py.core.survival import clusters_of, strata_of
from islr_py.core.ties import with_ties_restored
from islr_py.formula.frame import ModelFrame
from islr_py.numerics.concordance import PAIR_KINDS, count_pairs
from islr_py.results.numbers import format_number
from islr_py.results.printing import matrix_text, vector_text
from islr_py.results.summary import Printed

_MOST_STRATA_SHOWN = 10


@dataclass(frozen=True, eq=False, repr=False)
class Concordance(Printed):
    """The share of comparable pairs in which the earlier event has the higher risk; ties count ½.

    ``se`` is the infinitesimal jackknife's. ``pairs`` has a row for each of any ``strata`` shown.
    """

    concordance: float
    se: float
    n: int
    pairs: Floats
    strata: Sequence[str]
    event: str

    @classmethod
    def of(cls, frame: ModelFrame, observed: Floats, scores: Floats, event: str) -> "Concordance":
        """Within the frame's strata, and with the error that its clusters call for."""
        weights, strata = frame.weights_or_ones, strata_of(frame)
        found = count_pairs(observed, with_ties_restored(scores, frame), weights)
        se = float(np.linalg.norm(np.bincount(clusters_of(frame), weights * found.influence)))
        shown = len(found.counts) if strata and len(found.counts) <= _MOST_STRATA_SHOWN else 0
        labels = strata.labels[:shown] if strata else ()
        pairs = found.counts if shown else found.counts.sum(axis=0)
        return cls(found.value, se, frame.n_weighted, pairs, labels, event)

    @property
    def count(self) -> pd.Series | pd.DataFrame:
        """The pairs in order, out of order, and tied in risk (x), in time (y) or in both."""
        if self.strata:
            return pd.DataFrame(self.pairs, list(self.strata), PAIR_KINDS, copy=True)
        return pd.Series(self.pairs, PAIR_KINDS, copy=True)

    def __float__(self) -> float:
        return self.concordance

    def __str__(self) -> str:
        count = self.count.round(2)
        value, se = (format_number(figure, 4) for figure in (self.concordance, self.se))
        table = vector_text(count) if isinstance(count, pd.Series) else matrix_text(count)
        return f"Event: {self.event}\nn= {self.n} \nConcordance= {value} se= {se}\n{table}"
