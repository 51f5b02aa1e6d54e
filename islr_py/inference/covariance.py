"""The covariance of the coefficients: robust, clustered or Newey-West.

Each is F M F', where F F' is the inverse of the information and M is the covariance of the scores
times F. For least squares those are orthonormal coordinates, which keep the accuracy of the QR.
"""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from islr_py.arguments import whole_number
from islr_py.arrays import Floats, Ints, Mask, ratio
from islr_py.data.vectors import Factor
from islr_py.errors import DataError, count, listing, warn
from islr_py.formula.frame import ModelFrame
from islr_py.formula.inputs import Inputs, PerRow
from islr_py.formula.rows import listed_variables, per_row
from islr_py.formula.values import column_of_numbers
from islr_py.inference.estimates import Estimates
from islr_py.inference.influence import Influence
from islr_py.numerics.sandwich import multiway_meat, newey_west_lag, newey_west_meat, prewhitened

TYPES = ("const", "HC0", "HC1", "HC2", "HC3", "NW")
_SPELLINGS = {type.lower(): type for type in TYPES} | {
    **dict.fromkeys(["classical", "constant", "iid"], "const"),
    "hc": "HC0",
    "robust": "HC3",
    "neweywest": "NW",
}
FEW_CLUSTERS = 20
MOST_GROUPINGS = 5
_MOST_EXPANDED_CELLS = 50_000_000


def type_named(text: str) -> str:
    """The type that "hc3" or "Newey-West" stands for; any other text as it is."""
    return _SPELLINGS.get(re.sub("[-–_. ]", "", text).lower(), text)


@dataclass(frozen=True, eq=False)
class Scores:
    """The derivatives of each row's log-likelihood, times ``factor``, for rows of positive weight.

    ``positions`` are the rows' places in the data. With ``cases``, a row stands for that many,
    and ``values`` are those of one. Only a least-squares fit has ``influence``.
    """

    values: Floats
    factor: Floats
    positions: Ints
    is_intercept: Mask
    cases: Floats | None = None
    influence: Influence | None = None

    @classmethod
    def of_least_squares(cls, influence: Influence) -> "Scores":
        """√w e times √w x F. A weight here is a precision, so each row is one case."""
        frame, solution = influence.frame, influence.solution
        values = influence.whitened_rows() * influence.pearson_residuals[:, None]
        positions, is_intercept = frame.positions[influence.rows], frame.design.assign < 0
        factor = solution.inverse_factor
        return cls(values, factor, positions, is_intercept[solution.kept], influence=influence)

    @classmethod
    def of_likelihood(cls, scores: Floats, estimates: Estimates, frame: ModelFrame) -> "Scores":
        """From the scores of one case of each row, where a weight counts cases."""
        kept, used = estimates.kept, frame.weights_or_ones > 0
        errors = estimates.standard_errors[kept]
        correlations = ratio(estimates.covariance[np.ix_(kept, kept)], np.outer(errors, errors))
        sizes, axes = np.linalg.eigh(np.nan_to_num(correlations))
        factor = errors[:, None] * axes * np.sqrt(np.maximum(sizes, 1e-30))
        is_intercept = np.isin(kept, estimates.of_columns(np.flatnonzero(frame.design.assign < 0)))
        cases = None if frame.weights is None else frame.weights[used]
        values = scores[np.ix_(used, kept)] @ factor
        return cls(values, factor, frame.positions[used], is_intercept, cases)

    @property
    def n(self) -> float:
        """The number of cases."""
        return len(self.values) if self.cases is None else float(self.cases.sum())

    @property
    def df_residual(self) -> float:
        """n - p."""
        return self.n - len(self.factor)

    def weighted(self, power: float = 1.0) -> Floats:
        """Each row's scores, times a power of its number of cases."""
        return self.values if self.cases is None else self.values * self.cases[:, None] ** power


def robust_covariance(
    scores: Scores, inputs: Inputs, type: str, cluster: PerRow, lag: int | None, prewhite: bool
) -> tuple[Floats, str]:
    """The covariance of the coefficients estimated, and the name of its method."""
    factor = scores.factor
    if (scores.influence is not None and scores.df_residual == 0) or len(factor) == 0:
        return np.full(factor.shape, np.nan), type
    if type == "NW":
        meat, method = _newey_west(scores, lag, prewhite)
    elif cluster is not None:
        meat, method = _clustered(scores, inputs, cluster, type)
    else:
        meat, method = _heteroskedastic(scores, type), f"robust ({type})"
    values = factor @ meat @ factor.T
    if scores.influence is not None and type in ("HC2", "HC3"):
        _blank_unjudged(scores.influence, values, type)
    elif cluster is not None:
        rows = scores.weighted(0.5)
        unclustered = np.sum(factor @ (rows.T @ rows) * factor, axis=1)
        blank = unjudged_by_clusters(np.diag(values), unclustered)
        values[blank] = values[:, blank] = np.nan
    return values, method


def _heteroskedastic(scores: Scores, type: str) -> Floats:
    """Σ s s' over cases, times 1, n / (n - p), 1 / (1 - h) or 1 / (1 - h)², for HC0 to HC3."""
    values = scores.weighted(0.5)
    if type in ("HC2", "HC3"):
        if scores.influence is None:
            raise DataError(
                f"{type} errors need each row's leverage, which this model does not have. "
                'Use "HC0" or "HC1".'
            )
        values = values * leverage_inflation(scores.influence, type)[:, None]
    elif scores.cases is not None and (scores.cases % 1).any():
        warn(
            "These errors take each weight as a number of cases, but some weights are not whole. "
            'For sampling weights, cluster by a column that numbers the rows: vcov="~ id".'
        )
    return values.T @ values * (over_df(scores.n, scores.df_residual) if type == "HC1" else 1.0)


def leverage_inflation(influence: Influence, type: str) -> Floats:
    """What HC2 or HC3 multiplies each residual by; 0 where the leverage is 1."""
    return np.nan_to_num(influence.remainder ** (-0.5 if type == "HC2" else -1.0))


def over_df(n: float, df_residual: float) -> float:
    """HC1's correction."""
    if df_residual <= 0:
        raise DataError('HC1 errors need more cases than coefficients. Use "HC0".')
    return n / df_residual


def _blank_unjudged(influence: Influence, values: Floats, type: str) -> None:
    """A row with leverage 1 leaves no residual, so what it determines has no robust variance."""
    alone = influence.leverage == 1
    if alone.any():
        factor, rows = influence.solution.inverse_factor, influence.whitened_rows()
        pull = np.abs(rows[alone] @ factor.T).max(axis=0) / np.linalg.norm(factor, axis=1)
        values[pull > 1e-8] = values[:, pull > 1e-8] = np.nan
        warn_of_unjudged(influence, type)


def warn_of_unjudged(influence: Influence, type: str) -> None:
    """Name the rows with leverage 1."""
    warn(
        f"Row {listing(influence.index[influence.leverage == 1], 3)} has leverage 1, so {type} "
        "errors are NaN for the coefficients that it determines. Merge rare levels."
    )


def _clustered(scores: Scores, inputs: Inputs, cluster: PerRow, type: str) -> tuple[Floats, str]:
    groupings, method = cluster_groupings(inputs, cluster, scores.positions)
    correction = over_df(scores.n - 1, scores.df_residual) if type == "HC1" else 1.0
    return multiway_meat(scores.weighted(), groupings) * correction, method


def cluster_groupings(inputs: Inputs, cluster: PerRow, positions: Ints) -> tuple[list[Ints], str]:
    """Each grouping's codes for the data's rows at these positions; and the method's name."""
    groupings = [_cluster_codes(labels[positions]) for labels in _cluster_labels(inputs, cluster)]
    whole_number("The number of groupings in cluster", len(groupings), 1, MOST_GROUPINGS)
    return groupings, clustering_method(cluster, [int(codes.max()) + 1 for codes in groupings])


def clustering_method(cluster: PerRow, sizes: list[int]) -> str:
    """The name of clustering into so many groups, each way, if they are enough."""
    if min(sizes) < 2:
        raise DataError("cluster= has only one group in the rows used; it needs several.")
    if min(sizes) < FEW_CLUSTERS:
        warn(f"With only {min(sizes)} clusters, clustered standard errors tend to be too small.")
    by = f" by {cluster.strip().removeprefix('~').strip()}" if isinstance(cluster, str) else ""
    return f"clustered{by} ({' and '.join(f'{size:,}' for size in sizes)} groups)"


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
            return _exact_labels(inputs.column(variable, "cluster="))
        groups, _ = per_row(variable, "cluster=", inputs)
        if isinstance(groups, Factor):
            return groups.positions_from_one()
        column_of_numbers(groups, "cluster=")
        return groups.exact()

    return [labels_of(variable) for variable in listed_variables(cluster, inputs)]


def _cluster_codes(labels: np.ndarray) -> Ints:
    codes = pd.factorize(labels)[0]
    if (codes < 0).any():
        raise DataError(
            f"cluster= is missing in {count(int((codes < 0).sum()), 'row')} of the fit."
        )
    return np.asarray(codes, dtype=np.intp)


def unjudged_by_clusters(variances: Floats, unclustered: Floats) -> Mask:
    """Which coefficients have no clustered variance. The user is told why."""
    # Where each cluster has a coefficient of its own, its scores sum to zero, but for rounding.
    if (absorbed := np.abs(variances) < 1e-12 * unclustered).any():
        warn(
            f"Clustering cannot judge {count(int(absorbed.sum()), 'coefficient')}, so the standard "
            "error is NaN. The model fits each group's own effect, which leaves no variation "
            "between groups. Cluster by another column, or take that term out."
        )
    # With several groupings a sum is subtracted, which can leave a variance below zero.
    if (negative := (variances < 0) & ~absorbed).any():
        warn(
            f"Clustering gives {count(int(negative.sum()), 'coefficient')} a negative variance, "
            "so the standard error is NaN. Cluster by one column only."
        )
    return np.asarray(absorbed | negative)


def _newey_west(scores: Scores, lag: int | None, prewhite: bool) -> tuple[Floats, str]:
    values, recolouring = _in_sequence(scores), np.eye(len(scores.factor))
    if prewhite:
        values, recolouring = prewhitened(values)
    if lag is None:
        # The rule sums the scores of the original columns, leaving out the intercept's.
        counted = ~scores.is_intercept | scores.is_intercept.all()
        summed = values @ np.linalg.solve(scores.factor, counted.astype(np.float64))
        lag = newey_west_lag(summed, round(scores.n), prewhite)
    meat = newey_west_meat(values, whole_number("lag", lag, 0, len(values) - 1))
    method = f"Newey-West (lag {lag}{', prewhitened' if prewhite else ''})"
    return recolouring @ meat @ recolouring.T, method


def _in_sequence(scores: Scores) -> Floats:
    """The scores case by case: a row that stands for several is a run of them."""
    if scores.cases is None:
        return scores.values
    most = _MOST_EXPANDED_CELLS // len(scores.factor)
    if (scores.cases % 1).any() or scores.n > max(most, len(scores.values)):
        raise DataError(
            "Newey-West errors put the cases in sequence, so the weights must be whole numbers "
            f'with a total of at most {most:,}. Cluster by period instead, as in vcov="~ year".'
        )
    return np.repeat(scores.values, scores.cases.astype(np.intp), axis=0)
