"""How closely a model follows the rows that it was fitted to."""

import numpy as np

from islr_py.arrays import Floats
from islr_py.core.fit import Fit
from islr_py.results.document import Headline
from islr_py.results.readable import readable


def training_error(fit: Fit) -> float:
    """The weighted share of rows misclassified; for a regression, the mean squared error."""
    return fit.response.default_loss.over(fit.response.predictions(fit, fit.frame, scores=False))


def r_squared(y: Floats, predicted: Floats, weights: Floats) -> float:
    """1 - RSS / TSS over the rows with weight and a prediction; NaN if y is constant there."""
    is_scored = (weights > 0) & ~np.isnan(predicted)
    y, predicted, weights = y[is_scored], predicted[is_scored], weights[is_scored]
    if not len(y) or not np.ptp(y):
        return np.nan
    total = weights @ (y - np.average(y, weights=weights)) ** 2
    return float(1 - weights @ (y - predicted) ** 2 / total)


def training_r_squared(fit: Fit) -> float:
    """``r_squared`` of a regression's fitted values."""
    frame = fit.frame
    return r_squared(fit.observed(frame), fit.predict_mean(frame), frame.weights_or_ones)


def r_squared_headline(share: float, rows: str = "training rows") -> Headline:
    """R², with the rows on which it was measured."""
    return Headline("R²", readable(share), f"share of variance, {rows}")
