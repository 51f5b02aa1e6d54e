"""The covariance of the coefficients: classical, robust, clustered or Newey-West.

Each is F M F', where F F' = (X'WX)⁻¹ and M is the covariance of the scores in the orthonormal
coordinates XF. Working there keeps the accuracy of the QR factorisation.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from islr_py.arguments import flag, one_of, whole_number
from islr_py.arrays import Floats, Ints
from islr_py.data.vectors import Factor
from islr_py.errors import DataError, count, listing, warn
from islr_py.formula.inputs import PerRow
from islr_py.formula.rows import listed_variables, per_row
from islr_py.formula.values import column_of_numbers
from islr_py.inference.influence import ratio
from islr_py.numerics.sandwich import multiway_meat, newey_west_lag, newey_west_meat, prewhitened

if TYPE_CHECKING:
    from islr_py.inference.linear_model import LinearCore

Covariance = str | pd.DataFrame | np.ndarray | None

_TYPES = ("const", "HC0", "HC1", "HC2", "HC3", "NW")
_FEW_CLUSTERS = 20
_MOST_GROUPINGS = 5


@dataclass(frozen=True, eq=False)
class CoefficientCovariance:
    """A covariance over all the columns, NaN for aliased ones. The classical one has no method."""

    values: Floats
    columns: tuple[str, ...]
    method: str | None = None

    @property
    def standard_errors(self) -> Floats:
        """The square roots of the diagonal."""
        return np.sqrt(np.maximum(np.diag(self.values), 0))

    @property
    def table(self) -> pd.DataFrame:
        """The matrix with its labels. It remembers its method, for a summary to name."""
        table = pd.DataFrame(self.values, list(self.columns), list(self.columns))
        table.attrs["method"] = self.method
        return table


def chosen_covariance(fit: "LinearCore", choice: Covariance) -> CoefficientCovariance:
    """The covariance that a ``vcov=`` argument asks for: a type's name, or a matrix."""
    if choice is None or isinstance(choice, str):
        return covariance(fit, one_of("vcov", choice or "const", _TYPES))
    columns = fit.design.columns
    estimated = [columns[column] for column in fit.solution.kept]
    method = "the covariance matrix supplied"
    if isinstance(choice, pd.DataFrame):
        if list(choice.columns) not in (list(columns), estimated):
            raise DataError(f"vcov= must have a row and a column for each of {listing(columns)}.")
        method = choice.attrs.get("method") or method
    values = np.asarray(choice)
    if values.dtype.kind not in "iuf":
        raise DataError(f"vcov= must be one of {listing(_TYPES)}, or a matrix of numbers.")
    if values.shape == (len(columns),) * 2:
        values = values[np.ix_(fit.solution.kept, fit.solution.kept)]
    if values.shape != (fit.rank,) * 2 or (np.diag(values) < 0).any():
        raise DataError(f"vcov= must be a {len(columns)} by {len(columns)} covariance matrix.")
    return _over_all_columns(fit, values, method)


def covariance(
    fit: "LinearCore",
    type: str | None = None,
    cluster: PerRow = None,
    lag: int | None = None,
    prewhite: bool | None = None,
) -> CoefficientCovariance:
    """See ``LinearCore.vcov``."""
    if type is None:
        type = fit.cluster_type if cluster is not None else "const" if lag is None else "NW"
    one_of("type", type, _TYPES if cluster is None else ("HC0", "HC1"))
    if type != "NW" and (lag is not None or prewhite is not None):
        raise DataError('lag= and prewhite= go with type="NW".')
    factor = fit.solution.inverse_factor
    if type == "const":
        return _over_all_columns(fit, fit.dispersion * factor @ factor.T, None)
    if fit.df_residual == 0 or fit.rank == 0:
        return _over_all_columns(fit, np.full((fit.rank, fit.rank), np.nan), type)
    rows = fit.influence.whitened_rows()
    scores = rows * fit.influence.pearson_residuals[:, None]
    if type == "NW":
        meat, method = _newey_west(fit, scores, lag, prewhite is None or flag("prewhite", prewhite))
    elif cluster is not None:
        meat, method = _clustered(fit, scores, cluster, type)
    else:
        meat, method = _heteroskedastic(fit, scores, type), f"robust ({type})"
    values = factor @ meat @ factor.T
    if type in ("HC2", "HC3"):
        _blank_unjudged(fit, values, rows, type)
    elif cluster is not None:
        _blank_negative(values)
    return _over_all_columns(fit, values, method)


def _over_all_columns(fit: "LinearCore", kept: Floats, method: str | None) -> CoefficientCovariance:
    values = np.full((len(fit.design.columns),) * 2, np.nan)
    values[np.ix_(fit.solution.kept, fit.solution.kept)] = kept
    return CoefficientCovariance(values, fit.design.columns, method)


def _heteroskedastic(fit: "LinearCore", scores: Floats, type: str) -> Floats:
    """Σ s s' times 1, n / (n - p), 1 / (1 - h) or 1 / (1 - h)², for HC0 to HC3."""
    if type in ("HC2", "HC3"):
        inflation = fit.influence.remainder ** (-0.5 if type == "HC2" else -1.0)
        scores = scores * np.nan_to_num(inflation)[:, None]
    return scores.T @ scores * (ratio(len(scores), fit.df_residual) if type == "HC1" else 1.0)


def _blank_unjudged(fit: "LinearCore", values: Floats, rows: Floats, type: str) -> None:
    """A row with leverage 1 leaves no residual, so what it determines has no robust variance."""
    alone = fit.influence.leverage == 1
    if alone.any():
        factor = fit.solution.inverse_factor
        pull = np.abs(rows[alone] @ factor.T).max(axis=0) / np.linalg.norm(factor, axis=1)
        values[pull > 1e-8] = values[:, pull > 1e-8] = np.nan
        warn(
            f"Row {listing(fit.influence.index[alone], 3)} has leverage 1, so {type} errors are "
            "NaN for the coefficients that it determines. Merge rare levels."
        )


def _clustered(fit: "LinearCore", scores: Floats, cluster: PerRow, type: str) -> tuple[Floats, str]:
    groupings = [_cluster_codes(fit, labels) for labels in _cluster_labels(fit, cluster)]
    whole_number("The number of groupings in cluster", len(groupings), 1, _MOST_GROUPINGS)
    sizes = [int(codes.max()) + 1 for codes in groupings]
    if min(sizes) < 2:
        raise DataError("cluster= has only one group in the rows used; it needs several.")
    if min(sizes) < _FEW_CLUSTERS:
        warn(f"With only {min(sizes)} clusters, clustered standard errors tend to be too small.")
    correction = ratio(len(scores) - 1, fit.df_residual) if type == "HC1" else 1.0
    by = f" by {cluster.removeprefix('~').strip()}" if isinstance(cluster, str) else ""
    groups = " and ".join(f"{size:,}" for size in sizes)
    return multiway_meat(scores, groupings) * correction, f"clustered{by} ({groups} groups)"


def _exact_labels(labels: Any) -> np.ndarray:
    """NumPy would round long integers to floats if any is missing."""
    if isinstance(getattr(labels, "dtype", None), np.dtype):
        return np.asarray(labels)
    return np.asarray(labels.astype(object) if hasattr(labels, "astype") else labels, dtype=object)


def _cluster_labels(fit: "LinearCore", cluster: PerRow) -> list[np.ndarray]:
    """For each grouping, a label for every row of the data."""
    inputs = fit.call.inputs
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


def _cluster_codes(fit: "LinearCore", labels: np.ndarray) -> Ints:
    codes = pd.factorize(labels[fit.frame.positions][fit.influence.rows])[0]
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
    fit: "LinearCore", scores: Floats, lag: int | None, prewhite: bool
) -> tuple[Floats, str]:
    n = len(scores)
    recolouring = np.eye(fit.rank)
    if prewhite:
        scores, recolouring = prewhitened(scores)
    if lag is None:
        # The rule sums the scores of the original columns, leaving out the intercept's.
        counted = np.ones(fit.rank)
        if fit.design.terms.intercept and fit.rank > 1:
            counted[0] = 0
        summed = scores @ np.linalg.solve(fit.solution.inverse_factor, counted)
        lag = newey_west_lag(summed, n, prewhite)
    meat = newey_west_meat(scores, whole_number("lag", lag, 0, len(scores) - 1))
    method = f"Newey-West (lag {lag}{', prewhitened' if prewhite else ''})"
    return recolouring @ meat @ recolouring.T, method
