"""Predictions of a generalised linear model, with their errors and intervals on either scale."""

import numpy as np

from islr_py.arrays import Floats
from islr_py.numerics.families import Family


def mean_at(family: Family, eta: Floats) -> Floats:
    """g⁻¹(η), which is infinite at the pole of an inverse link."""
    with np.errstate(divide="ignore"):
        return family.link.mean(eta)


def mean_limits(family: Family, eta: Floats, margin: Floats) -> tuple[Floats, Floats]:
    """The least and greatest possible means for linear predictors within η ± margin."""
    link, low, high = family.link, eta - margin, eta + margin
    if link.needs_positive or not link.is_increasing:
        # These links have a pole or a fold at 0, which an interval must not cross.
        low, high = np.where(low * eta < 0, 0.0, low), np.where(high * eta < 0, -0.0, high)
    ends = np.sort([mean_at(family, low), mean_at(family, high)], axis=0)
    lower, upper = np.clip(ends, *family.mean_range)
    return lower, upper
