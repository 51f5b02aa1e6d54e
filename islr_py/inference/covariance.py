"""The covariance of the coefficients: robust, clustered or Newey-West.

Each is F M F', where F F' = (X'WX)⁻¹ and M is the covariance of the scores in the orthonormal
coordinates XF. Working there keeps the accuracy of the QR factorisation.
"""

from typing import Any

import numpy as np
import pandas as pd

from islr_py.arguments import whole_number
from islr_py.arrays import Floats, Ints, ratio
from islr_py.data.vectors import Factor
from islr_py.errors import DataError, count, listing, warn
from islr_py.formula.inputs import Inputs, PerRow
from islr_py.formula.rows import listed_variables, per_row
from islr_py.formula.values import column_of_numbers
from islr_py.inference.influence import Influence
from islr_py.numerics.sandwich import multiway_meat, newey_west_lag, newey_west_meat, prewhitened

TYPES = ("const", "HC0", "HC1", "HC2", "HC3", "NW")
_FEW_CLUSTERS = 20
_MOST_GROUPINGS = 5


def robust_covariance(
    influence: Influence,
    inputs: Inputs,
    type: str,
    cluster: PerRow,
    lag: int | None,
    prewhite: bool,
) -> tuple[Floats, str]:
    """The covariance of the coefficients estimated, and the name of its method."""
    factor = influence.solution.inverse_factor
    if influence.df_residual == 0 or influence.rank == 0:
        return np.full(factor.shape, np.nan), type
    rows = influence.whitened_rows()
    scores = rows * influence.pearson_residuals[:, None]
    if type == "NW":
        meat, method = _newey_west(influence, scores, lag, prewhite)
    elif cluster is not None:
        meat, method = _clustered(influence, inputs, scores, cluster, type)
    else:
        meat, method = _heteroskedastic(influence, scores, type), f"robust ({type})"
    values = factor @ meat @ factor.T
    if type in ("HC2", "HC3"):
        _blank_unjudged(influence, values, rows, type)
    elif cluster is not None:
        _blank_negative(values)
    return values, method


def _heteroskedastic(influence: Influence, scores: Floats, type: str) -> Floats:
    """Σ s s' times 1, n / (n - p), 1 / (1 - h) or 1 / (1 - h)², for HC0 to HC3."""
    if type in ("HC2", "HC3"):
        inflation = influence.remainder ** (-0.5 if type == "HC2" else -1.0)
        scores = scores * np.nan_to_num(inflation)[:, None]
    return scores.T @ scores * (ratio(len(scores), influence.df_residual) if type == "HC1" else 1.0)


def _blank_unjudged(influence: Influence, values: Floats, rows: Floats, type: str) -> None:
    """A row with leverage 1 leaves no residual, so what it determines has no robust variance."""
    alone = influence.leverage == 1
    if alone.any():
        factor = influence.solution.inverse_factor
        pull = np.abs(rows[alone] @ factor.T).max(axis=0) / np.linalg.norm(factor, axis=1)
        values[pull > 1e-8] = values[:, pull > 1e-8] = np.nan
        warn(
            f"Row {listing(influence.index[alone], 3)} has leverage 1, so {type} errors are "
            "NaN for the coefficients that it determines. Merge rare levels."
        )


def _clustered(
    influence: Influence, inputs: Inputs, scores: Floats, cluster: PerRow, type: str
) -> tuple[Floats, str]:
    groupings = [_cluster_codes(influence, labels) for labels in _cluster_labels(inputs, cluster)]
    whole_number("The number of groupings in cluster", len(groupings), 1, _MOST_GROUPINGS)
    sizes = [int(codes.max()) + 1 for codes in groupings]
    if min(sizes) < 2:
        raise DataError("cluster= has only one group in the rows used; it needs several.")
    if min(sizes) < _FEW_CLUSTERS:
        warn(f"With only {min(sizes)} clusters, clustered standard errors tend to be too small.")
    correction = ratio(len(scores) - 1, influence.df_residual) if type == "HC1" else 1.0
    by = f" by {cluster.removeprefix('~').strip()}" if isinstance(cluster, str) else ""
    groups = " and ".join(f"{size:,}" for size in sizes)
    return multiway_meat(scores, groupings) * correction, f"clustered{by} ({groups} groups)"


def _exact_labels(labels: Any) -> np.ndarray:
    """NumPy would round long integers to floats if any is missing."""
    if isinstance(getattr(labels, "dtype", None), np.dtype):
        return np.asarray(labels)
    return np.asarray(labels.astype(object) if hasattr(labels, "astype") else labels, dtype=object)


def _cluster_labels(inputs: Inputs, cluster: PerRow) -> list[np.ndarray]:
    """For each grouping, a label for every row of the data."""
    if not isinstance(cluster, str):
        labels = _exact_labels(inputs.aligned(cluster, "cluster="))
        return list(labels.reshape(len(labels), -1).T)

    def labels_of(variable: str) -> np.ndarray:
        if variable in inputs.data.columns:
            return _exact_labels(inputs.data[variable])
        groups, _ = per_row(variable, "cluster=", inputs)
        if isinstance(groups, Factor):
            return groups.positions_from_one()
        column_of_numbers(groups, "cluster=")
        return groups.exact()

    return [labels_of(variable) for variable in listed_variables(cluster, inputs)]


def _cluster_codes(influence: Influence, labels: np.ndarray) -> Ints:
    codes = pd.factorize(labels[influence.frame.positions][influence.rows])[0]
    if (codes < 0).any():
        raise DataError(
            f"cluster= is missing in {count(int((codes < 0).sum()), 'row')} of the fit."
        )
    return np.asarray(codes, dtype=np.intp)


def _blank_negative(values: Floats) -> None:
    """With several groupings a sum is subtracted, which can leave a variance below zero."""
    if (negative := np.diag(values) < 0).any():
        values[negative] = values[:, negative] = np.nan
        warn(
            f"Clustering gives {count(int(negative.sum()), 'coefficient')} a negative variance, "
            "so the standard error is NaN. Cluster by one column only."
        )


def _newey_west(
    influence: Influence, scores: Floats, lag: int | None, prewhite: bool
) -> tuple[Floats, str]:
    n = len(scores)
    recolouring = np.eye(influence.solution.rank)
    if prewhite:
        scores, recolouring = prewhitened(scores)
    if lag is None:
        # The rule sums the scores of the original columns, leaving out the intercept's.
        counted = np.ones(influence.solution.rank)
        if influence.frame.design.terms.intercept and influence.rank > 1:
            counted[0] = 0
        summed = scores @ np.linalg.solve(influence.solution.inverse_factor, counted)
        lag = newey_west_lag(summed, n, prewhite)
    meat = newey_west_meat(scores, whole_number("lag", lag, 0, len(scores) - 1))
    method = f"Newey-West (lag {lag}{', prewhitened' if prewhite else ''})"
    return recolouring @ meat @ recolouring.T, method
