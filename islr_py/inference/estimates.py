"""A model's coefficients as one vector with its covariance, and the tests that need no more."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from typing_extensions import TypeAliasType

from islr_py.arguments import as_list, flag, one_of, proportion, whole_number
from islr_py.arrays import Floats, Ints, ratio
from islr_py.errors import DataError, listing, warn
from islr_py.numerics.distributions import t_multiplier, t_two_sided
from islr_py.numerics.factor_matrix import Regressors
from islr_py.results.numbers import format_number
from islr_py.results.tables import Table

Parm = str | Sequence[str] | None


@dataclass(frozen=True, eq=False)
class Satterthwaite:
    """For a covariance V that rests on several variances θ: each ∂V/∂θ, and the covariance A of θ.

    The estimate x'b has 2 (x'Vx)² / g'Ag degrees of freedom, where g = x'(∂V/∂θ)x. The ``slopes``
    are over the coefficients kept.
    """

    slopes: Floats
    covariance: Floats


@dataclass(frozen=True, eq=False)
class Estimates:
    """Coefficients and their covariance, both NaN where a coefficient is aliased.

    ``columns`` has the model matrix's column that each multiplies, or -1; by default they are in
    step. ``df`` is for t tests, and is infinite for z tests. ``method`` names a covariance that is
    not the model's own. A ``root`` F, with FF' the covariance of those ``kept``, makes tests of
    nearly dependent columns more exact. With ``satterthwaite``, each estimate has its own df.
    """

    names: Sequence[str]
    values: Floats
    covariance: Floats
    df: float = np.inf
    columns: Ints | None = None
    method: str | None = None
    root: Floats | None = None
    satterthwaite: Satterthwaite | None = None

    @cached_property
    def kept(self) -> Ints:
        """The positions of the coefficients that have an estimate."""
        return np.flatnonzero(~np.isnan(self.values))

    @property
    def standard_errors(self) -> Floats:
        """The square roots of the covariance's diagonal."""
        return np.sqrt(np.maximum(np.diag(self.covariance), 0))

    @property
    def note(self) -> str:
        """The line that names a covariance other than the model's own."""
        return f"Standard errors: {self.method}" if self.method else ""

    def covariance_of(self, matrix: Floats) -> Floats:
        """L V L', where L has a column for each coefficient kept; NaN where one has no variance."""
        if self.root is not None:
            return (rooted := matrix @ self.root) @ rooted.T
        covariance = self.covariance[np.ix_(self.kept, self.kept)]
        is_lost = matrix[:, np.isnan(np.diag(covariance))].any(axis=1, keepdims=True)
        matrix = np.where(is_lost, np.nan, matrix)
        return np.asarray(matrix @ np.nan_to_num(covariance) @ matrix.T)

    def errors_of(self, rows: Regressors) -> Floats:
        """√(x'Vx) for each row x; NaN if x needs a coefficient without a variance."""
        x, covariance = (
            np.asarray(rows)[:, self.kept],
            self.covariance[np.ix_(self.kept, self.kept)],
        )
        if self.root is not None:
            return np.asarray(np.linalg.norm(x @ self.root, axis=1))
        errors = self.standard_errors[self.kept]
        variances = np.einsum("ij,ij->i", x @ np.nan_to_num(covariance), x)
        # Clustering in several ways can leave a variance below zero by more than rounding.
        is_lost = variances < -1e-12 * (np.abs(x) @ np.nan_to_num(errors)) ** 2
        is_lost |= x[:, np.isnan(errors)].any(axis=1)
        return np.where(is_lost, np.nan, np.sqrt(np.abs(variances)))

    def df_of(self, rows: Floats | None = None) -> float | Floats:
        """The df of x'b for each row x, or by default of each coefficient; one number if alike."""
        if (spread := self.satterthwaite) is None:
            return self.df
        rows = np.eye(len(self.values)) if rows is None else rows
        x = rows[:, self.kept]
        g = np.array([np.einsum("ij,ij->i", x @ slope, x) for slope in spread.slopes])
        variances = np.einsum("ji,ji->i", spread.covariance @ g, g)
        return ratio(2 * self.errors_of(rows) ** 4, variances).round(9)

    def joint_df(self, matrix: Floats) -> float:
        """The denominator df of the F test of Lb, where L has a column for each coefficient kept.

        F's mean is matched to that of its independent t² (Fai and Cornelius, 1996).
        """
        if self.satterthwaite is None:
            return self.df
        variance = matrix @ self.covariance[np.ix_(self.kept, self.kept)] @ matrix.T
        rows = np.zeros((len(matrix), len(self.names)))
        rows[:, self.kept] = np.linalg.eigh(variance).eigenvectors.T @ matrix
        each = np.asarray(self.df_of(rows))
        if np.ptp(each) < 1e-4 * each.min():
            return float(each.mean())
        return 2.0 if each.min() <= 2 else float(2 + 1 / np.mean(1 / (each - 2)))

    def in_each_equation(self, matrix: Floats) -> Floats:
        """Functions of the model matrix's columns, as functions of each class's coefficients."""
        if self.columns is None:
            return matrix
        earlier = pd.Series(self.columns).groupby(self.columns).cumcount().to_numpy()
        equation = np.where(self.columns < 0, -1, earlier)
        each = range(max(equation.max(), 0) + 1)
        return np.vstack([matrix[:, self.columns] * (equation == k) for k in each])

    def of_columns(self, columns: Ints) -> Ints:
        """The positions of the coefficients that multiply these columns of the model matrix."""
        if self.columns is None:
            return columns
        return np.concatenate([np.flatnonzero(self.columns == j) for j in [*columns, -2]])

    def with_covariance(self, of_kept: Floats, method: str) -> "Estimates":
        """The same values under another covariance, given for the coefficients kept."""
        covariance = over_all(of_kept, self.kept, len(self.names))
        return Estimates(self.names, self.values, covariance, self.df, self.columns, method)

    def with_supplied(self, matrix: pd.DataFrame | np.ndarray) -> "Estimates":
        """The same under a user's ``vcov=`` matrix, which may leave out aliased coefficients."""
        names, method = list(self.names), "the covariance matrix supplied"
        allowed = names, [names[j] for j in self.kept]
        if isinstance(matrix, pd.DataFrame) and list(matrix.columns) not in allowed:
            raise DataError(
                f"vcov= must have a row and a column for each of {listing(names)}, in that order."
            )
        values = np.asarray(matrix)
        if values.dtype.kind not in "iuf" or values.ndim != 2:
            raise DataError(
                'vcov= must be a type such as "HC3", or a matrix of numbers. For clusters, write '
                'vcov="~ firm" or vcov=vcov(fit, cluster=groups).'
            )
        # pandas carries attrs through arithmetic, after which the method's name would be false.
        if isinstance(matrix, pd.DataFrame) and matrix.attrs.get("size") == _size(values):
            method = matrix.attrs.get("method") or method
        if values.shape == (len(names),) * 2:
            values = values[np.ix_(self.kept, self.kept)]
        if values.shape != (len(self.kept),) * 2 or (np.diag(values) < 0).any():
            raise DataError(f"vcov= must be a {len(names)} by {len(names)} covariance matrix.")
        scale = np.sqrt(np.diag(values))
        if (np.abs(values - values.T) > 1e-4 * np.outer(scale, scale)).any():
            raise DataError("vcov= must be a covariance matrix, but this one is not symmetric.")
        return self.with_covariance(values, method)

    def covariance_table(self) -> pd.DataFrame:
        """The matrix with its labels. It remembers its method, for a summary to name."""
        table = pd.DataFrame(self.covariance, list(self.names), list(self.names), copy=True)
        table.attrs.update(method=self.method, size=_size(self.covariance))
        return table

    def tests(self) -> pd.DataFrame:
        """Estimate, SE, their ratio and its p-value, under R's headers."""
        statistics = ratio(self.values, errors := self.standard_errors)
        letter = "z" if np.isinf(self.df) else "t"
        p_values = t_two_sided(statistics, self.df_of())
        return pd.DataFrame(
            np.column_stack([self.values, errors, statistics, p_values]),
            index=list(self.names),
            columns=["Estimate", "Std. Error", f"{letter} value", f"Pr(>|{letter}|)"],
        )

    def intervals(self, level: float) -> Floats:
        """The limits that agree with the tests."""
        return self.limits(t_multiplier(proportion("level", level), self.df_of()))

    def limits(self, multiplier: float | Floats) -> Floats:
        """Two columns: estimate ± multiplier × SE."""
        return self.values[:, None] + np.outer(multiplier * self.standard_errors, [-1, 1])

    def wald_statistic(self, matrix: Floats, target: Floats | float = 0.0) -> float:
        """(Lb - r)' (L V L')⁻¹ (Lb - r), where L has a column for each coefficient kept."""
        if len(matrix) == 0:
            return 0.0
        gap = matrix @ self.values[self.kept] - target
        if self.root is not None:
            if not self.root.any():
                return float(ratio(gap @ gap, 0.0))
            triangle = np.linalg.qr((matrix @ self.root).T).R
            return float(np.sum(np.linalg.solve(triangle.T, gap) ** 2))
        return self._quadratic_form(gap, self.covariance_of(matrix))

    def _quadratic_form(self, gap: Floats, variance: Floats) -> float:
        scale = np.sqrt(np.abs(np.diag(variance)))
        scaled = ratio(variance, np.outer(scale, scale))
        if not np.isfinite(scaled).all():
            return np.nan
        if np.linalg.eigvalsh(scaled).min() <= 1e-12:
            warn_of_singular(self.method)
            return np.nan
        return float(gap / scale @ np.linalg.solve(scaled, gap / scale))

    def joint_statistic(self, positions: Ints) -> float:
        """Wald's statistic for the hypothesis that these coefficients are all zero."""
        picks = (positions[:, None] == self.kept).astype(np.float64)
        return self.wald_statistic(picks) if picks.any(axis=1).all() else np.nan


Covariance = TypeAliasType(
    "Covariance", str | pd.DataFrame | np.ndarray | Callable[[Any], Any] | Estimates | None
)


class LogLikelihood(float):
    """A log-likelihood that knows its number of parameters, ``df``."""

    df: float

    @classmethod
    def of(cls, value: float, df: float) -> "LogLikelihood":
        """The value, with its number of parameters."""
        result = cls(value)
        result.df = df
        return result

    def __repr__(self) -> str:
        return f"'log Lik.' {format_number(self)} (df={self.df:g})"


def warn_of_singular(method: str | None) -> None:
    """Say why a joint test is NaN, if a covariance other than the model's own is the cause."""
    if method is not None:
        warn(
            f"A joint test is NaN: this covariance, {method}, has no positive variance for some "
            "combination of the coefficients tested. With clusters, test fewer coefficients than "
            "there are groups, and cluster in one way only."
        )


def over_all(of_kept: Floats, kept: Ints, size: int) -> Floats:
    """A covariance of some coefficients, set among NaN for the rest."""
    covariance = np.full((size, size), np.nan)
    covariance[np.ix_(kept, kept)] = of_kept
    return covariance


def _size(covariance: Floats) -> float:
    return math.fsum(np.abs(np.nan_to_num(covariance)).max(axis=0, initial=0))


def column_positions(parm: Parm, columns: Sequence[str]) -> Ints:
    """The columns that ``parm`` asks for, by name or 0-based position; by default, all."""
    if parm is None:
        return np.arange(len(columns))
    if isinstance(parm, float):
        raise DataError(f"The level is given by name: confint(fit, level={parm}).")
    positions = (
        columns.index(one_of("parm", item, columns))
        if isinstance(item, str)
        else whole_number("parm", item, 0, len(columns) - 1)
        for item in as_list(parm)
    )
    return np.fromiter(positions, np.intp)


def interval_table(limits: Floats, names: pd.Index, level: float) -> pd.DataFrame:
    """Lower and upper limits under R's headers, such as "2.5 %"."""
    tail = 100 * (1 - level) / 2
    return pd.DataFrame(limits, names, [f"{share:.6g} %" for share in (tail, 100 - tail)])


def noted(table: pd.DataFrame, estimates: Estimates | None) -> pd.DataFrame:
    """The table, over a line that names any covariance other than the model's own."""
    if estimates is None or estimates.method is None:
        return table
    return (table if isinstance(table, Table) else Table.of(table)).with_footer(estimates.note)


def chosen_level(level: float | None, conf_level: float | None) -> float | None:
    """The level of ``tidy``'s intervals, by either of its names, if one was given."""
    if level is None:
        return None if conf_level is None else proportion("conf_level", conf_level)
    if conf_level not in (None, level):
        raise DataError("level= and conf_level= mean the same. Give one of them.")
    return proportion("level", level)


def tidied(table: pd.DataFrame, heading: str, exponentiate: bool) -> Table:
    """broom's table. As there, ``exponentiate`` leaves the standard errors as they are."""
    if not flag("exponentiate", exponentiate):
        return Table.of(table, heading)
    scaled = table.filter(["null.value", "estimate", "conf.low", "conf.high"])
    with np.errstate(over="ignore"):
        table = table.assign(**{name: np.exp(scaled[name]) for name in scaled.columns})
    return Table.of(table, heading).with_footer("Exponentiated, except for std.error and the test")
