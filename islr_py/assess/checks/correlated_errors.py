"""Errors that are correlated from one row to the next."""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy

from islr_py.arguments import within_memory
from islr_py.arrays import Floats, Ints
from islr_py.assess.checks import charts, finding, remedies
from islr_py.assess.checks.finding import CorrectedErrors, Finding, RemedyKind, Sizes, not_assessed
from islr_py.assess.checks.label_columns import unit_factors
from islr_py.assess.checks.within_levels import clustered
from islr_py.assess.checks.working_regression import Regression
from islr_py.core.fit import Fit
from islr_py.data.vectors import Factor, is_date
from islr_py.errors import DataError, NotApplicableError, count
from islr_py.formula.inputs import PerRow
from islr_py.formula.rows import per_row
from islr_py.inference.capabilities import has_least_squares
from islr_py.inference.coefficient_model import CoefficientModel
from islr_py.numerics.distributions import t_two_sided
from islr_py.results.document import Grade
from islr_py.results.wording import say

_CORRELATIONS = Sizes(0.1, 0.3)
TIMES = ("year", "yr", "time", "t", "date", "day", "week", "month", "quarter", "period", "trend")
_REGULAR = 1.15  # Months have 28 to 31 days.
_FEWEST_ROWS = 8
_FEW_TIES = 0.1
_MOSTLY_SORTED = _SLOW_DRIFT = 0.9
_AR_GRID = np.tanh(np.linspace(0, 3, 31))
_NEGLIGIBLE_CORRELATION = 0.1


@within_memory
def ordered_rows(fit: Fit, order: PerRow = None) -> Ints:
    """The positions in the data of the rows that a fit used, sorted by ``order``.

    Pass them as ``subset=`` to refit in that order, as Newey-West standard errors need.

    Parameters
    ----------
    fit : a fitted model
    order : str, array or Series, optional
        A column, an R expression or a value for each row. Ties keep the data's order.

    Examples
    --------
    >>> from islr_py import lm
    >>> data = {"y": [1.0, 3, 2, 5], "x": [1, 2, 3, 4], "t": [4, 2, 3, 1]}
    >>> ordered_rows(lm("y ~ x", data), "t").tolist()
    [3, 1, 2, 0]
    """
    if not isinstance(fit, Fit):
        raise NotApplicableError(f"ordered_rows() takes a regression, not {type(fit).__name__}.")
    return fit.frame.positions[_sorter(fit, order)]


def _sorter(fit: Fit, order: PerRow) -> Ints:
    if order is None:
        return np.arange(len(fit.frame))
    return np.argsort(_keys(fit, order), kind="stable")


def _keys(fit: Fit, order: PerRow) -> np.ndarray:
    vector = per_row(order, "order=", fit.inputs)[0].take(fit.frame.positions)
    keys = vector.codes if isinstance(vector, Factor) else vector.values
    if keys.ndim != 1:
        raise DataError("order= takes one column, such as a date.")
    if n_missing := int(vector.missing().sum()):
        raise DataError(f"order= is missing in {count(n_missing, 'row')} of the fit.")
    return keys


def _time_column(fit: Fit) -> str | None:
    """A column that is plainly the time of a series: it is named so, and has no ties.

    The rows are sorted by it, or else it has regular steps, as a measured duration has not.
    """
    for name, column in fit.inputs.data.items():
        is_dated = name in fit.design.predictors and is_date(fit.frame.sources[str(name)])
        if isinstance(name, str) and (is_dated or name.lower() in TIMES):
            times = column.take(fit.frame.positions)
            if times.dtype.kind in "iufM" and times.is_unique and not times.hasnans:
                steps = times.sort_values().diff().dropna()
                is_sorted = times.is_monotonic_increasing or times.is_monotonic_decreasing
                if is_sorted or steps.median() <= _REGULAR * steps.min():
                    return name
    return None


def _panel(fit: Fit, order: PerRow) -> tuple[str, Ints, PerRow, Ints] | None:
    """A factor whose levels are series, its codes, the order within them, and what sorts the rows.

    They are if a time recurs in many levels; or, with no time, if the rows stand level by level.
    """
    frame, data = fit.frame, fit.inputs.data
    factors = [factor for factor in unit_factors(fit) if factor.source in data.columns]
    if not factors:
        return None
    named = (name for name in data.columns if isinstance(name, str) and name.lower() in TIMES)
    for time in [order] if order is not None else [*filter(partial(_can_order, fit), named), None]:
        keys = np.zeros(len(frame)) if time is None else _keys(fit, time)
        for factor in factors:
            codes = factor.codes(frame)
            sorter = np.lexsort((keys, codes))
            is_inside, is_tied = np.diff(codes[sorter]) == 0, np.diff(keys[sorter]) == 0
            if time is None:
                is_series = 2 * (np.diff(codes) == 0).sum() > is_inside.sum()
            else:
                recurs = 2 * len(pd.unique(keys)) <= len(keys)
                most_tied = _FEW_TIES if order is None else 1.0
                is_series = recurs and (is_inside & is_tied).sum() < most_tied * is_inside.sum()
            if is_series:
                return str(factor.source), codes, time, sorter
    return None


def _can_order(fit: Fit, name: str) -> bool:
    column = fit.inputs.data[name]
    is_sortable = column.dtype.kind in "iufM" or isinstance(column.dtype, pd.CategoricalDtype)
    return is_sortable and not column.take(fit.frame.positions).hasnans


class Serial(NamedTuple):
    """The verdict on the lag-1 correlation ``r``, of which fitting alone gives ``expected``."""

    verdict: Grade
    r: float
    expected: float = 0.0


@dataclass(frozen=True, eq=False)
class Sequencing:
    """The order of the frame's rows: each one's ``rank``, and the ``order`` that the user gave.

    In a panel the rows are in that order ``within`` each level of a factor, coded as ``units``.
    """

    rank: Ints
    order: PerRow
    follows_response: bool
    within: str | None = None
    units: Ints | None = None

    @classmethod
    def of(cls, fit: Fit, order: PerRow, model: Regression) -> "Sequencing":
        """Without an ``order``, a response that is sorted within groups also counts as sorted."""
        order = _time_column(fit) if order is None else order
        within, units, order, sorter = _panel(fit, order) or (
            None,
            None,
            order,
            _sorter(fit, order),
        )
        rank = np.argsort(sorter)
        steps = np.sign(np.diff(model.y[np.argsort(rank[model.rows])]))
        rises, falls = (steps > 0).sum(), (steps < 0).sum()
        is_sorted = max(rises, falls) >= (_MOSTLY_SORTED if order is None else 1) * (rises + falls)
        is_predictor = isinstance(order, str) and order in fit.design.predictors
        follows_response = bool(model.is_table or (is_sorted and not is_predictor))
        return cls(rank, order, follows_response, within, units)

    def is_time(self, values: Floats) -> bool:
        """Whether a variable of the frame only rises, or only falls, in the order given."""
        if self.order is None or self.within:
            return False
        steps = np.diff(values[np.argsort(self.rank)])
        return bool((steps >= 0).all() or (steps <= 0).all())

    def follows_time(self, values: Floats) -> bool:
        """Whether a variable is time, or drifts so slowly that it could stand in for time."""
        if self.order is None or self.within:
            return False
        return self.is_time(values) or _lag_one(values[np.argsort(self.rank)]) > _SLOW_DRIFT

    def serial(self, model: Regression) -> "Serial | None":
        """A table may be sorted for any reason, so without an order the verdict is a step lower."""
        if self.follows_response or model.is_exact or len(model) < _FEWEST_ROWS:
            return None
        r, expected, p = self.test(model)
        verdict = _CORRELATIONS.grade(p, abs(r - expected))
        if self.order is None:
            verdict = "caution" if verdict == "problem" else "ok"
        return Serial(verdict, r, expected)

    def sorter(self, model: Regression) -> Ints:
        """What puts the model's rows in order."""
        return np.argsort(self.rank[model.rows])

    def test(self, model: Regression) -> tuple[float, float, float]:
        """The lag-1 correlation of the residuals, what fitting alone would give, and a p-value.

        The standard error is the larger of the usual one and one that allows for uneven variance.
        """
        sorter = self.sorter(model)
        residuals = model.pearson[sorter] - model.pearson.mean()
        products, total = residuals[1:] * residuals[:-1], residuals @ residuals
        # Only a long factor's levels use up a share of the rows that more rows do not lessen.
        is_felt = not model.is_vast or model.levels is not None
        expected = self._induced(model.as_searched) if is_felt else 0.0
        r = float(products.sum() / total)
        error = max(len(model) ** -0.5, float(products.std() * np.sqrt(len(products)) / total))
        return r, expected, float(t_two_sided((r - expected) / error, np.inf))

    def _induced(self, model: Regression) -> float:
        """-Σ hₜ,ₜ₋₁ / (n - p), where the h are neighbours' entries in the hat matrix."""
        rows = scipy.sparse.eye_array(len(model), format="csr")[self.sorter(model)]
        sums, gaps = (model.span.squares(rows[1:] + sign * rows[:-1]) for sign in (1, -1))
        return (gaps - sums) / 4 / model.df

    def is_correlated(self, model: Regression) -> bool:
        """Whether neighbouring errors are clearly alike."""
        if self.follows_response or model.is_exact:
            return False
        r, expected, p = self.test(model)
        return r > expected and p < finding.CAUTION_P

    def worth(self, model: Regression, driver: Floats) -> float:
        """What a row is worth, in independent rows, to a test of its spread against the driver.

        Under AR(1) errors with correlation r, neighbouring squares have correlation r².
        """
        return _worth(self._own(model) ** 2 * _lag_one(driver[self.sorter(model)]))

    def worth_to_terms(self, model: Regression, columns: Floats) -> float | None:
        """The same for a test of added columns, in a table that is nearly sorted by its response.

        Differences between neighbours there hold little of the response, so ``innovations`` would
        miss a true curve. A long factor has too many columns for them. None for any other table.
        """
        sorter = self.sorter(model)
        if model.levels is None:
            if self.order is not None:
                return None
            ranks = np.argsort(np.argsort(model.y[sorter]))
            if abs(np.corrcoef(ranks, np.arange(len(ranks)))[0, 1]) < _MOSTLY_SORTED:
                return None
        return _worth(self._own(model) * max(map(_lag_one, columns[sorter].T), default=0))

    def _own(self, model: Regression) -> float:
        """The correlation, less what a long factor's levels take off it."""
        r, expected, _ = self.test(model)
        return r if model.levels is None else min(r - expected, 0.99)

    def innovations(self, model: Regression) -> float:
        """The residual sum of squares by generalised least squares, under AR(1) errors.

        The correlation is the model's own REML estimate, which a flexible curve does not shrink.
        """
        table = np.column_stack([model.span.basis, model.scores])[self.sorter(model)]
        inner, lagged = table[1:-1].T @ table[1:-1], table[1:].T @ table[:-1]
        rho = _AR_GRID[:, None, None]
        roots = np.linalg.cholesky(table.T @ table - rho * (lagged + lagged.T) + rho**2 * inner)
        logs = 2 * np.log(np.diagonal(roots, axis1=1, axis2=2))
        determinants = -np.log(1 - _AR_GRID**2)
        best = np.argmin(model.df * logs[:, -1] + logs[:, :-1].sum(axis=1) + determinants)
        return float(np.exp(logs[best, -1] + determinants[best] / len(model)))


def _lag_one(values: Floats) -> float:
    values = values - values.mean()
    return float(values[1:] @ values[:-1] / (values @ values or np.inf))


def _worth(product: float) -> float:
    return min((1 - product) / (1 + product), 1.0)


def correlated_errors(
    fit: Fit, shown: Regression, serial: Serial | None, sequencing: Sequencing
) -> Finding:
    """The correlation quoted is Σ eₜ eₜ₋₁ / Σ eₜ², of the fit's centred Pearson residuals."""
    if shown.is_table:
        return not_assessed(say("checks.skipped.table"))
    if sequencing.follows_response:
        return not_assessed(say("checks.correlated_errors.sorted"))
    # As in ``residuals(fit, type="pearson")``, a weight scales its row even if it repeats it.
    residuals = shown.pearson * np.sqrt(shown.weights / shown.precisions)
    residuals = residuals[sequencing.sorter(shown)] - residuals.mean()
    if serial is None or not residuals.any():
        return not_assessed(say("checks.correlated_errors.too_few"))
    order, r = sequencing.order, _lag_one(residuals)
    text = say(
        "checks.correlated_errors.finding",
        r=r,
        is_ok=serial.verdict == "ok",
        is_large=abs(r) >= _CORRELATIONS.problem,
        is_hidden=abs(r) < abs(serial.r) / 2,
        has_order=order is not None,
        column=order if isinstance(order, str) else None,
    )
    chart = partial(charts.autocorrelations, residuals)
    if sequencing.within:
        facts = {"r": r, "expected": serial.expected, "is_ok": serial.verdict == "ok"}
        column = order if isinstance(order, str) else None
        sorting = {"name": sequencing.within, "has_order": order is not None, "column": column}
        text = say("checks.correlated_errors.within", **facts, **sorting)
        remedy, errors = clustered(fit, sequencing.within)
        # The plot's band is about 0, where small levels do not leave the bars.
        return Finding(serial.verdict, text, remedy, kind=RemedyKind.ERRORS, errors=errors)
    if serial.verdict == "ok":
        return Finding("ok", text, "", chart)
    remedy, errors = _remedy(fit, sequencing, serial.r)
    kind = RemedyKind.OTHER if order is None else RemedyKind.ERRORS
    return Finding(serial.verdict, text, remedy, chart, kind=kind, errors=errors)


def _remedy(fit: Fit, sequencing: Sequencing, r: float) -> tuple[str, CorrectedErrors]:
    """Newey-West errors where there are any; otherwise rows far enough apart to be independent."""
    is_in_order = bool((np.diff(sequencing.rank) > 0).all())
    rows = "ordered_rows(fit)" if is_in_order else _rows_code(fit, sequencing)
    if not has_least_squares(fit) or fit.has_curves:
        gap = np.log(_NEGLIGIBLE_CORRELATION) / np.log(np.clip(abs(r), 0.2, 0.9))
        step = int(min(np.ceil(gap), max(len(fit.frame) // 30, 1)))
        return remedies.on_rows(fit, f"{rows}[::{step}]"), CorrectedErrors()
    if is_in_order:
        return 'summary(fit, vcov="NW")', CorrectedErrors((), "NW", '"NW"')
    model = remedies.on_rows(fit, rows)
    in_order = partial(_newey_west, fit.frame.positions[np.argsort(sequencing.rank)])
    return f'summary({model}, vcov="NW")', CorrectedErrors((), in_order, f'vcov({model}, "NW")')


def _newey_west(rows: Ints, fit: CoefficientModel) -> pd.DataFrame:
    return fit.fitted_again(subset=rows).vcov("NW")


def _rows_code(fit: Fit, sequencing: Sequencing) -> str:
    """Code for the rows in order. An array has no name in the remedy's scope, so seek one."""
    order: Any = sequencing.order
    inputs = fit.inputs
    if isinstance(order, str):
        return f"ordered_rows(fit, {remedies.literal(order)})"
    given = pd.Index(inputs.aligned(order, "order="))
    if given.equals(inputs.data.index):
        return "ordered_rows(fit, data.index)"
    for name in inputs.data.columns:
        if given.equals(pd.Index(inputs.data[name])):
            return f"ordered_rows(fit, {remedies.literal(name)})"
    return repr(ordered_rows(fit, order).tolist())
