"""The validation set approach: one random split of a table, and the error on its test rows."""

from typing import Any

import numpy as np
import pandas as pd

from islr_py.arguments import number, whole_number, within_memory
from islr_py.arrays import Ints
from islr_py.assess.assessed_rows import (
    Performance,
    assessed_frame,
    chosen_model,
    leak_notes,
    left_out_notes,
)
from islr_py.assess.resampling.fold_errors import LossChoice, chosen_loss
from islr_py.assess.resampling.sampling import RowGroups, Sampling
from islr_py.core.fit import Fit
from islr_py.core.predictions import NEW
from islr_py.data.frames import Data, as_frame
from islr_py.errors import DataError, count, warn
from islr_py.formula.inputs import Inputs, PerRow
from islr_py.numerics.random import stream
from islr_py.results.numbers import ShortFloat


@within_memory
def validation_split(
    data: Data,
    size: float,
    seed: int | None = None,
    *,
    groups: PerRow = None,
    strata: PerRow = None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Split rows at random, as R's ``train <- sample(nrow(data), size)`` does.

    Parameters
    ----------
    data : DataFrame
    size : int or float
        The number of training rows; or, below 1, their share of all rows, rounded down.
    seed : int, optional
        Draw as if after ``set_seed(seed)``, and leave the shared stream alone.
    groups : str, array or Series, optional
        Keep each of these groups on one side. ``size`` then counts groups, not rows.
    strata : str, array or Series, optional
        Give the training set its share of each stratum, such as each class. As in ``cv``, a
        group with several strata goes by its rarest.

    Returns
    -------
    train, test : DataFrame
        The training rows in the order drawn, and the others in the data's order.

    Examples
    --------
    >>> train, test = validation_split({"x": range(6)}, 0.5, seed=1)
    >>> train.x.tolist(), test.x.tolist()
    ([0, 3, 2], [1, 4, 5])
    """
    frame = as_frame(data)
    whole, layers = (
        None if given is None else RowGroups.of(given, name, Inputs("~ 1", frame))
        for name, given in {"groups": groups, "strata": strata}.items()
    )
    sampling = Sampling(whole, layers).checked(len(frame), "groups")
    units, unit = (whole.codes, "group") if whole else (np.arange(len(frame)), "row")
    n = len(whole or frame)
    # Rounding first keeps 0.29 of 100 rows from being 28.
    k = int(round(size * n, 6)) if number("size", size, 0) < 1 else whole_number("size", size)
    if not 0 < k < n:
        raise DataError(
            f"size={size} puts {k:,} of {count(n, unit)} in the training set. "
            f"The training and test sets each need at least one {unit}."
        )
    if (of_units := sampling.strata_of(np.arange(len(frame)), units)) is None:
        chosen = stream(seed).sample(n, k)
    else:
        chosen = _shares_of_strata(stream(seed).sample(n, n), of_units, k)
    turns = np.full(n, k)
    turns[chosen] = np.arange(k)
    order, n_train = np.argsort(turns[units], kind="stable"), int((turns[units] < k).sum())
    return frame.take(order[:n_train]), frame.take(order[n_train:])


def _shares_of_strata(shuffled: Ints, strata: Ints, k: int) -> Ints:
    """The first of each stratum, k in all. Shares are rounded by their largest remainders."""
    quotas, remainders = np.divmod(np.bincount(strata) * k, len(strata))
    quotas[np.argsort(-remainders, kind="stable")[: k - quotas.sum()]] += 1
    own = strata[shuffled]
    return shuffled[pd.Series(own).groupby(own).cumcount().to_numpy() < quotas[own]]


@within_memory
def test_error(
    fit: Fit,
    newdata: Data,
    *,
    weights: PerRow = None,  # noqa: PT028
    threshold: float | None = None,  # noqa: PT028
    loss: LossChoice = None,  # noqa: PT028
    probabilities: bool = False,  # noqa: PT028
    **choices: Any,
) -> float:
    """The error on new rows: the mean of (y - ŷ)², or the share that are misclassified.

    For a survival model it is the concordance, of which higher is better.

    Parameters
    ----------
    fit : a fitted model
    newdata : table or path
        Must hold the response. Incomplete rows are left out, with a warning.
    weights : str, array or Series, optional
        How much each new row counts. By default each counts once, unless the fit's weights are
        counts from a column that these rows have too. A row of cbind(successes, failures) also
        counts by its trials.
    threshold : float, optional
        With two classes, the probability above which the second is predicted.
    loss, probabilities : optional
        Another measure, such as "rmse", "mae" or "auc", as in ``cv``.
    **choices
        What the fit's ``predict`` takes to choose one model, such as ``s=``, ``id=`` or ``ncomp=``.

    Notes
    -----
    It warns of training rows among the new ones. They are matched by index and values, or by values
    alone where chance cannot explain that, so discrete rows with a new index may go unnoticed.

    Examples
    --------
    >>> from islr_py import lm, load_data
    >>> auto = load_data("Auto")
    >>> fit = lm("mpg ~ horsepower", auto.iloc[::2])
    >>> 20 < test_error(fit, auto.iloc[1::2]) < 30
    True
    """
    if newdata is None:
        raise DataError("test_error() needs new rows. Without a test set, use cv().")
    frame = assessed_frame(fit, newdata, weights, "test_error")
    model = chosen_model(fit, newdata, choices, "test_error", "threshold", "loss", "probabilities")
    measure = chosen_loss(fit, loss, probabilities)
    wanted = {"probabilities": measure.needs_probabilities, "scores": measure.needs is not None}
    rows = fit.response.predictions(model, frame, threshold, **wanted)
    error = measure.over(Performance.of(fit, frame, rows, NEW).rows)
    if measure.needs and np.isnan(error):
        raise DataError(f"The {measure.name} needs {measure.needs}, which the new rows lack.")
    n_left_out = frame.n_missing + int((~rows.is_predicted).sum())
    for note in left_out_notes(n_left_out) + leak_notes(fit, newdata, frame):
        warn(note)
    return ShortFloat(error)


# Otherwise pytest takes it for a test wherever it has been imported.
test_error.__test__ = False  # type: ignore[attr-defined]
