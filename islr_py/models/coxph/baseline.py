"""The baseline hazard of a Cox model, and a row's cumulative hazard with its variance."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from islr_py.arrays import Floats, Ints
from islr_py.numerics.partial_likelihood import CoxPoint, PartialLikelihood


@dataclass(frozen=True, eq=False)
class BaselineHazard:
    """A row for each distinct time, by stratum and then in order.

    ``sums`` accumulates h, h / S and h x̄, where h is an event's step in the hazard, S the total
    risk and x̄ the mean at risk, measured from the stratum's centre. They are for a row whose linear
    predictor, from that centre, is the stratum's ``reference``. Each has ``n_rows``.
    """

    stratum: Ints
    time: Floats
    n_risk: Floats
    n_event: Floats
    n_censor: Floats
    sums: Floats
    reference: Floats
    n_rows: Ints

    @classmethod
    def of(cls, point: CoxPoint, x: Floats) -> "BaselineHazard":
        """From the likelihood at the estimates, and the centred columns."""
        own = point.likelihood
        start, stop, event, codes = own.observed.T
        # With an event in every row, there is a slot for each distinct time.
        every = np.column_stack([start, stop, np.ones(len(x)), codes])
        sets = PartialLikelihood.of(every, own.weights).sets
        slot = np.empty(len(x), dtype=np.intp)
        slot[sets.events] = sets.slot
        first = sets.events[np.diff(sets.slot, prepend=-1) > 0]
        steps = np.zeros((len(first), 2 + x.shape[1]))
        with np.errstate(over="ignore"):
            parts = np.column_stack([np.ones(len(point.totals)), 1 / point.totals, point.means(x)])
            parts *= point.hazards[:, None]
        steps[np.unique(slot[own.sets.events])] = own.sets.by_slot(parts)
        return cls(
            stratum=own.strata[first],
            time=stop[first],
            n_risk=sets.at_risk(own.weights),
            n_event=sets.by_slot((own.weights * event)[sets.events]),
            n_censor=sets.by_slot((own.weights * (1 - event))[sets.events]),
            sums=pd.DataFrame(steps).groupby(own.strata[first]).cumsum().to_numpy(),
            reference=point.highest,
            n_rows=np.bincount(own.strata[sets.events]),
        )

    def until(self, strata: Ints, times: Floats) -> Floats:
        """``sums`` up to and including each time, in its stratum."""
        # Complex numbers sort by their real part and then by the imaginary.
        at = np.searchsorted(self.stratum + 1j * self.time, strata + 1j * times, side="right") - 1
        return np.where(((at >= 0) & (self.stratum[at] == strata))[:, None], self.sums[at], 0)


def cumulative_hazard(
    sums: Floats, x: Floats, eta: Floats, covariance: Floats
) -> tuple[Floats, Floats]:
    """H = r Σ h and its SE, r √(Σ h / S + g'Vg), where r = exp(η) and g = Σ h (x - x̄)."""
    gradient = sums[:, :1] * x - sums[:, 2:]
    variance = sums[:, 1] + np.einsum("ij,ij->i", gradient @ covariance, gradient)
    with np.errstate(over="ignore", divide="ignore", invalid="ignore"):
        return np.exp(eta + np.log(sums[:, 0])), np.exp(eta + np.log(variance) / 2)
